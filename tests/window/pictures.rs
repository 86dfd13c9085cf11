//! The pictures in `docs/images`, taken on the practice team.

use std::path::Path;

use countersign_policy::Plan;
use countersign_policy::plan::Agent;
use countersign_protocol::{Client, Request};
use serde_json::{Value, json};

use super::{capture, proposals, quiet_desktop, resize, set_theme};
use crate::support::page::Page;
use crate::support::{Desktop, Output, TESTS, eventually};

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it rewrites docs/images: run `make screenshots`"]
async fn take_the_pictures_for_the_docs() {
    let desktop = quiet_desktop().await;
    let page = desktop.start_driven_demo().await;
    resize(&desktop, &page, 1200, 860).await;
    eventually("the practice team", async || {
        (desktop.json(&["status"]).await["accounts"].as_array()?.len() == 2).then_some(())
    })
    .await;

    open(&desktop, &page, &proposals::flaky_build()).await;
    let is_ready =
        "return document.querySelector('[aria-describedby=decision][aria-disabled=false]')";
    page.wait_until("Approve to be ready", is_ready, json!([])).await;
    page.wait_for("Check again").await;
    picture(&desktop, &page, "review").await;
    page.press("Approve").await;
    page.wait_for("Building").await;
    set_theme(&page, "dark").await;
    picture(&desktop, &page, "running").await;
}

/// Proposes as an agent in a project's folder would, and shows the plan.
async fn open(desktop: &Desktop, page: &Page, proposal: &Value) {
    let folder = Some("~/code/storefront".to_owned());
    let agent = Agent { client: Some("claude-code".into()), folder, ..Agent::default() };
    let mut client = Client::connect(&desktop.home().socket()).await.unwrap();
    let propose = Request::Propose { proposal: proposal.to_string(), agent };
    let plan: Plan = client.ask(&propose).await.unwrap();
    desktop.run(&["open", plan.id.as_str()]).await.ok();
    page.wait_for("Scope escalation").await;
}

async fn picture(desktop: &Desktop, page: &Page, name: &str) {
    let file = Path::new(TESTS).join(format!("../docs/images/{name}.png"));
    capture(desktop, page, &file).await;
    let smaller = ["-strip", "+dither", "-colors", "255"];
    Output::of(desktop.command("mogrify").args(smaller).arg(&file), "").await.ok();
}
