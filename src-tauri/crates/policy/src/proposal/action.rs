//! The `action` of a proposed step.

use serde_json::Value;

use super::fields::{Fields, required};
use super::{PATCH_LIMIT, invalid, too_large};
use crate::action::{Action, Environment};
use crate::error::Error;
use crate::target::{Provider, Target, web_address};
use crate::text::quote;

const NAME_LIMIT: usize = 250;

/// A deployment's id or host name, from either of them, its URL or its dashboard page.
pub fn deployment_name(text: &str) -> Result<String, Error> {
    let text = text.trim();
    let id = |digits: &str| is_made_of(digits, b"_-").then(|| format!("dpl_{digits}"));
    let name = match text.split_at_checked(4) {
        Some((prefix, digits)) if prefix.eq_ignore_ascii_case("dpl_") => id(digits),
        _ => web_address(text).filter(|url| url.username().is_empty()).and_then(|url| {
            let host = url.domain()?;
            if host.trim_start_matches("www.") == "vercel.com" {
                let last = url.path_segments()?.nth(2)?;
                return id(last.strip_prefix("dpl_").unwrap_or(last));
            }
            let plain = |label: &str| is_made_of(label, b"-");
            (host.contains('.') && host.split('.').all(plain)).then(|| host.to_owned())
        }),
    };
    name.filter(|name| name.len() <= NAME_LIMIT).ok_or_else(|| {
        invalid(format!("{} is not a deployment's id (`dpl_…`) or URL", quote(text)))
    })
}

pub(super) fn parse(value: Value) -> Result<Action, Error> {
    let mut fields = Fields::of(value, "`action`")?;
    let kind = required("type", fields.trimmed("type")?)?;
    match kind.to_lowercase().replace(['-', '_', ' '], "").as_str() {
        "redeploy" => Ok(Action::Redeploy { deployment: deployment(fields)? }),
        "rollback" => Ok(Action::Rollback { deployment: deployment(fields)? }),
        "promote" => Ok(Action::Promote { deployment: deployment(fields)? }),
        "canceldeployment" => Ok(Action::CancelDeployment { deployment: deployment(fields)? }),
        "setenv" => set_env(fields),
        "pullrequest" => pull_request(fields),
        _ => Err(invalid(format!(
            "unknown action {}; the actions are redeploy, rollback, promote, cancel_deployment, \
             set_env and pull_request",
            quote(&kind)
        ))),
    }
}

pub(super) fn check_target(action: &Action, target: Option<&Target>) -> Result<(), Error> {
    match (action.provider(), target) {
        (Provider::Vercel, Some(Target::Project { .. }))
        | (Provider::Github, Some(Target::Repository { .. })) => Ok(()),
        (Provider::Vercel, _) => Err(invalid("this action needs the target `vercel:TEAM/PROJECT`")),
        (Provider::Github, _) => Err(invalid("this action needs the target `github:OWNER/REPO`")),
    }
}

fn deployment(mut fields: Fields) -> Result<String, Error> {
    fields.allow_only(&["deployment"])?;
    deployment_name(&required("deployment", fields.raw("deployment")?)?)
}

fn set_env(mut fields: Fields) -> Result<Action, Error> {
    if fields.take("value").is_some() {
        return Err(invalid("`set_env` takes no `value`: the person types it in the window"));
    }
    fields.allow_only(&["name", "environments"])?;
    let name = required("name", fields.trimmed("name")?)?;
    if !is_made_of(&name, b"_") || name.starts_with(|first: char| first.is_ascii_digit()) {
        let rule = "use letters, digits and `_`, and do not begin with a digit";
        return Err(invalid(format!("{} is not a variable's name; {rule}", quote(&name))));
    }
    let words = fields.words("environments")?;
    let mut environments = words.iter().map(|it| environment(it)).collect::<Result<Vec<_>, _>>()?;
    environments.sort();
    environments.dedup();
    required("environments", environments.first())?;
    Ok(Action::SetEnv { name, environments })
}

fn environment(word: &str) -> Result<Environment, Error> {
    Environment::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(word)).ok_or_else(
        || invalid(format!("{} is not production, preview or development", quote(word))),
    )
}

fn pull_request(mut fields: Fields) -> Result<Action, Error> {
    fields.allow_only(&["branch", "patch", "base", "body"])?;
    let patch = required("patch", fields.raw("patch")?)?;
    if patch.len() > PATCH_LIMIT {
        return Err(too_large("`patch` is over 1 MiB"));
    }
    Ok(Action::PullRequest {
        branch: branch_name(&required("branch", fields.trimmed("branch")?)?)?,
        patch,
        base: fields.trimmed("base")?.map(|base| branch_name(&base)).transpose()?,
        body: fields.prose("body")?,
    })
}

/// Git's rules for a branch name, narrowed to what needs no escaping in a URL.
pub fn branch_name(text: &str) -> Result<String, Error> {
    let name = text.strip_prefix("refs/heads/").unwrap_or(text);
    let plain_part = |part: &str| {
        is_made_of(part, b"._-")
            && !part.starts_with(['.', '-'])
            && !part.ends_with('.')
            && !part.ends_with(".lock")
            && !part.contains("..")
    };
    // Git would take such a name for some other reference, or for a commit.
    let first = name.split('/').next().unwrap_or_default().to_ascii_lowercase();
    let misleads = ["refs", "heads", "tags", "remotes", "head"].contains(&first.as_str())
        || (matches!(name.len(), 40 | 64) && name.bytes().all(|byte| byte.is_ascii_hexdigit()));
    if misleads || name.len() > NAME_LIMIT || !name.split('/').all(plain_part) {
        let rule = "use letters, digits, `.`, `_`, `-` and `/`, as in `fix/pin-node`";
        return Err(invalid(format!("{} is not a usable branch name; {rule}", quote(text))));
    }
    Ok(name.to_owned())
}

fn is_made_of(text: &str, punctuation: &[u8]) -> bool {
    (1..=NAME_LIMIT).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || punctuation.contains(&byte))
}
