//! Production domains, and the rollbacks and promotions that move them.

use serde_json::{Value, json};

use super::{
    FOUNDED,
    caller::{Caller, Found},
    error,
    model::{AliasMove, Project, State},
    page,
};
use crate::{
    exchange::{Answer, Reply},
    fixture::USER_ID,
    world::{World, after, iso, now},
};

pub(super) fn list(world: &World, caller: &Caller<'_>) -> Answer {
    let projects = world.projects.iter().zip(0..).filter(|(project, _)| {
        caller.sees(project) && caller.request.admits("projectId", project.id)
    });
    page(caller.request, "aliases", projects.map(|(project, age)| (FOUNDED - age, shape(project))))
}

pub(super) fn of_deployment(world: &World, found: Found) -> Answer {
    let project = &world.projects[found.project];
    let alias = project.serves(&world.deployments[found.deployment]).then(|| shape(project));
    Reply::ok(&json!({ "aliases": alias.as_slice() }))
}

pub(super) fn request_move(
    world: &mut World,
    caller: &Caller<'_>,
    project: usize,
    id: &str,
    kind: &'static str,
) -> Answer {
    caller.may_change(true)?;
    let deployment = &world.deployments[caller.deployment_of(world, project, id)?.deployment];
    let project = &mut world.projects[project];
    let eligible = match kind {
        "rollback" => deployment.is_rollback_candidate(),
        _ => deployment.production && deployment.state == State::Ready,
    };
    if !eligible {
        return Err(error(
            422,
            "unprocessable_entity",
            &format!("The deployment is not eligible for {kind}."),
        ));
    }
    if project.serves(deployment) {
        return Err(error(
            409,
            "conflict",
            "The deployment is already the current production deployment.",
        ));
    }
    if project.alias_move.as_ref().is_some_and(|job| job.status == "in-progress") {
        return Err(error(409, "conflict", "Another rollback or promotion is in progress."));
    }
    project.alias_move = Some(AliasMove {
        kind,
        from: project.live.clone(),
        to: deployment.id.clone(),
        requested: now(),
        due: after(world.options.alias_time),
        fails: std::mem::take(&mut world.fail_next_alias_move),
        status: "in-progress",
    });
    Ok(Reply::empty(201))
}

/// How each domain fared in the last move.
pub(super) fn progress(project: &Project) -> Answer {
    let alias = project.alias_move.as_ref().map(|job| {
        let status = if job.status == "succeeded" { "completed" } else { job.status };
        json!({ "id": project.name, "alias": project.domain(), "status": status })
    });
    let pagination = json!({ "count": alias.iter().len(), "next": null, "prev": null });
    Reply::ok(&json!({ "aliases": alias.as_slice(), "pagination": pagination }))
}

fn shape(project: &Project) -> Value {
    json!({
        "uid": project.id.replace("prj_", "als_"), "alias": project.domain(), "projectId": project.id,
        "deploymentId": project.live, "created": iso(FOUNDED), "createdAt": FOUNDED,
        "protectionBypass": {
            &project.bypass_secret: { "createdAt": FOUNDED, "createdBy": USER_ID, "scope": "shareable-link" },
        },
    })
}
