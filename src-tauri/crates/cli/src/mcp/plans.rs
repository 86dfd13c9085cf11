//! The tools that propose, follow and end plans.

use std::time::Duration;

use countersign_policy::plan::Agent;
use countersign_policy::{Code, Error, Plan};
use countersign_protocol::Request;
use countersign_protocol::listing::{PlanPage, PlanQuery};
use countersign_protocol::request::Until;
use rmcp::model::CallToolResult;
use serde_json::json;

use super::arguments::Arguments;
use super::attendance::Attendance;
use super::{answer, page};
use crate::brief::without_blanks;
use crate::connect::{self, ask};
use crate::{asker, input, output, time};

/// Some clients give a tool only 60 seconds.
const WAIT_LIMIT: Duration = Duration::from_secs(40);
const PLANS_LISTED: u32 = 15;

pub async fn propose(arguments: Arguments, agent: Agent) -> Result<Plan, Error> {
    ask(&Request::Propose { proposal: arguments.into_json(), agent }).await
}

pub async fn wait(
    arguments: &Arguments,
    attendance: &Attendance,
    cancelled: impl Future<Output = ()>,
) -> Result<Plan, Error> {
    let plan = arguments.plan()?;
    let choices = [
        ("agent_needed", Until::AgentNeeded),
        ("decided", Until::Decided),
        ("ended", Until::Ended),
    ];
    let until = arguments.optional("until", |it| input::one_of(it, "a wait's end", choices))?;
    let limit = arguments.optional("timeout_seconds", time::seconds)?.unwrap_or(WAIT_LIMIT);
    let (until, limit) = (until.unwrap_or(Until::AgentNeeded), limit.min(WAIT_LIMIT));
    // Before the wait, so that its end or its cancellation does not look like the chat closing.
    attendance.attend(&plan).await;
    tokio::select! {
        outcome = connect::wait(&plan, until, Some(limit)) => outcome,
        () = cancelled => Err(Error::new(Code::Failed, "the wait was cancelled", "Wait again.")),
    }
}

pub async fn resume(arguments: &Arguments, agent: Agent) -> Result<Plan, Error> {
    ask(&Request::Resume { plan: arguments.plan()?, agent, run_pass: asker::run_pass() }).await
}

pub async fn move_step(arguments: &Arguments) -> Result<Plan, Error> {
    ask(&Request::MoveStep {
        plan: arguments.plan()?,
        number: arguments.required("step", input::step_number)?,
        to: arguments.required("state", input::step_state)?,
        note: arguments.text("note"),
    })
    .await
}

pub async fn stop(arguments: &Arguments, agent: Agent) -> Result<Plan, Error> {
    ask(&Request::Stop { plan: arguments.plan()?, agent }).await
}

pub async fn list(arguments: &Arguments) -> Result<CallToolResult, Error> {
    if let Some(plan) = arguments.optional("plan_id", str::parse)? {
        let whole = output::compact(&ask::<Plan>(&Request::Show { plan }).await?)?;
        let way_on = |next| format!("For the rest, call again with offset {next}.");
        let offset = arguments.number("offset")?.unwrap_or(0);
        return Ok(CallToolResult::success(page::cut(&whole, offset, way_on)));
    }
    let page: PlanPage = ask(&Request::List(PlanQuery {
        state: arguments.optional("state", input::plan_state)?,
        search: arguments.text("search"),
        target: arguments.text("target"),
        since: arguments.optional("since", time::since)?,
        until: None,
        cursor: arguments.number("cursor")?,
        limit: Some(PLANS_LISTED),
    }))
    .await?;
    let plans = page.plans.iter().map(|plan| {
        without_blanks(json!({
            "id": plan.id,
            "state": plan.state,
            "title": plan.title,
            "targets": plan.targets,
            "step_states": plan.step_states,
            "client": plan.client,
            "proposed_at": plan.proposed_at,
            "approved_by": plan.approved_by,
        }))
    });
    answer(&json!({ "plans": plans.collect::<Vec<_>>(), "next_cursor": page.next }))
}
