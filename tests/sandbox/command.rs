//! `run` as a way to start a command: exit status, signals, the terminal, and failing to start.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use tokio::io::AsyncWriteExt;

use super::{inside, outside, run, write};
use crate::support::{Desktop, Output, until};

const MODES: [&[&str]; 2] = [&[], &["--no-sandbox"]];

#[tokio::test(flavor = "multi_thread")]
async fn input_output_signals_and_the_exit_status_pass_through() {
    let desktop = Desktop::signed_in().await;
    for mode in MODES {
        let output = Output::of(&mut run(&desktop, mode, "cat; echo err >&2; exit 7"), "in").await;
        assert_eq!((output.code, &*output.stdout, &*output.stderr), (Some(7), "in", "err\n"));
        assert_eq!(Output::of(&mut run(&desktop, mode, "kill -9 $$"), "").await.code, Some(137));
        let words = [&["run"], mode, &["--", "printf", "%s|", "--", "--json", "", "a b"]].concat();
        assert_eq!(desktop.run(&words).await.ok().stdout, "--|--json||a b|");

        let script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.1; done";
        let mut running = desktop.spawn(&mut run(&desktop, mode, script));
        running.read_to("ready").await;
        running.signal(Signal::TERM);
        assert_eq!(running.wait().await.code(), Some(9));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_in_the_sandbox_outlives_run() {
    let desktop = Desktop::signed_in().await;
    let mut running =
        desktop.spawn(&mut run(&desktop, &[], "setsid flock held sh -c 'echo ready; sleep 600'"));
    running.read_to("ready").await;
    let lock = fs::File::open(desktop.path("home/project/held")).unwrap();
    assert!(lock.try_lock().is_err());
    running.signal(Signal::KILL);
    until("the sandbox to end", || lock.try_lock().is_ok()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn where_no_sandbox_can_be_made_run_says_why_and_runs_nothing() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, "broken/bwrap", "#!/bin/sh\necho 'bwrap: no new namespaces' >&2; exit 1\n");
    fs::set_permissions(desktop.path("home/broken/bwrap"), fs::Permissions::from_mode(0o755))
        .unwrap();
    for (path, cause) in [("home/empty", "not installed"), ("home/broken", "no new namespaces")] {
        let mut command = desktop.countersign(&["run", "--", "/bin/echo", "started"]);
        let output = Output::of(command.env("PATH", desktop.path(path)), "").await;
        assert_eq!((output.code, output.stdout.as_str()), (Some(125), ""));
        assert!(
            output.stderr.contains(cause) && output.stderr.contains("--no-sandbox"),
            "{output:#?}"
        );
    }
    assert_eq!(desktop.run(&["run", "--plan", "nonsense", "--", "true"]).await.code, Some(125));
    let nested = inside(&desktop, "countersign run -- echo started").await;
    assert!(
        nested.code == Some(125) && nested.stderr.contains("inside one already"),
        "{nested:#?}"
    );
    for mode in MODES {
        let missing = desktop.run(&[&["run"], mode, &["--", "no-such-agent"]].concat()).await;
        assert!(
            missing.code == Some(125) && missing.stderr.contains("no-such-agent"),
            "{missing:#?}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_terminal_agent_gets_keys_resizes_and_ctrl_c_on_a_terminal_of_its_own() {
    let desktop = Desktop::signed_in().await;
    let agent = "trap 'echo resized $(stty size)' WINCH; trap 'echo interrupted; exit 3' INT\n\
        echo ready; read -r line </dev/tty; echo heard $line; while :; do sleep 0.1; done";
    write(&desktop, "project/agent.sh", agent);
    let session = "tty; before=$(stty -g); countersign run -- sh agent.sh; echo status $?; \
        test $before = $(stty -g) && echo restored";
    let mut terminal =
        desktop.spawn(desktop.command("script").args(["-qec", session, "/dev/null"]));
    let mut keys = terminal.take_input();
    let device = terminal.line().await.unwrap();

    terminal.read_to("ready").await;
    // Ctrl-Z would leave it stopped with no shell to wake it.
    keys.write_all(b"\x1ahello\r").await.unwrap();
    terminal.read_to("heard hello").await;
    outside(&desktop, &format!("stty -F {} rows 31 cols 97", device.trim())).await.ok();
    terminal.read_to("resized 31 97").await;
    keys.write_all(b"\x03").await.unwrap();
    terminal.read_to("interrupted").await;
    terminal.read_to("status 3").await;
    terminal.read_to("restored").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_cannot_type_into_the_terminal_that_started_it() {
    let desktop = Desktop::signed_in().await;
    // TIOCSTI on standard output, which is the terminal that `script` makes for this test.
    let typist = r#"my $key = "\n"; print ioctl(STDOUT, 0x5412, $key) ? "typed\n" : "errno " . ($! + 0) . "\n";"#;
    write(&desktop, "project/type.pl", typist);
    let on_terminal = async |command: &str| {
        let mut terminal =
            desktop.spawn(desktop.command("script").args(["-qec", command, "/dev/null"]));
        let _keys = terminal.take_input();
        terminal.read_to("e").await
    };
    // A kernel that has switched the call off for everyone answers EIO, and not our EPERM.
    let unconfined = on_terminal("perl type.pl").await;
    assert!(["typed", "errno 5"].contains(&unconfined.trim()), "{unconfined}");
    for command in ["countersign run -- perl type.pl", "countersign run -- perl type.pl </dev/null"]
    {
        assert_eq!(on_terminal(command).await.trim(), "errno 1");
    }
}
