//! What the approval of a Vercel action is bound to.

use countersign_policy::{Action, Error, Step};

use super::model::{Deployment, Project, Stage};
use super::{named, project, variable};
use crate::providers::{Preconditions, Subject};

/// The id of the deployment that production serves.
const LIVE: &str = "live";
const COMMIT: &str = "commit";
const BUILD: &str = "build";
const SET_FOR: &str = "variable_set_for";
const CHANGED_AT: &str = "variable_changed_at";
const NOTHING: &str = "nothing";

pub async fn preconditions(subject: Subject<'_>) -> Result<Preconditions, Error> {
    if let Action::SetEnv { name, environments } = subject.action {
        return Ok(variable::Entries::read(subject, name, environments).await?.preconditions());
    }
    let (project, deployment) = tokio::try_join!(project(subject.api, subject.id), named(subject))?;
    Ok(of_deployment(subject.action, &project, &deployment))
}

pub(super) fn of_deployment(action: &Action, project: &Project, it: &Deployment) -> Preconditions {
    let mut holds = Preconditions::new();
    let mut hold = |name: &str, value: &str| holds.insert(name.to_owned(), value.to_owned());
    hold(COMMIT, it.commit().as_ref().map_or(NOTHING, |commit| &commit.sha));
    if ships(action, it) {
        hold(LIVE, project.live().map_or(NOTHING, |live| live.id.as_str()));
    }
    if matches!(action, Action::CancelDeployment { .. }) {
        hold(BUILD, if it.stage() == Stage::Ready { "finished" } else { "unfinished" });
    }
    holds
}

pub(super) fn of_variable(set_for: String, changed_at: Option<i64>) -> Preconditions {
    let set_for = if set_for.is_empty() { NOTHING.to_owned() } else { set_for };
    let changed_at = changed_at.unwrap_or_default().to_string();
    [(SET_FOR.to_owned(), set_for), (CHANGED_AT.to_owned(), changed_at)].into()
}

/// Whether the action is meant to change what production serves.
pub(super) fn ships(action: &Action, deployment: &Deployment) -> bool {
    match action {
        Action::Redeploy { .. } => deployment.is_production(),
        _ => matches!(action, Action::Rollback { .. } | Action::Promote { .. }),
    }
}

pub fn allow_for(finished: &Step, action: &Action, expected: &mut Preconditions) {
    let went_live = finished.result.as_ref().filter(|result| result.live == Some(true));
    if let (Some(id), Some(live)) = (went_live.and_then(|it| it.id.clone()), expected.get_mut(LIVE))
    {
        *live = id;
    }
    // Setting one environment's value rewrites the entry that it shared with the others.
    if let (Some(Action::SetEnv { name: set, .. }), Action::SetEnv { name, .. }) =
        (&finished.action, action)
        && set == name
    {
        expected.remove(CHANGED_AT);
    }
}

pub fn describe(name: &str, was: &str, is: &str) -> String {
    match name {
        LIVE => format!("Production has moved from {was} to {is}."),
        BUILD => format!("The build is now {is}."),
        SET_FOR => format!("The variable was set for {was} and is now set for {is}."),
        CHANGED_AT => "Someone has changed the variable.".to_owned(),
        _ => format!("The deployment's commit was {was:.7} and is now {is:.7}."),
    }
}
