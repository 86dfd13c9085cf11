//! Projects and deployments as Vercel returns them.

use std::collections::HashMap;
use std::fmt;

use countersign_policy::facts::{self, Commit};
use countersign_policy::proposal::deployment_name;
use countersign_policy::{Error, Target};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use crate::providers::{commit, plain, unreadable};

/// An id that holds only letters, digits, `_` and `-`, so it is safe in a URL.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Id(String);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub id: Id,
    pub name: String,
    pub account_id: Option<String>,
    pub link: Option<Link>,
    pub last_alias_request: Option<AliasRequest>,
    pub rolling_release: Option<Value>,
    pub paused: Option<bool>,
    auto_assign_custom_domains: Option<bool>,
    targets: Option<Targets>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Link {
    #[serde(rename = "type")]
    kind: Option<String>,
    org: Option<String>,
    repo: Option<String>,
    pub production_branch: Option<String>,
}

/// The last rollback or promotion.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AliasRequest {
    pub to_deployment_id: String,
    pub job_status: String,
    pub requested_at: i64,
}

#[derive(Deserialize)]
struct Targets {
    production: Option<Deployment>,
}

/// In any of its forms: fetched, listed, or as part of a project.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    #[serde(flatten, deserialize_with = "id_or_uid")]
    pub id: Id,
    #[serde(default)]
    pub name: String,
    pub project_id: Option<String>,
    pub created_at: Option<i64>,
    pub custom_environment: Option<CustomEnvironment>,
    pub alias_error: Option<Problem>,
    pub error_message: Option<String>,
    ready_state: Option<String>,
    state: Option<String>,
    target: Option<String>,
    url: Option<String>,
    git_source: Option<GitSource>,
    meta: Option<HashMap<String, Value>>,
}

#[derive(Deserialize)]
pub struct Listing {
    pub deployments: Vec<Deployment>,
}

#[derive(Clone, Deserialize)]
pub struct CustomEnvironment {
    pub id: Id,
    pub slug: Option<String>,
}

#[derive(Clone, Deserialize)]
pub struct Problem {
    pub message: String,
}

#[derive(Clone, Deserialize)]
struct GitSource {
    sha: Option<String>,
    #[serde(rename = "ref")]
    branch: Option<String>,
}

/// Where a build stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Queued,
    Building,
    Ready,
    Failed,
    Cancelled,
}

impl Project {
    /// What production serves.
    pub fn live(&self) -> Option<&Deployment> {
        self.targets.as_ref()?.production.as_ref()
    }

    pub fn set_live(&mut self, production: Option<Deployment>) {
        self.targets = Some(Targets { production });
    }

    pub fn serves(&self, deployment: &str) -> bool {
        self.live().is_some_and(|live| live.id.as_str() == deployment)
    }

    /// Whether a new production build gets the domains. A rollback turns this off.
    pub fn assigns_domains(&self) -> bool {
        self.auto_assign_custom_domains != Some(false)
    }

    pub fn repository(&self) -> Option<Target> {
        let link = self.link.as_ref()?;
        link.kind.as_ref().filter(|kind| kind.starts_with("github"))?;
        format!("github:{}/{}", link.org.as_ref()?, link.repo.as_ref()?).parse().ok()
    }
}

impl Deployment {
    pub fn stage(&self) -> Stage {
        match self.state() {
            Some("READY") => Stage::Ready,
            Some("ERROR" | "BLOCKED") => Stage::Failed,
            Some("CANCELED" | "DELETED") => Stage::Cancelled,
            Some("BUILDING") => Stage::Building,
            _ => Stage::Queued,
        }
    }

    pub fn is_building(&self) -> bool {
        matches!(self.stage(), Stage::Queued | Stage::Building)
    }

    pub fn is_production(&self) -> bool {
        self.target.as_deref() == Some("production")
    }

    pub fn meta(&self, key: &str) -> Option<&str> {
        self.meta.as_ref()?.get(key)?.as_str()
    }

    pub fn address(&self) -> Option<String> {
        let host = deployment_name(self.url.as_ref()?).ok()?;
        host.contains('.').then(|| format!("https://{host}"))
    }

    /// Whoever deploys can write `meta`, so the Git source counts first.
    pub fn commit(&self) -> Option<Commit> {
        let noted = |field: &str| {
            let hosts = ["github", "gitlab", "bitbucket", "git"];
            hosts.into_iter().find_map(|host| self.meta(&format!("{host}Commit{field}")))
        };
        let source = self.git_source.as_ref();
        let sha = source.and_then(|it| it.sha.as_deref()).or(noted("Sha"))?;
        let branch = source.and_then(|it| it.branch.as_deref()).filter(|branch| *branch != sha);
        let described = |field| noted(field).filter(|_| noted("Sha") == Some(sha));
        let is_hash = !sha.is_empty() && sha.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| {
            commit(sha, described("Message"), described("AuthorName"), branch.or(described("Ref")))
        })
    }

    pub fn fact(&self) -> facts::Deployment {
        facts::Deployment {
            id: self.id.to_string(),
            name: plain(&self.name),
            url: self.address().unwrap_or_default(),
            state: plain(self.state().unwrap_or("QUEUED")),
            production: self.is_production(),
            created_at: self.created_at.and_then(|at| Timestamp::from_millisecond(at).ok()),
            commit: self.commit(),
            error: self.error_message.as_deref().map(plain),
        }
    }

    /// A listed deployment may have either field.
    fn state(&self) -> Option<&str> {
        self.ready_state.as_deref().or(self.state.as_deref())
    }
}

impl Id {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Id {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
        if text.is_empty() || !text.bytes().all(is_plain) {
            return Err(unreadable("Vercel gave an id that cannot be used"));
        }
        Ok(Self(text))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A list calls it `uid`, and some replies give both.
fn id_or_uid<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
    #[derive(Deserialize)]
    struct Names {
        id: Option<Id>,
        uid: Option<Id>,
    }
    let Names { id, uid } = Names::deserialize(deserializer)?;
    id.or(uid).ok_or_else(|| de::Error::missing_field("id"))
}
