//! Who is calling, and what their token and role let them reach.

use serde_json::json;

use super::{
    error,
    model::{Project, Team},
    not_found,
};
use crate::{
    Provider, Request, Role,
    credentials::Reach,
    exchange::{Answer, Reply},
    world::World,
};

pub(super) struct Caller<'a> {
    pub request: &'a Request,
    pub reach: Reach,
    /// The id of the team that the call is about.
    pub team: &'static str,
    role: Role,
}

/// Where a deployment and its project are in the world's lists.
#[derive(Clone, Copy)]
pub(super) struct Found {
    pub project: usize,
    pub deployment: usize,
}

impl<'a> Caller<'a> {
    pub fn identify(world: &World, request: &'a Request) -> Answer<Self> {
        let bearer = request.bearer.as_deref().ok_or_else(|| {
            unauthenticated("missingToken", "The request is missing an authentication token")
        })?;
        let token = world
            .token(Provider::Vercel, bearer)
            .ok_or_else(|| unauthenticated("invalidToken", "Not authorized"))?;
        let named = ["teamId", "slug", "ownerId"].iter().find_map(|key| request.query(key));
        let team = world
            .teams
            .iter()
            .filter(|team| reaches(world, &token.reach, team))
            .find(|team| named.as_ref().is_none_or(|name| name == team.id || name == team.slug))
            .ok_or_else(forbidden)?;
        Ok(Self { request, reach: token.reach.clone(), team: team.id, role: team.role })
    }

    /// A project token is refused on everything above its project.
    pub fn above_projects(&self) -> Answer<()> {
        if matches!(self.reach, Reach::Project(_)) { Err(forbidden()) } else { Ok(()) }
    }

    pub fn may_change(&self, production: bool) -> Answer<()> {
        let needed = if production { Role::Member } else { Role::Developer };
        if self.role >= needed { Ok(()) } else { Err(forbidden()) }
    }

    pub fn sees(&self, project: &Project) -> bool {
        let elsewhere = matches!(&self.reach, Reach::Project(name) if name != project.name);
        project.team == self.team && !elsewhere
    }

    pub fn project(&self, world: &World, id_or_name: &str) -> Answer<usize> {
        let index = world
            .projects
            .iter()
            .position(|held| held.team == self.team && [held.id, held.name].contains(&id_or_name))
            .ok_or_else(|| not_found("The project"))?;
        if self.sees(&world.projects[index]) { Ok(index) } else { Err(forbidden()) }
    }

    /// By id, by its own host name, or by the domain that it serves.
    pub fn deployment(&self, world: &World, name: &str) -> Answer<Found> {
        let host = name.trim_start_matches("https://").to_lowercase();
        let live = world.projects.iter().find(|project| project.domain() == host);
        let id = live.and_then(|project| project.live.as_deref()).unwrap_or(name);
        let deployment = world
            .deployments
            .iter()
            .position(|held| held.id == id || held.url == host)
            .ok_or_else(|| not_found("The deployment"))?;
        Ok(Found { project: self.project(world, &world.deployments[deployment].name)?, deployment })
    }

    pub fn deployment_of(&self, world: &World, project: usize, name: &str) -> Answer<Found> {
        let found = self.deployment(world, name)?;
        if found.project == project { Ok(found) } else { Err(not_found("The deployment")) }
    }
}

pub(super) fn reaches(world: &World, reach: &Reach, team: &Team) -> bool {
    match reach {
        Reach::Identity => false,
        Reach::Account => true,
        Reach::Team(slug) => slug == team.slug,
        Reach::Project(name) => world.project(name).is_some_and(|project| project.team == team.id),
    }
}

pub(super) fn forbidden() -> Reply {
    error(403, "forbidden", "You don't have permission to access this resource.")
}

fn unauthenticated(flag: &str, message: &str) -> Reply {
    Reply::json(403, &json!({ "error": { "code": "forbidden", "message": message, flag: true } }))
}
