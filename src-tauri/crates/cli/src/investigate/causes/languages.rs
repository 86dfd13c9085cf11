//! Builds that call a language which the build machine lacks.

use super::Case;
use super::settings::undecided;
use crate::investigate::diagnosis::Diagnosis;

const FETCH_FLUTTER: &str = "git clone --depth 1 -b stable https://github.com/flutter/flutter.git /tmp/flutter && export PATH=/tmp/flutter/bin:$PATH";

impl Case<'_> {
    pub(super) fn other_language(&self) -> Diagnosis {
        self.flutter().unwrap_or_else(|| {
            undecided("The install command must fetch it, and later ones call it by its path.")
        })
    }

    /// `flutter build` gets the app's packages by itself.
    fn flutter(&self) -> Option<Diagnosis> {
        let is_flutters = |it: &String| it.split("&&").all(|it| it.trim().starts_with("flutter "));
        let build = self.setting("buildCommand").filter(is_flutters)?;
        let install = self.setting("installCommand");
        let is_plain = install.is_none_or(|it| it.trim() == "flutter pub get")
            && build.contains("flutter build web")
            && !self.moves_output();
        let needs_older = build.contains("--web-renderer")
            || [".fvmrc", ".fvm/fvm_config.json"].iter().any(|it| self.has(it));
        (is_plain && !needs_older && self.subject() == Some("flutter")).then(|| {
            let mut found = self.change(vec![
                ("installCommand", None),
                ("buildCommand", Some(format!("{FETCH_FLUTTER} && {build}"))),
                ("outputDirectory", Some("build/web".to_owned())),
            ]);
            found.finding += " That builds with the latest stable Flutter.";
            found
        })
    }
}
