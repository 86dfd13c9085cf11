//! Failures that a variable causes.

use std::collections::BTreeSet;

use countersign_logs::{Cause, Place, Signature, variables_in};
use countersign_policy::text::series;
use countersign_vercel::variables::{Entry, is_public};
use serde_json::Value;

use super::{Case, rebuild};
use crate::investigate::diagnosis::{Change, Diagnosis, Kind};

/// Each is a step, and a value for the person to type.
const VARIABLES_LIMIT: usize = 12;
const NAMES_SHOWN: usize = 6;

impl Case<'_> {
    pub(super) fn unset(&self, names: &[String]) -> Diagnosis {
        let environment = &*self.at.environment();
        let finding = |why: String| Diagnosis::new(Kind::MissingVariable, why);
        if self.evidence.variables.is_none() {
            return finding(format!("Whether {} set could not be read.", are(names)));
        }
        let built_with = self.at.variable_names();
        let (set, absent): (Vec<_>, Vec<_>) = names
            .iter()
            .partition(|name| self.entry(name).is_some() || built_with.contains(name.as_str()));
        let is_new =
            |name: &&String| self.entry(name).is_some_and(|it| it.updated_at > self.at.created_at);
        let (since, seen): (Vec<_>, Vec<_>) = set.into_iter().partition(is_new);
        let lack = format!("{} not set for {environment}.", are(&absent));
        let also = if absent.is_empty() { "" } else { &lack };

        let held: Vec<_> = names.iter().filter(|name| self.turbo_holds_back(name)).collect();
        if !held.is_empty() {
            let why = format!(
                "{} not listed in `turbo.json`, which gives the build only those that it lists. {also}",
                are(&held)
            );
            let place = Place { path: "turbo.json".to_owned(), is_from_top: true, line: None };
            return finding(why).at(Some(place));
        }
        if !seen.is_empty() && self.is(Cause::Validator) {
            let why = format!("{} set, and did not pass the check. {also}", are(&seen));
            let is_mended = seen.iter().all(|it| self.failed_check(it))
                && self.sees_all()
                && names.len() <= VARIABLES_LIMIT;
            let changes = seen.iter().chain(&absent).map(|it| Change::Set((*it).clone(), None));
            return match is_mended {
                true => rebuild(Kind::MissingVariable, why, changes.collect()),
                false => finding(why),
            };
        }
        if absent.is_empty() && since.is_empty() {
            let why = format!("Yet {} set. Why it was not seen is not known.", are(&seen));
            return Diagnosis::new(Kind::Unknown, why);
        }
        if absent.is_empty() {
            let why = format!("{} set now, and a new build will have it.", are(&since));
            return rebuild(Kind::MissingVariable, why, Vec::new());
        }
        if !self.sees_all() {
            return finding(format!(
                "Whether {} set for {environment} is not known.",
                are(&absent)
            ));
        }
        if absent.len() > VARIABLES_LIMIT {
            return finding(format!("{lack} Import that many on Vercel's dashboard."));
        }
        let is_deduced =
            absent.len() > 1 && absent.iter().any(|it| !self.failure.variables.contains(it));
        let doubt = if is_deduced { " Untick any that the project does without." } else { "" };
        let changes = absent.into_iter().map(|name| Change::Set(name.clone(), None));
        rebuild(Kind::MissingVariable, lack + doubt, changes.collect())
    }

    /// Whether a variable that the list lacks is known to be unset.
    fn sees_all(&self) -> bool {
        self.evidence.variables.as_ref().is_some_and(|it| it.hidden_production_env_count == 0)
            && ["production", "preview"].contains(&&*self.at.environment())
    }

    pub(super) fn secret_reference(&self) -> Diagnosis {
        let name = self.failure.variables.first().map_or("env", String::as_str);
        let why = "Remove it from that file, and set it on the project.";
        Diagnosis::new(Kind::MissingVariable, why).at(Some(self.key_in("vercel.json", name)))
    }

    /// Whether it is set, and as it was for this build.
    pub(super) fn is_unchanged(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|it| it.updated_at <= self.at.created_at)
    }

    /// Sets a variable whose value is known, unless the project has its own.
    pub(super) fn switch_on(&self, name: &str, value: &str) -> Option<Diagnosis> {
        self.evidence.variables.as_ref().filter(|_| self.entry(name).is_none())?;
        let change = Change::Set(name.to_owned(), Some(value.to_owned()));
        Some(rebuild(Kind::WrongSettings, format!("{name} should be `{value}`."), vec![change]))
    }

    /// What a new build of this branch would get.
    pub(super) fn entry(&self, name: &str) -> Option<&Entry> {
        let (environment, branch) =
            (self.at.environment(), self.at.commit().and_then(|it| it.branch));
        let entries = self.evidence.variables.iter().flat_map(|it| &it.envs);
        let entries = entries.filter(|it| it.key == name && it.covers(&environment));
        let own = entries.filter(|it| it.git_branch.is_none() || it.git_branch == branch);
        own.max_by_key(|it| it.git_branch.is_some())
    }

    /// Turborepo 2 gives a task only the variables that are listed, and its framework's public ones.
    fn turbo_holds_back(&self, name: &str) -> bool {
        let is_named = |line: &str| line.contains("- ") && variables_in(line).last() == Some(name);
        let lines = self.log().into_iter().flat_map(|it| it.kept());
        let mut warning = lines.skip_while(|it| !it.contains("missing from \"turbo.json\""));
        let files = [self.evidence.checkout.json("turbo.json"), self.json("turbo.json")];
        let is_strict = files[0]["tasks"].is_object() && files[0]["envMode"] != "loose";
        let has_tasks = self.printed("Packages in scope") || self.printed(":build: ");
        let ran_strictly = is_strict && has_tasks && !self.printed("loose");
        warning.any(is_named)
            || ran_strictly && !is_public(name) && !files.iter().any(|it| lists(it, name))
    }
}

pub(super) fn is_like(row: &Signature, name: &str) -> bool {
    row.like.iter().any(|like| matches(like, name))
}

pub(super) fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
}

fn lists(config: &Value, name: &str) -> bool {
    match config {
        Value::String(like) => matches(like, name),
        Value::Array(items) => items.iter().any(|it| lists(it, name)),
        Value::Object(fields) => {
            fields.iter().any(|(key, it)| key != "outputs" && key != "inputs" && lists(it, name))
        }
        _ => false,
    }
}

/// A `*` stands for any text.
fn matches(like: &str, name: &str) -> bool {
    let Some((head, rest)) = like.split_once('*') else { return like == name };
    name.strip_prefix(head).is_some_and(|tail| {
        (0..=tail.len()).filter_map(|at| tail.get(at..)).any(|tail| matches(rest, tail))
    })
}

/// "A is", "A and B are".
pub(super) fn are(names: &[impl AsRef<str>]) -> String {
    let shown = names.iter().take(NAMES_SHOWN).map(|it| it.as_ref().to_owned());
    let more = (names.len() > NAMES_SHOWN).then(|| format!("{} more", names.len() - NAMES_SHOWN));
    format!("{} {}", series(shown.chain(more), "and"), if names.len() == 1 { "is" } else { "are" })
}
