//! All that an investigation has read. What could not be read is named, and does not end it.

use std::cmp::Reverse;

use countersign_policy::{Error, PlanId, Target};

use super::github::{self, Comparison};
use super::subject::Subject;
use super::vercel::{self, Deployment, Project, Variables, Visit};
use crate::gateway::Gateway;
use crate::output::count;

pub struct Evidence {
    pub target: Target,
    pub project: Project,
    /// Production deployments, the newest first.
    pub releases: Vec<Deployment>,
    pub live: Option<Deployment>,
    /// The one that was named, the latest if it failed, or else what is live.
    pub examined: Option<Deployment>,
    pub last_good: Option<Deployment>,
    pub build: Option<Build>,
    pub traffic: Option<Traffic>,
    pub earlier_traffic: Option<Traffic>,
    pub comparison: Option<Comparison>,
    pub variables: Option<Variables>,
    pub gaps: Vec<String>,
}

/// A failed build's log, beside the last good one's.
pub struct Build {
    pub log: Vec<String>,
    pub good_log: Vec<String>,
    pub error: Option<usize>,
}

/// A deployment's latest requests, and the errors behind its latest failed ones.
#[derive(Default)]
pub struct Traffic {
    pub requests: usize,
    pub failed: usize,
    /// The most frequent first.
    pub errors: Vec<Thrown>,
}

pub struct Thrown {
    pub count: usize,
    pub path: String,
    pub message: String,
}

impl Evidence {
    pub fn new(subject: Subject, releases: Vec<Deployment>) -> Self {
        let Subject { target, project, named } = subject;
        let ready = || releases.iter().filter(|it| it.is_ready());
        let live = ready().find(|it| Some(it.id.as_str()) == project.live());
        let latest = releases.iter().find(|it| it.is_ready() || it.has_failed());
        let failed = latest.filter(|it| it.has_failed());
        let examined = named.or_else(|| failed.or(live).or(latest).cloned());
        let last_good = examined.as_ref().and_then(|examined| {
            // After a rollback, a newer build that is ready is the one that was rolled back.
            let is_older = |it: &&Deployment| it.created_at < examined.created_at;
            live.filter(is_older).or_else(|| ready().find(is_older)).cloned()
        });
        Self {
            live: live.cloned(),
            target,
            project,
            releases,
            examined,
            last_good,
            build: None,
            traffic: None,
            earlier_traffic: None,
            comparison: None,
            variables: None,
            gaps: Vec::new(),
        }
    }

    pub async fn read_releases(subject: Subject, gateway: &Gateway) -> Result<Self, Error> {
        let mut releases = vercel::releases(gateway, &subject.project).await?;
        if let Some(live) = subject.project.live()
            && !releases.iter().any(|it| it.id == live)
        {
            releases.push(vercel::deployment(gateway, live).await?);
        }
        Ok(Self::new(subject, releases))
    }

    pub async fn read_failure(&mut self, gateway: &Gateway) {
        let gaps = &mut self.gaps;
        if let Some(failed) = self.examined.as_ref().filter(|it| it.has_failed()) {
            let log = noting(gaps, "The build log", vercel::build_log(gateway, failed).await);
            let mut good_log = None;
            if let Some(good) = &self.last_good {
                let read = vercel::build_log(gateway, good).await;
                good_log = noting(gaps, "The last good build's log", read);
            }
            self.build = log.map(|log| Build::new(log, good_log.unwrap_or_default()));
        }
        let running = self.examined.as_ref().filter(|it| it.is_ready()).or(self.live.as_ref());
        if let Some(running) = running {
            let read = Traffic::read(gateway, &self.project, running).await;
            self.traffic = noting(gaps, "The runtime log", read);
        }
    }

    pub async fn read_changes(&mut self, gateway: &Gateway, plan: Option<PlanId>) {
        let has_failed = self.examined.as_ref().is_some_and(Deployment::has_failed);
        if !has_failed && self.traffic.as_ref().is_none_or(|it| it.errors.is_empty()) {
            return;
        }
        let gaps = &mut self.gaps;
        let read = vercel::variables(gateway, &self.project).await;
        self.variables = noting(gaps, "The list of variables", read);
        for listed in [&mut self.examined, &mut self.last_good].into_iter().flatten() {
            let read = vercel::deployment(gateway, &listed.id).await;
            if let Some(whole) = noting(gaps, "A deployment's record", read) {
                let is_rollback_candidate = listed.is_rollback_candidate;
                *listed = Deployment { is_rollback_candidate, ..whole };
            }
        }
        let (Some(examined), Some(good)) = (&self.examined, &self.last_good) else { return };
        if !has_failed {
            let read = Traffic::read(gateway, &self.project, good).await;
            self.earlier_traffic = noting(gaps, "The earlier release's runtime log", read);
        }
        let commits = good.commit("Sha").zip(examined.commit("Sha"));
        let commits = commits.filter(|(base, head)| base != head);
        if let Some((repository, commits)) = examined.repository().zip(commits) {
            let read = github::compare(repository, commits, plan).await;
            self.comparison = noting(gaps, "The list of commits and files", read);
        }
    }

    pub fn releases_note(&self) -> String {
        let examined = self.examined.as_ref().map(|it| format!(" Looking at {}.", it.id));
        format!("Found {}.{}", count(self.releases.len(), "release"), examined.unwrap_or_default())
    }

    pub fn failure_note(&self) -> String {
        let lines = self.build.as_ref().map_or(0, |it| it.log.len());
        let requests = self.traffic.as_ref().map_or(0, |it| it.requests);
        format!("Read {} and {}.", count(lines, "build log line"), count(requests, "request"))
    }
}

impl Build {
    pub fn new(log: Vec<String>, good_log: Vec<String>) -> Self {
        Self { error: countersign_logs::first_new_error(&log, &good_log), log, good_log }
    }
}

impl Traffic {
    async fn read(gateway: &Gateway, project: &Project, of: &Deployment) -> Result<Self, Error> {
        let latest = vercel::visits(gateway, project, of, false).await?;
        let failures = vercel::visits(gateway, project, of, true).await?;
        let mut errors: Vec<Thrown> = Vec::new();
        for visit in failures.iter().filter(|it| it.has_failed()) {
            let thrown = Thrown::by(visit);
            match errors.iter_mut().find(|it| it.headline() == thrown.headline()) {
                Some(known) => known.count += 1,
                None => errors.push(thrown),
            }
        }
        errors.sort_by_key(|it| Reverse(it.count));
        let failed = latest.iter().filter(|it| it.has_failed()).count();
        Ok(Self { requests: latest.len(), failed, errors })
    }
}

impl Thrown {
    pub fn headline(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    fn by(visit: &Visit) -> Self {
        let silent = || format!("status {} and no log", visit.status_code.unwrap_or_default());
        Self {
            count: 1,
            path: visit.request_path.clone().unwrap_or_default(),
            message: visit.error().map_or_else(silent, |it| it.trim().to_owned()),
        }
    }
}

fn noting<T>(gaps: &mut Vec<String>, what: &str, read: Result<T, Error>) -> Option<T> {
    read.map_err(|error| gaps.push(format!("{what} was not read: {error}"))).ok()
}
