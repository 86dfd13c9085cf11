//! The three forms in which Vercel returns a deployment.

use serde_json::{Value, json};

use super::{
    caller::Found,
    model::{Deployment, Project, State},
};
use crate::{
    exchange::merged,
    fixture::{USER, USER_EMAIL, USER_ID},
    world::World,
};

/// As fetched, created or cancelled.
pub(super) fn deployment(world: &World, found: Found) -> Value {
    let (project, deployment) =
        (&world.projects[found.project], &world.deployments[found.deployment]);
    let variables =
        project.variables.iter().filter(|held| held.applies_to(deployment.environment()));
    let names: Vec<&str> = variables.map(|held| held.key.as_str()).collect();
    let team = world.teams.iter().find(|team| team.id == project.team);
    let own = json!({
        "id": deployment.id, "ownerId": project.team, "status": deployment.state.name(),
        "team": team.map(|team| json!({ "id": team.id, "slug": team.slug, "name": team.name })),
        "project": { "id": project.id, "name": project.name, "framework": "nextjs" },
        "alias": domains(project, deployment), "aliasAssigned": alias_assigned(deployment),
        "aliasError": null, "bootedAt": deployment.created, "buildSkipped": false,
        "build": { "env": names }, "env": names, "createdIn": "iad1", "regions": ["iad1"],
        "isInConcurrentBuildsQueue": false, "isInSystemBuildsQueue": false, "plan": "pro",
        "projectSettings": { "framework": "nextjs" }, "public": false, "routes": null, "version": 2,
        "gitSource": {
            "type": "github", "repoId": project.repo,
            "ref": deployment.meta_value("githubCommitRef"),
            "sha": deployment.meta_value("githubCommitSha"),
        },
    });
    merged(own, common(project, deployment))
}

/// As listed: the id is `uid` here.
pub(super) fn listed(project: &Project, deployment: &Deployment) -> Value {
    let own = json!({
        "uid": deployment.id, "created": deployment.created, "state": deployment.state.name(),
        "isRollbackCandidate": deployment.is_rollback_candidate(),
        "aliasAssigned": deployment.ended.filter(|_| alias_assigned(deployment)),
    });
    merged(own, common(project, deployment))
}

/// As part of a project.
pub(super) fn in_project(project: &Project, deployment: &Deployment) -> Value {
    let own = json!({
        "id": deployment.id, "deploymentHostname": deployment.url, "createdIn": "iad1",
        "plan": "pro", "private": true, "alias": domains(project, deployment),
    });
    merged(own, common(project, deployment))
}

fn common(project: &Project, deployment: &Deployment) -> Value {
    let inspector = format!(
        "https://vercel.com/{}/{}/{}",
        deployment.meta_value("githubOrg"),
        project.name,
        deployment.id.trim_start_matches("dpl_")
    );
    let mut shape = json!({
        "name": deployment.name, "url": deployment.url, "projectId": project.id, "type": "LAMBDAS",
        "readyState": deployment.state.name(), "source": deployment.source,
        "target": deployment.production.then_some("production"),
        "createdAt": deployment.created, "buildingAt": deployment.created,
        "creator": { "uid": USER_ID, "username": USER, "email": USER_EMAIL },
        "inspectorUrl": inspector, "meta": deployment.meta,
    });
    if let Some(ended) = deployment.ended {
        shape["ready"] = json!(ended);
    }
    if deployment.production && deployment.state == State::Ready {
        shape["readySubstate"] =
            json!(if deployment.has_been_live { "PROMOTED" } else { "STAGED" });
    }
    if let Some(failure) = &deployment.failure {
        shape["errorCode"] = json!(failure.code);
        shape["errorMessage"] = json!(failure.message);
    }
    shape
}

fn alias_assigned(deployment: &Deployment) -> bool {
    deployment.state == State::Ready
}

fn domains(project: &Project, deployment: &Deployment) -> Vec<String> {
    project.serves(deployment).then(|| project.domain()).into_iter().collect()
}
