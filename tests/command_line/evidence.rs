//! `investigate` says what production serves, and calls it healthy only on fresh evidence.

use std::collections::HashSet;
use std::time::Duration;

use countersign_demo::BuildOutcome::{self, *};
use countersign_demo::TeamPlan;
use countersign_demo::fixture::*;
use serde_json::Value;

use crate::support::Desktop;

const HOUR: Duration = Duration::from_hours(1);

fn release(desktop: &Desktop, outcome: BuildOutcome) -> String {
    desktop.providers.next_build(outcome);
    let push = desktop.providers.push("acme/storefront", "main", "Release", &[("a.txt", "a\n")]);
    push.unwrap().deployment
}

/// Fails unless the report has this diagnosis, says this, and proposes nothing.
async fn finds(desktop: &Desktop, diagnosis: &str, words: &str) -> Value {
    let report = desktop.json(&["investigate", "storefront", "--propose"]).await;
    let finding = report["finding"].as_str().unwrap();
    assert!(report["diagnosis"] == diagnosis && finding.contains(words), "{report:#}");
    assert!(report["plan"].is_null() && desktop.providers.writes().is_empty(), "{report:#}");
    report
}

#[tokio::test]
async fn what_is_live_stays_so_behind_a_release_that_failed_or_is_held_back() {
    let desktop = Desktop::signed_in().await;
    for other in [false, true] {
        desktop.providers.follow_other_reading(other);
        for (outcome, diagnosis, words) in [
            (Error("Type error: no".into()), "broken_build", "Type error"),
            (Blocked, "blocked", "author"),
            (ChecksFailed, "failed_checks", "checks failed"),
            (Staged, "healthy", "is built but not live"),
        ] {
            release(&desktop, outcome);
            assert_eq!(finds(&desktop, diagnosis, words).await["live"], STOREFRONT_LIVE);
        }
    }
}

#[tokio::test]
async fn old_requests_or_none_are_no_evidence_of_health() {
    let desktop = Desktop::signed_in().await;
    let live = release(&desktop, Ready);
    finds(&desktop, "healthy", "none of its last 4 requests failed").await;
    for (age, words) in [(5 * HOUR, "5 h ago"), (72 * HOUR, "no request is on record")] {
        desktop.providers.age_traffic(&live, age);
        let report = finds(&desktop, "unknown", words).await;
        assert!(report["finding"].as_str().unwrap().contains("not known"));
    }
}

#[tokio::test]
async fn it_asks_only_for_the_requests_that_the_teams_plan_keeps() {
    let desktop = Desktop::signed_in().await;
    release(&desktop, Ready);
    for (plan, other) in [(TeamPlan::Hobby, false), (TeamPlan::Hobby, true), (TeamPlan::Pro, true)]
    {
        desktop.providers.set_plan("acme", plan);
        desktop.providers.follow_other_reading(other);
        desktop.providers.clear_requests();
        finds(&desktop, "healthy", "none of its last 4 requests failed").await;
        let requests = desktop.providers.requests();
        assert_eq!(requests.iter().filter(|it| it.path.contains("request-logs")).count(), 2);
    }
}

#[tokio::test]
async fn a_rollback_passes_over_a_build_that_never_served() {
    let desktop = Desktop::signed_in().await;
    let providers = &desktop.providers;
    let push = |outcome| {
        providers.next_build(outcome);
        providers.push("acme/dashboard", "main", "Again", &[("a.txt", "a\n")]).unwrap().deployment
    };
    let good = push(Ready);
    push(Staged);
    let bad = push(Ready);
    providers.fail_requests(&bad);
    let report = desktop.json(&["investigate", "dashboard", "--propose"]).await;
    let plan = desktop.plan(report["plan"]["id"].as_str().unwrap()).await;
    assert_eq!(plan["steps"][0]["action"]["deployment"], good);
}

#[tokio::test]
async fn failing_visitors_come_first_behind_a_failed_build_and_in_a_rollout() {
    let desktop = Desktop::signed_in().await;
    let providers = &desktop.providers;
    let goes_back_to = async |project: &str| {
        let report = desktop.json(&["investigate", project, "--propose"]).await;
        assert_eq!(report["diagnosis"], "bad_release", "{report:#}");
        desktop.plan(report["plan"]["id"].as_str().unwrap()).await["steps"][0]["action"].take()
    };
    providers.next_build(Blocked);
    providers.push("acme/dashboard", "main", "Try", &[("a.txt", "a\n")]);
    assert_eq!(goes_back_to("dashboard").await["deployment"], DASHBOARD_GOOD);

    let staged = release(&desktop, Staged);
    assert_eq!(desktop.json(&["investigate", &staged]).await["diagnosis"], "unknown");
    providers.use_rolling_releases("storefront");
    providers.fail_requests(&release(&desktop, Ready));
    assert_eq!(goes_back_to("storefront").await["deployment"], STOREFRONT_LIVE);
}

#[tokio::test]
async fn an_error_at_the_end_of_two_hundred_thousand_lines_is_found() {
    let desktop = Desktop::signed_in().await;
    let log = "compiled a chunk\n".repeat(199_999) + "Type error: 'total' is not defined.\n";
    desktop.providers.replace_build_log(STOREFRONT_FAILED, &log);
    let report = finds(&desktop, "broken_build", "'total' is not defined").await;
    assert_eq!(report["build_log"]["error_line"], 200_000);
    assert_eq!(report["build_log"]["total_lines"], 200_000);
}

#[tokio::test]
async fn a_variable_that_the_log_does_not_name_is_found_in_the_code_with_no_file_read_twice() {
    let desktop = Desktop::signed_in().await;
    let providers = &desktop.providers;
    providers.next_build(Error("TypeError: Invalid URL".into()));
    let files = [
        ("app/news/page.tsx", "import { news } from '@/lib/news';\n"),
        ("lib/news.ts", "import { feed } from './feed';\n"),
        ("lib/feed.ts", "export const feed = new URL(process.env.FEED_URL!);\n"),
        ("lib/unused.ts", "export const other = () => new URL(process.env.OTHER_URL!);\n"),
    ];
    let failed = providers.push("acme/storefront", "main", "Add news", &files).unwrap().deployment;
    let log = "Error occurred prerendering page \"/news\".\nTypeError: Invalid URL\n";
    providers.replace_build_log(&failed, log);
    providers.clear_requests();

    let report = desktop.json(&["investigate", "storefront"]).await;
    assert_eq!(report["diagnosis"], "missing_variable", "{report:#}");
    let finding = report["finding"].as_str().unwrap();
    assert!(finding.contains("`lib/feed.ts:1` needs FEED_URL"), "{finding}");
    assert!(!report.to_string().contains("OTHER_URL"), "{report:#}");
    let paths = providers.requests().into_iter().map(|it| it.path);
    let reads: Vec<_> = paths.filter(|it| it.contains("/contents/")).collect();
    assert_eq!(reads.iter().collect::<HashSet<_>>().len(), reads.len(), "{reads:#?}");
}
