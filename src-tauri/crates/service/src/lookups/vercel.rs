//! Reads which project and team something at Vercel belongs to.

use countersign_policy::Error;
use countersign_policy::decide::{Answer, Deployment, Project};
use serde::Deserialize;

use super::find;
use crate::calls::Api;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ProjectReply {
    id: String,
    account_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeploymentReply {
    id: String,
    name: String,
    project_id: Option<String>,
    project: Option<ProjectReply>,
    owner_id: Option<String>,
    target: Option<String>,
}

#[derive(Deserialize)]
struct VariablesReply {
    envs: Vec<Variable>,
}

#[derive(Deserialize)]
struct Variable {
    id: Option<String>,
    key: String,
}

pub(super) async fn project(api: &Api, name: &str) -> Result<Option<Answer>, Error> {
    let found: Option<ProjectReply> = find(api, &format!("/v9/projects/{name}")).await?;
    Ok(found.map(|it| Answer::Project(Project { id: it.id, team: it.account_id })))
}

pub(super) async fn deployment(api: &Api, name: &str) -> Result<Option<Answer>, Error> {
    let found: Option<DeploymentReply> = find(api, &format!("/v13/deployments/{name}")).await?;
    Ok(found.map(|it| {
        Answer::Deployment(Deployment {
            id: it.id,
            name: it.name,
            project: it.project_id.or(it.project.map(|project| project.id)),
            team: it.owner_id,
            production: it.target.as_deref() == Some("production"),
        })
    }))
}

pub(super) async fn variable(api: &Api, project: &str, id: &str) -> Result<Option<Answer>, Error> {
    let found: Option<VariablesReply> = find(api, &format!("/v10/projects/{project}/env")).await?;
    let mut variables = found.into_iter().flat_map(|it| it.envs);
    Ok(variables
        .find(|it| it.id.as_deref() == Some(id))
        .map(|it| Answer::Variable { name: it.key }))
}
