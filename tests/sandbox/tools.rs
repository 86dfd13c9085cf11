//! `vercel`, `gh api` and the SDKs under `run`, with no flags and no credentials.

use countersign_demo::fixture::{STOREFRONT_FAILED, STOREFRONT_STUCK};
use tokio::process::Command;

use super::{run, write};
use crate::support::{Desktop, Output, TESTS, plans};

const MODES: [&[&str]; 2] = [&["--no-sandbox"], &[]];

/// With the person's own tokens about, and the npm packages on PATH.
fn with_tools(desktop: &Desktop, options: &[&str], script: &str) -> Command {
    let mut command = run(desktop, options, script);
    let path = command.as_std().get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap();
    let path = format!("{TESTS}/node_modules/.bin:{}", path.display());
    command.env("PATH", path).env("VERCEL_TOKEN", "personal").env("GH_TOKEN", "personal");
    command
}

#[tokio::test(flavor = "multi_thread")]
async fn vercel_reads_on_the_baseline_and_writes_only_with_a_plan() {
    let desktop = Desktop::signed_in().await;
    let redeploy = format!("vercel redeploy {STOREFRONT_FAILED} --no-wait");
    for mode in MODES {
        let script = format!("vercel ls storefront && ! {redeploy}");
        let output = Output::of(&mut with_tools(&desktop, mode, &script), "").await.ok();
        assert!(output.stdout.contains(".vercel.app"), "{output:#?}");
        assert!(output.stderr.contains("read-write:deployment"), "{output:#?}");
    }
    assert!(desktop.providers.writes().is_empty());

    let id = desktop.propose(&plans::agent_step("Redeploy")).await;
    desktop.approve(&id).await;
    let options = ["--no-sandbox", "--plan", &id];
    Output::of(&mut with_tools(&desktop, &options, &redeploy), "").await.ok();
    let [sent] = desktop.providers.writes().try_into().unwrap();
    assert_eq!(sent.bearer.as_deref(), Some(desktop.providers.vercel_token()));
}

#[tokio::test(flavor = "multi_thread")]
async fn gh_api_reads_every_page_and_its_write_is_refused() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, ".config/gh/hosts.yml", "github.com:\n  oauth_token: personal\n");
    for mode in MODES {
        let script = "gh api --paginate 'repos/acme/storefront/commits?per_page=1' --jq '.[].sha' \
            && ! gh api repos/acme/storefront/git/refs -f ref=refs/heads/unplanned -f sha=0 >&2";
        let output = Output::of(&mut with_tools(&desktop, mode, script), "").await.ok();
        assert!(output.stdout.lines().count() > 1, "{output:#?}");
        assert!(output.stderr.contains("scope_missing"), "{output:#?}");
    }
    assert!(desktop.providers.writes().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sdks_work_with_their_default_addresses() {
    let desktop = Desktop::signed_in().await;
    let project = desktop.path("home/project");
    std::fs::copy(format!("{TESTS}/sandbox/sdks.js"), project.join("sdks.mjs")).unwrap();
    let packages = std::fs::canonicalize(format!("{TESTS}/node_modules")).unwrap();
    std::os::unix::fs::symlink(packages, project.join("node_modules")).unwrap();
    for mode in MODES {
        let seen =
            Output::of(&mut with_tools(&desktop, mode, "node sdks.mjs"), "").await.ok().json();
        assert!(
            seen["deployments"].as_array().unwrap().contains(&STOREFRONT_STUCK.into()),
            "{seen}"
        );
        assert!(seen["commits"].as_u64().unwrap() > 1, "{seen}");
        assert_eq!(seen["write"], "scope_missing");
    }
    assert!(desktop.providers.writes().is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn passes_replace_the_persons_tokens_and_end_with_the_run() {
    let desktop = Desktop::signed_in().await;
    let mut command = with_tools(&desktop, &["--no-sandbox"], "env");
    command.env("GH_ENTERPRISE_TOKEN", "personal").env("KEPT", "yes");
    let environment = Output::of(&mut command, "").await.ok().stdout;
    assert!(!environment.contains("personal") && environment.contains("KEPT=yes"), "{environment}");

    let value = |name| environment.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let url = format!("{}/v2/user", value("COUNTERSIGN_GATEWAY="));
    crate::support::eventually("the pass to end", async || {
        let reply = http.get(&url).bearer_auth(value("VERCEL_TOKEN=")).send().await.unwrap();
        reply.text().await.unwrap().contains("unknown_pass").then_some(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_that_resumes_its_own_plan_keeps_its_passes() {
    let desktop = Desktop::signed_in().await;
    let id = desktop.propose(&plans::agent_step("Redeploy")).await;
    desktop.approve(&id).await;
    let read = r#"curl -sf -H "Authorization: Bearer $VERCEL_TOKEN" $COUNTERSIGN_GATEWAY/v2/user"#;
    let resume = format!("countersign plan resume {id}");
    let script = format!("{resume} && {read} && VERCEL_TOKEN= GH_TOKEN= {resume} && ! {read}");
    Output::of(&mut with_tools(&desktop, &["--no-sandbox", "--plan", &id], &script), "").await.ok();
}
