//! Starting a program that outlives the command that started it.

use tokio::process::Command;

/// Keeps the program out of reach of the terminal's Ctrl-C and hang-up.
#[cfg(unix)]
pub fn detach(command: &mut Command) {
    command.process_group(0);
}

/// Keeps the program out of reach of the console's Ctrl-C and closing.
#[cfg(windows)]
pub fn detach(command: &mut Command) {
    const DETACHED_PROCESS: u32 = 0x0000_0008;
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    command.creation_flags(DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
}
