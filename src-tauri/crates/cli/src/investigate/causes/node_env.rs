//! Builds that are told to be for production, or for development, where Vercel knows better.

use countersign_logs::{Cause, Pattern};

use super::frameworks::package_of;
use super::settings::undecided;
use super::{Case, rebuild};
use crate::investigate::diagnosis::{Change, Diagnosis, Kind};

static WITHOUT_DEV: Pattern = Pattern::any(&[
    r"\b(?:ci|i|install) [^&;]*?--(?:omit[= ]dev|only=prod\w*|prod|production)(?:\s|$)",
]);
static OMITS_DEV: Pattern =
    Pattern::any(&[r"^\s*(?:omit(?:\[\])?\s*=\s*dev|production\s*=\s*true|only\s*=\s*prod)"]);
static WITH_DEV: Pattern =
    Pattern::any(&[r"--include[= ]dev|--prod(?:uction)?[= ]false|NODE_ENV="]);
static INSTALLED_IN: Pattern = Pattern::any(&[
    r"\bcd (?:\.{1,2}/)?([\w./-]+) *(?:&&|;) *(?:npm|pnpm|yarn) (?:install|i|ci)\b",
    r"\bnpm (?:install|i|ci) --prefix[= ](?:\./)?([\w./-]+)",
    r"\bnpm --prefix[= ](?:\./)?([\w./-]+) (?:install|i|ci)\b",
]);

impl Case<'_> {
    /// Installs leave out `devDependencies` when told to, or when `NODE_ENV` is `production`.
    pub(super) fn left_out(&self) -> Option<Diagnosis> {
        let commands = [self.setting("installCommand"), self.build_command()];
        let commands = commands.map(Option::unwrap_or_default).join(" ; ");
        let mut below =
            INSTALLED_IN.captured(&commands).map(|it| format!("{}/", it.trim_end_matches('/')));
        let built_below = below.find(|it| self.built_in().as_ref() == Some(it));
        let name =
            [String::new()].into_iter().chain(built_below).find_map(|it| self.in_dev(&it))?;
        if WITH_DEV.matches(&commands) {
            return None;
        }
        let needs = if self.subject().is_some_and(|it| it.starts_with("@/")) {
            "The file is there, but Next.js finds it only with TypeScript. "
        } else {
            ""
        };
        let why = format!("{needs}`{name}` is in `devDependencies`, which");
        let npmrc = format!("{}.npmrc", self.root);
        let lines = self.evidence.checkout.files.get(&npmrc).into_iter().flat_map(|it| it.lines());
        if let Some((index, _)) = lines.enumerate().find(|it| OMITS_DEV.matches(it.1)) {
            // With a place, the report would show the lines around it, where tokens are kept.
            let line = index + 1;
            return Some(undecided(&format!(
                "{why} `{npmrc}:{line}` leaves out. Remove that line."
            )));
        }
        let is_told =
            WITHOUT_DEV.matches(&commands) || self.entry("NPM_CONFIG_PRODUCTION").is_some();
        if !is_told {
            return self.removal(&format!("{why} NODE_ENV can keep from being installed."));
        }
        let is_alone = |it: String| WITHOUT_DEV.matches(&it) && !it.contains(['&', ';']);
        Some(match self.setting("installCommand").is_some_and(is_alone) {
            true if self.entry("NODE_ENV").is_none() => self.change(vec![("installCommand", None)]),
            _ => undecided(&format!(
                "{why} the install is told to leave out. Give it `--include=dev` in place of that."
            )),
        })
    }

    /// Whether an install in this folder, given from the top, would lack the same program.
    pub(super) fn would_be_left_out(&self, folder: &str) -> bool {
        let below = folder.strip_prefix(&self.root).filter(|_| self.is(Cause::Program));
        self.entry("NODE_ENV").is_some() && below.is_some_and(|it| self.in_dev(it).is_some())
    }

    /// The one of a folder's `devDependencies` that would have given what is missing.
    fn in_dev(&self, folder: &str) -> Option<String> {
        let missing = match self.subject()? {
            "tsc" => "typescript".to_owned(),
            alias if self.is_unheeded_alias(alias) => "typescript".to_owned(),
            other => package_of(other)
                .filter(|_| self.is(Cause::Program))
                .unwrap_or(other)
                .to_lowercase(),
        };
        let package = self.json(&format!("{folder}package.json"));
        let is_types = self.is_row("missing-types");
        let gives = |name: &&String| {
            let name = name.strip_prefix("@types/").filter(|_| is_types).unwrap_or(name);
            missing.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        package["devDependencies"].as_object()?.keys().find(gives).cloned()
    }

    /// Without TypeScript, Next.js does not read `tsconfig.json`, and so misses a file that is there.
    fn is_unheeded_alias(&self, import: &str) -> bool {
        let config = self.config("tsconfig.json").filter(|it| it.contains("\"@/*\""));
        import.strip_prefix("@/").zip(config).is_some_and(|(file, config)| {
            let folder = if config.contains("src/*\"") { "src/" } else { "" };
            self.listed_framework() == Some("nextjs")
                && ["ts", "tsx"].iter().any(|it| self.has(&format!("{folder}{file}.{it}")))
        })
    }

    /// Next.js warns of any value but `production` before it compiles.
    pub(super) fn odd_node_env(&self) -> Option<Diagnosis> {
        let is_accepted =
            self.printed("Creating an optimized") && !self.printed("non-standard \"NODE_ENV\"");
        self.removal("Next.js does that when NODE_ENV is not `production`.")
            .filter(|_| !is_accepted)
    }

    /// Nothing if NODE_ENV is not set.
    fn removal(&self, why: &str) -> Option<Diagnosis> {
        let config = self.json("vercel.json");
        if [&config, &config["build"]].iter().any(|it| it["env"]["NODE_ENV"].is_string()) {
            let found = undecided(&format!(
                "{why} Remove NODE_ENV from `vercel.json`, and from the project if it is set there."
            ));
            return Some(found.at(Some(self.key_in("vercel.json", "NODE_ENV"))));
        }
        self.entry("NODE_ENV")?;
        let why = format!("{why} Remove NODE_ENV: Vercel sets it itself.");
        Some(rebuild(Kind::WrongSettings, why, vec![Change::Remove("NODE_ENV".to_owned())]))
    }
}
