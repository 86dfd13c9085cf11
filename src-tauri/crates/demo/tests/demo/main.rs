//! The stand-in, checked over HTTP: other tests are only as good as it is.
#![cfg(test)]

mod faults;
mod github;
mod sign_in;
mod vercel;

use std::time::Duration;

use countersign_demo::{Demo, Options, fixture};
use reqwest::{Client, RequestBuilder, redirect::Policy};
use serde_json::{Value, json};

fn start() -> Demo {
    Demo::start(Options::default()).unwrap()
}

fn client() -> Client {
    Client::builder().no_proxy().redirect(Policy::none()).user_agent("test").build().unwrap()
}

fn request(base: &str, token: &str, line: &str) -> RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    client().request(method.parse().unwrap(), format!("{base}{path}")).bearer_auth(token)
}

fn vercel(demo: &Demo, line: &str) -> RequestBuilder {
    request(&demo.vercel_url(), demo.vercel_token(), line)
}

fn github(demo: &Demo, line: &str) -> RequestBuilder {
    request(&demo.github_url(), demo.github_token(), line)
}

fn redeploy(demo: &Demo, name: &str, id: &str) -> RequestBuilder {
    let body = json!({ "name": name, "deploymentId": id, "target": "production", "meta": { "mark": "m1" } });
    vercel(demo, "POST /v13/deployments").json(&body)
}

fn redeploy_storefront(demo: &Demo) -> RequestBuilder {
    redeploy(demo, "storefront", fixture::STOREFRONT_FAILED)
}

async fn send(request: RequestBuilder) -> (u16, Value) {
    let reply = request.send().await.unwrap();
    (reply.status().as_u16(), reply.json().await.unwrap_or_default())
}

async fn eventually(condition: impl Fn() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap();
}
