//! `investigate`.

use std::process::ExitCode;

use countersign_policy::Error;
use serde::Serialize;
use serde_json::Value;

use crate::guidance::{self, Way};
use crate::investigate::{Report, investigate};
use crate::output::Output;
use crate::{asker, brief};

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    report: Report,
    plan: Option<Value>,
}

pub async fn run(project: &str, propose: bool, output: Output) -> Result<ExitCode, Error> {
    let interrupted = async {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending().await
        }
    };
    let (report, plan) =
        investigate(project, propose, asker::from_environment(), interrupted).await?;
    let ending = match &plan {
        Some(plan) => format!("Proposed as {}.\n{}", plan.id, guidance::next(plan, Way::Commands)),
        None if !report.suggested.is_empty() => "Add --propose to ask for approval.".to_owned(),
        None if propose => "The evidence supports no plan, so none was proposed.".to_owned(),
        None => String::new(),
    };
    let plan = plan.map(|plan| brief::plan(&plan, Way::Commands));
    output.show(&Outcome { report, plan }, |it| format!("{}\n\n{ending}", it.report))
}
