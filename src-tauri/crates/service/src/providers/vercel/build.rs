//! The actions that start or cancel a build: `redeploy`, `promote` of a preview, and
//! `cancel_deployment`.

use countersign_policy::{Action, Error};
use http::Method;
use jiff::SignedDuration;
use serde::de::IgnoredAny;
use serde_json::json;

use super::facts::objection;
use super::model::{Deployment, Listing, Stage};
use super::{deployment, log, named, project};
use crate::actions::{Next, Run};
use crate::providers::{Subject, in_time, plain};

/// The key in a deployment's `meta` that names the step which made it.
const MARK: &str = "countersignStep";
/// How far from its write a deployment is looked for. The two clocks may differ.
const SEARCH_SPAN_MS: i64 = 30 * 60 * 1000;
const ASSIGNING: &str = "Built; waiting for the production domains";
const ASSIGNMENT_TIMEOUT: SignedDuration = SignedDuration::from_mins(2);

pub async fn advance(subject: Subject<'_>, run: &mut Run) -> Result<Next, Error> {
    let build = match (&run.result.id, run.first_write()) {
        (Some(id), _) => Some(deployment(subject, id).await?),
        (None, Some(at)) => marked(subject, &run.mark(), at.as_millisecond()).await?,
        (None, None) => start(subject, run).await?,
    };
    let Some(build) = build else { return Ok(Next::Search) };
    run.confirm_write().await?;
    note(run, &build);
    match build.stage() {
        Stage::Queued => Ok(Next::Follow("Queued".to_owned())),
        Stage::Building => Ok(Next::Follow("Building".to_owned())),
        Stage::Ready if build.is_production() => arrive(subject, &build, run).await,
        Stage::Ready => Ok(Next::Done),
        Stage::Cancelled => Ok(Next::Failed("The build was cancelled.".to_owned())),
        Stage::Failed => {
            run.result.log = in_time(log::ending(subject.api, &build.id)).await.ok();
            Ok(Next::Failed(match build.error_message.as_deref() {
                Some(cause) => format!("The build failed: {}", plain(cause)),
                None => "The build failed.".to_owned(),
            }))
        }
    }
}

pub async fn cancel(subject: Subject<'_>, run: &mut Run) -> Result<Next, Error> {
    let build = named(subject).await?;
    note(run, &build);
    run.result.live = None;
    match build.stage() {
        Stage::Ready => Ok(Next::Failed("The build finished before it was cancelled.".to_owned())),
        Stage::Failed => Ok(Next::Done),
        Stage::Cancelled => run.confirm_write().await.map(|()| Next::Done),
        _ if run.is_uncertain() => Ok(Next::Search),
        _ if run.first_write().is_some() => Ok(Next::Follow("Cancelling".to_owned())),
        _ => {
            let path = format!("/v12/deployments/{}/cancel", build.id);
            run.send::<IgnoredAny>(Method::PATCH, &path, &json!({})).await?;
            Ok(Next::Proceed("Cancelling".to_owned()))
        }
    }
}

async fn start(subject: Subject<'_>, run: &Run) -> Result<Option<Deployment>, Error> {
    let original = named(subject).await?;
    objection(subject.action, &original).map_or(Ok(()), Err)?;
    let promotes = matches!(subject.action, Action::Promote { .. });
    let meta = json!({ "action": if promotes { "promote" } else { "redeploy" }, MARK: run.mark() });
    // A deployment keeps its name when its project is renamed, and `name` picks the project.
    let name = subject.target.name();
    let name = name.rsplit('/').next();
    let mut body = json!({ "deploymentId": original.id.as_str(), "name": name, "meta": meta });
    if promotes || original.is_production() {
        body["target"] = json!("production");
    } else if let Some(environment) = &original.custom_environment {
        body["customEnvironmentSlugOrId"] = json!(environment.id.as_str());
    }
    run.send(Method::POST, "/v13/deployments?forceNew=1", &body).await
}

/// The oldest deployment with the mark: a redeploy of ours by someone else inherits it.
async fn marked(subject: Subject<'_>, mark: &str, at: i64) -> Result<Option<Deployment>, Error> {
    let (since, until) = (at - SEARCH_SPAN_MS, at + SEARCH_SPAN_MS);
    let query = format!("projectId={}&since={since}&until={until}&limit=100", subject.id);
    let listing: Listing = subject.api.get(&format!("/v7/deployments?{query}")).await?;
    let ours = listing.deployments.into_iter().filter(|build| build.meta(MARK) == Some(mark));
    Ok(ours.min_by_key(|build| build.created_at))
}

/// A ready production build gets its domains a moment later, if it gets them at all.
async fn arrive(subject: Subject<'_>, build: &Deployment, run: &mut Run) -> Result<Next, Error> {
    let project = project(subject.api, subject.id).await?;
    if project.serves(build.id.as_str()) {
        run.result.live = Some(true);
        return Ok(Next::Done);
    }
    if let Some(problem) = &build.alias_error {
        let cause = plain(&problem.message);
        return Ok(Next::Failed(format!("It was built, but did not get its domains: {cause}")));
    }
    if project.rolling_release.is_some() {
        return Ok(Next::Done);
    }
    let is_overtaken = project.live().is_some_and(|live| live.created_at > build.created_at);
    if project.assigns_domains() && !is_overtaken && run.time_in(ASSIGNING) < ASSIGNMENT_TIMEOUT {
        return Ok(Next::Follow(ASSIGNING.to_owned()));
    }
    Ok(match subject.action {
        Action::Promote { .. } => {
            Next::Failed("It was built, but production does not serve it.".to_owned())
        }
        _ => Next::Done,
    })
}

fn note(run: &mut Run, build: &Deployment) {
    run.result.id = Some(build.id.to_string());
    run.result.url = build.address();
    run.result.building = build.is_building();
    run.result.live = Some(false);
}
