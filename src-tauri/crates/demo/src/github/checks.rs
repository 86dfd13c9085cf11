//! Check runs and Actions: every commit has one job, which passed.

use serde_json::{Value, json};

use super::{Repo, not_found};
use crate::{
    exchange::{Answer, Reply},
    fixture::JOB,
};

const LOG: &str = "##[group]Run npm test
> vitest run
##[endgroup]
 Test Files  6 passed (6)
      Tests  41 passed (41)
Cleaning up orphan processes
";

pub(crate) fn job_log() -> Reply {
    Reply::bytes("text/plain", LOG)
}

pub(super) fn runs(repo: &Repo, revision: &str) -> Answer {
    Reply::ok(&json!({ "total_count": 1, "check_runs": [job(repo, revision)?] }))
}

pub(super) fn actions(repo: &Repo, path: &[&str], elsewhere: &str) -> Answer {
    let job = job(repo, "main")?;
    if path.get(1).is_some_and(|id| *id != JOB.to_string()) {
        return Err(not_found());
    }
    match path {
        ["runs"] => Reply::ok(&json!({ "total_count": 1, "workflow_runs": [job] })),
        ["runs" | "jobs", _] => Reply::ok(&job),
        ["runs", _, "jobs"] => Reply::ok(&json!({ "total_count": 1, "jobs": [job] })),
        ["jobs", _, "logs"] => {
            let location = format!("{elsewhere}/logs/{JOB}.txt?sig={}", repo.download_token);
            Ok(Reply::empty(302).header("location", &location))
        }
        _ => Err(not_found()),
    }
}

fn job(repo: &Repo, revision: &str) -> Answer<Value> {
    Ok(json!({
        "id": JOB, "run_id": JOB, "name": "test", "status": "completed", "conclusion": "success",
        "head_sha": repo.git.resolve(revision).ok_or_else(not_found)?,
        "html_url": repo.html_url(&format!("/actions/runs/{JOB}")),
    }))
}
