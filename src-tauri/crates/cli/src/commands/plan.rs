//! The `plan` commands.

use std::process::ExitCode;

use countersign_policy::{Error, Plan, PlanState, proposal};
use countersign_protocol::Request;
use countersign_protocol::listing::{PlanPage, PlanQuery};
use serde_json::json;

use super::plan_text;
use crate::args::{ListArgs, PlanCommand};
use crate::connect::{self, ask};
use crate::output::{self, Output};
use crate::{asker, input};

pub async fn run(command: PlanCommand, output: Output) -> Result<ExitCode, Error> {
    let agent = asker::from_environment();
    let request = match command {
        PlanCommand::Propose { file } => {
            Request::Propose { proposal: input::read(&file, proposal::SIZE_LIMIT)?, agent }
        }
        PlanCommand::Show { id, markdown: false } => Request::Show { plan: id },
        PlanCommand::Resume { id } => {
            Request::Resume { plan: id, agent, run_pass: asker::run_pass() }
        }
        PlanCommand::Stop { id: Some(id), .. } => Request::Stop { plan: id, agent },
        PlanCommand::Step { id, number, state, note } => {
            Request::MoveStep { plan: id, number, to: state, note }
        }
        PlanCommand::Show { id, markdown: true } => {
            let markdown: String = ask(&Request::Markdown { plan: id.clone() }).await?;
            return output.show(&json!({ "id": id, "markdown": markdown }), |_| markdown);
        }
        PlanCommand::Stop { id: None, .. } => {
            let plans: Vec<Plan> = ask(&Request::StopAll { agent }).await?;
            return output.show(&json!({ "plans": plans }), |_| plan_text::stopped(&plans));
        }
        PlanCommand::List(arguments) => return list(arguments, output).await,
        PlanCommand::Wait { id, until, timeout } => {
            let plan = connect::wait(&id, until, timeout).await?;
            output.show(&plan, plan_text::plan)?;
            return Ok(match plan.state {
                _ if !until.holds(&plan) => ExitCode::from(output::STILL_WAITING),
                PlanState::Active | PlanState::Done => ExitCode::SUCCESS,
                PlanState::Failed => ExitCode::from(output::FAILED),
                _ => ExitCode::from(output::REFUSED),
            });
        }
    };
    output.show(&ask(&request).await?, plan_text::plan)
}

async fn list(arguments: ListArgs, output: Output) -> Result<ExitCode, Error> {
    let ListArgs { state, search, target, since, limit, cursor } = arguments;
    let query = PlanQuery { state, search, target, since, until: None, cursor, limit };
    let page: PlanPage = ask(&Request::List(query)).await?;
    output.show(&page, plan_text::page)
}
