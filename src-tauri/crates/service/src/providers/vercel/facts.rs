//! What the review shows of an action on a deployment.

use std::sync::Arc;

use countersign_policy::facts::{Comparison, StepFacts};
use countersign_policy::{Action, Error, Step};

use super::model::{Deployment, Listing, Project, Stage};
use super::preconditions::{of_deployment, ships};
use super::warnings::Situation;
use super::{log, named, project};
use crate::Core;
use crate::providers::github::{self, Distance};
use crate::providers::{Reading, Subject, fact, in_time, is_on, is_passing, plain};

pub async fn read(core: &Arc<Core>, subject: Subject<'_>, earlier: &[Step]) -> Reading {
    let (project, deployment) = tokio::join!(project(subject.api, subject.id), named(subject));
    let mut action = subject.action.clone();
    let mut facts = StepFacts {
        summary: summary(subject, deployment.as_ref().ok()),
        deployment: Some(fact(deployment.as_ref().map(Deployment::fact).map_err(Error::clone))),
        live: Some(fact(project.as_ref().map(live).map_err(Error::clone))),
        ..StepFacts::default()
    };
    let deployment = match deployment {
        Ok(deployment) => deployment,
        Err(error) => {
            // A host name can come to mean another deployment, so a plan never holds one.
            let has_id = action.deployment().is_some_and(|name| !name.contains('.'));
            let objection = Some(error).filter(|error| !is_passing(error) || !has_id);
            return Reading { action, facts, objection };
        }
    };
    pin(&mut action, &deployment);

    if let Ok(project) = &project {
        let (comparison, log, builds) = tokio::join!(
            comparison(core, subject, project, &deployment),
            async {
                let has_failed = deployment.stage() == Stage::Failed;
                let read = in_time(log::failing_part(subject.api, &deployment.id));
                if has_failed { Some(read.await) } else { None }
            },
            builds_of_commit(subject, &deployment),
        );
        let situation = Situation {
            action: &action,
            project,
            deployment: &deployment,
            distance: comparison.iter().flatten().map(|(_, distance)| *distance).next(),
            builds: builds.as_deref().unwrap_or(std::slice::from_ref(&deployment)),
            earlier: earlier.iter().filter(|step| is_on(step, subject.id)).collect(),
        };
        facts.warnings = situation.warnings();
        facts.comparison = comparison.map(|read| fact(read.map(|(comparison, _)| comparison)));
        facts.log = log.map(fact);
        facts.preconditions = of_deployment(&action, project, &deployment);
    }
    Reading { objection: objection(&action, &deployment), action, facts }
}

/// Why Vercel would not do this to the deployment.
pub fn objection(action: &Action, deployment: &Deployment) -> Option<Error> {
    let is_ready = deployment.stage() == Stage::Ready;
    let (fault, next) = match action {
        Action::Rollback { .. } | Action::Promote { .. } if !is_ready => {
            ("is not ready, so production cannot serve it", "Name a ready one, or use `redeploy`.")
        }
        Action::Rollback { .. } if !deployment.is_production() => {
            ("is a preview, so production cannot go back to it", "Use `promote` for a preview.")
        }
        Action::CancelDeployment { .. } if is_ready => {
            ("has finished building, so it cannot be cancelled", "Use `rollback` if it is live.")
        }
        _ => return None,
    };
    Some(Error::bad_input(format!("the deployment {} {fault}", deployment.id), next))
}

fn live(project: &Project) -> Option<countersign_policy::facts::Deployment> {
    project.live().map(Deployment::fact)
}

fn pin(action: &mut Action, to: &Deployment) {
    if let Action::Redeploy { deployment }
    | Action::Rollback { deployment }
    | Action::Promote { deployment }
    | Action::CancelDeployment { deployment } = action
    {
        *deployment = to.id.to_string();
    }
}

fn summary(subject: Subject<'_>, deployment: Option<&Deployment>) -> String {
    let place = subject.target.name();
    let id = deployment.map(|it| it.id.as_str()).or(subject.action.deployment());
    let what = match deployment.and_then(Deployment::commit) {
        Some(commit) => format!("commit {}", commit.short()),
        None => format!("deployment {}", id.unwrap_or_default()),
    };
    let environment = deployment.map(|it| match &it.custom_environment {
        _ if it.is_production() => "production".to_owned(),
        Some(custom) => plain(custom.slug.as_deref().unwrap_or(custom.id.as_str())),
        None => "preview".to_owned(),
    });
    match (subject.action, environment) {
        (Action::Rollback { .. }, _) => format!("Roll {place} back to {what}"),
        (Action::Promote { .. }, _) => format!("Promote {what} to production on {place}"),
        (Action::Redeploy { .. }, Some(to)) => format!("Redeploy {place} to {to}, {what}"),
        (Action::Redeploy { .. }, None) => format!("Redeploy {place}, {what}"),
        (_, Some(kind)) => format!("Cancel the {kind} build of {place}, {what}"),
        (_, None) => format!("Cancel a build of {place}, {what}"),
    }
}

/// Absent where nothing ships, or there are not two commits on GitHub to compare.
async fn comparison(
    core: &Arc<Core>,
    subject: Subject<'_>,
    project: &Project,
    deployment: &Deployment,
) -> Option<Result<(Comparison, Distance), Error>> {
    let repository = project.repository().filter(|_| ships(subject.action, deployment))?;
    let (live, shipping) = (project.live()?.commit()?, deployment.commit()?);
    let account = subject.api.account();
    Some(in_time(github::compare(core, account, &repository, &live.sha, &shipping.sha)).await)
}

/// The project's deployments of the same commit, where the action would build it again.
async fn builds_of_commit(subject: Subject<'_>, of: &Deployment) -> Option<Vec<Deployment>> {
    let builds = matches!(subject.action, Action::Redeploy { .. } | Action::Promote { .. });
    let sha = of.commit().filter(|_| builds)?.sha;
    let path = format!("/v7/deployments?projectId={}&sha={sha}&limit=100", subject.id);
    let mut builds = in_time(subject.api.get::<Listing>(&path)).await.ok()?.deployments;
    builds.retain(|build| build.commit().is_some_and(|commit| commit.sha == sha));
    Some(builds)
}
