//! What the evidence shows, and the fix that it supports, if any.

use countersign_logs::Cause;
use countersign_policy::text::{clip, line};
use serde::Serialize;

use super::evidence::{Evidence, Thrown, Traffic};
use super::vercel::Deployment;

const QUOTE_LIMIT: usize = 160;
/// After this many failures of one commit, another try is not a fix.
const ATTEMPTS_LIMIT: usize = 3;
/// A release is bad when at least this many requests, and one in this many, have failed.
const FAILURES_NEEDED: usize = 3;
const FAILING_SHARE: usize = 10;

pub struct Diagnosis {
    pub kind: Kind,
    pub finding: String,
    pub fix: Option<Fix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    FlakyBuild,
    MissingVariable,
    BrokenBuild,
    BadRelease,
    Healthy,
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Fix {
    Redeploy,
    SetVariable(String),
    RollBack,
}

pub fn of(evidence: &Evidence) -> Diagnosis {
    let diagnosis = match &evidence.examined {
        None => unknown("The project has no finished production deployment to look at."),
        Some(failed) if failed.has_failed() => failed_build(evidence, failed),
        Some(ready) if ready.is_ready() => running_release(evidence, ready),
        Some(other) => unknown(format!("{} is {}.", other.id, other.ready_state.to_lowercase())),
    };
    match overtaken(evidence).filter(|_| diagnosis.kind != Kind::Healthy) {
        Some(why) => {
            Diagnosis { finding: format!("{} {why}", diagnosis.finding), fix: None, ..diagnosis }
        }
        None => diagnosis,
    }
}

/// Why a fix to the examined deployment would come too late.
fn overtaken(evidence: &Evidence) -> Option<String> {
    let examined = evidence.examined.as_ref().filter(|it| it.environment() == "production")?;
    let mut newer = evidence.releases.iter().filter(|it| it.created_at > examined.created_at);
    if let Some(building) = newer.clone().find(|it| it.is_building()) {
        return Some(format!("A newer release, {}, is building: wait for it.", building.id));
    }
    let is_live = evidence.live.as_ref().is_some_and(|live| live.id == examined.id);
    let is_past = (examined.is_ready() && evidence.live.is_some())
        || newer.any(|it| it.is_ready() || it.has_failed());
    (is_past && !is_live).then(|| "It is neither live nor the latest, so needs no fix.".to_owned())
}

fn failed_build(evidence: &Evidence, failed: &Deployment) -> Diagnosis {
    let logged = evidence.build.as_ref().and_then(|build| {
        let at = build.error?;
        Some((build.log.get(at)?.clone(), countersign_logs::cause(&build.log, at)))
    });
    let reported = failed.error_message.clone().map(|message| (message, Cause::Unknown));
    let Some((error, cause)) = logged.or(reported) else {
        return unknown(format!("The build of {} failed. The cause is not known.", label(failed)));
    };
    let what = format!("The build of {} failed with {}.", label(failed), quoted(&error));
    let broken = |why: &str| found(Kind::BrokenBuild, format!("{what} {why}"), None);
    let sha = failed.commit("Sha");
    let attempts = evidence.releases.iter().filter(|it| it.has_failed() && it.commit("Sha") == sha);
    match cause {
        Cause::Network if sha.is_some() && attempts.count() >= ATTEMPTS_LIMIT => unknown(format!(
            "{what} That is a network fault, but this commit keeps failing. Why is not known."
        )),
        Cause::Network => {
            let why = "That is a network fault, which a second try usually gets past.";
            found(Kind::FlakyBuild, format!("{what} {why}"), Some(Fix::Redeploy))
        }
        Cause::MissingVariable(name) => missing_variable(evidence, failed, &what, name),
        Cause::Source => broken("The code needs a fix; a redeploy would fail the same way."),
        Cause::Dependencies => broken("The dependencies or their lock file need a fix."),
        Cause::OutOfMemory => broken("It ran out of memory, and needs more or must use less."),
        Cause::Unknown => unknown(format!("{what} The cause is not known.")),
    }
}

fn missing_variable(evidence: &Evidence, at: &Deployment, what: &str, name: String) -> Diagnosis {
    let environment = at.environment();
    let finding = |why: String, fix| found(Kind::MissingVariable, format!("{what} {why}"), fix);
    let Some(variables) = &evidence.variables else {
        return finding(format!("Whether {name} is set could not be read."), None);
    };
    let set = variables.envs.iter().find(|it| it.key == name && it.applies_to(environment));
    if set.is_some_and(|it| it.updated_at.is_some_and(|time| time > at.created_at)) {
        let why = format!("{name} has been set since, and a new build will have it.");
        return finding(why, Some(Fix::Redeploy));
    }
    if set.is_some() || at.variable_names().contains(name.as_str()) {
        return unknown(format!("{what} Yet {name} is set. Why it was not seen is not known."));
    }
    if variables.hidden_production_env_count > 0
        || !["production", "preview"].contains(&environment)
    {
        return finding(format!("Whether {name} is set for {environment} is not known."), None);
    }
    finding(format!("{name} is not set for {environment}."), Some(Fix::SetVariable(name)))
}

fn running_release(evidence: &Evidence, ready: &Deployment) -> Diagnosis {
    let built = format!("The build of {} succeeded", label(ready));
    let Some(traffic) = &evidence.traffic else {
        return unknown(format!("{built}. Whether it runs well is not known."));
    };
    let Traffic { requests, failed, errors } = traffic;
    let Some(error) = errors.first() else {
        let seen = match requests {
            0 => "no request is on record for the last day".to_owned(),
            _ => format!("none of its last {requests} requests failed"),
        };
        return found(Kind::Healthy, format!("{built}, and {seen}."), None);
    };
    let what = format!(
        "{built}, and {failed} of its last {requests} requests failed. The most frequent error is {}.",
        quoted(error.headline())
    );
    if !is_failing(traffic) {
        return unknown(format!("{what} That is too few to blame the release."));
    }
    match countersign_logs::missing_variable(error.headline()) {
        Some(name) => missing_variable(evidence, ready, &what, name),
        None => blame(evidence, ready, error, &what),
    }
}

/// A rollback needs a sign that the release itself is at fault, and not something that it calls.
fn blame(evidence: &Evidence, ready: &Deployment, error: &Thrown, what: &str) -> Diagnosis {
    let earlier = evidence.earlier_traffic.as_ref().filter(|it| it.requests > 0);
    let has_same = |it: &Traffic| it.errors.iter().any(|it| it.headline() == error.headline());
    if earlier.is_some_and(|it| has_same(it) || is_failing(it)) {
        return unknown(format!("{what} The release before failed too. The cause is not known."));
    }
    let mut changed = evidence.comparison.iter().flat_map(|it| &it.files);
    let suspect = changed.find(|file| error.message.contains(last_folder_and_name(&file.filename)));
    let is_outage = countersign_logs::is_outage(&error.message);
    let why = match (suspect, earlier) {
        _ if is_outage => {
            return unknown(format!(
                "{what} Something that it calls may be down; it is not known."
            ));
        }
        (Some(file), _) => format!("It comes from {}, which this release changed.", file.filename),
        (None, Some(_)) => "The release before did not have it.".to_owned(),
        (None, None) => {
            return unknown(format!("{what} Whether this release caused it is not known."));
        }
    };
    let way_back = evidence.last_good.as_ref().filter(|it| it.is_rollback_candidate != Some(false));
    let fix = way_back.filter(|_| ready.environment() == "production").map(|_| Fix::RollBack);
    found(Kind::BadRelease, format!("{what} {}", clip(&line(&why), QUOTE_LIMIT)), fix)
}

/// A stack's paths start at the project's folder, which in a monorepo is not the repository's.
fn last_folder_and_name(path: &str) -> &str {
    path.rmatch_indices('/').nth(1).and_then(|(at, _)| path.get(at + 1..)).unwrap_or(path)
}

fn is_failing(traffic: &Traffic) -> bool {
    traffic.failed >= FAILURES_NEEDED && traffic.failed * FAILING_SHARE >= traffic.requests
}

fn label(deployment: &Deployment) -> String {
    deployment.short_sha().map_or_else(|| deployment.id.clone(), |sha| format!("commit {sha}"))
}

fn quoted(error: &str) -> String {
    format!("`{}`", clip(&line(error), QUOTE_LIMIT))
}

fn found(kind: Kind, finding: String, fix: Option<Fix>) -> Diagnosis {
    Diagnosis { kind, finding, fix }
}

fn unknown(finding: impl Into<String>) -> Diagnosis {
    found(Kind::Unknown, finding.into(), None)
}
