//! Sets a variable for the named environments, and for no others.
//!
//! An entry that only they use is overwritten. One that they share first gives them up, and then
//! one new entry covers all that are left.

use countersign_policy::action::Environment;
use countersign_policy::plan::WriteOutcome;
use countersign_policy::{Error, text};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Entries, Entry, names, path};
use crate::actions::{Next, Run};
use crate::providers::Subject;

/// An entry's comment ends with this and the step that last set it.
const MARK: &str = "Set by Countersign, ";
/// Leaves room for the mark in Vercel's 500 characters.
const COMMENT_LIMIT: usize = 420;
const SETTING: &str = "Setting the variable";

#[derive(Deserialize)]
struct Created {
    failed: Vec<IgnoredAny>,
}

pub async fn advance(
    subject: Subject<'_>,
    name: &str,
    environments: &[Environment],
    run: &mut Run,
) -> Result<Next, Error> {
    let entries = Entries::read(subject, name, environments).await?;
    let mark = format!("{MARK}{}", run.mark());
    let is_marked = |entry: &Entry| entry.comment.as_ref().is_some_and(|it| it.ends_with(&mark));
    let entry_path = |entry: &Entry| format!("/v9/projects/{}/env/{}", subject.id, entry.id);
    let is_finished = |entry: &Entry| {
        is_marked(entry) || run.outcome_of(&entry_path(entry)) == Some(WriteOutcome::Landed)
    };
    let unfinished = entries.general.iter().find(|entry| !is_finished(entry));
    let is_own = |it: &Environment| {
        entries.general.iter().any(|entry| entry.covers(*it) && !entries.is_shared(entry))
    };
    let missing: Vec<Environment> = environments.iter().copied().filter(|it| !is_own(it)).collect();
    let is_creation_sent = run.outcome_of(&path(subject)).is_some();

    let is_sent = |entry: &Entry| run.outcome_of(&entry_path(entry)).is_some();
    let is_unseen = entries.general.iter().any(|entry| is_sent(entry) && !is_finished(entry))
        || (is_creation_sent && (unfinished.is_some() || !missing.is_empty()));
    run.aftermath = aftermath(run, &entries, name);
    if is_unseen {
        return Ok(Next::Search);
    }
    run.confirm_write().await?;

    match unfinished {
        Some(entry) if entries.is_shared(entry) => {
            let body = json!({ "target": entries.others(entry) });
            run.send::<IgnoredAny>(Method::PATCH, &entry_path(entry), &body).await?;
        }
        Some(entry) => {
            let value = run.typed_value().await?;
            let body = json!({ "value": value.expose(), "comment": comment(entry, &mark) });
            run.send::<IgnoredAny>(Method::PATCH, &entry_path(entry), &body).await?;
        }
        None if missing.is_empty() => {
            run.result.id = Some(name.to_owned());
            return Ok(Next::Done);
        }
        None => return create(subject, name, &missing, &mark, run).await,
    }
    Ok(Next::Proceed(SETTING.to_owned()))
}

async fn create(
    subject: Subject<'_>,
    name: &str,
    environments: &[Environment],
    mark: &str,
    run: &Run,
) -> Result<Next, Error> {
    let value = run.typed_value().await?;
    // Vercel never shows a sensitive value again, but has no such thing for development.
    let is_for_development = environments.contains(&Environment::Development);
    let kind = if is_for_development { "encrypted" } else { "sensitive" };
    let body = json!({
        "key": name, "value": value.expose(), "type": kind, "target": environments, "comment": mark,
    });
    match run.send::<Created>(Method::POST, &path(subject), &body).await? {
        Some(created) if !created.failed.is_empty() => {
            Ok(Next::Failed("Vercel did not accept the variable.".to_owned()))
        }
        _ => Ok(Next::Proceed(SETTING.to_owned())),
    }
}

/// The person's own comment stays.
fn comment(entry: &Entry, mark: &str) -> String {
    let theirs = entry.comment.as_deref().and_then(|it| it.split(MARK).next()).unwrap_or_default();
    format!("{} {mark}", text::clip(theirs.trim(), COMMENT_LIMIT)).trim_start().to_owned()
}

/// Between giving up a shared entry and getting their own, environments have no value.
fn aftermath(run: &Run, entries: &Entries, name: &str) -> Option<String> {
    let reviewed = run.facts().variable?;
    let (_, mut emptied) = entries.set_and_unset();
    emptied.retain(|it| reviewed.value().is_some_and(|variable| variable.overwrites.contains(it)));
    (!emptied.is_empty())
        .then(|| format!("{name} may now have no value for {}: set it at Vercel.", names(&emptied)))
}
