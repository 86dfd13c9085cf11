//! `investigate`, on the practice team's incidents.

use countersign_demo::{BuildOutcome, Fault, RepoAccess, TokenLevel, When, fixture};
use serde_json::{Value, json};

use super::failure;
use crate::support::{Desktop, plans, until};

/// The report, and the actions of the plan that it proposed, which `verify` follows.
async fn propose(desktop: &Desktop, project: &str) -> (Value, Vec<Value>) {
    let report = desktop.json(&["investigate", project, "--propose"]).await;
    let Some(id) = report["plan"]["id"].as_str() else { return (report, Vec::new()) };
    let plan = desktop.plan(id).await;
    assert!(plan["state"] == "pending" && desktop.providers.writes().is_empty());
    let (check, steps) = plan["steps"].as_array().unwrap().split_last().unwrap();
    assert_eq!(check["action"]["type"], "verify");
    (report, steps.iter().map(|step| step["action"].clone()).collect())
}

#[tokio::test]
async fn a_flaky_build_gets_a_redeploy() {
    let desktop = Desktop::signed_in().await;
    let (report, actions) = propose(&desktop, "storefront").await;
    assert_eq!(actions, [json!({"type": "redeploy", "deployment": fixture::STOREFRONT_FAILED})]);
    assert_eq!(report["last_good"], fixture::STOREFRONT_LIVE);
    assert_eq!(report["changes"]["files"], json!(["lib/cart.ts +2 -1"]));
    assert_eq!(report["gaps"], json!([]));

    let investigation = desktop.plan(report["investigation"].as_str().unwrap()).await;
    assert!(investigation["state"] == "done" && investigation["approved_by"].is_null());
}

#[tokio::test]
async fn a_missing_variable_is_set_and_then_redeployed() {
    let desktop = Desktop::signed_in().await;
    let name = fixture::MISSING_VARIABLE;
    let redeploy = json!({"type": "redeploy", "deployment": fixture::CHECKOUT_FAILED});
    let set = json!({"type": "set_env", "name": name, "environments": ["production"]});
    assert_eq!(propose(&desktop, "acme/checkout").await.1, [set, redeploy.clone()]);

    desktop.providers.set_env("checkout", name, "set on the dashboard", &["production"]);
    assert_eq!(propose(&desktop, "acme/checkout").await.1, [redeploy]);
}

#[tokio::test]
async fn a_new_services_keys_are_proposed_together() {
    let desktop = Desktop::signed_in().await;
    desktop.providers.next_build(BuildOutcome::Error("Error: TURSO_URL is not set".into()));
    let files = [
        (".env.example", "TURSO_URL=\r\nTURSO_AUTH_TOKEN=\r\nTURSO_UNUSED_KEY=\r\n"),
        ("lib/turso.ts", "connect(process.env.TURSO_URL, process.env.TURSO_AUTH_TOKEN);\r\n"),
    ];
    desktop.providers.push("acme/storefront", "main", "Keep carts", &files).unwrap();
    let (report, actions) = propose(&desktop, "storefront").await;
    let names: Vec<_> = actions.iter().filter_map(|it| it["name"].as_str()).collect();
    assert_eq!(names, ["TURSO_URL", "TURSO_AUTH_TOKEN"], "{report:#}");
}

#[tokio::test]
async fn an_app_that_has_moved_gets_its_new_root_directory() {
    let desktop = Desktop::signed_in().await;
    desktop.providers.next_build(BuildOutcome::Error("Error: No Next.js version detected.".into()));
    let files = [("package.json", "{}"), ("web/package.json", r#"{"dependencies":{"next":"16"}}"#)];
    desktop.providers.push("acme/storefront", "main", "Move the app", &files).unwrap();
    desktop.providers.clear_requests();
    desktop.json(&["investigate", "storefront"]).await;
    let requests = desktop.providers.requests();
    assert_eq!(requests.iter().filter(|it| it.path.contains("/git/trees/")).count(), 1);
    let (report, actions) = propose(&desktop, "storefront").await;
    assert_eq!(actions[0]["settings"], json!({"rootDirectory": "web"}), "{report:#}");
}

#[tokio::test]
async fn a_setting_and_a_variable_are_proposed_together() {
    let desktop = Desktop::signed_in().await;
    let error = "Error: @prisma/client did not initialize yet.";
    desktop.providers.next_build(BuildOutcome::Error(error.into()));
    let files = [
        ("package.json", r#"{"scripts": {"build": "next build"}}"#),
        ("prisma/schema.prisma", "url = env(\"ORDERS_URL\")"),
    ];
    desktop.providers.push("acme/storefront", "main", "Keep orders", &files).unwrap();
    let (report, actions) = propose(&desktop, "storefront").await;
    let command = json!({"buildCommand": "npx prisma generate && npm run build"});
    assert_eq!(
        (&actions[0]["settings"], &actions[1]["name"]),
        (&command, &json!("ORDERS_URL")),
        "{report:#}"
    );
    assert_eq!(
        report["plan"]["title"],
        "Change buildCommand, set variables and redeploy acme/storefront"
    );
}

#[tokio::test]
async fn a_bad_release_is_rolled_back_and_its_commit_reverted() {
    let desktop = Desktop::signed_in().await;
    let (report, _) = propose(&desktop, "https://vercel.com/acme/dashboard").await;
    assert_eq!(report["runtime"]["errors"][0]["path"], "/api/usage");
    let id = report["plan"]["id"].as_str().unwrap();
    let providers = &desktop.providers;
    providers.send_visitors(plans::BUSY);
    desktop.approve(id).await;
    desktop.plan_in_state(id, "done").await;

    assert_eq!(providers.live("dashboard").unwrap(), fixture::DASHBOARD_GOOD);
    let file = |revision: &str| providers.file("acme/dashboard", revision, "lib/usage.ts").unwrap();
    let good = providers.deployment(fixture::DASHBOARD_GOOD).unwrap().sha;
    assert_eq!(file(&providers.pulls("acme/dashboard")[0].head), file(&good));
    assert_eq!(desktop.json(&["investigate", "dashboard"]).await["diagnosis"], "healthy");
}

#[tokio::test]
async fn a_fix_that_was_built_after_a_rollback_is_noticed_and_promoted() {
    let desktop = Desktop::signed_in().await;
    let providers = &desktop.providers;
    let (report, _) = propose(&desktop, "dashboard").await;
    providers.send_visitors(plans::BUSY);
    desktop.approve(report["plan"]["id"].as_str().unwrap()).await;
    desktop.plan_in_state(report["plan"]["id"].as_str().unwrap(), "done").await;

    let mended = [("lib/usage.ts", "return 1;\n")];
    let fix = providers.push("acme/dashboard", "main", "Mend it", &mended).unwrap().deployment;
    for other in [true, false] {
        providers.follow_other_reading(other);
        for subject in ["dashboard", &fix] {
            let report = desktop.json(&["investigate", subject]).await;
            assert_eq!(report["diagnosis"], "not_live", "{report:#}");
        }
    }
    providers.clear_requests();
    let (report, actions) = propose(&desktop, "dashboard").await;
    assert_eq!(actions, [json!({"type": "promote", "deployment": fix})]);
    desktop.approve(report["plan"]["id"].as_str().unwrap()).await;
    desktop.plan_in_state(report["plan"]["id"].as_str().unwrap(), "done").await;
    assert_eq!(providers.live("dashboard"), Some(fix));
}

#[tokio::test]
async fn a_fault_in_the_code_comes_with_its_file_its_lines_and_the_commit_that_touched_them() {
    let desktop = Desktop::signed_in().await;
    let path = "app/[id]/page.tsx";
    for (message, file) in [("Count the cart", path), ("Say more", "README.md")] {
        let error = format!("./{path}:2:7\nType error: Cannot find name 'total'.");
        desktop.providers.next_build(BuildOutcome::Error(error));
        let files = [(file, "let a = 1;\nlet b = total;\n")];
        desktop.providers.push("acme/storefront", "main", message, &files).unwrap();
    }
    let code = desktop.json(&["investigate", "storefront"]).await["code"].take();
    assert!(code["file"] == path && code["line"] == 2, "{code:#}");
    assert_eq!(code["lines"], json!(["let a = 1;", "let b = total;"]));
    assert!(code["commit"].as_str().unwrap().contains("Count the cart"), "{code:#}");
}

#[tokio::test]
async fn a_file_that_is_ignored_is_traced_to_its_rule_if_the_files_can_be_listed() {
    let desktop = Desktop::signed_in().await;
    let error = "./app/page.tsx:1:1\nError: Cannot find module '/vercel/path0/data/shop.js'";
    desktop.providers.next_build(BuildOutcome::Error(error.into()));
    let files =
        [("app/page.tsx", "import 'data';"), ("data/shop.js", ""), (".vercelignore", "data/\n")];
    desktop.providers.push("acme/storefront", "main", "Deploy less", &files).unwrap();
    let report = desktop.json(&["investigate", "storefront"]).await;
    assert_eq!(report["code"]["file"], ".vercelignore", "{report:#}");

    desktop.providers.fault(When::all("GET", "/git/trees/"), Fault::Status(500));
    let report = desktop.json(&["investigate", "storefront"]).await;
    assert_eq!(report["code"]["lines"], json!(["import 'data';"]), "{report:#}");
    assert!(report["gaps"][0].as_str().unwrap().contains("list of files"), "{report:#}");
}

#[tokio::test]
async fn a_revert_that_is_refused_leaves_the_rollback() {
    let desktop = Desktop::signed_in().await;
    desktop.providers.set_repo_access("acme/dashboard", RepoAccess::Pull);
    let (report, actions) = propose(&desktop, "dashboard").await;
    assert_eq!(actions, [json!({"type": "rollback", "deployment": fixture::DASHBOARD_GOOD})]);
    assert!(report["gaps"][0].as_str().unwrap().starts_with("The revert was left out"));
}

#[tokio::test]
async fn it_works_without_github_and_says_what_it_could_not_read() {
    let desktop = Desktop::start().await;
    assert_eq!(failure(&desktop, &["investigate", "dashboard"]).await, (3, "not_signed_in".into()));
    desktop.log_in_to_vercel().await.ok();
    let (report, actions) = propose(&desktop, "dashboard").await;
    assert_eq!(actions, [json!({"type": "rollback", "deployment": fixture::DASHBOARD_GOOD})]);
    assert!(report["gaps"][0].as_str().unwrap().contains("GitHub"), "{report:#}");
}

#[tokio::test]
async fn a_failure_that_it_does_not_understand_gets_no_plan() {
    let desktop = Desktop::signed_in().await;
    desktop.providers.next_build(BuildOutcome::Error("Error: the moon is full".into()));
    desktop.providers.push("acme/storefront", "main", "Howl", &[("a.txt", "a\n")]).unwrap();
    let said = desktop.run(&["investigate", "storefront", "--propose"]).await.ok().stdout;
    assert!(said.contains("the moon is full") && said.contains("not known"), "{said}");
    assert_eq!(desktop.json(&["plan", "list", "--state", "pending"]).await["plans"], json!([]));
}

#[tokio::test]
async fn a_log_of_fifty_thousand_lines_gives_a_report_of_four_kilobytes() {
    let desktop = Desktop::signed_in().await;
    let noise = |n| format!("\u{1b}[33mwarn\u{1b}[0m chunk error-{n}.js is large\n");
    let mut lines: Vec<String> = (1..=50_000).map(noise).collect();
    lines[31_336] = "src/cart.ts(4,2): error TS2304: Cannot find name 'total'.\n".into();
    desktop.providers.replace_build_log(fixture::STOREFRONT_FAILED, &lines.concat());
    let output = desktop.run(&["investigate", "storefront", "--json"]).await.ok();
    assert!(output.stdout.len() < 4200 && !output.stdout.contains("u001b"), "{}", output.stdout);
    assert_eq!(output.json()["build_log"]["error_line"], 31_337, "{}", output.stdout);
    assert_eq!(output.json()["diagnosis"], "broken_build");
}

#[tokio::test]
async fn its_progress_is_visible_and_a_stop_ends_it() {
    let desktop = Desktop::signed_in().await;
    let gate = desktop.providers.hold_before(When::next("GET", "/events"));
    let stop = async {
        until("the log to be asked for", || gate.has_arrived()).await;
        let plan = desktop.json(&["plan", "list"]).await["plans"][0].take();
        assert_eq!(plan["step_states"], json!(["done", "running", "waiting"]));
        desktop.json(&["plan", "stop", plan["id"].as_str().unwrap()]).await;
        gate.release();
    };
    let investigation = failure(&desktop, &["investigate", "storefront", "--propose"]);
    assert_eq!(tokio::join!(investigation, stop).0, (3, "plan_not_active".into()));
    assert_eq!(desktop.json(&["plan", "list"]).await["plans"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_provider_that_fails_fails_the_investigation_and_its_plan() {
    let desktop = Desktop::signed_in().await;
    desktop.providers.fault(When::all("GET", "/v7/deployments"), Fault::Status(500));
    let failed = failure(&desktop, &["investigate", "storefront"]).await;
    assert_eq!(failed, (1, "provider_failed".into()));
    assert_eq!(desktop.json(&["plan", "list"]).await["plans"][0]["state"], "failed");
}

#[tokio::test]
async fn a_name_is_looked_for_in_every_team_and_a_wrong_one_lists_the_projects() {
    let desktop = Desktop::signed_in().await;
    let (url, token) = (
        desktop.providers.vercel_url(),
        desktop.providers.mint_vercel_token(TokenLevel::Team("globex")),
    );
    let login = ["login", "vercel", "--with-token", "--team", "globex", "--api-url", &url];
    desktop.run_with_input(&login, format!("{token}\r\n")).await.ok();
    let (report, actions) = propose(&desktop, "Portal").await;
    assert!(report["target"] == "vercel:globex/portal" && report["diagnosis"] == "healthy");
    assert!(actions.is_empty());

    let host = desktop.providers.deployment(fixture::CHECKOUT_FAILED).unwrap().url;
    let report = desktop.json(&["investigate", &format!("https://{host}/")]).await;
    assert_eq!(report["deployment"], fixture::CHECKOUT_FAILED);
    let wrong = desktop.run(&["investigate", "storfront"]).await;
    assert!(wrong.code == Some(2) && wrong.stderr.contains("acme/storefront"), "{wrong:#?}");
}
