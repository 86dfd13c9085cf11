//! Child processes: passing signals on, reading how they ended, and ending their whole families.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use tokio::process::{Child, ChildStderr, Command};

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(target_os = "linux")]
pub(crate) use system::is_in_front_of;
pub use system::{Signals, exit_code, is_own_folder, pass_on};

/// How long a family has to end by itself once it is asked to.
const PARTING_TIME: Duration = Duration::from_secs(2);

/// A process with all that it starts. Dropping this ends them at once.
pub struct Family {
    leader: Child,
    id: u32,
}

impl Family {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        let leader = system::lead(command).spawn()?;
        let id = leader.id().ok_or(io::ErrorKind::NotFound)?;
        Ok(Self { leader, id })
    }

    pub fn take_stderr(&mut self) -> Option<ChildStderr> {
        self.leader.stderr.take()
    }

    /// Waits for the first process. Drop the family then, before its id can be used again.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.leader.wait().await
    }

    /// Asks them to end, then makes them.
    pub async fn end(mut self) {
        system::ask_to_end(self.id);
        let _ = tokio::time::timeout(PARTING_TIME, self.leader.wait()).await;
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        system::kill(self.id);
    }
}
