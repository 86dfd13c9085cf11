//! The places that a sandbox must never show.

use std::env;
use std::path::{Path, PathBuf};

use countersign_policy::Error;
use countersign_protocol::{Home, bypass};

use super::no_sandbox;

const LOGINS_AT_HOME: [&str; 9] = [
    ".ssh",
    ".gnupg",
    ".netrc",
    ".gitconfig",
    ".git-credentials",
    ".config/git",
    ".cache/git/credential",
    ".local/share/keyrings",
    ".local/share/kwalletd",
];
const LOGIN_VARIABLES: [&str; 3] = ["SSH_AUTH_SOCK", "XAUTHORITY", "GIT_CONFIG_GLOBAL"];
const SYSTEM: [&str; 6] = ["/dev", "/etc", "/proc", "/sys", "/run/dbus", "/tmp/.X11-unix"];
/// Programs and start-up files live in these, so an agent that wrote there would get out.
const NOT_FOR_WORK: [&str; 3] = [".config", ".local", "bin"];

/// All paths here are real ones, with their links followed.
pub struct Private {
    home: PathBuf,
    /// Nothing of these is shown.
    sealed: Vec<PathBuf>,
    /// These are not shown whole, though a folder inside one can be.
    broad: Vec<PathBuf>,
}

impl Private {
    pub fn find(instance: &Home) -> Result<Self, Error> {
        let home = env::home_dir().and_then(|home| home.canonicalize().ok());
        let home = home.ok_or_else(|| no_sandbox("the home folder does not exist"))?;
        let variable = |name: &str| env::var_os(name).map(PathBuf::from);
        let sealed = (LOGINS_AT_HOME.iter().map(|path| home.join(path)))
            .chain(LOGIN_VARIABLES.into_iter().filter_map(variable))
            .chain(SYSTEM.map(PathBuf::from))
            .chain(dirs::data_dir().map(|data| data.join("keyrings")))
            .chain(bypass::folders());
        let broad =
            [home.clone(), env::temp_dir(), instance.folder().into(), instance.socket_folder()]
                .into_iter()
                .chain(dirs::data_local_dir().map(|data| data.join("countersign")))
                .chain(variable("XDG_RUNTIME_DIR"));
        Ok(Self { sealed: real(sealed), broad: real(broad), home })
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The current folder, if an agent can be given all of it.
    pub fn working_folder(&self) -> Result<PathBuf, Error> {
        let folder = env::current_dir().and_then(|folder| folder.canonicalize());
        let folder = folder.map_err(|error| no_sandbox(format!("no working folder: {error}")))?;
        let programs = NOT_FOR_WORK.map(|path| self.home.join(path));
        let programs = programs.iter().map(PathBuf::as_path).find(|it| folder.starts_with(it));
        match self.exposed_by(&folder).or(programs) {
            None => Ok(folder),
            Some(place) => Err(Error::bad_input(
                format!(
                    "no sandbox can be made in {}: the agent would get at {}",
                    folder.display(),
                    place.display()
                ),
                "Change to the project's own folder, or add `--no-sandbox` to run it unconfined.",
            )),
        }
    }

    /// The private place that showing `path` would give away, if there is one.
    pub fn exposed_by(&self, path: &Path) -> Option<&Path> {
        let around = self.sealed.iter().find(|place| path.starts_with(place));
        self.within(path).next().or(around.map(PathBuf::as_path))
    }

    pub fn within<'a>(&'a self, folder: &Path) -> impl Iterator<Item = &'a Path> {
        let places = self.broad.iter().chain(&self.sealed).map(PathBuf::as_path);
        places.filter(move |place| place.starts_with(folder))
    }
}

/// A place that does not exist yet still counts: a login could be put there later.
fn real(places: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
    places.filter(|it| it.is_absolute()).map(|it| it.canonicalize().unwrap_or(it)).collect()
}
