//! Other tools' logins, with which an unconfined agent could skip the gateway.
//!
//! Only their presence is looked at: no file is opened, and no value is kept.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::status::Bypass;

/// The variables that `vercel` and `gh` take a token from, each with its tool.
pub const TOKEN_VARIABLES: [(&str, &str); 5] = [
    ("vercel", "VERCEL_TOKEN"),
    ("gh", "GH_TOKEN"),
    ("gh", "GITHUB_TOKEN"),
    ("gh", "GH_ENTERPRISE_TOKEN"),
    ("gh", "GITHUB_ENTERPRISE_TOKEN"),
];

/// `gh auth logout` leaves `{}` and a line end behind.
const EMPTY_LOGIN_BYTES: u64 = 4;
const PASS_PREFIX: &[u8] = b"csp_";

/// The logins in this user's files and in this process's environment.
pub fn find() -> Vec<Bypass> {
    Surroundings::of_this_process().logins()
}

/// Every folder where `vercel` or `gh` would keep a login, whether or not it exists.
pub fn folders() -> Vec<PathBuf> {
    let surroundings = Surroundings::of_this_process();
    [surroundings.vercel_folders(), surroundings.gh_folders()].concat()
}

struct Surroundings<'a> {
    home: Option<PathBuf>,
    variable: &'a dyn Fn(&str) -> Option<OsString>,
}

impl Surroundings<'_> {
    fn of_this_process() -> Self {
        Self { home: dirs::home_dir(), variable: &|name| env::var_os(name) }
    }

    fn logins(&self) -> Vec<Bypass> {
        let vercel = self.vercel_folders().into_iter().map(|folder| {
            ("vercel", folder.join("auth.json"), "Run `vercel logout`, then delete the file.")
        });
        let gh = self.gh_folders().into_iter();
        let gh = gh.map(|folder| ("gh", folder.join("hosts.yml"), "Run `gh auth logout`."));
        let files = vercel
            .chain(gh)
            .filter(|(_, file, _)| file.metadata().is_ok_and(|it| it.len() > EMPTY_LOGIN_BYTES))
            .map(|(tool, file, remedy)| Bypass {
                tool: tool.to_owned(),
                place: file.display().to_string(),
                remedy: remedy.to_owned(),
            });
        let variables = TOKEN_VARIABLES
            .into_iter()
            .filter(|(_, name)| {
                self.value(name).is_some_and(|it| !it.as_encoded_bytes().starts_with(PASS_PREFIX))
            })
            .map(|(tool, name)| Bypass {
                tool: tool.to_owned(),
                place: name.to_owned(),
                remedy: format!("Unset {name}, and take it out of your shell's profile."),
            });
        files.chain(variables).collect()
    }

    fn vercel_folders(&self) -> Vec<PathBuf> {
        distinct([
            self.under("XDG_DATA_HOME", "com.vercel.cli"),
            self.at_home(".local/share/com.vercel.cli"),
            self.at_home("Library/Application Support/com.vercel.cli"),
            self.under("APPDATA", "xdg.data/com.vercel.cli"),
            self.under("APPDATA", "com.vercel.cli/Data"),
            // From when the tool was called `now`; it still reads these.
            self.at_home(".now"),
            self.at_home(".local/share/now"),
        ])
    }

    fn gh_folders(&self) -> Vec<PathBuf> {
        distinct([
            self.value("GH_CONFIG_DIR").map(PathBuf::from),
            self.under("XDG_CONFIG_HOME", "gh"),
            self.under("APPDATA", "GitHub CLI"),
            self.at_home(".config/gh"),
        ])
    }

    fn at_home(&self, path: &str) -> Option<PathBuf> {
        Some(self.home.as_ref()?.join(path))
    }

    fn under(&self, variable: &str, path: &str) -> Option<PathBuf> {
        Some(PathBuf::from(self.value(variable)?).join(path))
    }

    fn value(&self, variable: &str) -> Option<OsString> {
        (self.variable)(variable).filter(|it| !it.is_empty())
    }
}

fn distinct(candidates: impl IntoIterator<Item = Option<PathBuf>>) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = candidates.into_iter().flatten().collect();
    folders.sort();
    folders.dedup();
    folders
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn found(files: &[(&str, &str)], variables: &[(&str, &str)]) -> Vec<String> {
        let home = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let file = home.path().join(path);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text).unwrap();
        }
        let root = home.path().to_str().unwrap();
        let variable = |name: &str| {
            let (_, value) = variables.iter().find(|(it, _)| *it == name)?;
            Some(value.replace('~', root).into())
        };
        let logins = Surroundings { home: Some(root.into()), variable: &variable }.logins();
        logins.iter().map(|it| format!("{} {}", it.tool, it.place.replace(root, "~"))).collect()
    }

    #[test]
    fn logins_in_files_and_variables_are_named_once_each() {
        let files = [
            (".local/share/com.vercel.cli/auth.json", r#"{"token":"x"}"#),
            ("elsewhere/hosts.yml", "github.com:\n  user: ada\n"),
        ];
        let variables = [
            ("XDG_DATA_HOME", "~/.local/share"),
            ("GH_CONFIG_DIR", "~/elsewhere"),
            ("GITHUB_TOKEN", "x"),
        ];
        let expected = [
            "vercel ~/.local/share/com.vercel.cli/auth.json",
            "gh ~/elsewhere/hosts.yml",
            "gh GITHUB_TOKEN",
        ];
        assert_eq!(found(&files, &variables), expected);
    }

    #[test]
    fn a_logged_out_gh_an_empty_variable_and_a_pass_are_not_logins() {
        let variables = [("GH_TOKEN", ""), ("VERCEL_TOKEN", "csp_00ff")];
        assert!(found(&[(".config/gh/hosts.yml", "{}\n")], &variables).is_empty());
    }
}
