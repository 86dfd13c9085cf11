//! Failures that a variable causes which is set, and has a wrong value.

use countersign_logs::{Cause, Pattern, Signature, variables_in};
use countersign_vercel::variables::is_public;

use super::suspects::names_service;
use super::variables::{are, distinct, is_like};
use super::{Case, rebuild};
use crate::investigate::diagnosis::{Change, Diagnosis, Fix, Kind};
use crate::investigate::reads;

static KEY_REFUSED: Pattern = Pattern::any(&[
    r"(?i)\b401\b|unauthori[sz]ed|\b(?:invalid|incorrect|expired|bad) (?:\w+ )?(?:key|token|credentials)",
    r"(?i)\b(?:key|token) (?:is |has )?(?:invalid|expired|not valid)",
]);
static ABSENT: Pattern = Pattern::any(&[r"(?i)required|undefined|missing"]);

impl Case<'_> {
    /// A token that is set and refused has expired or lacks a right, which no retry mends.
    pub(super) fn registry(&self) -> Diagnosis {
        let files = self.evidence.checkout.files.iter().filter(|it| it.0.ends_with(".npmrc"));
        let uses = files.flat_map(|(_, text)| text.split("${").skip(1));
        let names: Vec<_> =
            uses.filter_map(|it| variables_in(it).next().map(String::from)).collect();
        match &names[..] {
            [name] if self.is_unchanged(name) => self.replace("token", name),
            _ if names.iter().all(|it| self.is_unchanged(it)) => {
                let why = "Check its token, which `.npmrc` or the variable NPM_RC should give, or that the lock file does not point to it by mistake.";
                Diagnosis::new(Kind::MissingVariable, why)
            }
            _ => self.unset(&names),
        }
    }

    /// A value that is refused is replaced, where only one variable can hold it.
    pub(super) fn refused(&self, row: &Signature) -> Diagnosis {
        let mut names = self.those_read(distinct(self.set_like(row).chain(self.subject())));
        if let Some(used) = self.migrated_through().filter(|it| self.entry(it).is_some()) {
            names = vec![used];
        }
        let unset = names.is_empty().then(|| self.unnamed_variable(row));
        unset.filter(|it| it.fix.is_some()).unwrap_or_else(|| self.one_of(&names))
    }

    /// It is unset, or else what is set is wrong.
    pub(super) fn unusable(&self, row: &Signature) -> Diagnosis {
        let names = self.those_read(distinct(self.set_like(row)));
        let found = self.unnamed_variable(row);
        let is_needed =
            |name: &str| is_like(row, name) && self.lacking().iter().any(|it| it.name == name);
        let is_unset = |it: &Change| matches!(it, Change::Set(name, _) if is_needed(name));
        let is_settled = match &found.fix {
            Some(Fix::Redeploy(changes)) => changes.is_empty() || changes.iter().any(is_unset),
            _ => found.kind != Kind::Unknown,
        };
        if is_settled || names.is_empty() { found } else { self.one_of(&names) }
    }

    /// Those that the failed code reads, if it is known to read any.
    fn those_read(&self, names: Vec<String>) -> Vec<String> {
        let is_read = |name: &&str| self.scripts().any(|(_, text)| reads::reads(text, name));
        let read = distinct(names.iter().map(String::as_str).filter(is_read));
        if read.is_empty() { names } else { read }
    }

    /// A service refused a key: the one that the error's words point to, or else any secret that is set.
    pub(super) fn refused_key(&self) -> Option<Diagnosis> {
        let line = &self.failure.line;
        let row =
            self.row().filter(|_| self.is(Cause::AbsentValue) && KEY_REFUSED.matches(line))?;
        let told = self.told();
        let named = distinct(self.set_like(row).filter(|name| names_service(&told, name)));
        let secret = distinct(self.set_like(row).filter(|name| !is_public(name)));
        let names = [named, secret].into_iter().find(|it| !it.is_empty())?;
        Some(self.one_of(&names))
    }

    /// Whether a validator saw its value and refused it, and that can be replaced.
    pub(super) fn failed_check(&self, name: &str) -> bool {
        let lines = self.log().into_iter().flat_map(|it| it.kept());
        let mut own = lines.filter(|line| variables_in(line).any(|it| it == name));
        let is_shared = self.entry(name).is_some_and(|it| it.git_branch.is_none());
        is_shared && own.any(|it| it.contains("nvalid") && !ABSENT.matches(it))
    }

    fn set_like(&self, row: &Signature) -> impl Iterator<Item = &str> {
        let all = self.evidence.variables.iter().flat_map(|it| &it.envs).map(|it| &*it.key);
        all.filter(move |name| is_like(row, name) && self.entry(name).is_some())
    }

    fn one_of(&self, names: &[String]) -> Diagnosis {
        match names {
            [] => Diagnosis::new(Kind::MissingVariable, "Which variable holds it is not known."),
            [name] if self.is_unchanged(name) => self.replace("value", name),
            _ if names.iter().all(|it| self.is_unchanged(it)) => {
                Diagnosis::new(Kind::MissingVariable, format!("{} where it may be.", are(names)))
            }
            _ => self.unset(names),
        }
    }

    /// `set_env` would change the value that all branches share, and not a branch's own.
    fn replace(&self, what: &str, name: &str) -> Diagnosis {
        let why = format!("The {what} in {name} needs replacing.");
        if self.entry(name).is_some_and(|it| it.git_branch.is_some()) {
            let why = format!("{why} This branch has its own: do that on Vercel's dashboard.");
            return Diagnosis::new(Kind::MissingVariable, why);
        }
        rebuild(Kind::MissingVariable, why, vec![Change::Set(name.to_owned(), None)])
    }
}
