//! What moving the root directory to another app takes, and what stands in its way.

use countersign_logs::{Cause, Pattern};
use countersign_policy::text::series;
use serde_json::Value;

use super::Case;
use super::apps::{App, name_of};
use super::frameworks::package_of;
use super::settings::Setting;
use crate::investigate::diagnosis::Diagnosis;

/// What a site would lack, though its build passes.
const RULES: [&str; 5] = ["crons", "rewrites", "routes", "redirects", "headers"];

static BACK_END: Pattern = Pattern::any(&[r"\b(?:back-?end|server|api)\b"]);

impl Case<'_> {
    pub(super) fn move_to(&self, app: &App) -> Diagnosis {
        let (mut found, config) = (self.change(self.settings_for(app)), self.json("vercel.json"));
        let keys = RULES.iter().filter(|it| found.fix.is_some() && config.get(it).is_some());
        let keys = series(keys.map(|it| format!("`{it}`")), "and");
        if !keys.is_empty() {
            found.finding +=
                &format!(" The {keys} of the present `vercel.json` may need moving too.");
        }
        found
    }

    fn settings_for(&self, app: &App) -> Vec<Setting> {
        let folder = Some(app.path().to_owned()).filter(|it| !it.is_empty());
        let mut settings = vec![("rootDirectory", folder)];
        if self.brings_settings(app) {
            return settings;
        }
        let has_preset = self.setting("framework").is_some();
        if app.framework.is_some() && (has_preset || !self.is_row("no-framework")) {
            settings.extend(self.preset_in(app.folder, app.framework));
        }
        let is_open = |it: &Setting| settings.iter().all(|set| set.0 != it.0);
        let inner: Vec<_> = self.without_folder(app.path()).into_iter().filter(is_open).collect();
        settings.extend(inner.into_iter().filter(|_| !app.folder.is_empty()));
        settings
    }

    /// Why the move would fail, or would pass and ship the wrong thing. A clause.
    pub(super) fn bar_to(&self, app: &App, wanted: Option<&str>) -> Option<&'static str> {
        if self.has_unfit_config(app) {
            Some("the `vercel.json` there must be corrected first")
        } else if self.passes_through(app.path()) {
            Some("a command goes into it and out again, and must be corrected first")
        } else if self.was_built_in(app) {
            None
        } else if self.leaves_functions(app) {
            Some("that would leave out the functions in `api`")
        } else if self.lacks_program(app) {
            Some("its `package.json` does not name that program either")
        } else if self.would_be_left_out(app.folder) {
            Some("NODE_ENV would keep the program from being installed there too")
        } else {
            self.is_another_app(app, wanted).then_some("that looks like another app than this one")
        }
    }

    pub(super) fn was_built_in(&self, app: &App) -> bool {
        let good = self.evidence.last_good.as_ref();
        good.and_then(|it| it.setting("rootDirectory")?) == Some(app.path())
    }

    /// Only a program that a script runs counts: a preset's own goes with the preset.
    fn lacks_program(&self, app: &App) -> bool {
        let package = self.evidence.checkout.json(&format!("{}package.json", app.folder));
        let program =
            self.subject().filter(|it| self.is(Cause::Program) && package_of(it).is_none());
        program.is_some_and(|it| !package.to_string().contains(it))
    }

    fn leaves_functions(&self, app: &App) -> bool {
        self.has_functions()
            && app.folder.starts_with(&self.root)
            && !self.has_functions_in(app.folder)
    }

    /// The project's name and its root directory say which app was meant.
    fn is_another_app(&self, app: &App, wanted: Option<&str>) -> bool {
        let (name, project) = (name_of(&self.root), &self.evidence.production.project.name);
        let is_for_server = BACK_END.matches(&name)
            || BACK_END.matches(project) && self.other_apps().iter().any(App::is_server);
        let is_unlike = app.framework.zip(wanted).is_some_and(|(own, wanted)| own != wanted)
            || self.root.starts_with("apps/") && app.folder.starts_with("apps/");
        !format!("-{}", app.name()).ends_with(&format!("-{name}"))
            && (app.is_aside()
                || is_for_server && app.framework.is_some() && !app.is_server()
                || is_unlike && !app.folder.starts_with(&self.root))
    }

    /// Whether its own `vercel.json` would take the present one's place, and leave nothing to change.
    fn brings_settings(&self, app: &App) -> bool {
        let own = self.evidence.checkout.json(&format!("{}vercel.json", app.folder));
        let project = &self.evidence.production.project;
        let is_open = |key: &&str| own.get(key).is_none() && project.setting(key).is_some();
        let preset = own.get("framework").map_or(project.setting("framework"), Value::as_str);
        own.is_object()
            && self.json("vercel.json").is_object()
            && preset == app.framework
            && !["installCommand", "buildCommand", "outputDirectory"].iter().any(is_open)
    }

    /// It would count from then on, and is not valid or is written for the top.
    fn has_unfit_config(&self, app: &App) -> bool {
        let (checkout, path) = (&self.evidence.checkout, format!("{}vercel.json", app.folder));
        let enters = |text: &String| text.contains(&format!("cd {} ", app.path()));
        let config = checkout.json(&path);
        let clashes = ["builds", "functions"].iter().all(|key| config.get(key).is_some());
        checkout.files.get(&path).is_some_and(|it| config.is_null() || clashes || enters(it))
    }
}
