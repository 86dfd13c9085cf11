//! Adding the MCP server to an agent's own settings.

mod json;
mod toml;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use countersign_policy::text::quote;
use countersign_policy::{Code, Error};
use countersign_protocol::Home;
use serde::Serialize;

use crate::connect;

/// The server's name in a client's settings. Gemini CLI misreads one with an underscore.
const SERVER: &str = "countersign";
/// These choose the instance, and some clients start a server with almost no environment.
const CARRIED: [&str; 2] = [Home::VARIABLE, "XDG_DATA_HOME"];

/// An agent that `install` can set up.
#[derive(Debug, Serialize)]
pub struct AgentClient {
    pub id: &'static str,
    pub label: &'static str,
    /// Its settings file.
    pub path: PathBuf,
    /// Whether that file already starts this very installation.
    pub installed: bool,
}

/// What `install` did. It displays as words for the person.
#[derive(Debug, Serialize)]
pub struct Installed {
    pub client: &'static str,
    pub label: &'static str,
    pub path: PathBuf,
    pub changed: bool,
    /// Our entry alone, since the lines around it may hold other servers' secrets.
    pub entry: String,
}

/// Every agent that can be set up, and whether it is.
pub fn clients() -> Vec<AgentClient> {
    let describe = |kind: Kind| {
        let installed = Launch::here().and_then(|launch| kind.edit(&launch));
        let installed = installed.is_ok_and(|edited| edited.is_none());
        AgentClient { id: kind.id, label: kind.label, path: kind.path, installed }
    };
    kinds().unwrap_or_default().into_iter().map(describe).collect()
}

/// Adds the server to a client's settings, and keeps everything else in the file.
pub fn install(client: &str) -> Result<Installed, Error> {
    let (kind, launch) = (find(client)?, Launch::here()?);
    let edited = kind.edit(&launch)?;
    if let Some(text) = &edited {
        replace(&kind.path, text).map_err(|error| kind.untouched(error, &launch))?;
    }
    let entry = kind.entry(&launch);
    let Kind { id, label, path, .. } = kind;
    Ok(Installed { client: id, label, path, changed: edited.is_some(), entry })
}

impl fmt::Display for Installed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (label, path, entry) = (self.label, self.path.display(), &self.entry);
        if !self.changed {
            return write!(formatter, "{label} is already set up in {path}. Nothing changed.");
        }
        write!(
            formatter,
            "Put this in {path}, and kept the rest:\n\n{entry}\n\n\
             Restart {label}, then ask it why a deployment failed."
        )
    }
}

struct Kind {
    id: &'static str,
    label: &'static str,
    path: PathBuf,
    format: Format,
}

#[derive(Clone, Copy)]
enum Format {
    /// The key that holds the servers, and whether an entry names its transport.
    Json(&'static str, bool),
    Toml,
}

/// How a client is to start the server.
struct Launch {
    command: String,
    variables: Vec<(&'static str, String)>,
}

impl Kind {
    /// The file's new text, unless it is right as it stands.
    fn edit(&self, launch: &Launch) -> Result<Option<String>, Error> {
        let before = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            read => read.map_err(|error| self.untouched(error, launch))?,
        };
        let body = before.trim_start_matches('\u{feff}');
        let mark = before.strip_suffix(body).unwrap_or_default();
        let after = self.format.add(body, launch).map_err(|why| self.untouched(why, launch))?;
        Ok((after != body).then(|| format!("{mark}{after}")))
    }

    fn entry(&self, launch: &Launch) -> String {
        self.format.add("", launch).unwrap_or_default().trim().to_owned()
    }

    fn untouched(&self, cause: impl fmt::Display, launch: &Launch) -> Error {
        let message = format!("{} was left as it is: {cause}", self.path.display());
        let next = format!("Mend it and try again, or add this yourself:\n{}", self.entry(launch));
        Error::new(Code::Failed, message, next)
    }
}

impl Format {
    fn add(self, text: &str, launch: &Launch) -> Result<String, String> {
        match self {
            Self::Json(key, is_typed) => json::add(text, key, is_typed, launch),
            Self::Toml => toml::add(text, launch),
        }
    }
}

impl Launch {
    /// The variables that an earlier set-up, for another instance, may have left.
    fn unset(&self) -> impl Iterator<Item = &'static str> {
        CARRIED.into_iter().filter(|name| self.variables.iter().all(|(set, _)| set != name))
    }

    fn here() -> Result<Self, Error> {
        let command = connect::program("countersign").map_err(|error| {
            let message = format!("the `countersign` command's own path is unknown: {error}");
            Error::new(Code::Failed, message, "Install Countersign again.")
        })?;
        let variables = CARRIED.into_iter().filter_map(|name| {
            Some((name, std::path::absolute(env::var_os(name)?).ok()?.to_str()?.to_owned()))
        });
        Ok(Self { command: command.to_string_lossy().into_owned(), variables: variables.collect() })
    }
}

fn kinds() -> Option<Vec<Kind>> {
    let (home, config) = (dirs::home_dir()?, dirs::config_dir()?);
    let moved = |name: &str| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let claude = moved("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.clone());
    let codex = moved("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
    let desktop = config.join("Claude/claude_desktop_config.json");
    let plain = Format::Json("mcpServers", false);
    let kinds = [
        (
            "claude-code",
            "Claude Code",
            claude.join(".claude.json"),
            Format::Json("mcpServers", true),
        ),
        ("claude-desktop", "Claude Desktop", desktop, plain),
        ("cursor", "Cursor", home.join(".cursor/mcp.json"), plain),
        ("codex", "Codex", codex.join("config.toml"), Format::Toml),
        ("vscode", "VS Code", config.join("Code/User/mcp.json"), Format::Json("servers", true)),
        ("gemini-cli", "Gemini CLI", home.join(".gemini/settings.json"), plain),
    ];
    Some(kinds.map(|(id, label, path, format)| Kind { id, label, path, format }).into())
}

fn find(client: &str) -> Result<Kind, Error> {
    let kinds = kinds().ok_or_else(|| {
        Error::new(Code::Failed, "there is no home folder to find the agent in", "Set HOME.")
    })?;
    let plain = |name: &str| {
        let name = name.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
        name.trim_end_matches("cli").to_owned()
    };
    let ids = kinds.iter().map(|kind| kind.id).collect::<Vec<_>>().join(", ");
    kinds.into_iter().find(|kind| plain(kind.id) == plain(client)).ok_or_else(|| {
        let message = format!("{} is not a client; use one of {ids}", quote(client));
        Error::bad_input(message, "Any other client can start `countersign mcp` over stdio.")
    })
}

/// Swaps the file in one step, behind any link to it, and keeps its permissions.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let dangling = || path.read_link().map(|target| path.with_file_name("").join(target));
    let path = path.canonicalize().or_else(|_| dangling()).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(metadata) = path.metadata() {
        if metadata.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
