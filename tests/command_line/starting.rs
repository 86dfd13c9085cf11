//! Commands when the app is not running.

use std::fs;

use super::failure;
use crate::support::{COUNTERSIGN, Desktop, Output, Parts};

async fn desktop_with_no_display() -> Desktop {
    let parts = Parts { display: false, keyring: false, notifications: false, ..Parts::default() };
    Desktop::with(parts).await
}

#[tokio::test]
async fn status_starts_nothing_and_still_names_a_login_that_bypasses_the_gateway() {
    let desktop = desktop_with_no_display().await;
    let mut status = desktop.countersign(&["status", "--json"]);
    let output = Output::of(status.env("GH_TOKEN", "hunter2"), "").await.ok();
    assert_eq!(output.json()["running"], false);
    assert_eq!(output.json()["bypasses"][0]["tool"], "gh");
    assert!(!output.stdout.contains("hunter2"));
    assert!(desktop.run(&["status"]).await.ok().stdout.contains("not running"));
    assert!(!desktop.home().folder().exists());
}

#[tokio::test]
async fn commands_at_once_start_one_app_that_inherits_no_token_or_proxy() {
    let desktop = Desktop::start().await;
    let list = async || {
        let mut command = desktop.countersign(&["plan", "list"]);
        command.envs(["VERCEL_TOKEN", "HTTPS_PROXY", "SSL_CERT_FILE"].map(|it| (it, "hunter2")));
        Output::of(&mut command, "").await.ok()
    };
    tokio::join!(list(), list(), list());

    let status = desktop.json(&["status"]).await;
    assert_eq!(status["running"], true);
    let environment = fs::read_to_string(format!("/proc/{}/environ", status["pid"])).unwrap();
    assert!(environment.contains("DISPLAY=") && !environment.contains("hunter2"), "{environment}");
}

#[tokio::test]
async fn an_app_that_cannot_start_says_why() {
    let desktop = desktop_with_no_display().await;
    fs::write(desktop.home().folder(), "a file where the folder should be").unwrap();
    let output = desktop.run(&["scopes"]).await;
    assert_eq!(output.code, Some(1));
    assert!(
        output.stderr.contains("did not start") && output.stderr.contains("os error"),
        "{output:#?}"
    );

    let alone = desktop.path("home/countersign");
    fs::copy(COUNTERSIGN, &alone).unwrap();
    let output = Output::of(desktop.command(&alone).arg("scopes"), "").await;
    assert!(output.stderr.contains("in the same folder"), "{output:#?}");
}

#[tokio::test]
async fn a_given_socket_never_starts_an_app() {
    let desktop = desktop_with_no_display().await;
    let mut command = desktop.countersign(&["scopes", "--json"]);
    let output = Output::of(command.env("COUNTERSIGN_SOCKET", desktop.path("gone")), "").await;
    assert_eq!(output.json()["error"]["code"], "app_unavailable");
    assert!(!desktop.home().folder().exists());
}

#[tokio::test]
async fn bad_input_is_refused_with_status_2_before_the_app_is_needed() {
    let desktop = desktop_with_no_display().await;
    for line in [
        "plan",
        "plan approve plan_3f9c1e20ab47",
        "plan show 7",
        "plan stop",
        "plan step plan_3f9c1e20ab47 0 done",
        "plan list --since whenever",
        "plan propose missing.json",
        "api vercel POST /v13/deployments --data {",
        "api netlify GET /",
        "login vercel --with-token",
        "investigate a/b/c",
    ] {
        let args: Vec<&str> = line.split(' ').collect();
        assert_eq!(failure(&desktop, &args).await, (2, "bad_input".into()), "{line}");
    }
    assert_eq!(failure(&desktop, &["plan", "propose", "/dev/zero"]).await, (2, "too_large".into()));
    let output = desktop.run(&["plan", "\u{1b}]0;owned\u{7}"]).await;
    assert!(output.stdout.is_empty() && !output.stderr.contains(['\u{1b}', '\u{7}']));
    assert!(!desktop.home().folder().exists());
}

#[tokio::test]
async fn the_manual_and_completions_cover_the_commands_and_survive_a_closed_pipe() {
    let desktop = desktop_with_no_display().await;
    assert!(desktop.run(&["man"]).await.ok().stdout.contains("countersign plan wait"));
    assert!(desktop.run(&["completions", "zsh"]).await.ok().stdout.contains("investigate"));

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(desktop.countersign(&["man"]).stdout(writer).status().await.unwrap().success());
}
