//! Vercel Labs' emulators as the providers: a reading of both APIs that is not ours.

use countersign_demo::fixture::STOREFRONT_FIX;
use serde_json::{Value, json};

use crate::support::{Desktop, Process, plans};

const TOKEN: &str = "vcp_knownToTheEmulatorsAsAda";

#[tokio::test]
async fn one_approval_redeploys_and_opens_a_pull_request_at_the_emulators() {
    let desktop = Desktop::start().await;
    desktop.start_app().await;
    let emulators = Emulators::start(&desktop).await;
    for provider in ["vercel", "github"] {
        let url = emulators.url(provider);
        let args = ["login", provider, "--with-token", "--api-url", url, "--json"];
        assert_eq!(desktop.run_with_input(&args, TOKEN).await.ok().json()["user"], "oncall");
    }
    let first = &emulators.started["deployment"];

    let listed = desktop.json(&["api", "vercel", "GET", "/v6/deployments"]).await;
    assert_eq!(listed["deployments"][0]["uid"], *first);
    let variables = "/v10/projects/site/env?slug=initech";
    assert_eq!(emulators.get("vercel", variables).await["envs"][0]["value"], "planted-value");
    let masked = desktop.json(&["api", "vercel", "GET", variables]).await.to_string();
    assert!(masked.contains("API_KEY") && !masked.contains("planted-value"), "{masked}");
    let body = json!({"name": "site", "deploymentId": first}).to_string();
    let refused =
        desktop.run(&["api", "vercel", "POST", "/v13/deployments", "--data", &body]).await;
    assert_eq!(refused.code, Some(3), "{refused:#?}");

    let redeploy = json!({"type": "redeploy", "deployment": first});
    let pull = json!({"type": "pull_request", "branch": "pin-node", "patch": STOREFRONT_FIX});
    let steps = json!([
        {"title": "Redeploy", "target": "vercel:initech/site", "action": redeploy},
        {"title": "Pin Node", "target": "github:oncall/site", "action": pull},
    ]);
    let id = desktop.propose(&plans::with_steps("Mend the site", steps)).await;
    assert_eq!(emulators.deployments().await.len(), 1);
    desktop.approve(&id).await;
    let plan = desktop.plan_in_state(&id, "done").await;

    let deployments = emulators.deployments().await;
    assert_eq!(deployments.len(), 2);
    assert_eq!(plan["steps"][0]["result"]["id"], deployments[0]["uid"]);
    let pulls = emulators.get("github", "/repos/oncall/site/pulls").await;
    assert_eq!(pulls.as_array().unwrap().len(), 1);
    assert_eq!(pulls[0]["title"], "Pin Node");
    // `22\n` on the branch, and still `latest\n` on `main`.
    for (branch, content) in [("pin-node", "MjIK"), ("main", "bGF0ZXN0Cg==")] {
        let file = emulators
            .get("github", &format!("/repos/oncall/site/contents/.nvmrc?ref={branch}"))
            .await;
        assert_eq!(file["content"].as_str().unwrap().trim(), content);
    }
}

struct Emulators {
    /// What `emulate.js` printed.
    started: Value,
    _process: Process,
}

impl Emulators {
    async fn start(desktop: &Desktop) -> Self {
        let mut process =
            desktop.spawn(desktop.node("partners/emulate.js").env("PROVIDER_TOKEN", TOKEN));
        let started = serde_json::from_str(&process.line().await.unwrap()).unwrap();
        Self { started, _process: process }
    }

    fn url(&self, provider: &str) -> &str {
        self.started[provider].as_str().unwrap()
    }

    /// Asks an emulator itself, past the gateway.
    async fn get(&self, provider: &str, path: &str) -> Value {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.get(format!("{}{path}", self.url(provider))).bearer_auth(TOKEN);
        request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    async fn deployments(&self) -> Vec<Value> {
        let listed = self.get("vercel", "/v6/deployments?slug=initech").await;
        listed["deployments"].as_array().unwrap().clone()
    }
}
