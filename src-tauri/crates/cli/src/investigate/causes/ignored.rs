//! Files that are committed, and that `.vercelignore` keeps from the build.

use std::path::Path;

use countersign_logs::{Pattern, Place};
use ignore::gitignore::GitignoreBuilder;

use super::Case;
use crate::investigate::diagnosis::{Diagnosis, Kind};

/// The first path of an error is what it misses; a later one is what asked for that.
static MISSED: Pattern = Pattern::any(&[
    r"(?:find module|ENOENT|MODULE_NOT_FOUND|Could not (?:load|read))[^/]*/vercel/path0/([^'\x22\s]+)",
]);

impl Case<'_> {
    pub(super) fn ignored(&self) -> Option<Diagnosis> {
        let checkout = &self.evidence.checkout;
        // The root directory's own file takes the place of the top's.
        let (folder, rules) = [self.root.as_str(), ""]
            .into_iter()
            .find_map(|it| Some((it, checkout.files.get(&format!("{it}.vercelignore"))?)))?;
        let missed = self.missed_file()?;
        let mut builder = GitignoreBuilder::new("");
        for rule in rules.lines() {
            builder.add_line(None, rule).ok()?;
        }
        let matcher = builder.build().ok()?;
        // No rule brings a file back whose folder is left out.
        let parts = Path::new(missed.strip_prefix(folder)?).ancestors().enumerate();
        let named = parts.filter(|it| it.1.file_name().is_some());
        let found = named.map(|(depth, it)| matcher.matched(it, depth > 0));
        let rule = found.filter(|it| it.is_ignore()).last()?.inner()?.original();
        let line = rules.lines().position(|it| it.trim_end() == rule).map(|index| index + 1);
        let why = format!(
            "`{missed}` is committed, but the line `{rule}` of `.vercelignore` keeps it from the build. Narrow or remove that line."
        );
        let place = Place { path: format!("{folder}.vercelignore"), is_from_top: true, line };
        Some(Diagnosis::new(Kind::BrokenBuild, why).at(Some(place)))
    }

    /// Only one that the commit has.
    fn missed_file(&self) -> Option<&str> {
        let paths = &self.evidence.checkout.paths;
        let from_top = MISSED.captured(&self.failure.line).next().map(String::from);
        let named = self.subject().or(self.is_row("root-directory").then_some("package.json"));
        let in_root = named.map(|it| format!("{}{}", self.root, it.trim_start_matches("./")));
        let missed = from_top.or(in_root)?;
        let exact = paths.iter().map(String::as_str).find(|it| *it == missed);
        exact.or_else(|| self.trail().missed_import(paths))
    }
}
