//! All that an investigation has read. What could not be read is named, and does not end it.

use countersign_logs::Log;
use countersign_policy::{Error, PlanId, Target};
use countersign_vercel::requests::Requests;
use countersign_vercel::variables::Variables;
use countersign_vercel::{Deployment, Production, Stage, Team, build_log};
use futures_util::future::join_all;

use super::checkout::{Checkout, Listing, Wish};
use super::github::{self, Comparison};
use super::subject::Subject;
use super::traffic::Traffic;
use crate::gateway::Gateway;
use crate::output::count;

pub struct Evidence {
    pub target: Target,
    pub production: Production,
    pub team: Team,
    pub is_named: bool,
    /// The one that was named; or else one that fails its visitors, the latest if it went wrong, or
    /// the newest that has visitors.
    pub examined: Option<Deployment>,
    pub last_good: Option<Deployment>,
    /// The deployments of an examined preview's branch, the newest first.
    pub previews: Vec<Deployment>,
    /// One whose whole record has been read already.
    pub fetched: Option<Deployment>,
    pub build: Option<Build>,
    pub traffic: Option<Traffic>,
    pub earlier_traffic: Option<Traffic>,
    pub comparison: Option<Comparison>,
    pub variables: Option<Variables>,
    pub listing: Option<Listing>,
    pub checkout: Checkout,
    pub gaps: Vec<String>,
}

/// A failed build's log, beside the last good one's.
pub struct Build {
    pub log: Log,
    pub good_log: Option<Log>,
}

impl Evidence {
    pub fn new(target: Target, production: Production, named: Option<Deployment>) -> Self {
        let live = production.live.as_ref();
        let latest = production.releases.iter().find(|it| has_ended(it));
        let wrong = latest.filter(|it| it.stage() != Stage::Ready || it.hindrance().is_some());
        let canary = production.rollout.as_ref().map(|rollout| &rollout.canary);
        let is_named = named.is_some();
        let examined = named.or_else(|| wrong.or(canary).or(live).or(latest).cloned());
        let last_good = examined.as_ref().and_then(|it| release_before(&production, it));
        Self {
            target,
            production,
            team: Team::default(),
            is_named,
            examined,
            last_good,
            previews: Vec::new(),
            fetched: None,
            build: None,
            traffic: None,
            earlier_traffic: None,
            comparison: None,
            variables: None,
            listing: None,
            checkout: Checkout::default(),
            gaps: Vec::new(),
        }
    }

    pub async fn read_releases(subject: Subject, gateway: &Gateway) -> Result<Self, Error> {
        let Subject { target, project, team, releases, named, fetched, previews } = subject;
        let production = Production::of(gateway, project, releases?).await?;
        let mut evidence = Self { team, fetched, ..Self::new(target, production, named) };
        if let Some(preview) = evidence.examined.as_ref().filter(|it| !it.is_production()) {
            let previews = noting(&mut evidence.gaps, "The branch's list of deployments", previews);
            evidence.previews = previews.unwrap_or_default();
            let is_good =
                |it: &&Deployment| it.stage() == Stage::Ready && it.created_at < preview.created_at;
            let own = evidence.previews.iter().find(is_good).cloned();
            evidence.last_good = own.or(evidence.last_good);
        }
        Ok(evidence)
    }

    /// The deployments that the examined one is among: its branch's, or production's.
    pub fn history(&self) -> &[Deployment] {
        if self.previews.is_empty() { &self.production.releases } else { &self.previews }
    }

    pub async fn read_failure(&mut self, gateway: &Gateway, plan: Option<PlanId>) {
        let running = self.running();
        let reads: Vec<_> = running.iter().map(|it| self.traffic_of(gateway, it)).collect();
        let (traffics, (build, log_gaps), listing) = tokio::join!(
            join_all(reads),
            self.read_logs(gateway),
            Listing::read(self.failed(), plan)
        );
        self.listing = listing;
        for ((deployment, read), is_first) in running.into_iter().zip(traffics).zip([true, false]) {
            let traffic = noting(&mut self.gaps, "The runtime log", read);
            // Failing visitors matter more than a build that never reached them.
            if !self.is_named && traffic.as_ref().is_some_and(Traffic::is_failing) {
                self.last_good = release_before(&self.production, &deployment);
                (self.examined, self.traffic) = (Some(deployment), traffic);
                return;
            }
            if is_first {
                self.traffic = traffic;
            }
        }
        self.build = build;
        self.gaps.extend(log_gaps);
    }

    pub async fn read_changes(&mut self, gateway: &Gateway, plan: Option<PlanId>) {
        let has_failed = self.failed().is_some();
        if !has_failed && self.traffic.as_ref().is_none_or(|it| it.errors.is_empty()) {
            return;
        }
        let (listed_span, listed_wish) = (self.span(), Wish::of(self));
        let earlier = self.last_good.as_ref().filter(|_| !has_failed);
        let (variables, examined, good, earlier, mut comparison, mut checkout) = tokio::join!(
            Variables::read(gateway, self.production.project.id.as_str()),
            maybe(self.examined.as_ref().map(|it| self.whole(gateway, it))),
            maybe(self.last_good.as_ref().map(|it| self.whole(gateway, it))),
            maybe(earlier.map(|it| self.traffic_of(gateway, it))),
            compare(listed_span.clone(), plan.clone()),
            Checkout::read(listed_wish.as_ref(), self.listing.as_ref(), plan.clone()),
        );
        let gaps = &mut self.gaps;
        self.variables = noting(gaps, "The list of variables", variables);
        for (listed, read) in [(&mut self.examined, examined), (&mut self.last_good, good)] {
            *listed =
                read.and_then(|it| noting(gaps, "A deployment's record", it)).or(listed.take());
        }
        self.earlier_traffic =
            earlier.and_then(|it| noting(gaps, "The earlier release's runtime log", it));
        // A list has only the commit that the deployer claimed, and lacks the build's settings.
        if self.span() != listed_span {
            comparison = compare(self.span(), plan.clone()).await;
        }
        let wish = Wish::of(self);
        if wish != listed_wish {
            checkout = Checkout::read(wish.as_ref(), self.listing.as_ref(), plan).await;
        }
        self.checkout = noting(&mut self.gaps, "The commit's code", checkout).unwrap_or_default();
        if let Some(error) = self.checkout.unlisted.take() {
            noting::<()>(&mut self.gaps, "The commit's list of files", Err(error));
        }
        self.comparison =
            comparison.and_then(|it| noting(&mut self.gaps, "The list of commits and files", it));

        // A variable for one branch reaches no other.
        let branch = self.examined.as_ref().and_then(|it| it.commit()?.branch);
        if let Some(variables) = &mut self.variables {
            variables.envs.retain(|it| it.git_branch.is_none() || it.git_branch == branch);
        }
    }

    pub fn releases_note(&self) -> String {
        let examined = self.examined.as_ref().map(|it| format!(" Looking at {}.", it.id));
        let found = count(self.history().len(), "release");
        format!("Found {found}.{}", examined.unwrap_or_default())
    }

    pub fn failure_note(&self) -> String {
        let lines = self.build.as_ref().map_or(0, |it| it.log.total_lines);
        let requests = self.traffic.as_ref().map_or(0, |it| it.requests);
        format!("Read {} and {}.", count(lines, "build log line"), count(requests, "request"))
    }

    fn failed(&self) -> Option<&Deployment> {
        self.examined.as_ref().filter(|it| it.stage() == Stage::Failed)
    }

    /// Those whose requests count.
    fn running(&self) -> Vec<Deployment> {
        let Production { live, rollout, .. } = &self.production;
        let ready = self.examined.as_ref().filter(|it| it.stage() == Stage::Ready);
        let is_preview = self.examined.as_ref().is_some_and(|it| !it.is_production());
        if is_preview || live.is_none() || (self.is_named && ready.is_some()) {
            return ready.into_iter().cloned().collect();
        }
        rollout.iter().map(|it| &it.canary).chain(live).cloned().collect()
    }

    /// With the gaps, which count only if the build stays the subject.
    async fn read_logs(&self, gateway: &Gateway) -> (Option<Build>, Vec<String>) {
        let mut gaps = Vec::new();
        let Some(failed) = self.failed() else {
            return (None, gaps);
        };
        let good = self.last_good.as_ref().map(|it| build_log::read(gateway, &it.id, None));
        let (good, opened) = tokio::join!(maybe(good), build_log::open(gateway, &failed.id));
        let good_log = good.and_then(|it| noting(&mut gaps, "The last good build's log", it));
        let read = async { build_log::read_on(gateway, opened?, good_log.as_ref()).await }.await;
        (noting(&mut gaps, "The build log", read).map(|log| Build { log, good_log }), gaps)
    }

    async fn whole(&self, gateway: &Gateway, listed: &Deployment) -> Result<Deployment, Error> {
        match self.fetched.as_ref().filter(|it| it.id == listed.id) {
            Some(fetched) => Ok(fetched.clone()),
            None => Deployment::read(gateway, listed.id.as_str()).await,
        }
    }

    /// The owner, the repository and the two commits, if the examined one has another than the good.
    fn span(&self) -> Option<[String; 4]> {
        let (examined, good) = self.examined.as_ref().zip(self.last_good.as_ref())?;
        let ((owner, name), base, head) =
            (examined.repository()?, good.commit()?, examined.commit()?);
        (base.sha != head.sha).then(|| [owner.to_owned(), name.to_owned(), base.sha, head.sha])
    }

    async fn traffic_of(&self, gateway: &Gateway, of: &Deployment) -> Result<Traffic, Error> {
        let project = &self.production.project.id;
        Requests::read(gateway, &self.team, project, &of.id).await.map(Traffic::of)
    }
}

async fn compare(
    span: Option<[String; 4]>,
    plan: Option<PlanId>,
) -> Option<Result<Comparison, Error>> {
    let [owner, name, base, head] = span?;
    Some(github::compare((&owner, &name), (&base, &head), plan).await)
}

pub async fn maybe<T>(read: Option<impl Future<Output = T>>) -> Option<T> {
    Some(read?.await)
}

fn release_before(production: &Production, later: &Deployment) -> Option<Deployment> {
    // After a rollback, a newer build that is ready is the one that was rolled back.
    let older_live = production.live.as_ref().filter(|it| it.created_at < later.created_at);
    older_live.or_else(|| production.before(later)).cloned()
}

/// Whether it has come to a result of its own, good or bad.
pub fn has_ended(deployment: &Deployment) -> bool {
    matches!(
        deployment.stage(),
        Stage::Ready | Stage::Failed | Stage::Blocked | Stage::ChecksFailed
    )
}

pub fn noting<T>(gaps: &mut Vec<String>, what: &str, read: Result<T, Error>) -> Option<T> {
    read.map_err(|error| gaps.push(format!("{what} was not read: {error}"))).ok()
}
