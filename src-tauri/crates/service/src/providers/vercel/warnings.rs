//! What a careful engineer would point out before an action on a deployment.

use countersign_policy::facts::Warning;
use countersign_policy::{Action, Risk, Step};

use super::model::{Deployment, Project, Stage};
use super::preconditions::ships;
use crate::providers::github::Distance;
use crate::providers::{counted, plain, warning};

pub struct Situation<'a> {
    pub action: &'a Action,
    pub project: &'a Project,
    pub deployment: &'a Deployment,
    /// Absent where the commits could not be compared.
    pub distance: Option<Distance>,
    /// The project's deployments of the same commit.
    pub builds: &'a [Deployment],
    /// The open steps before this one on the same project.
    pub earlier: Vec<&'a Step>,
}

impl Situation<'_> {
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = vec![self.failed_before(), self.of_action()];
        if ships(self.action, self.deployment) {
            warnings.extend([self.source(), self.branch(), self.age(), self.arrival()]);
            warnings.extend([self.rival(), self.sequence()]);
        }
        warnings.into_iter().flatten().collect()
    }

    fn rebuilds(&self) -> bool {
        match self.action {
            Action::Promote { .. } => !self.deployment.is_production(),
            other => matches!(other, Action::Redeploy { .. }),
        }
    }

    fn failed_before(&self) -> Option<Warning> {
        let count = |stage| self.builds.iter().filter(|build| build.stage() == stage).count();
        let (risk, times) = match (count(Stage::Failed), count(Stage::Ready)) {
            (0, _) => return None,
            (1, _) => (Risk::Medium, "once".to_owned()),
            (failures, 0) => (Risk::High, format!("{failures} times, and has never built")),
            (failures, _) => (Risk::Medium, format!("{failures} times")),
        };
        let message = format!("This commit has already failed to build {times}.");
        self.rebuilds().then(|| warning("failed_before", risk, message))
    }

    fn of_action(&self) -> Option<Warning> {
        let (code, risk, message) = match self.action {
            _ if !self.rebuilds() && self.project.serves(self.deployment.id.as_str()) => {
                ("already_live", Risk::Low, "Production serves this deployment already.")
            }
            Action::Rollback { .. } => (
                "stops_auto_deploys",
                Risk::Medium,
                "After a rollback, later pushes do not go live until someone promotes a \
                 deployment. The old build also keeps the variables that it was built with.",
            ),
            Action::Promote { .. } if self.rebuilds() => (
                "rebuilds_preview",
                Risk::Medium,
                "Promoting a preview builds it again with the production variables, so what goes \
                 live is not the build that was previewed.",
            ),
            Action::CancelDeployment { .. } if !self.deployment.is_building() => {
                ("already_ended", Risk::Low, "This build has ended, so there is nothing to cancel.")
            }
            Action::CancelDeployment { .. } if self.deployment.is_production() => {
                ("cancels_production", Risk::Medium, "This build was on its way to production.")
            }
            Action::Redeploy { .. } if self.deployment.is_building() => {
                ("still_building", Risk::Low, "This deployment is still building.")
            }
            _ => return None,
        };
        Some(warning(code, risk, message))
    }

    fn source(&self) -> Option<Warning> {
        if self.deployment.meta("gitDirty") == Some("1") {
            let message = "It was deployed with uncommitted changes, which no diff here shows.";
            return Some(warning("uncommitted_changes", Risk::High, message));
        }
        let message = "It was not deployed from a commit, so its code cannot be shown.";
        self.deployment.commit().is_none().then(|| warning("no_commit", Risk::Medium, message))
    }

    fn branch(&self) -> Option<Warning> {
        let production = plain(self.project.link.as_ref()?.production_branch.as_ref()?);
        let branch = self.deployment.commit()?.branch.filter(|branch| *branch != production)?;
        let message = format!("It is from {branch}, not from the production branch, {production}.");
        Some(warning("not_production_branch", Risk::High, message))
    }

    /// Going back is the point of a rollback, so that needs no warning.
    fn age(&self) -> Option<Warning> {
        let live = self.project.live()?;
        let is_older = self.deployment.created_at < live.created_at;
        let (code, message) = match self.distance {
            _ if matches!(self.action, Action::Rollback { .. }) => return None,
            Some(Distance { behind_by: 0, .. }) => return None,
            Some(Distance { ahead_by: 0, behind_by }) => {
                let lost = counted(behind_by, "commit");
                ("older_than_live", format!("It is older than what is live, and takes out {lost}."))
            }
            Some(Distance { behind_by, .. }) => {
                let lost = counted(behind_by, "live commit");
                ("drops_commits", format!("It lacks {lost}, whose loss the diff does not show."))
            }
            None if is_older => ("older_than_live", "It is older than what is live.".to_owned()),
            None => return None,
        };
        Some(warning(code, Risk::High, message))
    }

    fn arrival(&self) -> Option<Warning> {
        let mut moves = self.earlier.iter().rev().filter_map(|step| match step.action {
            Some(Action::Rollback { .. }) => Some(false),
            Some(Action::Promote { .. }) => Some(true),
            _ => None,
        });
        let assigns_domains = moves.next().unwrap_or(self.project.assigns_domains());
        let (code, message) = if self.project.paused == Some(true) {
            ("project_paused", "The project is paused, so visitors see none of its deployments.")
        } else if self.rebuilds() && !assigns_domains {
            let message = "The new build will not go live until someone promotes it: Vercel stops \
                           assigning the production domains after a rollback, or when told to.";
            ("stays_staged", message)
        } else if self.project.rolling_release.is_some()
            && !matches!(self.action, Action::Rollback { .. })
        {
            ("rolling_release", "The project uses rolling releases, so traffic moves in stages.")
        } else {
            return None;
        };
        Some(warning(code, Risk::Medium, message))
    }

    fn rival(&self) -> Option<Warning> {
        let request = self.project.last_alias_request.as_ref()?;
        let message = "Another rollback or promotion is under way on this project.";
        matches!(request.job_status.as_str(), "pending" | "in-progress")
            .then(|| warning("move_under_way", Risk::Medium, message))
    }

    fn sequence(&self) -> Option<Warning> {
        let mut actions = self.earlier.iter().flat_map(|step| &step.action);
        let may_ship = |action: &Action| {
            action.deployment().is_some() && !matches!(action, Action::CancelDeployment { .. })
        };
        let message = "An earlier step may move production first. The comparison here is with \
                       what is live now.";
        actions.any(may_ship).then(|| warning("follows_deployment", Risk::Low, message))
    }
}
