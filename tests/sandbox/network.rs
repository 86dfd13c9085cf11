//! The network policy, against a server in a network namespace that `internet.sh` makes.

use serde_json::Value;

use super::{assert_only_outside, write};
use crate::support::{Desktop, Output, TESTS, plans};

/// Runs a script where every `.test` name, and the providers' names, lead to one server.
async fn on_internet(desktop: &Desktop, prefix: &str, script: &str) -> (Output, Vec<String>) {
    let mut command = desktop.command("unshare");
    command.args([
        "--map-root-user",
        "--net",
        "--mount",
        "sh",
        &format!("{TESTS}/sandbox/internet.sh"),
    ]);
    command.args(prefix.split_whitespace()).args(["sh", "-c", script]);
    let output = Output::of(&mut command, "").await;
    let log = std::fs::read_to_string(desktop.path("tmp/served")).unwrap();
    (output, log.lines().map(str::to_owned).collect())
}

#[tokio::test(flavor = "multi_thread")]
async fn only_allowed_hosts_are_reached_and_refused_ones_show_in_the_timeline() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, "project/plan.json", &plans::redeploy().to_string());
    let script = "get() { curl -sf -m 30 -o /dev/null \"$@\"; }
        get http://other.test/early
        countersign plan propose plan.json --json
        get http://docs.test/plain; get -p http://docs.test/tunnel; get http://a.wild.test/wild
        get -H 'Host: other.test' http://docs.test/renamed
        get -p http://other.test/tunnel; get http://docs.test:8080/port
        get http://api.vercel.com/provider; get -p http://api.github.com/provider
        get http://private.wild.test/private; get -p http://loopback.wild.test/loopback
        get http://10.9.9.9/address; get --noproxy '*' http://docs.test/direct; true";

    let (_, unconfined) = on_internet(&desktop, "", &script.replace("countersign", ": ")).await;
    assert_eq!(unconfined.len(), 13, "{unconfined:#?}");

    let run = "countersign run --allow-host HTTP://Docs.test/guide --allow-host *.wild.test --";
    let (output, served) = on_internet(&desktop, run, script).await;
    let expected = ["docs.test/plain", "docs.test/tunnel", "a.wild.test/wild", "docs.test/renamed"];
    assert_eq!(served, expected, "{output:#?}");
    assert!(output.stderr.contains("The sandbox refused other.test:80, "), "{output:#?}");

    let id = output.json()["id"].as_str().unwrap().to_owned();
    let export = desktop.run(&["audit", "export", "--plan", &id]).await.ok().stdout;
    let records = export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let refused: Vec<Value> =
        records.filter(|it| it["kind"] == "host_refused").map(|it| it["detail"].clone()).collect();
    let expected = [
        "other.test:80",
        "docs.test:8080",
        "api.vercel.com:80",
        "api.github.com:80",
        "private.wild.test:80",
        "loopback.wild.test:80",
        "10.9.9.9:80",
    ];
    assert_eq!(refused, expected);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_machines_other_loopback_ports_are_out_of_reach() {
    let desktop = Desktop::signed_in().await;
    let (url, token) = (desktop.providers.vercel_url(), desktop.providers.vercel_token());
    desktop.providers.clear_requests();
    for route in ["--noproxy '*'", "--noproxy ''", "--noproxy '' -p"] {
        let script = format!("curl -sf {route} -H 'Authorization: Bearer {token}' {url}/v2/user");
        assert_only_outside(&desktop, &script).await;
    }
    assert_eq!(desktop.providers.requests().len(), 3, "only the three from outside arrive");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_host_that_cannot_be_allowed_stops_the_run() {
    let desktop = Desktop::signed_in().await;
    for host in ["api.vercel.com", "*.github.com", "localhost:3000", "192.168.1.10", "*"] {
        let output = desktop.run(&["run", "--allow-host", host, "--", "echo", "started"]).await;
        assert_eq!((output.code, output.stdout.as_str()), (Some(125), ""));
        assert!(output.stderr.contains("cannot be allowed"), "{output:#?}");
    }
}
