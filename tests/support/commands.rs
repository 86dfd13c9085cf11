//! Running the real `countersign`.

use std::process::Stdio;

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::time::timeout;

use super::{COUNTERSIGN, DEADLINE, Desktop, eventually};

/// What a program left when it ended.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Runs a program to its end, with this on its standard input.
    pub async fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // A program may end without reading its input.
        let write = async move { stdin.write_all(input.as_ref()).await.ok() };
        let both = async { tokio::join!(write, child.wait_with_output()).1.unwrap() };
        let output = timeout(DEADLINE, both).await;
        let output = output.unwrap_or_else(|_| panic!("{:?} did not end", command.as_std()));
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    /// Fails the test unless the exit status is 0.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// Standard output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl Desktop {
    /// `countersign ARGS`, to spawn or to adjust.
    pub fn countersign(&self, args: &[&str]) -> Command {
        let mut command = self.command(COUNTERSIGN);
        command.args(args);
        command
    }

    /// Runs `countersign ARGS`, whatever its exit status.
    pub async fn run(&self, args: &[&str]) -> Output {
        self.run_with_input(args, "").await
    }

    pub async fn run_with_input(&self, args: &[&str], input: impl AsRef<[u8]>) -> Output {
        Output::of(&mut self.countersign(args), input).await
    }

    /// Runs `countersign ARGS --json`, which must succeed.
    pub async fn json(&self, args: &[&str]) -> Value {
        self.run(&[args, &["--json"]].concat()).await.ok().json()
    }

    /// Signs in to `vercel:acme` and GitHub.
    pub async fn sign_in(&self) {
        self.log_in_to_vercel().await.ok();
        self.log_in_to_github().await.ok();
    }

    pub async fn log_in_to_vercel(&self) -> Output {
        let url = self.providers.vercel_url();
        let args = ["login", "vercel", "--with-token", "--team", "acme", "--api-url", &url];
        self.run_with_input(&args, self.providers.vercel_token()).await
    }

    pub async fn log_in_to_github(&self) -> Output {
        let args = ["login", "github", "--with-token", "--api-url", &self.providers.github_url()];
        self.run_with_input(&args, self.providers.github_token()).await
    }

    /// Proposes a plan, which must be accepted, and gives its id.
    pub async fn propose(&self, proposal: &Value) -> String {
        let output = self.run_with_input(&["plan", "propose", "-", "--json"], proposal.to_string());
        output.await.ok().json()["id"].as_str().unwrap().to_owned()
    }

    pub async fn plan(&self, id: &str) -> Value {
        self.json(&["plan", "show", id]).await
    }

    /// Waits until the plan is in this state. Fails at once if it ends in another.
    pub async fn plan_in_state(&self, id: &str, state: &str) -> Value {
        eventually(&format!("{id} to be {state}"), async || {
            let plan = self.plan(id).await;
            let is_live = plan["state"] == "pending" || plan["state"] == "active";
            assert!(is_live || plan["state"] == state, "expected {state}: {plan:#}");
            (plan["state"] == state).then_some(plan)
        })
        .await
    }
}
