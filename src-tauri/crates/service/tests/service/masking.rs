//! No secret of a provider's, and not our own credential, gets through the real gateway.

use countersign_demo::fixture::*;
use countersign_demo::{Fault, When};
use countersign_policy::Provider;
use countersign_policy::mask::MASKED;
use serde_json::json;

use crate::support::{Rig, get, request};

#[tokio::test]
async fn no_read_shows_a_secret_compressed_or_not() {
    let rig = Rig::new().await;
    let plan = rig
        .activate(
            json!([{"title": "Drains", "target": "vercel:acme", "scopes": ["read-write:drains"]}]),
        )
        .await;
    let vercel = rig.pass(Provider::Vercel, Some(&plan.id)).await;
    let github = rig.pass(Provider::Github, None).await;
    let reads = [
        (&vercel, "/v10/projects"),
        (&vercel, "/v9/projects/storefront"),
        (&vercel, "/v10/projects/storefront/env?decrypt=true"),
        (&vercel, "/v2/teams"),
        (&vercel, "/v2/teams/acme"),
        (&vercel, "/v1/drains"),
        (&github, "/repos/acme/storefront"),
        (&github, "/repos/acme/storefront/contents/.nvmrc"),
    ];
    for compressed in [false, true] {
        if compressed {
            rig.demo.fault(When::all("GET", "/"), Fault::Gzip);
        }
        for (pass, path) in reads {
            let answer = get(pass, path).await;
            assert!(answer.status == 200 && answer.text.contains(MASKED), "{path}: {answer:?}");
            for secret in rig.demo.secrets() {
                assert!(!answer.json().to_string().contains(&secret), "{path} shows {secret}");
            }
        }
    }
}

#[tokio::test]
async fn the_baseline_sees_a_variables_name_and_environments_but_not_its_value() {
    let rig = Rig::new().await;
    rig.demo.set_env("checkout", "PLAIN", "hunter2", &["preview"]);
    let pass = rig.pass(Provider::Vercel, None).await;
    let listed = get(&pass, "/v10/projects/checkout/env").await.json();
    let variable =
        listed["envs"].as_array().unwrap().iter().find(|it| it["key"] == "PLAIN").unwrap();
    assert_eq!((&variable["target"], &variable["value"]), (&json!(["preview"]), &json!(MASKED)));

    let one = format!("/v1/projects/checkout/env/{}", variable["id"].as_str().unwrap());
    assert_eq!(get(&pass, &one).await.code(), "route_forbidden");
    assert!(rig.demo.requests().iter().all(|it| !it.path.starts_with(&one)));
}

#[tokio::test]
async fn a_token_in_a_log_is_masked_whole_and_streamed() {
    let rig = Rig::new().await;
    let pass = rig.pass(Provider::Vercel, None).await;
    let line = format!("using {} and npm_{} today", rig.demo.vercel_token(), "a1".repeat(18));
    let (events, masked) =
        (format!("/v3/deployments/{STOREFRONT_STUCK}/events"), "using [masked] and [masked] today");

    let mut stream = request(&pass, "GET", &format!("{events}?follow=1")).send().await.unwrap();
    rig.demo.append_build_log(STOREFRONT_STUCK, &line);
    let mut seen = String::new();
    while !seen.contains("today") {
        seen.push_str(str::from_utf8(&stream.chunk().await.unwrap().unwrap()).unwrap());
    }
    assert!(seen.contains(masked), "{seen}");
    assert!(get(&pass, &events).await.text.contains(masked));
}

#[tokio::test]
async fn an_echoed_credential_is_in_no_reply_and_no_file() {
    let rig = Rig::new().await;
    let (pass, token) = (rig.pass(Provider::Vercel, None).await, rig.demo.vercel_token());
    for status in [200, 400, 500] {
        rig.demo.fault(When::next("GET", "/v6/deployments"), Fault::EchoToken(status));
        let answer = get(&pass, "/v6/deployments").await;
        assert!(
            answer.text.contains(MASKED) && !format!("{answer:?}").contains(token),
            "{answer:?}"
        );
    }
    rig.demo.fault(When::all("GET", "/projects/storefront"), Fault::EchoToken(400));
    let step = json!([{"title": "Work", "target": "vercel:acme/storefront", "scopes": ["read-write:project"]}]);
    assert!(!format!("{:?}", rig.propose(step).await).contains(token));
    assert!(!rig.files_hold(token).await);
}

#[tokio::test]
async fn a_reply_that_cannot_be_masked_is_withheld() {
    let rig = Rig::new().await;
    let pass = rig.pass(Provider::Vercel, None).await;
    for (encoding, body) in
        [("identity", r#"{"env":[{"value":"hunter2""#), ("rot13", r#"{"inyhr":"hunter2"}"#)]
    {
        let headers = [("content-type", "application/json"), ("content-encoding", encoding)];
        let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        rig.demo.fault(
            When::next("GET", "/projects/storefront"),
            Fault::Reply { status: 200, headers, body: body.into() },
        );
        let answer = get(&pass, "/v9/projects/storefront").await;
        assert_eq!((answer.status, answer.code().as_str()), (502, "reply_unreadable"));
        assert!(!answer.text.contains("hunter2"));
    }
}

#[tokio::test]
async fn no_credential_follows_a_redirect_and_a_link_leads_back_to_the_gateway() {
    let rig = Rig::new().await;
    let pass = rig.pass(Provider::Github, None).await;
    let elsewhere = format!("{}/collect", rig.demo.elsewhere_url());
    rig.demo.fault(When::next("GET", "/pulls"), Fault::Redirect(elsewhere));
    get(&pass, "/repos/acme/storefront/pulls").await;
    assert_eq!(
        get(&pass, &format!("/repos/acme/storefront/actions/jobs/{JOB}/logs")).await.status,
        200
    );
    let mut away = rig.demo.requests();
    away.retain(|it| it.provider == countersign_demo::Provider::Elsewhere);
    assert_eq!(away.iter().map(|it| it.header("authorization")).collect::<Vec<_>>(), [None]);

    let first = get(&pass, "/repos/acme/storefront/commits?per_page=1").await;
    let link = first.headers["link"].to_str().unwrap().split(['<', '>']).nth(1).unwrap();
    let second = get(&pass, link.strip_prefix(&pass.url).unwrap()).await;
    assert_eq!(second.status, 200);
    assert_ne!(second.json()[0]["sha"], first.json()[0]["sha"]);
}
