//! A terminal of the sandbox's own, so that the command never holds the person's.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write, stderr, stdin, stdout};
use std::thread;

use rustix::termios::{self, OptionalActions, Termios};
use tokio::process::Command;
use tokio::signal::unix::{SignalKind, signal};

use crate::children::is_in_front_of;

/// Holds the person's terminal raw, and restores it when dropped.
pub struct Terminal {
    master: File,
    before: Termios,
}

impl Terminal {
    /// Gives the command a new terminal if a person is typing at this one.
    pub fn attach(command: &mut Command) -> io::Result<Option<Self>> {
        if !is_in_front_of(stdin()) || !stdout().is_terminal() {
            return Ok(None);
        }
        let pair = nix::pty::openpty(None, None)?;
        let terminal = Self { master: pair.master.into(), before: termios::tcgetattr(stdin())? };
        termios::tcsetattr(&pair.slave, OptionalActions::Now, &terminal.before)?;
        terminal.copy_size();
        if stderr().is_terminal() {
            command.stderr(pair.slave.try_clone()?);
        }
        command.stdin(pair.slave.try_clone()?).stdout(pair.slave);

        let mut raw = terminal.before.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Now, &raw)?;
        Ok(Some(terminal))
    }

    /// Carries keys in, output out and size changes across, until the command and its output end.
    pub async fn serve_until<T>(self, end: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        let (keys, output) = (self.master.try_clone()?, self.master.try_clone()?);
        // Not the runtime's thread: this one waits for a key until the process exits.
        thread::spawn(move || carry(stdin(), keys));
        let shown = tokio::task::spawn_blocking(move || carry(output, stdout()));
        let mut resizes = signal(SignalKind::window_change())?;
        tokio::pin!(end);
        let result = loop {
            self.copy_size();
            tokio::select! {
                result = &mut end => break result?,
                _ = resizes.recv() => {}
            }
        };
        shown.await?;
        Ok(result)
    }

    fn copy_size(&self) {
        if let Ok(size) = termios::tcgetwinsize(stdout()) {
            let _ = termios::tcsetwinsize(&self.master, size);
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Unread input goes too: it may be the terminal's answer to something the command printed.
        let _ = termios::tcsetattr(stdin(), OptionalActions::Flush, &self.before);
    }
}

/// Unlike `io::copy`, it holds nothing back. A closed terminal reads as an error, which ends it.
fn carry(mut from: impl Read, mut to: impl Write) {
    let mut buffer = [0; 8192];
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        if to.write_all(&buffer[..count]).and_then(|()| to.flush()).is_err() {
            return;
        }
    }
}
