//! Where a step acts: a team, a project or a repository.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

use crate::error::Error;
use crate::text::quote;

const NAME_LIMIT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(export)]
pub enum Provider {
    Vercel,
    Github,
}

/// A place at a provider. Parsed names hold only `[A-Za-z0-9._-]`, so they are safe in a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
#[serde(try_from = "String", into = "String")]
#[ts(export, as = "String")]
pub enum Target {
    Team { team: String },
    Project { team: String, project: String },
    Repository { owner: String, name: String },
}

impl Provider {
    pub const ALL: [Self; 2] = [Self::Vercel, Self::Github];

    /// The name as the provider writes it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Vercel => "Vercel",
            Self::Github => "GitHub",
        }
    }

    /// The provider's own API address.
    pub fn api_url(self) -> &'static str {
        match self {
            Self::Vercel => "https://api.vercel.com",
            Self::Github => "https://api.github.com",
        }
    }
}

impl Target {
    pub fn provider(&self) -> Provider {
        match self {
            Self::Team { .. } | Self::Project { .. } => Provider::Vercel,
            Self::Repository { .. } => Provider::Github,
        }
    }

    pub fn team(&self) -> Option<&str> {
        match self {
            Self::Team { team } | Self::Project { team, .. } => Some(team),
            Self::Repository { .. } => None,
        }
    }

    /// The name without the provider, such as `acme/storefront`.
    pub fn name(&self) -> String {
        match self {
            Self::Team { team } => team.clone(),
            Self::Project { team: owner, project: name } | Self::Repository { owner, name } => {
                format!("{owner}/{name}")
            }
        }
    }
}

impl FromStr for Provider {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let known = Self::ALL.into_iter().find(|it| it.label().eq_ignore_ascii_case(text.trim()));
        known.ok_or_else(|| {
            let message = format!("{} is not a provider; use `vercel` or `github`", quote(text));
            Error::bad_input(message, "Correct the provider's name.")
        })
    }
}

impl FromStr for Target {
    type Err = Error;

    /// Reads `vercel:TEAM[/PROJECT]`, `github:OWNER/REPO`, or the place's address on the web.
    fn from_str(text: &str) -> Result<Self, Error> {
        let target = named(text.trim()).and_then(|(provider, names)| {
            let names: Vec<String> = names.iter().map(|it| name(it)).collect::<Option<_>>()?;
            match (provider, names.as_slice()) {
                (Provider::Vercel, [team]) => Some(Self::Team { team: team.clone() }),
                (Provider::Vercel, [team, project]) => {
                    Some(Self::Project { team: team.clone(), project: project.clone() })
                }
                (Provider::Github, [owner, repository]) => Some(Self::Repository {
                    owner: owner.clone(),
                    name: name(repository.trim_end_matches(".git"))?,
                }),
                _ => None,
            }
        });
        target.ok_or_else(|| {
            let forms = "`vercel:TEAM`, `vercel:TEAM/PROJECT` or `github:OWNER/REPO`";
            let message = format!("{} is not a target; write {forms}", quote(text));
            Error::bad_input(
                message,
                "Correct the target. A dashboard or repository URL works too.",
            )
        })
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Vercel => "vercel",
            Self::Github => "github",
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.provider(), self.name())
    }
}

impl TryFrom<String> for Target {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

/// A pasted address, with or without its scheme.
pub(crate) fn web_address(text: &str) -> Option<Url> {
    let full = if text.contains("://") { text.to_owned() } else { format!("https://{text}") };
    Url::parse(&full).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn named(text: &str) -> Option<(Provider, Vec<String>)> {
    let split = |path: &str| path.trim().trim_matches('/').split('/').map(String::from).collect();
    if let Some(path) = text.strip_prefix("git@github.com:") {
        return Some((Provider::Github, split(path)));
    }
    let prefixed = text.split_once(':').and_then(|(head, rest)| Some((head.parse().ok()?, rest)));
    let Some((provider, rest)) = prefixed else { return named_by_address(text) };
    match named_by_address(rest.trim()) {
        Some(found) => (found.0 == provider).then_some(found),
        None => Some((provider, split(rest))),
    }
}

fn named_by_address(text: &str) -> Option<(Provider, Vec<String>)> {
    let url = web_address(text)?;
    let provider = match url.host_str()?.trim_start_matches("www.") {
        "vercel.com" => Provider::Vercel,
        "github.com" => Provider::Github,
        _ => return None,
    };
    // Vercel's team pages are under `/TEAM/~/`.
    let names = url.path_segments()?.take_while(|it| !matches!(*it, "" | "~")).take(2);
    Some((provider, names.map(String::from).collect()))
}

/// Names are case-blind at both providers; Vercel's ids are not.
fn name(text: &str) -> Option<String> {
    let text = text.trim();
    let plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    if !plain || text.len() > NAME_LIMIT || text.bytes().all(|byte| byte == b'.') {
        return None;
    }
    let is_id = text.starts_with("team_") || text.starts_with("prj_");
    Some(if is_id { text.to_owned() } else { text.to_ascii_lowercase() })
}
