//! Failures that a tool's version or the package manager causes.

use countersign_logs::Signature;
use countersign_policy::text::series;
use semver::{Version, VersionReq};

use super::frameworks::dependency;
use super::settings::undecided;
use super::{Case, rebuild};
use crate::investigate::diagnosis::{Change, Diagnosis, Kind};

/// Those that Vercel builds with, the smaller step from a retired one first.
const NODE_MAJORS: [u64; 2] = [22, 24];
const LOCK_FILES: [(&str, &str); 5] = [
    ("package-lock.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

impl Case<'_> {
    pub(super) fn node(&self, row: &Signature) -> Diagnosis {
        let config = self.json("vercel.json");
        let builders = config["builds"].as_array().into_iter().flatten().map(|it| ("use", it));
        let functions =
            config["functions"].as_object().into_iter().flatten().map(|it| ("runtime", it.1));
        let is_old = |it: &&str| it.starts_with("@now/") || it.rfind('@').is_some_and(|at| at > 0);
        let mut named =
            builders.chain(functions).filter_map(|(key, it)| Some((key, it[key].as_str()?)));
        if let Some((key, old)) = named.find(|it| is_old(&it.1)) {
            return undecided(&format!("`vercel.json` holds it to the old builder `{old}`."))
                .at(Some(self.key_in("vercel.json", key)));
        }
        let package = self.json("package.json");
        if dependency(&package, "node-sass").is_some() {
            return undecided(
                "`node-sass` was given up before the versions that Vercel has: replace it with `sass`.",
            );
        }
        if let (Some(name), Some(value)) = (&row.variable, &row.value) {
            return self.switch_on(name, value).unwrap_or_else(|| undecided(""));
        }
        let is_pinned =
            package["engines"]["node"].is_string() || self.failure.line.contains("\"engines\"");
        let current = self.setting("nodeVersion").filter(|_| !is_pinned);
        let mut ranges = self.subject().into_iter().chain(row.value.as_deref());
        let version = ranges.find_map(|range| {
            let fitting = NODE_MAJORS.into_iter().filter(|major| allows(range, *major));
            fitting.map(|major| format!("{major}.x")).find(|it| Some(it) != current.as_ref())
        });
        if is_pinned {
            let to = version.map(|it| format!(": make it {it}")).unwrap_or_default();
            return undecided(&format!(
                "`engines.node` in `package.json` decides the version{to}."
            ))
            .at(Some(self.key_in("package.json", "node")));
        }
        match version {
            Some(version) => self.change(vec![("nodeVersion", Some(version))]),
            None => undecided(
                "No other version that Vercel builds with is known to fit: upgrade the package.",
            ),
        }
    }

    /// The person knows which version the site is written with, and types it.
    pub(super) fn toolchain(&self, row: &Signature) -> Diagnosis {
        match row.variable.as_ref().filter(|_| self.evidence.variables.is_some()) {
            Some(name) if self.is_unchanged(name) => {
                undecided("It is set already: check its value, and what the commit has changed.")
            }
            Some(name) if self.entry(name).is_some() => {
                rebuild(Kind::WrongSettings, "It has been changed since.", Vec::new())
            }
            Some(name) => rebuild(Kind::WrongSettings, "", vec![Change::Set(name.clone(), None)]),
            None if self.is_row("other-language") => self.other_language(),
            None => undecided(""),
        }
    }

    pub(super) fn package_manager(&self) -> Diagnosis {
        let corepack =
            self.corepack().filter(|_| self.pinned_manager().is_none_or(|it| self.uses(&it)));
        let ways = self.unfit_install().into_iter().chain(corepack);
        ways.min_by_key(|it| it.fix.is_none()).unwrap_or_else(|| {
            undecided("The lock file, the commands and `packageManager` in `package.json` must name one manager.")
        })
    }

    /// The other package managers only warn of what npm refuses.
    pub(super) fn conflict(&self) -> Diagnosis {
        let why = "Align them in the dependencies; a flag such as `--legacy-peer-deps` would only hide that.";
        self.unfit_install().unwrap_or_else(|| Diagnosis::new(Kind::BrokenBuild, why))
    }

    /// An install command of the person's own, which the lock file does not suit.
    fn unfit_install(&self) -> Option<Diagnosis> {
        let locked = self.locked();
        let command = self.setting("installCommand")?;
        let tool = command.split_whitespace().next()?;
        // A command that does more than install cannot just be dropped.
        let is_plain = !command.contains(['&', ';']) && LOCK_FILES.iter().any(|it| it.1 == tool);
        let is_old_pnpm = tool == "pnpm" && self.is_row("old-pnpm");
        let lacks_lock =
            command.starts_with("npm ci") && locked.is_empty() && self.has("package.json");
        let is_unfit = is_old_pnpm || lacks_lock || matches!(locked[..], [own] if own != tool);
        // The build command would fail next, if it installs too. Yarn even refuses to run a script.
        let calls_it = |build: String| {
            ["ci", "install"].iter().any(|it| build.contains(&format!("{tool} {it}")))
                || tool == "yarn" && build.starts_with(tool)
        };
        (is_plain && is_unfit).then(|| match self.setting("buildCommand").is_some_and(calls_it) {
            true => undecided(&format!("Take `{tool}` out of the install and build commands.")),
            false => self.change(vec![("installCommand", None)]),
        })
    }

    /// Whether a manager, such as `yarn@4.1.0`, has a lock file, and nothing asks for another.
    fn uses(&self, pinned: &str) -> bool {
        let (tool, version) = pinned.split_once('@').unwrap_or_default();
        let is_called = |command: String| command.split_whitespace().any(|it| it == tool);
        let (package, major) =
            (self.json("package.json"), Version::parse(version).map(|it| it.major));
        let engine = package["engines"][tool].as_str().zip(major.ok());
        self.locked().contains(&tool)
            && self.setting("installCommand").is_none_or(is_called)
            && engine.is_none_or(|(range, major)| allows(range, major))
    }

    /// The managers that have a lock file in the root directory or at the top.
    pub(super) fn locked(&self) -> Vec<&'static str> {
        let paths = &self.evidence.checkout.paths;
        let has =
            |name: &str| paths.iter().any(|it| it.strip_prefix(&self.root).unwrap_or(it) == name);
        LOCK_FILES.iter().filter(|it| has(it.0)).map(|it| it.1).collect()
    }

    /// Whoever installs with one manager leaves another's lock file behind.
    pub(super) fn stale_lock(&self) -> Diagnosis {
        let present = LOCK_FILES.iter().filter(|it| self.has(it.0));
        let names: Vec<_> = present.map(|it| format!("`{}`", it.0)).collect();
        let why = match names.len() {
            0 | 1 => "Install, and commit it.".to_owned(),
            _ => format!(
                "The commit has {}, and Vercel goes by one. Keep only your own manager's, install, and commit it.",
                series(names, "and")
            ),
        };
        Diagnosis::new(Kind::BrokenBuild, why)
    }

    /// Another major version of pnpm reads its settings from another file.
    pub(super) fn lock_settings(&self) -> Diagnosis {
        let pinned = self.pinned_manager();
        let pinned = pinned.as_deref().and_then(|it| it.split('.').next());
        let is_other = pinned.is_some_and(|it| {
            self.printed("Using pnpm@") && !self.printed(&format!("Using {it}."))
        });
        self.corepack().filter(|_| is_other).unwrap_or_else(|| self.stale_lock())
    }

    /// Vercel heeds `packageManager` only when asked to.
    fn corepack(&self) -> Option<Diagnosis> {
        let is_pinned =
            self.pinned_manager().is_some() || self.failure.line.contains("\"packageManager\"");
        self.switch_on("ENABLE_EXPERIMENTAL_COREPACK", "1").filter(|_| is_pinned)
    }

    fn pinned_manager(&self) -> Option<String> {
        let packages = [self.json("package.json"), self.evidence.checkout.json("package.json")];
        packages.iter().find_map(|it| it["packageManager"].as_str()).map(String::from)
    }
}

/// Whether a range, as npm or a sentence writes it, allows the latest release of a major version.
fn allows(range: &str, major: u64) -> bool {
    let range = range.replace("Node ", "").replace(", or ", "||").replace(" or ", "||");
    range.replace(", ", "||").split("||").any(|one| {
        let one = one.trim().strip_suffix('+').map_or(one.to_owned(), |least| format!(">={least}"));
        let joined = one.replace("= ", "=").replace("> ", ">").replace("< ", "<").replace('v', "");
        let bounds = joined.split_whitespace().collect::<Vec<_>>().join(",");
        VersionReq::parse(&bounds).is_ok_and(|it| it.matches(&Version::new(major, 99, 0)))
    })
}
