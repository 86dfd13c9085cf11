//! What an investigation reads from Vercel.

use std::collections::{BTreeMap, BTreeSet};

use countersign_policy::Error;
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::gateway::Gateway;

const RELEASES_READ: usize = 20;
/// What Vercel's own CLI asks for; a longer reach is refused on some plans.
const TRAFFIC_WINDOW: SignedDuration = SignedDuration::from_hours(24);
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub id: String,
    pub name: String,
    pub account_id: String,
    #[serde(default)]
    pub targets: Value,
}

#[derive(Clone, Default, Deserialize)]
#[serde(remote = "Self", default, rename_all = "camelCase")]
pub struct Deployment {
    pub id: String,
    pub name: String,
    pub project_id: Option<String>,
    pub ready_state: String,
    pub target: Option<String>,
    pub created_at: i64,
    pub error_message: Option<String>,
    pub is_rollback_candidate: Option<bool>,
    pub meta: Value,
    /// These four are whole only in a single deployment, not in a list.
    pub project_settings: Option<Map<String, Value>>,
    pub node_version: Option<String>,
    pub env: Value,
    pub build: Value,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Variables {
    pub envs: Vec<Variable>,
    /// Those that the person's role may not see.
    #[serde(default)]
    pub hidden_production_env_count: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Variable {
    pub key: String,
    /// One environment's name, or a list of them.
    pub target: Value,
    pub updated_at: Option<i64>,
}

/// One request that a deployment served.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Visit {
    pub request_path: Option<String>,
    pub status_code: Option<i32>,
    pub logs: Option<Vec<Value>>,
}

impl Project {
    pub fn live(&self) -> Option<&str> {
        self.targets["production"]["id"].as_str()
    }
}

/// A list calls two fields by other names, and a reply may hold both.
impl<'de> Deserialize<'de> for Deployment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut fields = Map::deserialize(deserializer)?;
        for (listed, single) in [("uid", "id"), ("created", "createdAt")] {
            if let Some(value) = fields.remove(listed) {
                fields.entry(single).or_insert(value);
            }
        }
        Self::deserialize(Value::Object(fields)).map_err(serde::de::Error::custom)
    }
}

impl Deployment {
    pub fn is_ready(&self) -> bool {
        self.ready_state == "READY"
    }

    pub fn has_failed(&self) -> bool {
        self.ready_state == "ERROR"
    }

    pub fn is_building(&self) -> bool {
        matches!(self.ready_state.as_str(), "QUEUED" | "INITIALIZING" | "BUILDING")
    }

    pub fn environment(&self) -> &str {
        self.target.as_deref().unwrap_or("preview")
    }

    /// A field of the commit, such as `Sha`, `Message` or `Ref`, from whichever git host.
    pub fn commit(&self, field: &str) -> Option<&str> {
        let hosts = ["github", "gitlab", "bitbucket", "git"];
        hosts.iter().find_map(|host| self.meta[format!("{host}Commit{field}")].as_str())
    }

    pub fn short_sha(&self) -> Option<&str> {
        self.commit("Sha").map(|sha| sha.get(..7).unwrap_or(sha))
    }

    /// The owner and name of the GitHub repository that it was built from.
    pub fn repository(&self) -> Option<(&str, &str)> {
        self.meta["githubOrg"].as_str().zip(self.meta["githubRepo"].as_str())
    }

    pub fn settings(&self) -> BTreeMap<String, Value> {
        let node = self.node_version.clone().map(|it| ("nodeVersion".to_owned(), it.into()));
        let settings = self.project_settings.clone().into_iter().flatten().chain(node);
        // The others are objects of analytics state, which changes with every build.
        settings.filter(|(_, value)| !value.is_object() && !value.is_null()).collect()
    }

    pub fn variable_names(&self) -> BTreeSet<&str> {
        let lists = [&self.env, &self.build["env"]].into_iter().filter_map(Value::as_array);
        lists.flatten().filter_map(|entry| entry.as_str()?.split('=').next()).collect()
    }
}

impl Variable {
    pub fn applies_to(&self, environment: &str) -> bool {
        let listed = self.target.as_array().is_some_and(|it| it.iter().any(|it| it == environment));
        listed || self.target == environment
    }
}

impl Visit {
    pub fn has_failed(&self) -> bool {
        self.status_code.is_some_and(|status| status >= 500)
    }

    pub fn error(&self) -> Option<&str> {
        let mut logs = self.logs.iter().flatten();
        logs.find(|it| it["level"] == "error" || it["level"] == "fatal")?["message"].as_str()
    }
}

pub async fn project(gateway: &Gateway, name: &str) -> Result<Project, Error> {
    gateway.get(&format!("/v9/projects/{}", encoded(name))).await
}

pub async fn deployment(gateway: &Gateway, name: &str) -> Result<Deployment, Error> {
    gateway.get(&format!("/v13/deployments/{}", encoded(name))).await
}

/// The latest production deployments, the newest first.
pub async fn releases(gateway: &Gateway, project: &Project) -> Result<Vec<Deployment>, Error> {
    #[derive(Deserialize)]
    struct Page {
        deployments: Vec<Deployment>,
    }
    let id = encoded(&project.id);
    let path = format!("/v7/deployments?projectId={id}&target=production&limit={RELEASES_READ}");
    gateway.get(&path).await.map(|page: Page| page.deployments)
}

pub async fn build_log(gateway: &Gateway, deployment: &Deployment) -> Result<Vec<String>, Error> {
    let path = format!("/v3/deployments/{}/events?builds=1&limit=-1", encoded(&deployment.id));
    gateway.get(&path).await.map(|events| countersign_logs::lines(&events))
}

pub async fn variables(gateway: &Gateway, project: &Project) -> Result<Variables, Error> {
    gateway.get(&format!("/v10/projects/{}/env", encoded(&project.id))).await
}

/// One page of the latest requests.
pub async fn visits(
    gateway: &Gateway,
    project: &Project,
    deployment: &Deployment,
    only_failed: bool,
) -> Result<Vec<Visit>, Error> {
    #[derive(Deserialize)]
    struct Page {
        #[serde(default)]
        rows: Vec<Visit>,
    }
    let now = Timestamp::now();
    let path = format!(
        "/api/logs/request-logs?projectId={}&ownerId={}&deploymentId={}&page=0\
         &startDate={}&endDate={}{}",
        encoded(&project.id),
        encoded(&project.account_id),
        encoded(&deployment.id),
        now.checked_sub(TRAFFIC_WINDOW).unwrap_or(now).as_millisecond(),
        now.as_millisecond(),
        if only_failed { "&statusCode=5xx" } else { "" },
    );
    gateway.get(&path).await.map(|page: Page| page.rows)
}

/// A provider's text as one part of a path or a query.
pub fn encoded(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, RESERVED)
}
