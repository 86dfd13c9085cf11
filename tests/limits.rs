//! Inputs far past each limit, given to binaries that have little memory.

use std::io::Write;

use countersign_demo::{Fault, When};
use flate2::{Compression, write::GzEncoder};
use futures_util::stream;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::support::{APP, COUNTERSIGN, Desktop, Output, Parts, plans};

/// Heap and stacks together, of which loading WebKit maps half. Each input below is endless, or
/// larger than this.
const CAP: usize = 320 << 20;
const MEBIBYTE: usize = 1 << 20;

fn capped(desktop: &Desktop, program: &str) -> Command {
    let mut command = desktop.command("prlimit");
    // Each worker thread's stack counts, so their number must not depend on the machine.
    command.args([&format!("--data={CAP}"), program]).env("TOKIO_WORKER_THREADS", "2");
    command
}

async fn desktop() -> Desktop {
    let desktop =
        Desktop::with(Parts { display: false, notifications: false, ..Parts::default() }).await;
    desktop.start_app_with(capped(&desktop, APP).arg("--background")).await;
    desktop.sign_in().await;
    desktop.providers.clear_requests();
    desktop
}

fn gzip(chunk: &[u8]) -> Fault {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    (0..CAP / chunk.len() + 1).for_each(|_| encoder.write_all(chunk).unwrap());
    let headers = [("content-type", "application/json"), ("content-encoding", "gzip")];
    let headers = headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    Fault::Reply { status: 200, headers, body: encoder.finish().unwrap() }
}

#[tokio::test]
async fn a_proposal_past_any_limit_is_refused_and_the_app_lives_on() {
    let desktop = desktop().await;
    let pid = desktop.app_pid();
    let endless =
        capped(&desktop, COUNTERSIGN).args(["plan", "propose", "/dev/zero", "--json"]).output();
    let endless: Value = serde_json::from_slice(&endless.await.unwrap().stdout).unwrap();
    assert_eq!(endless["error"]["code"], "too_large");

    let new_file = |n| {
        format!(
            "diff --git a/f{n} b/f{n}\nnew file mode 100644\n--- /dev/null\n+++ b/f{n}\n@@ -0,0 +1 @@\n+x\n"
        )
    };
    let pull = |patch: String| {
        let action = json!({"type": "pull_request", "branch": "many", "patch": patch});
        plans::with_steps(
            "Many",
            json!([{"title": "Many", "target": "github:acme/storefront", "action": action}]),
        )
    };
    let proposals = [
        (
            plans::with_steps("Long", json!(vec![json!({"title": "x"}); 100_000])).to_string(),
            "50 steps",
        ),
        (plans::agent_step(&"x".repeat(201)).to_string(), "200 characters"),
        (plans::agent_step(&"x".repeat(MEBIBYTE / 2)).to_string(), "32 KiB"),
        (pull("x".repeat(MEBIBYTE + 1)).to_string(), "1 MiB"),
        (pull((0..301).map(new_file).collect()).to_string(), "300"),
        ("[".repeat(2 * MEBIBYTE), "recursion"),
    ];
    for (proposal, limit) in proposals {
        let refused =
            Output::of(capped(&desktop, COUNTERSIGN).args(["plan", "propose", "-"]), proposal)
                .await;
        assert!(refused.code == Some(2) && refused.stderr.contains(limit), "{limit}: {refused:#?}");
    }

    // A client that is not ours, with a request that never ends.
    let mut socket = tokio::net::UnixStream::connect(desktop.home().socket()).await.unwrap();
    while socket.write_all(&[b'x'; MEBIBYTE]).await.is_ok() {}
    let mut reply = [0; 200];
    let length = socket.read(&mut reply).await.unwrap();
    assert!(String::from_utf8_lossy(&reply[..length]).contains("too large"));

    assert_eq!(
        (desktop.app_pid(), desktop.json(&["plan", "list"]).await["plans"].clone()),
        (pid, json!([]))
    );
    assert!(desktop.providers.writes().is_empty());
}

#[tokio::test]
async fn a_call_or_a_reply_past_any_limit_is_refused_and_the_app_lives_on() {
    let desktop = desktop().await;
    let pass = desktop.json(&["pass", "vercel"]).await;
    let (url, token) = (pass["url"].as_str().unwrap(), pass["token"].as_str().unwrap());
    let http = reqwest::Client::new();
    let get = |path: &str| http.get(format!("{url}{path}")).bearer_auth(token);
    let post = || http.post(format!("{url}/v13/deployments")).bearer_auth(token);

    let endless = stream::repeat_with(|| Ok::<_, std::io::Error>(vec![b' '; MEBIBYTE]));
    let calls = [
        (get(&format!("/v2/user?{}", "x".repeat(60_000))), "8 KiB"),
        (get("/v2/user").header("x-padding", "x".repeat(100_000)), "32 KiB"),
        (post().body(reqwest::Body::wrap_stream(endless)), "5 MiB"),
    ];
    for (call, limit) in calls {
        let reply = call.send().await.unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status == 403 && text.contains(limit), "{limit}: {status} {text}");
    }
    assert!(desktop.providers.requests().is_empty());

    let bomb = gzip(&[b' '; MEBIBYTE]);
    desktop.providers.fault(When::all("GET", "/v"), bomb);
    assert!(get("/v2/user").send().await.unwrap().text().await.unwrap().contains("over 32 MiB"));
    desktop.providers.clear_faults();
    assert_eq!(get("/v2/user").send().await.unwrap().status(), 200);
}
