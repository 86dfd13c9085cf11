//! A client library in a Node process of its own.

use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;

use super::Pass;
use crate::support::{Desktop, Process};

pub struct Library {
    process: Process,
    input: ChildStdin,
}

impl Library {
    /// `name` is `vercel` or `octokit`.
    pub(super) fn start(desktop: &Desktop, name: &str, pass: &Pass) -> Self {
        let mut command = desktop.node("partners/library.js");
        command.arg(name).env("GATEWAY_URL", &pass.url).env("GATEWAY_PASS", &pass.token);
        let mut process = desktop.spawn(&mut command);
        Self { input: process.take_input(), process }
    }

    /// Calls a method such as `teams.getTeams`, which must succeed. An array is several arguments.
    pub async fn call(&mut self, name: &str, args: Value) -> Value {
        let mut outcome = self.attempt(name, args).await;
        assert!(outcome["error"].is_null(), "{name}: {outcome:#}");
        outcome["value"].take()
    }

    /// Calls a method that must fail with 403, and gives the error's message.
    pub async fn refused(&mut self, name: &str, args: Value) -> String {
        let outcome = self.attempt(name, args).await;
        assert_eq!(outcome["error"]["status"], 403, "{name}: {outcome:#}");
        outcome["error"]["message"].as_str().unwrap().to_owned()
    }

    async fn attempt(&mut self, name: &str, args: Value) -> Value {
        let args = if args.is_array() { args } else { json!([args]) };
        let line = format!("{}\n", json!({"name": name, "args": args}));
        self.input.write_all(line.as_bytes()).await.unwrap();
        serde_json::from_str(&self.process.line().await.unwrap()).unwrap()
    }
}
