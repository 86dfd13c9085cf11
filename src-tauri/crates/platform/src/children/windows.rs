//! Process trees and Ctrl-C.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::{Component, Path, Prefix};
use std::process::{self, ExitStatus};

use tokio::process::Command;
use tokio::signal::windows::{CtrlC, ctrl_c};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const INTERRUPT: u8 = 2;

/// Ctrl-C, caught so that this process outlasts its child.
pub struct Signals(CtrlC);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        ctrl_c().map(Self)
    }

    /// The next one's number.
    pub async fn next(&mut self) -> u8 {
        self.0.recv().await;
        INTERRUPT
    }
}

/// The console gives Ctrl-C to every process on it, so there is nothing to pass on.
pub fn pass_on(_child: u32, _number: u8) {}

/// The status as a shell would give it; one that does not fit is a failure.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().and_then(|code| code.try_into().ok()).unwrap_or(1)
}

/// Whether the folder is on a local drive. Opening one on a share would sign in to its server.
pub fn is_own_folder(path: &Path) -> bool {
    let on_drive = matches!(path.components().next(), Some(Component::Prefix(it))
        if matches!(it.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)));
    on_drive && path.is_dir()
}

pub(super) fn lead(command: &mut Command) -> &mut Command {
    command.creation_flags(CREATE_NO_WINDOW)
}

pub(super) fn ask_to_end(leader: u32) {
    end_tree(leader, &[]);
}

pub(super) fn kill(leader: u32) {
    end_tree(leader, &["/F"]);
}

fn end_tree(leader: u32, options: &[&str]) {
    let mut taskkill = process::Command::new("taskkill");
    taskkill.args(["/T", "/PID", &leader.to_string()]).args(options);
    let _ = taskkill.creation_flags(CREATE_NO_WINDOW).output();
}
