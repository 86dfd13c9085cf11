//! A program that runs beside a test.

use std::process::{ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::timeout;

use super::DEADLINE;

/// Dropping it kills the program and its children.
pub struct Process {
    child: Child,
    pid: Pid,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Process {
    /// Standard input and output are pipes.
    pub fn spawn(command: &mut Command) -> Self {
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| {
            let program = command.as_std().get_program().display();
            panic!("{program} did not start ({error}); `make test` installs what the tests need")
        });
        let pid = Pid::from_raw(child.id().unwrap().cast_signed()).unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, pid, lines }
    }

    /// The program's input ends when this is dropped.
    pub fn take_input(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    /// The next line of its output, or `None` at the end.
    pub async fn line(&mut self) -> Option<String> {
        timeout(DEADLINE, self.lines.next_line()).await.unwrap().unwrap()
    }

    /// Its output up to and including the first line that contains `text`.
    pub async fn read_to(&mut self, text: &str) -> String {
        let mut output = String::new();
        while let Some(line) = self.line().await {
            output += &format!("{line}\n");
            if line.contains(text) {
                return output;
            }
        }
        panic!("the output ended without {text:?}:\n{output}")
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid, signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub async fn wait(&mut self) -> ExitStatus {
        timeout(DEADLINE, self.child.wait()).await.unwrap().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The group may be empty by now.
        kill_process_group(self.pid, Signal::KILL).ok();
    }
}
