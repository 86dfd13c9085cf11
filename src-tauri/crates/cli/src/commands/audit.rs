//! `audit export` and `audit verify`.

use std::process::ExitCode;

use countersign_policy::{Error, PlanId};
use countersign_protocol::audit::{AuditRecord, AuditVerdict};
use countersign_protocol::{Home, Request};

use crate::connect;
use crate::output::{self, Output};

pub async fn export(plan: Option<PlanId>) -> Result<ExitCode, Error> {
    let mut app = connect::app(&Home::from_env()?).await?;
    let mut after = 0;
    loop {
        let request = Request::AuditPage { plan: plan.clone(), after };
        let records: Vec<AuditRecord> = app.ask(&request).await?;
        let lines = records.iter().map(|record| Ok(output::compact(record)? + "\n"));
        let written = output::write(lines.collect::<Result<String, Error>>()?.as_bytes())?;
        match records.last() {
            Some(last) if written.is_continue() => after = last.seq,
            _ => return Ok(ExitCode::SUCCESS),
        }
    }
}

pub async fn verify(output: Output) -> Result<ExitCode, Error> {
    let verdict: AuditVerdict = connect::ask(&Request::AuditVerify).await?;
    output.show(&verdict, |it| it.message.clone())?;
    Ok(if verdict.intact { ExitCode::SUCCESS } else { ExitCode::from(output::FAILED) })
}
