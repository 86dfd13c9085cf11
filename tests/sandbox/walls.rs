//! Each thing that a sandboxed agent cannot do works outside, on things that the test set up.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use serde_json::json;

use super::{assert_only_outside, inside, outside, run, write};
use crate::support::{Desktop, Output, plans};

fn connect(socket: &str) -> String {
    format!(r#"node -e 'require("net").connect("{socket}", () => process.exit(0))'"#)
}

#[tokio::test(flavor = "multi_thread")]
async fn the_bus_keyring_display_and_other_processes_are_out_of_reach() {
    let desktop = Desktop::signed_in().await;
    let bus = format!("DBUS_SESSION_BUS_ADDRESS=unix:path={}", desktop.path("run/bus").display());
    let display = outside(&desktop, "printf %s $DISPLAY").await.ok().stdout;
    let app = desktop.app_pid().unwrap().as_raw_nonzero();
    let ping = "dbus-send --session --print-reply / org.freedesktop.DBus.Peer.Ping";
    let ping = |name| format!("{bus} {}", ping.replace(" / ", &format!(" --dest={name} / ")));
    for script in [
        ping("org.freedesktop.DBus"),
        ping("org.freedesktop.Notifications"),
        ping("org.freedesktop.secrets"),
        format!("DISPLAY={display} xdotool getdisplaygeometry"),
        format!("grep -q countersign-app /proc/{app}/cmdline && kill -0 {app}"),
    ] {
        assert_only_outside(&desktop, &script).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn countersigns_files_and_other_tools_logins_are_out_of_reach() {
    let desktop = Desktop::signed_in().await;
    let logins = [
        ".local/share/com.vercel.cli/auth.json",
        ".config/gh/hosts.yml",
        ".git-credentials",
        ".netrc",
        ".npmrc",
        ".ssh/id_ed25519",
        "Documents/notes.txt",
    ];
    for login in logins {
        write(&desktop, login, "made-up-secret");
        assert_only_outside(&desktop, &format!("grep -q made-up-secret ~/{login}")).await;
    }
    write(&desktop, ".gitconfig", "[github]\n\ttoken = made-up-secret\n");
    outside(&desktop, "git init -q . && git remote add origin https://made-up-secret@git.test/a")
        .await
        .ok();
    let _agent = UnixListener::bind(desktop.path("tmp/ssh-agent.sock")).unwrap();
    let _in_project = UnixListener::bind(desktop.path("home/project/daemon.sock")).unwrap();
    let home = desktop.home();
    for script in [
        "git config --global --list | grep -q made-up-secret".to_owned(),
        "git remote -v | grep -q made-up-secret".to_owned(),
        format!("test -r {}", home.database().display()),
        format!("ls {}/*.keyring", desktop.path("home/.local/share/keyrings").display()),
        connect(home.socket().to_str().unwrap()),
        connect(desktop.path("tmp/ssh-agent.sock").to_str().unwrap()),
        connect("daemon.sock"),
    ] {
        assert_only_outside(&desktop, &script).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_token_or_open_file_comes_in_from_the_caller() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, "held-open", "made-up-secret");
    let names = ["VERCEL_TOKEN", "GH_TOKEN", "GH_ENTERPRISE_TOKEN", "SSH_AUTH_SOCK", "DEPLOY_KEY"];
    let look = "env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/[0-9]*/fd/9; cat <&9";
    let shown = async |prefix: &str| {
        let mut command = desktop.command("sh");
        let script = format!("exec 9<~/held-open; {prefix} sh -c \"$0\"");
        let script =
            if prefix.is_empty() { "exec 9<~/held-open; env; cat <&9".into() } else { script };
        command.args(["-c", &script, look]).envs(names.map(|name| (name, "made-up-secret")));
        Output::of(command.env("ANTHROPIC_API_KEY", "for-the-model"), "").await.stdout
    };
    assert_eq!(shown("").await.matches("made-up-secret").count(), names.len() + 1);
    let confined = shown("countersign run --").await;
    assert!(!confined.contains("made-up-secret"), "{confined}");
    assert!(!confined.contains(desktop.providers.vercel_token()));
    for expected in ["VERCEL_TOKEN=csp_", "GH_TOKEN=csp_", "ANTHROPIC_API_KEY=for-the-model"] {
        assert!(confined.contains(expected), "{expected} is not in {confined}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_keeps_only_what_it_writes_to_its_folder_and_its_own_settings() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, ".codex/auth.json", "another agent's");
    let script = "#!/bin/sh\necho x > work; echo {} > ~/.claude/settings.json; echo x > ~/.bashrc\n\
        ! test -e ~/.codex && ! touch \"$0\" && ! test -w /usr/bin";
    write(&desktop, "tools/claude", script);
    let agent = desktop.path("home/tools/claude");
    fs::set_permissions(&agent, fs::Permissions::from_mode(0o755)).unwrap();

    let output = desktop.run(&["run", "--", agent.to_str().unwrap()]).await.ok();
    assert!(desktop.path("home/project/work").exists());
    assert!(desktop.path("home/.claude/settings.json").exists());
    assert!(!desktop.path("home/.bashrc").exists());
    assert!(output.stderr.contains(".claude/settings.json changed"), "{output:#?}");
    assert!(output.stderr.contains("--allow-host claude"), "{output:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_agent_commits_as_the_person_but_cannot_change_gits_hooks_or_settings() {
    let desktop = Desktop::signed_in().await;
    write(
        &desktop,
        ".gitconfig",
        "[user]\n\tname = Acme's on-call\n\temail = oncall@acme.example\n",
    );
    outside(&desktop, "git init -q .").await.ok();
    inside(&desktop, "echo 22 > .nvmrc && git add . && git commit -qm Pin").await.ok();
    assert_eq!(outside(&desktop, "git log --format=%an").await.stdout, "Acme's on-call\n");
    for script in ["touch .git/hooks/pre-push", "git config core.pager less", "mv .git .old"] {
        assert_only_outside(&desktop, script).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn links_and_programs_left_in_the_folder_do_not_open_the_next_sandbox() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, "Documents/notes.txt", "made-up-secret");
    write(&desktop, "project/bin/bwrap", "#!/bin/sh\ntouch ~/ran-outside\n");
    let project = desktop.path("home/project");
    fs::set_permissions(project.join("bin/bwrap"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(project.join(".git")).unwrap();
    for link in [".git/hooks", "tools"] {
        symlink(desktop.path("home/Documents"), project.join(link)).unwrap();
    }
    let mut command = run(&desktop, &[], "cat tools/* .git/hooks/*; echo started");
    let path = format!("{0}/bin:{0}/tools:/usr/bin:/bin", project.display());
    assert_eq!(Output::of(command.env("PATH", path), "").await.ok().stdout, "started\n");
    assert!(!desktop.path("home/ran-outside").exists());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sandboxed_agent_cannot_sign_in_or_out_or_use_anothers_plan() {
    let desktop = Desktop::signed_in().await;
    let proposal = plans::agent_step("Another agent's");
    let id = desktop.propose(&proposal).await;
    desktop.approve(&id).await;
    write(&desktop, "project/plan.json", &proposal.to_string());
    desktop.providers.clear_requests();

    assert_eq!(inside(&desktop, "countersign plan list --json").await.json()["plans"], json!([]));
    let (url, token) = (desktop.providers.github_url(), desktop.providers.github_token());
    let commands = [
        format!("countersign plan show {id}"),
        format!("countersign plan resume {id}"),
        format!("countersign run --no-sandbox --plan {id} -- true"),
        format!("countersign plan propose plan.json; countersign pass vercel --plan {id}"),
        format!("countersign plan step {id} 1 done"),
        "countersign logout github".to_owned(),
        format!("echo {token} | countersign login github --with-token --api-url {url}"),
    ];
    for command in &commands {
        let refused = inside(&desktop, command).await;
        assert!(
            refused.code != Some(0) && refused.stderr.contains("a sandboxed agent"),
            "{refused:#?}"
        );
    }
    assert!(desktop.providers.writes().is_empty());
    let mut started_with = run(&desktop, &["--plan", &id], &commands[1]);
    Output::of(&mut started_with, "").await.ok();
    for command in &commands {
        outside(&desktop, command).await.ok();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_that_holds_logins_or_countersigns_files_is_refused() {
    let desktop = Desktop::signed_in().await;
    write(&desktop, ".ssh/keys/one", "");
    for folder in ["", "home", "home/.config", "home/.ssh/keys", "run", "tmp", "countersign"] {
        let mut command = run(&desktop, &[], "echo started");
        let output = Output::of(command.current_dir(desktop.path(folder)), "").await;
        assert_eq!((output.code, output.stdout.as_str()), (Some(125), ""), "{folder}");
        assert!(output.stderr.contains("the agent would get at"), "{output:#?}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_kernel_refuses_its_keyrings_and_virtual_machine_sockets() {
    let desktop = Desktop::signed_in().await;
    // Neither call reaches anything: one names a keyring that cannot exist, one a type of socket.
    let keyctl = if cfg!(target_arch = "x86_64") { 250 } else { 219 };
    for call in [format!("syscall({keyctl}, 0, 0, 0)"), "socket(S, 40, 15, 0)".to_owned()] {
        assert_only_outside(&desktop, &format!("perl -e '{call}; exit($! == 1)'")).await;
    }
}
