//! Signing in by OAuth, and the live scope registry.

use countersign_demo::{Consent, Fault, OAuthAccess, When};
use countersign_policy::{Code, Provider};
use countersign_protocol::login::{Login, LoginProgress};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use url::Url;

use super::{
    TOKEN_ENDPOINT, agent_step, answer, complete, names, oauth_login, oauth_rig, seen, visit,
};
use crate::support::{Rig, get};

const DISCOVERY: &str = "/.well-known/openid-configuration";

/// Replaces the stand-in's discovery document with one that has these fields changed.
fn publish(rig: &Rig, changes: Value) {
    let issuer = rig.demo.vercel_issuer();
    let mut document = json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}{TOKEN_ENDPOINT}"),
    });
    document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    rig.demo.clear_faults();
    rig.demo.fault(When::all("GET", DISCOVERY), Fault::json(200, &document));
}

#[tokio::test]
async fn a_vercel_login_keeps_its_tokens_in_the_keyring_and_a_logout_revokes_them() {
    let (mut rig, keyring) = oauth_rig().await;
    let planted = rig.demo.secrets();
    assert!(!complete(&rig, oauth_login(&rig, Provider::Vercel)).await.unwrap().narrowed);
    let tokens: Vec<_> =
        rig.demo.secrets().into_iter().filter(|it| !planted.contains(it)).collect();
    assert_eq!(tokens.len(), 2, "an access token and a refresh token");
    for token in &tokens {
        assert!(keyring.holds(token) && !rig.files_hold(token).await);
    }
    rig.restart().await;
    assert_eq!(get(&rig.pass(Provider::Vercel, None).await, "/v10/projects").await.status, 200);

    rig.person.logout(Provider::Vercel, None).await.unwrap();
    assert!(tokens.iter().all(|token| !rig.demo.accepts_token(token) && !keyring.holds(token)));
}

#[tokio::test]
async fn an_identity_only_token_is_explained_revoked_and_not_stored() {
    let (rig, keyring) = oauth_rig().await;
    rig.demo.set_oauth_access(OAuthAccess::IdentityOnly);
    let error = complete(&rig, oauth_login(&rig, Provider::Vercel)).await.unwrap_err();
    assert!(
        error.message.contains("identity only") && error.next.contains("--with-token"),
        "{error:?}"
    );
    assert!(names(&rig).await.is_empty() && !keyring.holds("vca_"));
    assert!(!rig.demo.accepts_token(seen(&rig, "/v2/user")[0].bearer.as_deref().unwrap()));
}

#[tokio::test]
async fn a_visit_with_the_wrong_state_neither_signs_in_nor_ends_the_login() {
    let (rig, _) = oauth_rig().await;
    let (progress, mut stages) = mpsc::unbounded_channel();
    let person = async {
        stages.recv().await;
        answer(&rig, true).await;
        let Some(LoginProgress::Browser { url }) = stages.recv().await else { panic!("no link") };
        let link = Url::parse(&url).unwrap();
        let (_, callback) = link.query_pairs().find(|(key, _)| key == "redirect_uri").unwrap();
        for query in ["code=stray&state=other", "code=stray", "error=access_denied"] {
            assert_eq!(visit(&format!("{callback}?{query}")).await, 400);
        }
        assert!(seen(&rig, TOKEN_ENDPOINT).is_empty());
        assert_eq!(visit(&url).await, 200);
    };
    tokio::join!(rig.person.login(oauth_login(&rig, Provider::Vercel), progress), person)
        .0
        .unwrap();
}

#[tokio::test]
async fn the_device_flow_waits_through_pending_replies_that_have_status_200() {
    let (rig, _) = oauth_rig().await;
    let account = complete(&rig, oauth_login(&rig, Provider::Github)).await.unwrap();
    assert_eq!(account.user.as_deref(), Some("oncall"));
    assert_eq!(seen(&rig, "/login/oauth/access_token").len(), 2);
}

#[tokio::test]
async fn a_refusal_at_the_provider_or_a_wrong_client_id_is_named() {
    let (rig, _) = oauth_rig().await;
    rig.demo.set_consent(Consent::Denied);
    for provider in Provider::ALL {
        assert_eq!(
            complete(&rig, oauth_login(&rig, provider)).await.unwrap_err().code,
            Code::Declined
        );
    }
    for client_id in [None, Some("Iv23unknown".to_owned())] {
        let error = complete(&rig, Login { client_id, ..oauth_login(&rig, Provider::Github) })
            .await
            .unwrap_err();
        assert!(error.code == Code::BadInput && error.message.contains("client id"), "{error}");
    }
    assert!(names(&rig).await.is_empty());
}

#[tokio::test]
async fn a_discovery_document_for_another_issuer_or_with_an_unsafe_endpoint_is_refused() {
    let (rig, _) = oauth_rig().await;
    for changes in [
        json!({"issuer": rig.demo.elsewhere_url()}),
        json!({"token_endpoint": rig.demo.elsewhere_url().replace("http:", "ftp:")}),
        json!({"authorization_endpoint": "javascript:alert(1)"}),
    ] {
        publish(&rig, changes);
        let error = complete(&rig, oauth_login(&rig, Provider::Vercel)).await.unwrap_err();
        assert!(error.message.contains("cannot be used"), "{error}");
    }
    assert!(rig.demo.requests().iter().all(|it| it.path == DISCOVERY));
}

#[tokio::test]
async fn an_issuer_without_discovery_is_taken_to_have_vercels_paths() {
    let (rig, _) = oauth_rig().await;
    rig.demo.fault(When::all("GET", DISCOVERY), Fault::Status(404));
    assert_eq!(
        complete(&rig, oauth_login(&rig, Provider::Vercel)).await.unwrap().name(),
        "vercel:acme"
    );
}

#[tokio::test]
async fn the_live_registry_is_cached_retires_never_widens_and_holds_offline() {
    let (mut rig, _) = oauth_rig().await;
    let list = |rig: &Rig, extra: &str| {
        let scopes = [
            "read:user",
            "read:team",
            "read:project",
            "read:deployment",
            "manage:everything",
            extra,
        ];
        publish(rig, json!({ "scopes_supported": scopes }));
    };
    let asking = |scope: &str| json!([{"title": "Work", "target": "vercel:acme/storefront", "scopes": [scope]}]);
    list(&rig, "read-write:deployment");
    complete(&rig, oauth_login(&rig, Provider::Vercel)).await.unwrap();
    let pending = rig.propose(agent_step()).await.unwrap();
    assert!(!pending.facts.accounts[0].narrowed, "listing scopes is not narrowing");
    rig.demo.clear_requests();
    assert_eq!(
        rig.propose(asking("read-write:project")).await.unwrap_err().code,
        Code::ScopeUnknown
    );
    assert!(seen(&rig, DISCOVERY).is_empty(), "the list is cached");

    list(&rig, "read-write:project");
    rig.restart().await;
    assert_eq!(rig.approve(&pending).await.unwrap_err().code, Code::ScopeUnknown);
    for scope in ["read-write:project", "manage:everything"] {
        assert_eq!(
            rig.propose(asking(scope)).await.unwrap_err().code,
            Code::ScopeUnknown,
            "{scope}"
        );
    }
    rig.demo.clear_faults();
    rig.demo.fault(When::all("GET", DISCOVERY), Fault::Status(503));
    rig.restart().await;
    assert_eq!(rig.approve(&pending).await.unwrap_err().code, Code::ScopeUnknown);
    rig.propose(asking("read:deployment")).await.unwrap();
}
