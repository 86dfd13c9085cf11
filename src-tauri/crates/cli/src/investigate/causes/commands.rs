//! Failures that an install or build command causes.

use countersign_logs::Pattern;

use super::Case;
use super::frameworks::command_of;
use super::settings::{Setting, undecided};
use crate::investigate::diagnosis::{Diagnosis, Kind};

static START: Pattern = Pattern::any(&[
    r"^(?:npm|pnpm|yarn|bun) (?:run )?(?:start|serve|dev|preview)[\w:]*$|^(?:next|nuxt|astro) (?:dev|start)$|^vite$",
]);
static INSTALL: Pattern = Pattern::any(&[r"^(?:npm|pnpm|yarn|bun) (?:install|i|ci)$|^yarn$"]);
static BUILD: Pattern = Pattern::any(&[r"^(?:npm|pnpm|yarn|bun) (?:run )?build$"]);
static PIP: Pattern =
    Pattern::any(&[r"^(?:python[0-9.]* -m )?pip[0-9.]* install -r requirements\.txt$"]);

impl Case<'_> {
    pub(super) fn program(&self) -> Diagnosis {
        let (package, program) = (self.json("package.json"), self.subject().unwrap_or_default());
        let is_scripted = package["scripts"].to_string().contains(program);
        let is_app = self.listed_framework().is_some() || is_scripted;
        let elsewhere = || {
            self.other_root().filter(|it| {
                package.is_null()
                    || !is_app
                        && (it.fix.is_some() || self.built_in().is_some_and(|it| !it.is_empty()))
            })
        };
        let found = self.other_preset(program).filter(|_| !is_scripted);
        let found = found.or_else(|| self.left_out()).or_else(|| self.needless_command());
        let found = found.or_else(|| self.needless_pip());
        let found = found.or_else(elsewhere).or_else(|| self.no_preset().filter(|_| !is_app));
        found.unwrap_or_else(|| match package["devDependencies"].get(program) {
            Some(_) => {
                undecided("Yet it is in `devDependencies`: check that the install takes those.")
            }
            None if package.is_null() => Diagnosis::new(
                Kind::Unknown,
                "Why is not known: check the root directory and the install command.",
            ),
            None => Diagnosis::new(
                Kind::BrokenBuild,
                "Add its package to `package.json`, or correct the command.",
            ),
        })
    }

    pub(super) fn refused_command(&self) -> Diagnosis {
        let word = self.subject().unwrap_or("pip");
        let is_own = |key| self.setting(key).is_some_and(|it| it.contains(word));
        if self.is_row("next-export") && is_own("buildCommand") {
            return self.change(vec![("buildCommand", None), ("outputDirectory", None)]);
        }
        self.needless_command().or_else(|| self.needless_pip()).unwrap_or_else(|| {
            match ["buildCommand", "installCommand"].into_iter().find(|key| is_own(key)) {
                Some(key) => undecided(&format!("Correct the setting {key}.")),
                None => Diagnosis::new(Kind::BrokenBuild, "Correct the script that runs it."),
            }
        })
    }

    /// Vercel installs a Python function's packages by itself. A command that does more needs them first.
    fn needless_pip(&self) -> Option<Diagnosis> {
        let keys = ["installCommand", "buildCommand"];
        let own: Vec<_> =
            keys.into_iter().filter_map(|key| Some((key, self.setting(key)?))).collect();
        let is_needless = !own.is_empty() && own.iter().all(|it| PIP.matches(&it.1));
        is_needless.then(|| self.change(own.iter().map(|it| (it.0, None)).collect()))
    }

    /// A preset runs its own framework's program, whether or not the project has it.
    fn other_preset(&self, program: &str) -> Option<Diagnosis> {
        let (own, preset) = self.listed_framework().zip(self.setting("framework"))?;
        let mut settings = self.preset(Some(own));
        let command = self.setting("buildCommand").filter(|it| it.contains(program));
        settings.extend(command.map(|_| ("buildCommand", None)));
        let is_its_own = command_of(&preset).starts_with(program)
            || self.printed(&format!("Command \"{program} "));
        (own != preset && is_its_own).then(|| self.change(settings))
    }

    /// A site of plain files or of functions has nothing for a preset to build.
    pub(super) fn no_preset(&self) -> Option<Diagnosis> {
        let is_preset_alone =
            self.setting("framework").is_some() && self.setting("buildCommand").is_none();
        (is_preset_alone && (self.has("index.html") || self.has_functions()))
            .then(|| self.change(self.preset(None)))
    }

    /// Plain files, with no `package.json` for a preset or a command to run.
    pub(super) fn nothing_to_build(&self) -> Option<Diagnosis> {
        let keys = ["framework", "installCommand", "buildCommand", "outputDirectory"];
        (self.has("index.html") && !self.has("package.json"))
            .then(|| self.change(keys.map(|key| (key, None)).into()))
    }

    /// Commands of npm's, where there is no script or no `package.json` for them, and Vercel needs none.
    pub(super) fn scriptless(&self) -> Option<Diagnosis> {
        let package = self.json("package.json");
        let is_served = self.listed_framework().is_some()
            || self.has("requirements.txt")
            || self.has_functions();
        let own = |key, pattern: &Pattern| {
            self.setting(key).filter(|it| pattern.matches(it)).map(|_| (key, None))
        };
        let install = own("installCommand", &INSTALL).filter(|_| package.is_null());
        let build =
            own("buildCommand", &BUILD).filter(|_| package["scripts"].get("build").is_none());
        let changes: Vec<Setting> = install.into_iter().chain(build).collect();
        (is_served && !changes.is_empty()).then(|| self.change(changes))
    }

    /// A build command that only installs has written nothing.
    pub(super) fn only_installs(&self) -> Option<Diagnosis> {
        self.json("package.json")["scripts"].get("build")?;
        self.setting("buildCommand").filter(|it| INSTALL.matches(it))?;
        Some(self.change(vec![("buildCommand", None)]))
    }

    /// A command of the person's own that names what the app lacks, where the default would do.
    pub(super) fn needless_command(&self) -> Option<Diagnosis> {
        let (package, missing) = (self.json("package.json"), self.subject()?);
        let scripts = package["scripts"].as_object().filter(|it| it.contains_key("build"))?;
        let is_scripted =
            scripts.values().any(|it| it.as_str().is_some_and(|it| it.contains(missing)));
        let is_idle = |command: &str| {
            let runs_app = [" build", " dev", " start"].iter().any(|it| command.ends_with(it));
            runs_app && !command.contains(['/', '&', ';'])
        };
        // Vercel finds Turborepo's top by itself.
        let is_single = |command: &str| !command.trim_start_matches("cd ../.. && ").contains('&');
        let key = match (self.setting("installCommand"), self.setting("buildCommand")) {
            (Some(install), _) if is_idle(&install) || install.starts_with('`') => "installCommand",
            (Some(install), _)
                if install.ends_with(&format!(" run {missing}")) && !install.contains('&') =>
            {
                "installCommand"
            }
            (_, Some(build)) if build.contains(missing) && is_single(&build) && !is_scripted => {
                "buildCommand"
            }
            // The shell runs what a command in backticks prints.
            (_, Some(build)) if build.starts_with('`') => "buildCommand",
            _ => return None,
        };
        Some(self.change(vec![(key, None)]))
    }

    /// A build command that starts the server never ends, or misses what a build would have written.
    pub(super) fn starts_server(&self) -> Option<Diagnosis> {
        self.json("package.json")["scripts"].get("build")?;
        let is_start = self.setting("buildCommand").is_some_and(|it| START.matches(&it));
        is_start.then(|| self.change(vec![("buildCommand", None)]))
    }

    /// A command of the person's own builds the app, and not the packages beside it.
    pub(super) fn unbuilt_package(&self) -> Option<Diagnosis> {
        let version = &self.json("package.json")["dependencies"][self.subject()?];
        version.as_str().filter(|it| it.starts_with("workspace:"))?;
        let own = self.setting("buildCommand");
        let own = own.filter(|it| !it.contains("turbo") && !it.contains("..."))?;
        // Vercel's default is Turborepo's build of the app and all that it needs.
        if !own.contains(['&', ';']) && self.evidence.checkout.json("turbo.json").is_object() {
            return Some(self.change(vec![("buildCommand", None)]));
        }
        Some(undecided(
            "It is a workspace's package: check that the build command builds it first.",
        ))
    }

    /// Commands run in the root directory, so need not go into it, nor into a folder that the app has left.
    pub(super) fn command_directory(&self) -> Diagnosis {
        let trail = self.trail();
        let folder = trail.entered().unwrap_or_default();
        let is_here =
            self.root.trim_end_matches('/') == folder || self.listed_framework().is_some();
        let top = self.evidence.checkout.json("vercel.json");
        let is_from_top = self.root == format!("{folder}/")
            && top["outputDirectory"].as_str().is_some_and(|it| it.starts_with(&self.root));
        match self.without_folder(folder) {
            changes if is_here && !changes.is_empty() => self.change(changes),
            // The file at the top counts where the root directory has none. Next.js must be in that directory.
            _ if is_from_top && self.setting("framework").as_deref() != Some("nextjs") => {
                self.change(vec![("rootDirectory", None)])
            }
            _ => undecided("Correct the command, in `vercel.json` if that gives it."),
        }
    }

    /// Vercel's verdict alone shows that, where the files show that the folder is not there.
    pub(super) fn entered_again(&self) -> Option<Diagnosis> {
        let (trail, paths) = (self.trail(), &self.evidence.checkout.paths);
        let folder = trail.entered().filter(|it| self.root == format!("{it}/"))?;
        let inner = format!("{}{folder}/", self.root);
        (!paths.is_empty() && !paths.iter().any(|it| it.starts_with(&inner))).then(|| {
            let mut found = self.command_directory();
            found.finding = format!("Commands start in `{folder}` already. {}", found.finding);
            found
        })
    }

    /// Whether a command goes into a folder, and then does something above it.
    pub(super) fn passes_through(&self, folder: &str) -> bool {
        let mut commands =
            ["installCommand", "buildCommand"].into_iter().filter_map(|it| self.setting(it));
        commands.any(|it| {
            it.split_once(folder).is_some_and(|it| !folder.is_empty() && it.1.contains(" .."))
        })
    }

    /// The settings that lead into a folder, as they would be from inside it.
    pub(super) fn without_folder(&self, folder: &str) -> Vec<Setting> {
        if self.passes_through(folder) {
            return Vec::new();
        }
        let keys = ["installCommand", "buildCommand", "outputDirectory"];
        let changes = keys.into_iter().filter_map(|key| {
            let value = self.setting(key)?.replace(&format!("./{folder}"), folder);
            let value = value.replace(&format!("{folder}/ "), &format!("{folder} "));
            let inner = match key {
                "outputDirectory" => value.strip_prefix(&format!("{folder}/"))?.to_owned(),
                _ => match value.strip_prefix(&format!("cd {folder} && ")) {
                    Some(rest) => rest.to_owned(),
                    None => value.replace(&format!(" --prefix {folder}"), ""),
                },
            };
            (inner != value).then_some((key, Some(inner)))
        });
        changes.collect()
    }
}
