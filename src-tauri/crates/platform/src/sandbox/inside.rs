//! The confined command, as the first process in the sandbox sees it.

use std::io::{self, IsTerminal, stdin};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::process::{self, Pid, Signal, WaitOptions};
use rustix::termios;

/// The command, leading a process group of its own.
#[derive(Clone, Copy)]
pub struct Inmate(Pid);

impl Inmate {
    /// Puts the command in front of the sandbox's own terminal, if there is one.
    pub fn start(mut command: Command) -> io::Result<Self> {
        // The kernel refuses a terminal that another session controls, as it does the person's.
        let has_terminal = stdin().is_terminal()
            && process::setsid().and_then(|_| process::ioctl_tiocsctty(stdin())).is_ok();
        let inmate = Self(Pid::from_child(&command.process_group(0).spawn()?));
        if has_terminal {
            // This fails only if the command has ended already.
            let _ = termios::tcsetpgrp(stdin(), inmate.0);
        }
        Ok(inmate)
    }

    /// Passes on a signal, by its number, to the command and its children.
    pub fn signal(self, number: u8) {
        if let Some(signal) = Signal::from_named_raw(number.into()) {
            let _ = process::kill_process_group(self.0, signal);
        }
    }

    /// Blocks until the command ends. There is no shell here to wake a stopped one, so this does.
    pub fn wait(self) -> io::Result<ExitStatus> {
        loop {
            let waited =
                rustix::io::retry_on_intr(|| process::waitpid(Some(self.0), WaitOptions::UNTRACED));
            match waited? {
                Some((_, status)) if !status.stopped() => {
                    return Ok(ExitStatus::from_raw(status.as_raw()));
                }
                _ => process::kill_process_group(self.0, Signal::CONT)?,
            }
        }
    }
}
