//! GitHub's device flow, whose errors arrive with status 200.

use serde_json::{Value, json};
use url::form_urlencoded;

use crate::{
    Consent, Provider, Request, credentials::Token, exchange::Reply, fixture::GITHUB_CLIENT_ID,
    world::World,
};

/// GitHub asks for 5 seconds, which would only slow the tests.
const POLL_SECONDS: u64 = 1;
const CODE_SECONDS: u64 = 900;
const REFRESH_SECONDS: u64 = 15_897_600;

pub(super) fn start(world: &mut World, request: &Request) -> Reply {
    let started = known_client(request).map(|()| {
        let code = world.random(40);
        world.device_codes.insert(code.clone(), false);
        json!({
            "device_code": code,
            "user_code": format!("{}-{}", world.random(4), world.random(4)).to_uppercase(),
            "verification_uri": format!("{}/login/device", world.addresses.url(Provider::GitHub)),
            "expires_in": CODE_SECONDS, "interval": POLL_SECONDS,
        })
    });
    reply(request, started)
}

pub(super) fn token(world: &mut World, request: &Request) -> Reply {
    let granted = grant(world, request).map(|token| {
        json!({
            "access_token": token.access, "expires_in": world.options.token_life.as_secs(),
            "refresh_token": token.refresh, "refresh_token_expires_in": REFRESH_SECONDS,
            "token_type": "bearer", "scope": "",
        })
    });
    reply(request, granted)
}

fn grant(world: &mut World, request: &Request) -> Result<Token, &'static str> {
    known_client(request)?;
    let field = |key: &str| request.field(key).unwrap_or_default();
    match field("grant_type").as_str() {
        "refresh_token" => {
            world.rotate(Provider::GitHub, &field("refresh_token")).ok_or("bad_refresh_token")
        }
        "urn:ietf:params:oauth:grant-type:device_code" => {
            let code = field("device_code");
            let polled = world.device_codes.get_mut(&code).ok_or("incorrect_device_code")?;
            match (std::mem::replace(polled, true), world.consent) {
                (false, _) | (_, Consent::Awaited) => Err("authorization_pending"),
                (true, Consent::Denied) => Err("access_denied"),
                (true, Consent::Given) => {
                    world.device_codes.remove(&code);
                    Ok(world.issue(Provider::GitHub, "", true))
                }
            }
        }
        _ => Err("unsupported_grant_type"),
    }
}

fn known_client(request: &Request) -> Result<(), &'static str> {
    let id = request.field("client_id").filter(|id| id == GITHUB_CLIENT_ID);
    id.map(drop).ok_or("incorrect_client_credentials")
}

/// Form-encoded, unless the client asks for JSON.
fn reply(request: &Request, result: Result<Value, &str>) -> Reply {
    let body = result.unwrap_or_else(|code| json!({ "error": code }));
    if request.accepts("json") {
        return Reply::json(200, &body);
    }
    let pairs = body.as_object().into_iter().flatten();
    let pairs = pairs
        .map(|(key, value)| (key, value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
    let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish();
    Reply::bytes("application/x-www-form-urlencoded", form)
}
