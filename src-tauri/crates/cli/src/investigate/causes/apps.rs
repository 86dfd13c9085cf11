//! The apps that a repository holds outside the root directory.

use super::Case;
use super::frameworks::{framework_in, is_server};
use crate::investigate::trail::is_package;

/// What is in these is seldom the site.
const ASIDES: &[&str] = &[
    "example",
    "examples",
    "template",
    "templates",
    "test",
    "tests",
    "fixtures",
    "archive",
    "backup",
    "legacy",
    "old",
    "vendor",
];

pub(super) struct App<'a> {
    /// Empty, or with a `/` at its end.
    pub folder: &'a str,
    pub framework: Option<&'static str>,
}

impl Case<'_> {
    pub(super) fn other_apps(&self) -> Vec<App<'_>> {
        let checkout = &self.evidence.checkout;
        let mut apps: Vec<App> = Vec::new();
        for path in &checkout.paths {
            let (folder, file) = path.split_at(path.rfind('/').map_or(0, |at| at + 1));
            let is_next = file.starts_with("next.config.");
            if folder != self.root && (is_next || is_package(file)) {
                let package = checkout.json(&format!("{folder}package.json"));
                // A library has a framework among its dependencies too.
                let is_library =
                    package.get("exports").or(package.get("peerDependencies")).is_some();
                let listed = framework_in(&package).filter(|_| !is_library);
                let framework = is_next.then_some("nextjs").or(listed);
                match apps.iter_mut().find(|it| it.folder == folder) {
                    Some(app) => app.framework = app.framework.or(framework),
                    None => apps.push(App { folder, framework }),
                }
            }
        }
        apps
    }
}

impl App<'_> {
    pub fn path(&self) -> &str {
        self.folder.trim_end_matches('/')
    }

    pub fn shown(&self) -> String {
        format!("`{:.40}`", if self.folder.is_empty() { "." } else { self.path() })
    }

    pub fn is_server(&self) -> bool {
        self.framework.is_some_and(is_server)
    }

    pub fn is_aside(&self) -> bool {
        self.folder.to_lowercase().split(['/', '-', '_']).any(|part| ASIDES.contains(&part))
    }

    pub fn name(&self) -> String {
        name_of(self.folder)
    }
}

pub(super) fn name_of(folder: &str) -> String {
    folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_lowercase()
}
