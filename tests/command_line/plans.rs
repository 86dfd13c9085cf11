//! The `plan` commands.

use countersign_demo::BuildOutcome;
use serde_json::json;

use super::failure;
use crate::support::{Desktop, Output, plans};

#[tokio::test]
async fn a_waits_exit_status_says_what_became_of_the_plan() {
    let desktop = Desktop::signed_in().await;
    let wait = async |id: &str, flags: &[&str]| {
        desktop.run(&[&["plan", "wait", id], flags].concat()).await.code.unwrap()
    };
    let id = desktop.propose(&plans::agent_step("Tidy up")).await;
    assert_eq!(wait(&id, &["--timeout", "0.1"]).await, 4);
    assert_eq!(tokio::join!(wait(&id, &[]), desktop.approve(&id)).0, 0);
    assert_eq!(wait(&id, &["--until", "ended", "--timeout", "0"]).await, 4);
    desktop.json(&["plan", "step", &id, "1", "DONE", "--note", "- all gone"]).await;
    assert_eq!(wait(&id, &["--until", "ended"]).await, 0);
    assert_eq!(failure(&desktop, &["plan", "resume", &id]).await, (3, "plan_not_active".into()));

    let rejected = desktop.propose(&plans::agent_step("Tidy again")).await;
    desktop.press(&desktop.notification_with_button("Reject").await, "Reject").await;
    assert_eq!(wait(&rejected, &[]).await, 3);

    desktop.providers.next_build(BuildOutcome::Error("Error: no luck".into()));
    let failed = desktop.propose(&plans::redeploy()).await;
    desktop.approve(&failed).await;
    assert_eq!(wait(&failed, &["--until", "ended"]).await, 1);
    assert_eq!(wait("plan_000000000000", &[]).await, 2);
}

#[tokio::test]
async fn plans_are_listed_a_page_at_a_time_and_all_can_be_stopped() {
    let desktop = Desktop::signed_in().await;
    let mut ids = Vec::new();
    for title in ["Alpha", "Beta", "Gamma"] {
        ids.push(desktop.propose(&plans::agent_step(title)).await);
    }
    let first = desktop.json(&["plan", "list", "--limit", "2", "--since", "2d"]).await;
    assert_eq!([&first["plans"][0]["id"], &first["plans"][1]["id"]], [&ids[2], &ids[1]]);
    let rest = desktop.json(&["plan", "list", "--cursor", &first["next"].to_string()]).await;
    assert!(rest["plans"][0]["id"] == ids[0] && rest["next"].is_null());
    let found = desktop.run(&["plan", "list", "--search", "beta", "--state", "Pending"]).await.ok();
    assert!(found.stdout.contains(&ids[1]) && found.stdout.lines().count() == 2);
    assert_eq!(desktop.json(&["plan", "list", "--since", "2999-01-01"]).await["plans"], json!([]));

    let stopped = desktop.json(&["plan", "stop", "--all"]).await;
    assert_eq!(stopped["plans"].as_array().unwrap().len(), 3);
    assert_eq!(desktop.json(&["plan", "list", "--state", "pending"]).await["plans"], json!([]));
}

#[tokio::test]
async fn a_plan_names_the_agent_whose_shell_proposed_it_and_shows_no_escapes() {
    let desktop = Desktop::signed_in().await;
    let mut proposal = plans::redeploy();
    proposal["title"] = json!("\u{1b}[2JRedeploy\u{202e} it");
    let mut propose = desktop.countersign(&["plan", "propose", "-"]);
    let shown = Output::of(propose.env("CODEX_THREAD_ID", "t-1"), proposal.to_string()).await.ok();
    let id = shown.stdout.split(' ').next().unwrap();
    assert!(shown.stdout.starts_with(&format!("{id}  pending  Redeploy it\n")), "{shown:#?}");
    assert!(shown.stdout.contains("by codex (self-declared)"));
    assert!(shown.stdout.contains("action: Redeploy acme/storefront to production"));

    let by = desktop.plan(id).await["proposed_by"].take();
    assert!(by["conversation"] == "t-1" && by["folder"] == json!(desktop.path("home/project")));
    assert!(desktop.run(&["plan", "show", id, "--markdown"]).await.ok().stdout.starts_with("# "));
}
