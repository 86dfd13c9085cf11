//! The writes that the app may make at Vercel for an action, and no others.

use super::project::{granted, named, pin};
use super::variables::{environments, variables};
use crate::action::{Action, Environment};
use crate::decide::case::{Case, Halt};
use crate::decide::{Answer, Lookup, keys, rights};
use crate::registry::{Route, Rule};

pub(super) fn check(case: &mut Case, route: &Route) -> Result<(), Halt> {
    let (Some(action), Some(project)) = (case.action(), granted(case)) else {
        return Err(rights::not_the_action(case).into());
    };
    rights::require(case, &action.scopes(), &case.context.account.name())?;
    keys::read_body(case)?;
    super::team::check_body(case)?;
    keys::check(case, route, Some(super::team::KEY))?;

    let projects = named(case, route, "project", Route::is_project_key)?;
    let deployments = named(case, route, "deployment", Route::is_deployment_key)?;
    let on_target = projects.iter().all(|(_, name)| project.is_named(name))
        && deployments.first().map(|(_, id)| id.as_str()) == action.deployment();
    let is_its_call = on_target
        && match (action, route.terms.rule) {
            // A preview is promoted by building it again for production.
            (Action::Redeploy { .. } | Action::Promote { .. }, Some(Rule::Redeploy)) => {
                case.set_field("project", project.id);
                true
            }
            (Action::Promote { .. }, Some(Rule::Promote))
            | (Action::Rollback { .. }, Some(Rule::Rollback))
            | (Action::CancelDeployment { .. }, Some(Rule::Cancel)) => true,
            (Action::SetEnv { name, environments }, Some(Rule::AddVariables)) => {
                adds_only(case, name, environments)
            }
            (Action::SetEnv { name, .. }, Some(Rule::EditVariable)) => {
                edits_only(case, project.id, name)?
            }
            _ => false,
        };
    if !is_its_call {
        return Err(rights::not_the_action(case).into());
    }
    for (place, _) in projects {
        pin(case, place, project.id);
    }
    Ok(())
}

fn adds_only(case: &Case, name: &str, approved: &[Environment]) -> bool {
    variables(&case.body).iter().all(|variable| {
        variable["key"] == name
            && variable.get("customEnvironmentIds").is_none()
            && environments(variable).is_some_and(|all| all.iter().all(|it| approved.contains(it)))
    })
}

fn edits_only(case: &Case, project: &str, name: &str) -> Result<bool, Halt> {
    let id = case.call.path.last().cloned().unwrap_or_default();
    let found = case.ask(Lookup::Variable { project: project.to_owned(), id })?;
    Ok(matches!(found, Answer::Variable { name: it } if it == name)
        && case.field("key")?.is_none_or(|key| key == name))
}
