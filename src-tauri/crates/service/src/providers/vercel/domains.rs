//! The actions that move the production domains to a finished build: `rollback` and `promote`.

use countersign_policy::{Action, Error};
use http::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::facts::objection;
use super::{named, project};
use crate::actions::{Next, Run};
use crate::providers::Subject;

/// How far Vercel's clock may be behind ours before its request looks like an earlier one.
const CLOCK_TOLERANCE_MS: i64 = 60_000;
const MOVING: &str = "Moving the production domains";

pub async fn advance(subject: Subject<'_>, run: &mut Run) -> Result<Next, Error> {
    let Some(sent_at) = run.first_write() else { return request(subject, run).await };
    let id = subject.action.deployment().unwrap_or_default();
    run.result.id = Some(id.to_owned());
    let reviewed = run.facts().deployment.and_then(|fact| Some(fact.value()?.url.clone()));
    run.result.url = reviewed.filter(|url| !url.is_empty());

    let project = project(subject.api, subject.id).await?;
    let request = project.last_alias_request.as_ref().filter(|it| it.to_deployment_id == id);
    let is_recent = |at: i64| at >= sent_at.as_millisecond() - CLOCK_TOLERANCE_MS;
    let next = match request.map(|it| (it.job_status.as_str(), is_recent(it.requested_at))) {
        Some(("pending" | "in-progress", _)) => Next::Follow(MOVING.to_owned()),
        Some(("succeeded", true)) => Next::Done,
        _ if project.serves(id) => Next::Done,
        Some(("failed" | "skipped", true)) => {
            run.aftermath = Some("Some domains may have moved; check them at Vercel.".to_owned());
            Next::Failed("Vercel did not move the production domains.".to_owned())
        }
        _ if run.is_uncertain() => return Ok(Next::Search),
        // Vercel queues a promotion behind a rolling release.
        _ if project.rolling_release.is_some() => Next::Follow("Queued".to_owned()),
        _ => return Ok(Next::Search),
    };
    run.confirm_write().await?;
    run.result.live = Some(matches!(next, Next::Done));
    Ok(next)
}

async fn request(subject: Subject<'_>, run: &mut Run) -> Result<Next, Error> {
    let (project, deployment) = tokio::try_join!(project(subject.api, subject.id), named(subject))?;
    objection(subject.action, &deployment).map_or(Ok(()), Err)?;
    let id = &deployment.id;
    let is_live = project.serves(id.as_str());
    (run.result.id, run.result.url) = (Some(id.to_string()), deployment.address());
    if is_live {
        run.result.live = Some(true);
        return Ok(Next::Done);
    }
    let path = match subject.action {
        Action::Rollback { .. } => format!("/v1/projects/{}/rollback/{id}", subject.id),
        _ => format!("/v10/projects/{}/promote/{id}", subject.id),
    };
    run.send::<IgnoredAny>(Method::POST, &path, &json!({})).await?;
    Ok(Next::Proceed(MOVING.to_owned()))
}
