//! Things that happen at the providers without any API call.

use std::time::Duration;

use crate::{
    Demo, fixture,
    vercel::model::{Line, RuntimeRow},
    world::now,
};

/// How a build ends.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BuildOutcome {
    /// `READY`.
    Ready,
    /// `ERROR`, with this text at the end of the log.
    Error(String),
}

/// What a push made.
#[derive(Debug, Clone)]
pub struct Push {
    /// The new commit.
    pub sha: String,
    /// Its deployment, already built; empty if no project is linked to the repository.
    pub deployment: String,
}

impl Demo {
    /// Commits files (path, content) to a branch of `OWNER/REPO`, starting the branch from `main` if
    /// it is new. The build ends at once, so a push to `main` has moved production on return.
    pub fn push(
        &self,
        repo: &str,
        branch: &str,
        message: &str,
        files: &[(&str, &str)],
    ) -> Option<Push> {
        let mut world = self.world();
        let repo = world.repo_mut(repo)?;
        let sha = repo.git.commit_files(branch, message, fixture::USER_NAME, now(), files);
        let repo = repo.id;
        let deployment = world.deploy_push(repo, branch).unwrap_or_default();
        world.finish_build(&deployment);
        Some(Push { sha, deployment })
    }

    /// Commits like [`Demo::push`], but nothing is deployed. Returns the commit.
    pub fn commit(
        &self,
        repo: &str,
        branch: &str,
        message: &str,
        files: &[(&str, &str)],
    ) -> Option<String> {
        let mut world = self.world();
        let git = &mut world.repo_mut(repo)?.git;
        Some(git.commit_files(branch, message, fixture::USER_NAME, now(), files))
    }

    /// Renames `OWNER/REPO` to `OWNER/name`. The old name then redirects.
    pub fn rename_repo(&self, repo: &str, name: &str) {
        if let Some(repo) = self.world().repo_mut(repo) {
            repo.former_name = Some(std::mem::replace(&mut repo.name, name.to_owned()));
        }
    }

    /// Sets a variable of a project, given by name, as someone would on the dashboard.
    pub fn set_env(&self, project: &str, key: &str, value: &str, targets: &[&str]) {
        self.world().plant_variable(project, key, value, targets);
    }

    /// Decides how the next build to start ends. Calls queue up.
    pub fn next_build(&self, outcome: BuildOutcome) {
        self.world().next_builds.push_back(outcome);
    }

    /// Changes how long later builds take.
    pub fn set_build_time(&self, time: Duration) {
        self.world().options.build_time = time;
    }

    /// While held, builds reach `BUILDING` and stay there.
    pub fn hold_builds(&self, held: bool) {
        self.world().builds_held = held;
    }

    /// While held, rollbacks and promotions stay `in-progress`.
    pub fn hold_alias_moves(&self, held: bool) {
        self.world().alias_moves_held = held;
    }

    /// The next rollback or promotion is accepted and then fails.
    pub fn fail_next_alias_move(&self) {
        self.world().fail_next_alias_move = true;
    }

    /// Replaces a deployment's build log with the lines of `text`.
    pub fn replace_build_log(&self, deployment: &str, text: &str) {
        if let Some(deployment) = self.world().deployment_mut(deployment) {
            let lines = text.lines().zip(deployment.created..);
            deployment.log = lines.map(|(text, at)| Line::new(at, text)).collect();
        }
    }

    /// Adds a line to a build log, and so to every stream that follows it.
    pub fn append_build_log(&self, deployment: &str, text: &str) {
        if let Some(deployment) = self.world().deployment_mut(deployment) {
            deployment.log.push(Line::new(now(), text));
        }
    }

    /// Adds a line to a runtime log, and so to every stream that follows it.
    pub fn append_runtime_log(&self, deployment: &str, text: &str) {
        if let Some(deployment) = self.world().deployment_mut(deployment) {
            let row = RuntimeRow { at: now(), path: "/", status: 200, message: text.to_owned() };
            deployment.runtime.push(row);
        }
    }
}
