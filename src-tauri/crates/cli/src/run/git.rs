//! Git in the sandbox.

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use countersign_platform::sandbox::{self, Mount};

use super::layout::Mounts;
use super::programs;

/// The agent can commit as the person, but not change what git runs, nor read its logins.
pub fn mounts(folder: &Path, home: &Path) -> io::Result<Mounts> {
    let mut mounts = vec![(home.join(".gitconfig"), Mount::Text(identity(folder)))];
    let git = folder.join(".git");
    match git.symlink_metadata() {
        Ok(kind) if kind.is_dir() => {
            let (hooks, config) = (git.join("hooks"), git.join("config"));
            if hooks.symlink_metadata().is_err() {
                fs::create_dir(&hooks)?;
            }
            // As a mount of its own, it cannot be renamed and replaced.
            mounts.push((git.clone(), Mount::Write(git)));
            if !hooks.is_symlink() {
                mounts.push((hooks.clone(), Mount::Read(hooks)));
            }
            if config.is_file() {
                let text = without_logins(&sandbox::read_unlinked(&config)?);
                mounts.push((config, Mount::Text(text)));
            }
        }
        Ok(kind) if kind.is_file() => mounts.push((git.clone(), Mount::Read(git))),
        _ => {}
    }
    Ok(mounts)
}

fn identity(folder: &Path) -> String {
    let setting = |key: &str| {
        let mut git = Command::new(programs::trusted("git", folder)?);
        git.args(["config", "--global", "--includes", &format!("user.{key}")]).current_dir("/");
        let value = git.output().ok().filter(|it| it.status.success())?.stdout;
        Some(format!("\t{key} = {}\n", serde_json::json!(String::from_utf8_lossy(&value).trim())))
    };
    ["name", "email"]
        .into_iter()
        .filter_map(setting)
        .fold("[user]\n".to_owned(), |text, line| text + &line)
}

/// Git's settings without extra headers, credential helpers, or the user part of a web address.
fn without_logins(config: &str) -> String {
    let holds_login = |line: &str| {
        let key = line.split('=').next().unwrap_or_default().trim().to_lowercase();
        ["extraheader", "helper", "password", "token"].iter().any(|it| key.ends_with(it))
    };
    let without_user = |line: &str| {
        let parts = line.split("://").collect::<Vec<_>>();
        let cleaned = parts.iter().enumerate().map(|(index, part)| {
            let is_web =
                index > 0 && ["http", "https"].iter().any(|it| parts[index - 1].ends_with(it));
            let authority = part.split('/').next().unwrap_or_default();
            authority.rfind('@').filter(|_| is_web).map_or(*part, |at| &part[at + 1..])
        });
        cleaned.collect::<Vec<_>>().join("://") + "\n"
    };
    config.lines().filter(|line| !holds_login(line)).map(without_user).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gits_settings_lose_their_logins_and_keep_the_rest() {
        let config = "[remote \"origin\"]\r\n\turl = https://x-access-token:s3@cret@github.com/a/b@c\n\
            \tpushurl = ssh://git@github.com/a/b\n[http \"https://github.com/\"]\n\
            \textraHeader = AUTHORIZATION: basic c2VjcmV0\n[url \"https://secret@github.com/\"]\n";
        let expected = "[remote \"origin\"]\n\turl = https://github.com/a/b@c\n\
            \tpushurl = ssh://git@github.com/a/b\n[http \"https://github.com/\"]\n\
            [url \"https://github.com/\"]\n";
        assert_eq!(without_logins(config), expected);
    }
}
