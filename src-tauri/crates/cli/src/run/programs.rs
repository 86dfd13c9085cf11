//! Finding programs on PATH.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use countersign_policy::{Code, Error, text};

use super::agents::AGENTS;

/// The command's program as a shell would find it, and its arguments.
pub fn locate(words: &[OsString]) -> Result<(PathBuf, &[OsString]), Error> {
    let (name, arguments) =
        words.split_first().map_or((Path::new(""), words), |(name, rest)| (Path::new(name), rest));
    let program = which::which(name).map_err(|_| {
        let message =
            format!("no program named {} was found", text::quote(&name.to_string_lossy()));
        let next = "Write `countersign run -- PROGRAM ARGUMENTS`, with no quotes around the whole.";
        Error::new(Code::NotFound, message, next)
    })?;
    Ok((program, arguments))
}

/// A program to run outside the sandbox: never one that an agent could have left in `folder`.
pub fn trusted(name: &str, folder: &Path) -> Option<PathBuf> {
    let path = env::join_paths(path_outside(folder)).ok()?;
    which::which_in(name, Some(path), "/").ok()
}

/// The real paths of PATH's folders, but for those that an agent could have changed.
pub fn path_outside(folder: &Path) -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let outside =
        env::split_paths(&path).filter(|it| it.is_absolute() && !is_agents_to_change(it, folder));
    outside.filter_map(|entry| entry.canonicalize().ok()).collect()
}

/// Whether `path` leads through the working folder or any agent's settings.
pub fn is_agents_to_change(path: &Path, folder: &Path) -> bool {
    let home = env::home_dir().unwrap_or_default();
    let settings = AGENTS.iter().flat_map(|agent| agent.settings(&home));
    let mut writable = settings.filter_map(|it| it.canonicalize().ok()).chain([folder.to_owned()]);
    writable.any(|place| leads_through(path, &place))
}

/// Whether whoever writes `folder` has a say in what `path` stands for.
pub fn leads_through(path: &Path, folder: &Path) -> bool {
    path.ancestors().any(|step| step.canonicalize().is_ok_and(|real| real.starts_with(folder)))
}
