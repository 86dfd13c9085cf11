//! From a recognised failure to its kind and its fix, by the settings, variables and files.

mod apps;
mod commands;
mod companions;
mod frameworks;
mod history;
mod ignored;
mod languages;
mod moves;
mod named;
mod node_env;
mod output;
mod prisma;
mod published;
mod refused;
mod roots;
mod scripts;
mod settings;
mod suspects;
#[cfg(test)]
mod tests;
mod tools;
mod variables;
mod written;

use std::cell::OnceCell;

use countersign_logs::{Cause, Failure, Log, Place, Sign, Signature};
use countersign_vercel::{Deployment, Stage};
use serde_json::Value;

use self::suspects::Suspect;
use super::diagnosis::{Change, Diagnosis, Fix, Kind};
use super::evidence::Evidence;
use super::trail::Trail;

/// After this many failures of one commit, another try is not a fix.
const ATTEMPTS_LIMIT: usize = 3;
const NOT_KNOWN: &str = "The cause is not known.";

/// One failure, with all that is known around it.
struct Case<'a> {
    evidence: &'a Evidence,
    at: &'a Deployment,
    failure: &'a Failure,
    root: String,
    lacking: OnceCell<Vec<Suspect<'a>>>,
}

/// The error that ended the examined build, or that its requests meet most often.
pub fn failure(evidence: &Evidence) -> Option<Failure> {
    let at = evidence.examined.as_ref()?;
    if at.stage() != Stage::Failed {
        let error = evidence.traffic.as_ref().filter(|it| it.is_failing())?.errors.first()?;
        return Failure::of(&error.message);
    }
    let logged = evidence.build.as_ref().and_then(|it| it.log.failure());
    let reported = at.error_message.as_deref().and_then(Failure::of);
    // Unless a command of the build failed, Vercel ended it, and knows best why.
    let is_later_step = at.error_step.as_ref().is_some_and(|it| !it.starts_with("build"));
    let is_telling =
        |it: &Failure| !it.line.contains("exited with") && (it.sign.is_some() || is_later_step);
    let mut failure = reported.clone().filter(is_telling).or(logged).or(reported.clone())?;
    let coded = at.error_code.as_deref().and_then(Sign::of_code);
    failure.sign = failure.sign.or(reported.and_then(|it| it.sign)).or(coded);
    Some(failure)
}

/// The root directory with a `/` after it, or nothing for the repository's top.
pub fn root(evidence: &Evidence) -> String {
    let built = evidence.examined.as_ref().and_then(|it| it.settings().remove("rootDirectory"));
    let root = built.as_ref().and_then(Value::as_str);
    let root = root.or(evidence.production.project.setting("rootDirectory")).unwrap_or_default();
    let parts = root.split('/').filter(|it| !matches!(*it, "" | "."));
    parts.map(|part| format!("{part}/")).collect()
}

/// The finding is only what follows the error's quotation.
pub fn explain(evidence: &Evidence, at: &Deployment, failure: &Failure) -> Diagnosis {
    let case = Case { evidence, at, failure, root: root(evidence), lacking: OnceCell::new() };
    if let Some(found) = case.ignored() {
        return found;
    }
    let mut diagnosis = match &failure.sign {
        Some(sign) => case.recognised(sign),
        None => case.unexplained(),
    };
    if diagnosis.place.is_none() && diagnosis.fix.is_none() {
        diagnosis.place.clone_from(&failure.place);
    }
    diagnosis
}

impl Case<'_> {
    fn recognised(&self, sign: &Sign) -> Diagnosis {
        let row = sign.signature;
        let mut diagnosis = match row.cause {
            Cause::Transient => self.retry(),
            Cause::Unreachable | Cause::Unclear | Cause::AbsentValue => self.unexplained(),
            Cause::Thrown => self.thrown(),
            Cause::Variable | Cause::Validator if self.failure.variables.is_empty() => {
                self.unlisted()
            }
            Cause::Variable => self.named_variable(),
            Cause::Validator => self.unset(&self.failure.variables),
            Cause::UnnamedVariable => self.unnamed_variable(row),
            Cause::RefusedValue => self.refused(row),
            Cause::UnusableValue => self.unusable(row),
            Cause::SecretReference => self.secret_reference(),
            Cause::Registry => self.registry(),
            Cause::Node => self.node(row),
            Cause::LockFile => self.stale_lock(),
            Cause::LockSettings => self.lock_settings(),
            Cause::PackageManager => self.package_manager(),
            Cause::OutputDirectory => self.output_directory(),
            Cause::RootDirectory => self.root_directory(),
            Cause::CommandDirectory => self.command_directory(),
            Cause::Program => self.program(),
            Cause::Command => self.refused_command(),
            Cause::Conflict => self.conflict(),
            Cause::NodeEnv => self.odd_node_env().unwrap_or_else(|| self.source()),
            Cause::BuildTime => {
                self.starts_server().unwrap_or_else(|| Diagnosis::new(Kind::BrokenBuild, ""))
            }
            Cause::PrismaClient => self.prisma_client(),
            Cause::Toolchain => self.toolchain(row),
            Cause::Limit => Diagnosis::new(Kind::BrokenBuild, ""),
            Cause::Config => Diagnosis::new(Kind::BrokenBuild, "")
                .at(Some(self.key_in("vercel.json", self.subject().unwrap_or_default()))),
            Cause::Functions => self.unused_function(),
            Cause::Module if self.lost_download() => {
                let why =
                    "A download failed too, which can look like this. The cause is not known.";
                return Diagnosis::new(Kind::Unknown, why);
            }
            Cause::Module => self.module(),
            Cause::Preset => self
                .unfit_preset()
                .or_else(|| self.misplaced_entry())
                .unwrap_or_else(|| self.source()),
            Cause::Source => self.source(),
        };
        if let Some(says) = sign.says() {
            diagnosis.finding = format!("{says} {}", diagnosis.finding).trim_end().to_owned();
        }
        diagnosis
    }

    /// The log does not settle it, so the code and the last good build are asked.
    fn unexplained(&self) -> Diagnosis {
        let found = self.entered_again().or_else(|| self.left_at_default());
        let found = found.or_else(|| self.suspected()).or_else(|| self.refused_key());
        let found = found.or_else(|| self.in_example()).or_else(|| self.ungenerated_client());
        let found = found.or_else(|| self.same_commit()).or_else(|| self.changed_file());
        found.unwrap_or_else(|| {
            Diagnosis::new(Kind::Unknown, format!("{NOT_KNOWN} {}", self.lead()))
        })
    }

    fn thrown(&self) -> Diagnosis {
        let found = self.unexplained();
        let is_read = self.evidence.variables.is_some() && self.scripts().next().is_some();
        let is_in_doubt = self.lost_download() || !is_read || !self.lead().is_empty();
        if found.kind != Kind::Unknown || is_in_doubt { found } else { self.source() }
    }

    fn module(&self) -> Diagnosis {
        let found =
            self.left_out().or_else(|| self.unbuilt_package()).or_else(|| self.starts_server());
        found.or_else(|| self.same_commit()).unwrap_or_else(|| {
            let is_in_package = self.failure.line.contains("node_modules/") && self.failure.place.is_none();
            if !is_in_package || !self.printed("Restored build cache") {
                return self.source();
            }
            let why = "It is inside a package, which came from the build cache. A redeploy builds without that; whether it passes is not known.";
            Diagnosis::new(Kind::Unknown, why)
        })
    }

    fn retry(&self) -> Diagnosis {
        let sha_of = |it: &Deployment| it.commit().map(|commit| commit.sha);
        let (sha, releases) = (sha_of(self.at), self.evidence.history().iter());
        let attempts = releases.filter(|it| it.stage() == Stage::Failed && sha_of(it) == sha);
        if sha.is_some() && attempts.count() >= ATTEMPTS_LIMIT {
            return Diagnosis::new(
                Kind::Unknown,
                "But this commit keeps failing. Why is not known.",
            );
        }
        rebuild(Kind::FlakyBuild, "", Vec::new())
    }

    fn source(&self) -> Diagnosis {
        let why = match self.failure.sign.as_ref().filter(|it| it.says().is_some()) {
            Some(sign) => sign.signature.advice.as_deref().unwrap_or_default(),
            None => "The code needs a fix; a redeploy would fail the same way.",
        };
        Diagnosis::new(Kind::BrokenBuild, why)
    }

    fn row(&self) -> Option<&'static Signature> {
        self.failure.sign.as_ref().map(|it| it.signature)
    }

    fn is(&self, cause: Cause) -> bool {
        self.row().is_some_and(|it| it.cause == cause)
    }

    fn is_row(&self, name: &str) -> bool {
        self.row().is_some_and(|it| it.name == name)
    }

    fn subject(&self) -> Option<&str> {
        self.failure.subject()
    }

    fn trail(&self) -> Trail<'_> {
        Trail { root: &self.root, failure: self.failure, is_build: true }
    }

    fn lost_download(&self) -> bool {
        self.log().is_some_and(|log| log.lost_download)
    }

    fn log(&self) -> Option<&Log> {
        self.evidence.build.as_ref().map(|it| &it.log)
    }

    fn printed(&self, words: &str) -> bool {
        self.log().is_some_and(|log| log.kept().any(|line| line.contains(words)))
    }

    fn has(&self, name: &str) -> bool {
        self.evidence.checkout.paths.contains(&format!("{}{name}", self.root))
    }

    fn has_functions(&self) -> bool {
        self.has_functions_in(&self.root)
    }

    /// The folder starts at the top, and is empty or ends with a `/`.
    fn has_functions_in(&self, folder: &str) -> bool {
        let api = format!("{folder}api/");
        self.evidence.checkout.paths.iter().any(|it| it.starts_with(&api))
    }

    /// A file of the root directory.
    fn json(&self, name: &str) -> Value {
        self.evidence.checkout.json(&format!("{}{name}", self.root))
    }

    /// Where a file of the root directory has a key, which may be the head of a path.
    fn key_in(&self, name: &str, key: &str) -> Place {
        let path = format!("{}{name}", self.root);
        let key = format!("\"{}\"", key.split(['.', '[']).next().unwrap_or(key));
        let text = self.evidence.checkout.files.get(&path);
        let line = text.and_then(|it| it.lines().position(|line| line.contains(&key)));
        Place { path, is_from_top: true, line: line.map(|index| index + 1) }
    }
}

fn rebuild(kind: Kind, finding: impl Into<String>, changes: Vec<Change>) -> Diagnosis {
    Diagnosis { fix: Some(Fix::Redeploy(changes)), ..Diagnosis::new(kind, finding) }
}
