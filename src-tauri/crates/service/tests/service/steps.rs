//! Steps and calls that many tests use.

use countersign_demo::fixture::{STOREFRONT_FAILED, STOREFRONT_STUCK};
use countersign_protocol::request::Pass;
use serde_json::{Value, json};

use crate::support::{Answer, call, request};

pub const READ: &str = "/v9/projects/storefront";

pub fn redeploy() -> Value {
    let action = json!({"type": "redeploy", "deployment": STOREFRONT_FAILED});
    json!({"title": "Redeploy", "target": "vercel:acme/storefront", "action": action})
}

pub fn tidy() -> Value {
    json!({"title": "Tidy", "target": "vercel:acme/storefront", "scopes": ["read-write:deployment"]})
}

pub fn look() -> Value {
    json!({"title": "Look"})
}

/// A write that [`tidy`] allows.
pub async fn cancel_stuck(pass: &Pass) -> Answer {
    call(pass, "PATCH", &format!("/v12/deployments/{STOREFRONT_STUCK}/cancel"), Value::Null).await
}

/// Follows the log of a build that never ends.
pub async fn follow_stuck(pass: &Pass) -> reqwest::Response {
    let path = format!("/v3/deployments/{STOREFRONT_STUCK}/events?follow=1");
    request(pass, "GET", &path).send().await.unwrap()
}
