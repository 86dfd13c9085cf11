//! Process groups and signals.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;

use rustix::process::{self, Pid, Signal};
use tokio::process::Command;
use tokio::signal::unix::{self, SignalKind};

/// Shells report a death by signal as this plus the signal's number.
const SIGNALLED: i32 = 128;
const WRITABLE_BY_ANYONE: u32 = 0o002;

/// The signals that would end this process, caught so that a child can have them.
pub struct Signals([unix::Signal; 4]);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        Ok(Self([
            unix::signal(SignalKind::hangup())?,
            unix::signal(SignalKind::interrupt())?,
            unix::signal(SignalKind::quit())?,
            unix::signal(SignalKind::terminate())?,
        ]))
    }

    /// The next one's number.
    pub async fn next(&mut self) -> u8 {
        let [hangup, interrupt, quit, terminate] = &mut self.0;
        let signal = tokio::select! {
            _ = hangup.recv() => Signal::HUP,
            _ = interrupt.recv() => Signal::INT,
            _ = quit.recv() => Signal::QUIT,
            _ = terminate.recv() => Signal::TERM,
        };
        signal.as_raw() as u8
    }
}

/// Signals a child in our own process group, unless the terminal has just done so.
pub fn pass_on(child: u32, number: u8) {
    let (Some(child), Some(signal)) = (pid(child), Signal::from_named_raw(number.into())) else {
        return;
    };
    let in_front = File::open("/dev/tty").is_ok_and(is_in_front_of);
    if !(in_front && [Signal::INT, Signal::QUIT].contains(&signal)) {
        let _ = process::kill_process(child, signal);
    }
}

/// Whether this terminal's keys go to our process group. In a container its id can be 0.
pub fn is_in_front_of(terminal: impl AsFd) -> bool {
    nix::unistd::tcgetpgrp(terminal) == Ok(nix::unistd::getpgrp())
}

/// The status as a shell would give it.
pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().unwrap_or_else(|| SIGNALLED + status.signal().unwrap_or_default()) as u8
}

/// Whether this user owns the folder, and strangers cannot put files in it.
pub fn is_own_folder(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| {
        it.is_dir()
            && it.uid() == process::geteuid().as_raw()
            && it.mode() & WRITABLE_BY_ANYONE == 0
    })
}

pub(super) fn lead(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

pub(super) fn ask_to_end(leader: u32) {
    signal_group(leader, Signal::TERM);
}

pub(super) fn kill(leader: u32) {
    signal_group(leader, Signal::KILL);
}

fn signal_group(leader: u32, signal: Signal) {
    if let Some(leader) = pid(leader) {
        // This fails only when the group is empty already.
        let _ = process::kill_process_group(leader, signal);
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}
