//! `api`, `pass`, `scopes`, `logout` and `audit`.

use countersign_demo::fixture;
use serde_json::{Value, json};

use super::failure;
use crate::support::{Desktop, Output, plans};

#[tokio::test]
async fn api_prints_the_providers_reply_however_the_call_was_typed_and_uses_no_proxy() {
    let desktop = Desktop::signed_in().await;
    let clean = desktop.run(&["api", "vercel", "GET", "/v9/projects/storefront"]).await.ok();
    assert_eq!(clean.json()["id"], fixture::STOREFRONT);

    let url = " https://api.vercel.com/v9/projects/storefront\r";
    let mut pasted = desktop.countersign(&["api", "Vercel", "get", url]);
    pasted.env("ALL_PROXY", desktop.providers.elsewhere_url());
    assert_eq!(Output::of(&mut pasted, "").await.ok().stdout, clean.stdout);
}

#[tokio::test]
async fn a_providers_error_exits_1_and_the_gateways_refusal_exits_3() {
    let desktop = Desktop::signed_in().await;
    let absent = desktop.run(&["api", "vercel", "GET", "/v9/projects/nothing"]).await;
    assert_eq!((absent.code, &absent.json()["error"]["code"]), (Some(1), &json!("not_found")));
    assert!(absent.stderr.contains("Vercel answered 404"));

    let path = format!("/v13/deployments/{}", fixture::STOREFRONT_PREVIEW);
    let refused = failure(&desktop, &["api", "vercel", "DELETE", &path]).await;
    assert_eq!(refused, (3, "scope_missing".into()));
    assert!(desktop.providers.writes().is_empty());
}

#[tokio::test]
async fn a_body_comes_from_a_file_under_an_approved_plan() {
    let desktop = Desktop::signed_in().await;
    let id = desktop.propose(&plans::agent_step("Redeploy by hand")).await;
    desktop.approve(&id).await;
    let body = json!({"name": "storefront", "deploymentId": fixture::STOREFRONT_PREVIEW});
    std::fs::write(desktop.path("home/project/body.json"), format!("\u{feff}{body}\r\n")).unwrap();
    let call = ["api", "vercel", "POST", "/v13/deployments", "--plan", &id, "--data", "@body.json"];
    desktop.run(&call).await.ok();
    assert_eq!(desktop.providers.writes()[0].json()["deploymentId"], body["deploymentId"]);
}

#[tokio::test]
async fn a_stream_is_printed_line_by_line_and_a_stop_fails_the_command() {
    let desktop = Desktop::signed_in().await;
    let id = desktop.propose(&plans::with_steps("Watch", json!([{"title": "Watch"}]))).await;
    let path = format!("/v3/deployments/{}/events?follow=1", fixture::STOREFRONT_STUCK);
    let mut api =
        desktop.spawn(&mut desktop.countersign(&["api", "vercel", "GET", &path, "--plan", &id]));
    api.read_to("Cloning").await;
    desktop.providers.append_build_log(fixture::STOREFRONT_STUCK, "one more line");
    api.read_to("one more line").await;
    desktop.json(&["plan", "stop", &id]).await;
    assert!(!api.wait().await.success());
}

#[tokio::test]
async fn a_pass_works_at_its_url_until_logout() {
    let desktop = Desktop::signed_in().await;
    let pass = desktop.run(&["pass", "vercel"]).await.ok().json();
    assert!(pass["expires_at"].is_string());
    let status = async || {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = http.get(format!("{}/v2/user", pass["url"].as_str().unwrap()));
        request.bearer_auth(pass["token"].as_str().unwrap()).send().await.unwrap().status()
    };
    assert_eq!(status().await, 200);
    assert_eq!(desktop.json(&["logout", "vercel"]).await["team"]["slug"], "acme");
    desktop.providers.clear_requests();
    assert_eq!(status().await, 403);
    assert!(desktop.providers.requests().is_empty());
    assert_eq!(failure(&desktop, &["pass", "vercel"]).await, (3, "not_signed_in".into()));
}

#[tokio::test]
async fn status_scopes_and_the_audit_trail_are_printed_for_people_and_programs() {
    let desktop = Desktop::signed_in().await;
    assert!(desktop.run(&["status"]).await.ok().stdout.contains("vercel:acme as oncall (owner)"));
    let scopes = desktop.json(&["scopes"]).await["scopes"].as_array().unwrap().len();
    assert_eq!(desktop.run(&["scopes"]).await.ok().stdout.lines().count(), scopes + 1);

    let id = desktop.propose(&plans::redeploy()).await;
    let records = async |args: &[&str]| -> Vec<Value> {
        let lines = desktop.run(args).await.ok().stdout;
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let all = records(&["audit", "export"]).await;
    assert!(all.iter().zip(1..).all(|(record, seq)| record["seq"] == seq));
    let own = records(&["audit", "export", "--plan", &id]).await;
    assert!((1..all.len()).contains(&own.len()) && own.iter().all(|it| it["plan"] == id));
    assert_eq!(desktop.json(&["audit", "verify"]).await["intact"], true);
}
