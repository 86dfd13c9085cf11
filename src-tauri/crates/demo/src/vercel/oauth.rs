//! Sign in with Vercel: authorization code with PKCE, and single-use refresh tokens.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use ring::digest::{SHA256, digest};
use serde_json::json;
use url::Url;

use crate::{
    Consent, Provider, Request,
    credentials::Token,
    exchange::{Answer, Reply},
    fixture::{USER, USER_EMAIL, USER_ID, USER_NAME, VERCEL_CLIENT_ID},
    world::World,
};

const SCOPES: [&str; 4] = ["openid", "email", "profile", "offline_access"];

/// What an authorization code stands for.
pub(crate) struct Grant {
    challenge: String,
    redirect: String,
    scope: String,
}

pub(super) fn discovery(world: &World) -> Answer {
    let issuer = world.addresses.url(Provider::Vercel);
    Reply::ok(&json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/login/oauth/token"),
        "revocation_endpoint": format!("{issuer}/login/oauth/token/revoke"),
        "userinfo_endpoint": format!("{issuer}/login/oauth/userinfo"),
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
    }))
}

/// There is no page: the person's answer is [`World::consent`].
pub(super) fn authorize(world: &mut World, request: &Request) -> Answer {
    known_client(request.query("client_id"))?;
    let required = |key: &str| request.query(key).ok_or_else(|| refusal("invalid_request"));
    let (redirect, challenge) = (required("redirect_uri")?, required("code_challenge")?);
    if required("response_type")? != "code" || required("code_challenge_method")? != "S256" {
        return Err(refusal("invalid_request"));
    }
    let mut location = Url::parse(&redirect).map_err(|_| refusal("invalid_request"))?;
    match world.consent {
        Consent::Awaited => return Ok(Reply::bytes("text/plain", "Waiting for consent")),
        Consent::Denied => {
            location.query_pairs_mut().append_pair("error", "access_denied");
        }
        Consent::Given => {
            let asked = request.query("scope").unwrap_or_else(|| SCOPES.join(" "));
            let scope = asked
                .split(' ')
                .filter(|scope| SCOPES.contains(scope))
                .collect::<Vec<_>>()
                .join(" ");
            let code = world.random(32);
            location.query_pairs_mut().append_pair("code", &code);
            world.grants.insert(code, Grant { challenge, redirect, scope });
        }
    }
    if let Some(state) = request.query("state") {
        location.query_pairs_mut().append_pair("state", &state);
    }
    Ok(Reply::empty(302).header("location", location.as_str()))
}

pub(super) fn token(world: &mut World, request: &Request) -> Answer {
    known_client(request.field("client_id"))?;
    let token = match request.field("grant_type").as_deref() {
        Some("authorization_code") => redeem(world, request),
        Some("refresh_token") => {
            request.field("refresh_token").and_then(|token| world.rotate(Provider::Vercel, &token))
        }
        _ => return Err(refusal("unsupported_grant_type")),
    };
    let token = token.ok_or_else(|| refusal("invalid_grant"))?;
    let mut body = json!({
        "access_token": token.access, "token_type": "Bearer", "scope": token.scope,
        "expires_in": world.options.token_life.as_secs(),
    });
    if let Some(refresh) = token.refresh {
        body["refresh_token"] = json!(refresh);
    }
    Reply::ok(&body)
}

pub(super) fn revoke(world: &mut World, request: &Request) -> Answer {
    world.revoke(&request.field("token").ok_or_else(|| refusal("invalid_request"))?);
    Reply::ok(&json!({}))
}

pub(super) fn userinfo(world: &World, request: &Request) -> Answer {
    let token = request.bearer.as_deref().and_then(|bearer| world.token(Provider::Vercel, bearer));
    token.ok_or_else(|| Reply { status: 401, ..refusal("invalid_token") })?;
    Reply::ok(&json!({
        "sub": USER_ID, "email": USER_EMAIL, "email_verified": true,
        "name": USER_NAME, "preferred_username": USER,
    }))
}

fn redeem(world: &mut World, request: &Request) -> Option<Token> {
    let grant = world.grants.remove(&request.field("code")?)?;
    let proof = URL_SAFE_NO_PAD.encode(digest(&SHA256, request.field("code_verifier")?.as_bytes()));
    (proof == grant.challenge && request.field("redirect_uri")? == grant.redirect).then(|| {
        world.issue(Provider::Vercel, &grant.scope, grant.scope.contains("offline_access"))
    })
}

fn known_client(id: Option<String>) -> Answer<()> {
    id.filter(|id| id == VERCEL_CLIENT_ID).map(drop).ok_or_else(|| refusal("invalid_client"))
}

fn refusal(code: &str) -> Reply {
    Reply::json(400, &json!({ "error": code }))
}
