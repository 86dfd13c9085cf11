//! The real keyring: where the token lives, and what happens when it is locked or absent.

use crate::support::{Desktop, Output, Parts, plans};

const READ: [&str; 5] = ["api", "vercel", "GET", "/v9/projects/storefront", "--json"];

#[track_caller]
fn assert_blames_the_keyring(output: &Output) {
    assert_eq!(output.code, Some(1), "{output:#?}");
    assert!(format!("{}{}", output.stdout, output.stderr).contains("keyring"), "{output:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_keyring_a_login_fails_clearly_and_works_once_there_is_one() {
    let desktop = Desktop::with(Parts { keyring: false, ..Parts::default() }).await;
    desktop.start_app().await;
    assert_blames_the_keyring(&desktop.log_in_to_vercel().await);
    let status = desktop.json(&["status"]).await;
    assert_eq!(status["keyring"]["ok"], false);
    assert_eq!(status["accounts"], serde_json::json!([]));

    desktop.start_keyring().await;
    desktop.log_in_to_vercel().await.ok();
    desktop.run(&READ).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn with_a_locked_keyring_no_call_leaves_and_stop_holds_for_good() {
    let desktop = Desktop::signed_in().await;
    let id = desktop.propose(&plans::agent_step("Tidy up")).await;
    desktop.approve(&id).await;
    desktop.lock_keyring().await;
    desktop.restart_app().await;
    desktop.providers.clear_requests();

    assert_blames_the_keyring(&desktop.run(&READ).await);
    desktop.press(&desktop.notification_with_button("Stop").await, "Stop").await;
    desktop.plan_in_state(&id, "stopped").await;
    assert!(desktop.providers.requests().is_empty());

    desktop.unlock_keyring().await;
    desktop.restart_app().await;
    desktop.run(&READ).await.ok();
    assert_eq!(desktop.run(&["plan", "resume", &id]).await.code, Some(3));
}

#[tokio::test(flavor = "multi_thread")]
async fn approve_with_a_locked_keyring_says_why_and_can_be_pressed_again() {
    let desktop = Desktop::signed_in().await;
    let id = desktop.propose(&plans::redeploy()).await;
    desktop.lock_keyring().await;

    desktop.press(&desktop.notification_with_button("Approve").await, "Approve").await;
    assert!(desktop.notification("Nothing was approved").await.says("keyring"));
    assert_eq!(desktop.plan(&id).await["state"], "pending");
    assert!(desktop.providers.writes().is_empty());

    desktop.unlock_keyring().await;
    desktop.approve(&id).await;
    desktop.plan_in_state(&id, "done").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_file_on_the_desktop_holds_a_token() {
    let desktop = Desktop::signed_in().await;
    let id = desktop.propose(&plans::redeploy()).await;
    desktop.approve(&id).await;
    desktop.plan_in_state(&id, "done").await;
    desktop.kill_app().await;

    let files_with = async |text: &str| {
        let mut grep = desktop.command("grep");
        Output::of(grep.args(["-rlF", text]).arg(desktop.path("")), "").await.stdout
    };
    assert!(files_with(&id).await.contains("countersign.db"));
    assert_eq!(files_with(desktop.providers.vercel_token()).await, "");
    assert_eq!(files_with(desktop.providers.github_token()).await, "");
}
