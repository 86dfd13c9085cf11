//! Vercel's teams, projects and deployments.

use std::collections::{BTreeMap, VecDeque};

use crate::{
    Role,
    world::{World, now},
};

pub(crate) struct Team {
    pub id: &'static str,
    pub slug: &'static str,
    pub name: &'static str,
    pub role: Role,
    pub invite_code: String,
    pub drain_header: String,
    pub drain_secret: String,
}

pub(crate) struct Project {
    pub id: &'static str,
    pub name: &'static str,
    pub team: &'static str,
    pub repo: u64,
    pub live: Option<String>,
    /// Whether a ready production build goes live. A rollback turns it off, a promotion on.
    pub auto_assign: bool,
    pub alias_move: Option<AliasMove>,
    pub variables: Vec<Variable>,
    /// What `PATCH` has changed.
    pub settings: serde_json::Value,
    pub hook_secret: String,
    pub bypass_secret: String,
}

impl Project {
    pub fn domain(&self) -> String {
        format!("{}.vercel.app", self.name)
    }

    pub fn variable(&self, key: &str, target: &str) -> Option<&Variable> {
        self.variables.iter().find(|held| held.key == key && held.applies_to(target))
    }

    pub fn serves(&self, deployment: &Deployment) -> bool {
        self.live.as_ref() == Some(&deployment.id)
    }
}

#[derive(Clone)]
pub(crate) struct Variable {
    pub id: String,
    pub key: String,
    pub value: String,
    pub kind: String,
    pub targets: Vec<String>,
    pub comment: String,
    pub created: i64,
    pub updated: i64,
}

impl Variable {
    pub fn applies_to(&self, target: &str) -> bool {
        self.targets.iter().any(|held| held == target)
    }
}

/// A rollback or promotion.
pub(crate) struct AliasMove {
    pub kind: &'static str,
    pub from: Option<String>,
    pub to: String,
    pub requested: i64,
    pub due: i64,
    pub fails: bool,
    pub status: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Queued,
    Building,
    Ready,
    Error,
    Canceled,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Queued => "QUEUED",
            Self::Building => "BUILDING",
            Self::Ready => "READY",
            Self::Error => "ERROR",
            Self::Canceled => "CANCELED",
        }
    }
}

pub(crate) struct Deployment {
    pub id: String,
    /// The project's name.
    pub name: String,
    pub url: String,
    pub production: bool,
    pub source: &'static str,
    pub state: State,
    pub created: i64,
    pub ended: Option<i64>,
    pub has_been_live: bool,
    pub meta: BTreeMap<String, String>,
    pub failure: Option<Failure>,
    pub log: Vec<Line>,
    pub runtime: Vec<RuntimeRow>,
    pub build: Option<Build>,
}

impl Deployment {
    pub fn meta_value(&self, key: &str) -> &str {
        self.meta.get(key).map_or("", String::as_str)
    }

    pub fn environment(&self) -> &'static str {
        if self.production { "production" } else { "preview" }
    }

    pub fn is_rollback_candidate(&self) -> bool {
        self.has_been_live && self.state == State::Ready
    }
}

/// What a running build has still to do.
pub(crate) struct Build {
    pub lines: VecDeque<Line>,
    pub last_lines: Vec<String>,
    pub failure: Option<Failure>,
    pub due: i64,
}

#[derive(Clone)]
pub(crate) struct Failure {
    pub code: &'static str,
    pub message: &'static str,
}

pub(crate) struct Line {
    pub at: i64,
    pub text: String,
}

impl Line {
    pub fn new(at: i64, text: &str) -> Self {
        Self { at, text: text.to_owned() }
    }
}

#[derive(Clone)]
pub(crate) struct RuntimeRow {
    pub at: i64,
    pub path: &'static str,
    pub status: u16,
    pub message: String,
}

impl World {
    pub fn project(&self, id_or_name: &str) -> Option<&Project> {
        self.projects.iter().find(|held| held.id == id_or_name || held.name == id_or_name)
    }

    pub fn deployment(&self, id: &str) -> Option<&Deployment> {
        self.deployments.iter().find(|held| held.id == id)
    }

    pub fn deployment_mut(&mut self, id: &str) -> Option<&mut Deployment> {
        self.deployments.iter_mut().find(|held| held.id == id)
    }

    pub fn new_variable(&mut self, key: &str, value: &str, targets: Vec<String>) -> Variable {
        Variable {
            id: self.random(16),
            key: key.to_owned(),
            value: value.to_owned(),
            kind: "encrypted".to_owned(),
            targets,
            comment: String::new(),
            created: now(),
            updated: now(),
        }
    }

    pub fn plant_variable(&mut self, project: &str, key: &str, value: &str, targets: &[&str]) {
        let variable =
            self.new_variable(key, value, targets.iter().map(ToString::to_string).collect());
        if let Some(project) = self.projects.iter_mut().find(|held| held.name == project) {
            super::env::upsert(project, variable);
        }
    }
}
