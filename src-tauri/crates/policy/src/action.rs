//! The changes that Countersign carries out itself.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::scope::Scope;
use crate::target::Provider;

/// In a plan, `deployment` is an id. In a proposal it may be a host name; both are safe in a URL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(tag = "type", rename_all = "snake_case")]
#[ts(export)]
pub enum Action {
    Redeploy { deployment: String },
    Rollback { deployment: String },
    Promote { deployment: String },
    CancelDeployment { deployment: String },
    SetEnv { name: String, environments: Vec<Environment> },
    PullRequest { branch: String, patch: String, base: Option<String>, body: Option<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Environment {
    Production,
    Preview,
    Development,
}

impl Action {
    pub fn provider(&self) -> Provider {
        match self {
            Self::PullRequest { .. } => Provider::Github,
            _ => Provider::Vercel,
        }
    }

    /// The deployment that the action is about, if it is about one.
    pub fn deployment(&self) -> Option<&str> {
        match self {
            Self::Redeploy { deployment }
            | Self::Rollback { deployment }
            | Self::Promote { deployment }
            | Self::CancelDeployment { deployment } => Some(deployment),
            Self::SetEnv { .. } | Self::PullRequest { .. } => None,
        }
    }

    /// The rights beyond the baseline that the action's own calls need, sorted.
    pub fn scopes(&self) -> Vec<Scope> {
        let mut names = match self {
            Self::Redeploy { .. }
            | Self::Rollback { .. }
            | Self::Promote { .. }
            | Self::CancelDeployment { .. } => vec!["read-write:deployment"],
            Self::SetEnv { environments, .. } => environments.iter().map(|it| it.scope()).collect(),
            Self::PullRequest { .. } => vec!["read-write:contents", "read-write:pull-request"],
        };
        names.sort_unstable();
        names.dedup();
        names.into_iter().map(Scope::new).collect()
    }
}

impl Environment {
    pub const ALL: [Self; 3] = [Self::Production, Self::Preview, Self::Development];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Production => "production",
            Self::Preview => "preview",
            Self::Development => "development",
        }
    }

    fn scope(self) -> &'static str {
        match self {
            Self::Production => "read-write:project-env-vars-production",
            Self::Preview | Self::Development => "read-write:project-env-vars-non-production",
        }
    }
}
