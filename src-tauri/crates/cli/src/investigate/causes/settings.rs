//! What a build's settings were, and how one is changed.

use countersign_policy::text::series;
use serde_json::Value;

use super::{Case, rebuild};
use crate::investigate::diagnosis::{Change, Diagnosis, Kind};

/// A setting's key and its new value. `None` is the default.
pub(super) type Setting = (&'static str, Option<String>);

impl Case<'_> {
    /// What the build ran with.
    pub(super) fn setting(&self, key: &str) -> Option<String> {
        let in_file = self.json("vercel.json").get(key).cloned();
        let built = self.at.settings();
        let value = match in_file {
            Some(value) => value,
            None if built.is_empty() => self.evidence.production.project.setting(key).into(),
            None => built.get(key).cloned().unwrap_or_default(),
        };
        value.as_str().map(String::from)
    }

    /// The fix, unless `vercel.json` would override it or the project has it already.
    pub(super) fn change(&self, mut settings: Vec<Setting>) -> Diagnosis {
        settings.retain(|(key, value)| *key == "rootDirectory" || self.setting(key) != *value);
        if settings.is_empty() {
            return undecided("The right value is not known.");
        }
        let told = settings.iter().map(|(key, value)| match value {
            Some(value) => format!("{key} should be `{value}`"),
            None if *key == "framework" => "framework should be Other".to_owned(),
            None => format!("{key} should be the default"),
        });
        let why = format!("The setting {}.", series(told, "and"));
        let file = self.json("vercel.json");
        // With `builds`, Vercel ignores the project's build settings.
        let keys = settings.iter().map(|it| it.0);
        let is_ignored = keys.clone().any(|it| !matches!(it, "rootDirectory" | "nodeVersion"));
        let mut overriding = keys.chain(is_ignored.then_some("builds"));
        if let Some(key) = overriding.find(|key| file.get(key).is_some()) {
            let why = format!("{why} Change it in `vercel.json`, which overrides the project.");
            return undecided(&why).at(Some(self.key_in("vercel.json", key)));
        }
        let project = &self.evidence.production.project;
        settings.retain(|(key, value)| project.setting(key) != value.as_deref());
        if settings.is_empty() {
            return rebuild(
                Kind::WrongSettings,
                format!("{why} It has been changed since."),
                Vec::new(),
            );
        }
        let reach = if self.at.is_production() { "" } else { " Production is built with it too." };
        let why = why + reach;
        let settings =
            settings.into_iter().map(|(key, value)| (key.to_owned(), Value::from(value)));
        rebuild(Kind::WrongSettings, why, vec![Change::Settings(settings.collect())])
    }
}

pub(super) fn undecided(why: &str) -> Diagnosis {
    Diagnosis::new(Kind::WrongSettings, why)
}
