//! `@vercel/sdk`, which checks each reply against Vercel's own schemas.

use countersign_demo::fixture::*;
use serde_json::json;

use super::library::Library;
use super::{Pass, approved, assert_no_secret};
use crate::support::{Desktop, plans};

#[tokio::test]
async fn the_sdk_accepts_masked_replies_and_gets_no_secret() {
    let desktop = Desktop::signed_in().await;
    let mut sdk = Library::start(&desktop, "vercel", &Pass::baseline(&desktop, "vercel").await);
    let (project, failed) =
        (json!({"idOrName": "storefront"}), json!({"idOrUrl": STOREFRONT_FAILED}));
    for (method, args, kept) in [
        ("user.getAuthUser", json!([]), USER_EMAIL),
        ("teams.getTeams", json!({}), "inviteCode"),
        ("teams.getTeam", json!({"teamId": ACME}), "OWNER"),
        ("projects.getProjects", json!({}), "deployHooks"),
        ("projects.getProject", project.clone(), "automation-bypass"),
        ("projects.filterProjectEnvs", project.clone(), "DATABASE_URL"),
        ("projects.getProjectDomains", project, "storefront.vercel.app"),
        ("aliases.listAliases", json!({}), "shareable-link"),
        ("deployments.getDeployments", json!({"projectId": STOREFRONT}), STOREFRONT_LIVE),
        ("deployments.getDeployment", failed.clone(), "BUILD_UTILS_SPAWN_1"),
        ("deployments.getDeploymentEvents", failed, "ETIMEDOUT"),
    ] {
        let reply = sdk.call(method, args).await.to_string();
        assert!(reply.contains(kept), "{method} lost {kept}: {reply}");
        assert_no_secret(&desktop, &reply);
    }

    desktop.providers.clear_requests();
    sdk.refused("drains.getDrains", json!({})).await;
    sdk.refused("projects.getProjectEnv", json!({"idOrName": STOREFRONT, "id": "any"})).await;
    sdk.refused("projects.getProjects", json!({"slug": "globex"})).await;
    let message =
        sdk.refused("deployments.cancelDeployment", json!({"id": STOREFRONT_STUCK})).await;
    assert!(message.contains("read-write:deployment"), "{message}");
    // To name the target in its refusal, the gateway may look the deployment or its project up.
    let sent = format!("{:?}", desktop.providers.requests());
    assert!(["drains", "/env", "globex", "cancel"].iter().all(|it| !sent.contains(it)), "{sent}");
}

#[tokio::test]
async fn the_sdk_writes_what_the_step_allows_and_only_while_it_is_current() {
    let desktop = Desktop::signed_in().await;
    let providers = &desktop.providers;
    let plan = approved(&desktop, plans::STOREFRONT, &["read-write:deployment"]).await;
    let pass = Pass::of_plan(&desktop, "vercel", &plan).await;
    let mut sdk = Library::start(&desktop, "vercel", &pass);
    let create = "deployments.createDeployment";

    let code = json!([{"file": "index.html", "data": "unreviewed"}]);
    let variable = json!({"key": "A", "value": "b", "type": "plain", "target": ["preview"]});
    for (method, args) in [
        (create, json!({"requestBody": {"name": "storefront", "files": code}})),
        (create, json!({"requestBody": {"name": "storefront", "deploymentId": CHECKOUT_FAILED}})),
        (create, json!({"requestBody": {"name": "checkout", "deploymentId": STOREFRONT_FAILED}})),
        ("deployments.deleteDeployment", json!({"id": CHECKOUT_LIVE})),
        (
            "deployments.deleteDeployment",
            json!({"id": STOREFRONT_STUCK, "url": "checkout.vercel.app"}),
        ),
        ("projects.createProjectEnv", json!({"idOrName": "storefront", "requestBody": variable})),
        ("authentication.createAuthToken", json!({"requestBody": {"name": "for later"}})),
    ] {
        sdk.refused(method, args).await;
    }
    assert!(providers.writes().is_empty());

    let body =
        json!({"name": "storefront", "deploymentId": STOREFRONT_FAILED, "target": "production"});
    let created = sdk.call(create, json!({"requestBody": body})).await;
    assert_eq!(created["id"], providers.created_deployments()[0].id);
    sdk.call("deployments.cancelDeployment", json!({"id": STOREFRONT_STUCK})).await;
    assert_eq!(providers.deployment(STOREFRONT_STUCK).unwrap().state, "CANCELED");
    sdk.call("deployments.deleteDeployment", json!({"id": STOREFRONT_STUCK})).await;
    assert!(providers.deployment(STOREFRONT_STUCK).is_none());
    let rollback = json!({"projectId": STOREFRONT, "deploymentId": STOREFRONT_OLDER});
    sdk.call("projects.requestRollback", rollback).await;

    desktop.json(&["plan", "step", &plan, "1", "done"]).await;
    sdk.refused("deployments.deleteDeployment", json!({"id": STOREFRONT_PREVIEW})).await;
    assert_eq!(providers.writes().len(), 4);
}
