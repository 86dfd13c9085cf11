//! Variables with which another program could drive the window, and so approve.

use std::env;
use std::process::{Command, ExitCode};

use countersign_policy::Error;

use crate::failure;

const VARIABLES: [&str; 5] = [
    "TAURI_WEBVIEW_AUTOMATION",
    "WEBKIT_INSPECTOR_SERVER",
    "WEBKIT_INSPECTOR_HTTP_SERVER",
    "WEBKIT_INJECTED_BUNDLE_PATH",
    "WEBVIEW2_ADDITIONAL_BROWSER_ARGUMENTS",
];

/// Tauri and the webview obey these in every build, so the app starts over without them.
/// Only the `automation` feature, which the window's tests build with, lets them through.
pub fn restart_without_variables() -> Option<Result<ExitCode, Error>> {
    if cfg!(feature = "automation") || VARIABLES.iter().all(|name| env::var_os(name).is_none()) {
        return None;
    }
    let outcome = env::current_exe().and_then(|program| {
        let mut command = Command::new(program);
        for name in VARIABLES {
            command.env_remove(name);
        }
        countersign_platform::hand_over(command.args(env::args_os().skip(1)))
    });
    Some(outcome.map_err(failure("start without the webview's automation variables")))
}
