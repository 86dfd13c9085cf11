//! Refresh tokens that work once.

use countersign_demo::{Fault, When};
use countersign_policy::Provider;
use countersign_service::Via;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::keyring::Mood;
use super::{
    TOKEN_ENDPOINT, agent_step, cancel_path, complete, oauth_login, oauth_rig, seen,
    sign_in_and_expire,
};
use crate::support::{Rig, call, eventually, get};

fn newest_refresh_token(rig: &Rig) -> String {
    rig.demo
        .secrets()
        .into_iter()
        .find(|it| it.starts_with("vcr_") && rig.demo.accepts_token(it))
        .unwrap()
}

#[tokio::test]
async fn fifty_calls_as_the_token_expires_share_one_refresh_that_is_stored_before_use() {
    let (rig, keyring) = oauth_rig().await;
    sign_in_and_expire(&rig).await;
    let pass = rig.pass(Provider::Vercel, None).await;
    rig.demo.clear_requests();
    let gate = rig.demo.hold_before(When::all("GET", "/v10/projects"));

    let calls = join_all((0..50).map(|_| get(&pass, "/v10/projects")));
    let first_use = async {
        gate.arrived().await;
        assert!(keyring.holds(&newest_refresh_token(&rig)));
        gate.release();
    };
    assert!(tokio::join!(calls, first_use).0.iter().all(|it| it.status == 200));
    assert_eq!((seen(&rig, TOKEN_ENDPOINT).len(), seen(&rig, "/v10/projects").len()), (1, 50));
}

#[tokio::test]
async fn a_new_token_is_not_used_until_the_keyring_takes_it_and_is_not_lost_meanwhile() {
    let (rig, keyring) = oauth_rig().await;
    sign_in_and_expire(&rig).await;
    let pass = rig.pass(Provider::Vercel, None).await;
    rig.demo.clear_requests();

    keyring.set(Mood::Locked);
    assert_eq!(get(&pass, "/v10/projects").await.code(), "keyring_unavailable");
    assert!(seen(&rig, "/v10/projects").is_empty());
    keyring.set(Mood::Open);
    assert_eq!(get(&pass, "/v10/projects").await.status, 200);
    assert!(keyring.holds(&newest_refresh_token(&rig)));
}

#[tokio::test]
async fn a_refresh_outlives_the_caller_that_started_it() {
    let (mut rig, keyring) = oauth_rig().await;
    sign_in_and_expire(&rig).await;
    let pass = rig.pass(Provider::Vercel, None).await;
    let gate = rig.demo.hold_after(When::next("POST", TOKEN_ENDPOINT));
    tokio::select! {
        answer = get(&pass, "/v10/projects") => panic!("not held: {answer:?}"),
        () = gate.arrived() => {}
    }
    rig.records().await;
    gate.release();
    eventually("the new token is stored", || keyring.holds(&newest_refresh_token(&rig))).await;

    rig.restart().await;
    assert_eq!(get(&rig.pass(Provider::Vercel, None).await, "/v10/projects").await.status, 200);
}

#[tokio::test]
async fn a_write_that_waits_for_a_refresh_never_leaves_after_stop() {
    let (rig, keyring) = oauth_rig().await;
    rig.demo.set_token_life(std::time::Duration::from_secs(6));
    complete(&rig, oauth_login(&rig, Provider::Vercel)).await.unwrap();
    let plan = rig.activate(agent_step()).await;
    let pass = rig.pass(Provider::Vercel, Some(&plan.id)).await;
    // A first attempt fills the lookups, so that the second is allowed and lacks only its token.
    let path = cancel_path();
    rig.demo.fault(When::next("PATCH", "/cancel"), Fault::Status(400));
    assert_eq!(call(&pass, "PATCH", &path, Value::Null).await.status, 400);
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    rig.demo.clear_requests();

    let gate = rig.demo.hold_after(When::next("POST", TOKEN_ENDPOINT));
    let stop = async {
        gate.arrived().await;
        rig.person.stop(&plan.id, Via::Notification).await.unwrap();
        gate.release();
    };
    assert_eq!(tokio::join!(call(&pass, "PATCH", &path, Value::Null), stop).0.status, 403);
    eventually("the refresh ends", || keyring.holds(&newest_refresh_token(&rig))).await;
    assert_eq!(get(&rig.pass(Provider::Vercel, None).await, "/v2/user").await.status, 200);
    assert!(rig.demo.writes().is_empty());
}

#[tokio::test]
async fn a_token_that_the_provider_ends_early_is_refreshed_through_each_rotation() {
    let (rig, _) = oauth_rig().await;
    for (provider, path) in [(Provider::Vercel, "/v2/user"), (Provider::Github, "/user")] {
        complete(&rig, oauth_login(&rig, provider)).await.unwrap();
        let pass = rig.pass(provider, None).await;
        for _ in 0..3 {
            rig.demo.expire_oauth_tokens();
            assert_eq!(get(&pass, path).await.status, 200, "{provider}");
        }
    }
}

#[tokio::test]
async fn a_failed_refresh_sends_no_call_quotes_no_token_and_is_tried_again() {
    let (rig, _) = oauth_rig().await;
    sign_in_and_expire(&rig).await;
    let (pass, token) = (rig.pass(Provider::Vercel, None).await, newest_refresh_token(&rig));
    rig.demo.clear_requests();
    for (fault, code) in [
        (Fault::Status(503), "provider_failed"),
        (Fault::json(200, &json!({ "refresh_token": token })), "provider_failed"),
        (
            Fault::json(400, &json!({"error": "invalid_grant", "error_description": token})),
            "not_signed_in",
        ),
    ] {
        rig.demo.fault(When::next("POST", TOKEN_ENDPOINT), fault);
        let answer = get(&pass, "/v10/projects").await;
        assert!(answer.code() == code && !answer.text.contains(&token), "{answer:?}");
    }
    assert!(seen(&rig, "/v10/projects").is_empty() && !rig.files_hold(&token).await);
    assert_eq!(get(&pass, "/v10/projects").await.status, 200);
}
