//! How the app starts, shows its window and ends.

use std::fs;

use rustix::process::Signal;

use crate::support::{APP, Desktop, Output, Parts, plans, until};

#[tokio::test(flavor = "multi_thread")]
async fn a_second_launch_shows_the_first_ones_window_and_closing_it_keeps_the_app() {
    let desktop = Desktop::start().await;
    desktop.start_window_manager().await;
    desktop.start_app().await;
    let first = desktop.app_pid();
    Output::of(desktop.command(APP).arg("--background"), "").await.ok();
    assert!(desktop.windows().await.is_empty());

    Output::of(&mut desktop.command(APP), "").await.ok();
    desktop.close_window().await;
    desktop.run(&["open"]).await.ok();
    desktop.window().await;
    assert_eq!(desktop.app_pid(), first);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_command_starts_the_app_with_its_window() {
    let desktop = Desktop::start().await;
    desktop.run(&["open"]).await.ok();
    desktop.window().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn with_no_display_or_a_dead_one_the_app_still_serves() {
    let parts = Parts { display: false, notifications: false, ..Parts::default() };
    let desktop = Desktop::with(parts).await;
    desktop.start_app_with(&mut desktop.command(APP)).await;
    desktop.sign_in().await;
    let id = desktop.propose(&plans::redeploy()).await;
    let opened = desktop.run(&["open"]).await;
    assert!(opened.code == Some(1) && opened.stderr.contains("no display"), "{opened:#?}");
    assert_eq!(desktop.json(&["status"]).await["window"]["ok"], false);
    assert_eq!(desktop.end_app(Signal::TERM).await, Some(0));

    desktop.start_app_with(desktop.command(APP).env("DISPLAY", ":999")).await;
    assert_eq!(desktop.json(&["plan", "stop", &id]).await["state"], "stopped");
    assert_eq!(desktop.end_app(Signal::TERM).await, Some(0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_database_is_reported_three_ways_and_left_alone() {
    let desktop = Desktop::start().await;
    let (home, damage) = (desktop.home(), "not a database ".repeat(1000));
    fs::create_dir(home.folder()).unwrap();
    fs::write(home.database(), &damage).unwrap();

    let ended = Output::of(&mut desktop.command(APP), "").await;
    assert_eq!(ended.code, Some(1));
    assert!(ended.stderr.contains("damaged"), "{ended:#?}");
    assert!(fs::read_to_string(home.log()).unwrap().contains("damaged"));
    let is_told = || desktop.notifications().iter().any(|it| it.says("damaged"));
    until("a notification", is_told).await;
    assert_eq!(fs::read_to_string(home.database()).unwrap(), damage);
}

#[cfg(not(feature = "automation"))]
#[tokio::test(flavor = "multi_thread")]
async fn the_shipped_build_cannot_be_driven_through_the_environment() {
    const INSPECTOR: &str = "127.0.0.1:19222";
    let desktop = Desktop::start().await;
    let mut command = desktop.command(APP);
    command.env("TAURI_WEBVIEW_AUTOMATION", "true").env("WEBKIT_INSPECTOR_SERVER", INSPECTOR);
    desktop.start_app_with(&mut command).await;
    desktop.window().await;

    assert!(std::net::TcpStream::connect(INSPECTOR).is_err());
    let pid = desktop.app_pid().unwrap();
    let environment = fs::read_to_string(format!("/proc/{pid}/environ")).unwrap();
    assert!(environment.contains("COUNTERSIGN_HOME") && !environment.contains("AUTOMATION"));
}
