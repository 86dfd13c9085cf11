use countersign_demo::{Demo, OAuthAccess, fixture::*};
use serde_json::{Value, json};
use url::Url;

use crate::{client, request, send, start};

// The example in RFC 7636, appendix B.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
const REDIRECT: &str = "http://127.0.0.1/callback";

async fn exchange(demo: &Demo, form: String) -> Value {
    let url = format!("{}/login/oauth/token", demo.vercel_issuer());
    send(client().post(url).body(format!("client_id={VERCEL_CLIENT_ID}&{form}"))).await.1
}

async fn sign_in(demo: &Demo, verifier: &str) -> Value {
    let url = format!(
        "{}/oauth/authorize?client_id={VERCEL_CLIENT_ID}&redirect_uri={REDIRECT}&response_type=code\
         &code_challenge={CHALLENGE}&code_challenge_method=S256",
        demo.vercel_issuer()
    );
    let reply = client().get(url).send().await.unwrap();
    let location = Url::parse(reply.headers()["location"].to_str().unwrap()).unwrap();
    let code = location.query().unwrap();
    let form = format!(
        "grant_type=authorization_code&{code}&code_verifier={verifier}&redirect_uri={REDIRECT}"
    );
    exchange(demo, form).await
}

#[tokio::test]
async fn a_code_needs_its_verifier_and_a_refresh_token_works_once() {
    let demo = start();
    assert_eq!(sign_in(&demo, "wrong").await["error"], "invalid_grant");
    let first = sign_in(&demo, VERIFIER).await;
    let form = format!(
        "grant_type=refresh_token&refresh_token={}",
        first["refresh_token"].as_str().unwrap()
    );
    assert!(exchange(&demo, form.clone()).await["access_token"].is_string());
    assert_eq!(exchange(&demo, form).await["error"], "invalid_grant");
}

#[tokio::test]
async fn an_ordinary_app_gets_identity_only() {
    let demo = start();
    for (access, status) in [(OAuthAccess::IdentityOnly, 403), (OAuthAccess::Api, 200)] {
        demo.set_oauth_access(access);
        let token = sign_in(&demo, VERIFIER).await;
        let call =
            |line| request(&demo.vercel_url(), token["access_token"].as_str().unwrap(), line);
        assert_eq!(send(call("POST /login/oauth/userinfo")).await.1["preferred_username"], USER);
        assert_eq!(send(call("GET /v10/projects")).await.0, status);
    }
}

#[tokio::test]
async fn the_device_flow_says_pending_with_status_200() {
    let demo = start();
    let post = |path: &str, form: &str| {
        let request = client().post(format!("{}{path}", demo.github_issuer()));
        send(
            request
                .header("accept", "application/json")
                .body(format!("client_id={GITHUB_CLIENT_ID}&{form}")),
        )
    };
    let started = post("/login/device/code", "").await.1;
    let code = started["device_code"].as_str().unwrap();
    let poll =
        format!("grant_type=urn:ietf:params:oauth:grant-type:device_code&device_code={code}");
    let pending = post("/login/oauth/access_token", &poll).await;
    assert_eq!(pending, (200, json!({ "error": "authorization_pending" })));
    let granted = post("/login/oauth/access_token", &poll).await.1;
    assert!(demo.accepts_token(granted["access_token"].as_str().unwrap()));
}
