//! The `set_env` action. Vercel keeps a variable as entries, each shared by some environments.

mod facts;
mod set;

use countersign_policy::Error;
use countersign_policy::action::Environment;
use serde::Deserialize;

pub use self::facts::read;
pub use self::set::advance;
use super::model::Id;
use super::preconditions::of_variable;
use crate::providers::{Preconditions, Subject, listed};

/// The entries of one variable that bear on the environments which an action names.
pub struct Entries<'a> {
    named: &'a [Environment],
    general: Vec<Entry>,
    /// Whether some preview branch has a value of its own.
    has_branch_values: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: Id,
    key: String,
    target: Option<Targets>,
    git_branch: Option<String>,
    custom_environment_ids: Option<Vec<String>>,
    comment: Option<String>,
    updated_at: Option<i64>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Targets {
    Several(Vec<String>),
    One(String),
}

impl<'a> Entries<'a> {
    pub async fn read(
        subject: Subject<'_>,
        name: &str,
        named: &'a [Environment],
    ) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Listing {
            envs: Vec<Entry>,
        }
        let listing: Listing = subject.api.get(&path(subject)).await?;
        let bears = |entry: &Entry| entry.key == name && named.iter().any(|it| entry.covers(*it));
        let (general, for_branches): (Vec<Entry>, Vec<Entry>) =
            listing.envs.into_iter().filter(bears).partition(|entry| entry.git_branch.is_none());
        Ok(Self { named, general, has_branch_values: !for_branches.is_empty() })
    }

    pub fn preconditions(&self) -> Preconditions {
        let changed_at = self.general.iter().filter_map(|entry| entry.updated_at).max();
        of_variable(names(&self.set_and_unset().0), changed_at)
    }

    /// The named environments that have a value, and those that have none.
    fn set_and_unset(&self) -> (Vec<Environment>, Vec<Environment>) {
        self.named.iter().partition(|it| self.general.iter().any(|entry| entry.covers(**it)))
    }

    /// The entry's environments that the action does not name.
    fn others<'e>(&self, entry: &'e Entry) -> Vec<&'e str> {
        let is_named = |target: &&str| self.named.iter().any(|it| it.as_str() == *target);
        entry.targets().iter().map(String::as_str).filter(|it| !is_named(it)).collect()
    }

    /// Whether other environments rely on the entry's value.
    fn is_shared(&self, entry: &Entry) -> bool {
        let has_custom = entry.custom_environment_ids.as_ref().is_some_and(|ids| !ids.is_empty());
        has_custom || !self.others(entry).is_empty()
    }
}

impl Entry {
    fn targets(&self) -> &[String] {
        match &self.target {
            Some(Targets::Several(targets)) => targets,
            Some(Targets::One(target)) => std::slice::from_ref(target),
            None => &[],
        }
    }

    fn covers(&self, environment: Environment) -> bool {
        self.targets().iter().any(|target| target == environment.as_str())
    }
}

fn path(subject: Subject<'_>) -> String {
    format!("/v10/projects/{}/env", subject.id)
}

fn names(environments: &[Environment]) -> String {
    listed(environments.iter().map(|environment| environment.as_str()))
}
