//! Which of Vercel's presets fits a package.

use countersign_logs::Pattern;
use serde_json::Value;

use super::Case;
use super::settings::Setting;
use crate::investigate::diagnosis::{Diagnosis, Kind};

/// Vercel's name, the package, and the command. One that builds on Vite comes before it.
const FRAMEWORKS: &[(&str, &str, &str)] = &[
    ("nextjs", "next", "next build"),
    ("nuxtjs", "nuxt", "nuxt build"),
    ("astro", "astro", "astro build"),
    ("gatsby", "gatsby", "gatsby build"),
    ("remix", "@remix-run/dev", "remix vite:build"),
    ("react-router", "@react-router/dev", "react-router build"),
    ("sveltekit-1", "@sveltejs/kit", ".svelte-kit/output"),
    ("tanstack-start", "@tanstack/react-start", "tanstack-start"),
    ("solidstart-1", "@solidjs/start", "vinxi build"),
    ("hydrogen", "@shopify/hydrogen", "shopify hydrogen build"),
    ("gridsome", "gridsome", "gridsome build"),
    ("umijs", "umi", "umi build"),
    ("ember", "ember-cli", "ember build"),
    ("docusaurus-2", "@docusaurus/core", "docusaurus build"),
    ("angular", "@angular/cli", "> ng build"),
    ("create-react-app", "react-scripts", "react-scripts build"),
    ("vue", "@vue/cli-service", "vue-cli-service build"),
    ("vitepress", "vitepress", "vitepress build"),
    ("parcel", "parcel", "parcel build"),
    ("eleventy", "@11ty/eleventy", "[11ty]"),
    ("hexo", "hexo", "hexo generate"),
    ("preact", "preact-cli", "preact build"),
    ("stencil", "@stencil/core", "stencil build"),
    ("sapper", "sapper", "sapper export"),
    ("brunch", "brunch", "brunch build"),
    ("vite", "vite", "vite build"),
];

pub(super) const WRITE_DIST: [&str; 4] = ["astro", "parcel", "vite", "vue"];
/// Those with no build, whose package has Vercel's name for them.
const SERVERS: [&str; 4] = ["express", "fastify", "hono", "koa"];
/// Those that make one function of the app, and pass over the Python files in `api`.
const PYTHON_APPS: [&str; 4] = ["django", "fastapi", "flask", "python"];

static VITE: Pattern = Pattern::any(&[r#"vite\b[^"&]* build"#]);

impl Case<'_> {
    /// Without its preset, Next.js's middleware is a bare function, and a site is taken for a server.
    pub(super) fn unfit_preset(&self) -> Option<Diagnosis> {
        let (own, preset) = (self.listed_framework()?, self.setting("framework"));
        let is_unfit =
            own == "nextjs" || preset.as_deref().is_some_and(is_server) && !is_server(own);
        // A repository with a server as well may have a project for each.
        let is_meant = self.printed("found potential entrypoints");
        (is_unfit && !is_meant && preset.as_deref() != Some(own))
            .then(|| self.change(self.preset(Some(own))))
    }

    /// A server's preset looks in the output directory if one is set, and Python's passes over `api`.
    pub(super) fn misplaced_entry(&self) -> Option<Diagnosis> {
        let preset = self.setting("framework").filter(|_| self.is_row("entry-point"))?;
        if self.failure.line.contains("in output directory") {
            let is_built =
                self.build_command().is_some_and(|it| it.contains("tsc") || it.contains("build"));
            return (!is_built).then(|| self.change(vec![("outputDirectory", None)]));
        }
        let is_passed_over = self.has("api/index.py") && !self.printed("api/index.py");
        (PYTHON_APPS.contains(&&*preset) && is_passed_over)
            .then(|| self.change(vec![("framework", None)]))
    }

    pub(super) fn unused_function(&self) -> Diagnosis {
        let is_script = |it: &str| it.starts_with("api/") && it.ends_with(".py");
        let is_app = self.setting("framework").is_some_and(|it| PYTHON_APPS.contains(&&*it));
        if is_app && self.subject().is_some_and(is_script) {
            return self.change(vec![("framework", None)]);
        }
        // Only Next.js's preset makes functions of its routes.
        let is_route =
            self.subject().is_some_and(|it| it.contains("app/") || it.contains("pages/"));
        self.unfit_preset().filter(|_| is_route).unwrap_or_else(|| {
            Diagnosis::new(Kind::BrokenBuild, "Correct it or remove it.")
                .at(Some(self.key_in("vercel.json", "functions")))
        })
    }

    pub(super) fn preset(&self, framework: Option<&str>) -> Vec<Setting> {
        self.preset_in(&self.root, framework)
    }

    /// For the app in that folder, with the place to which it writes.
    pub(super) fn preset_in(&self, app: &str, framework: Option<&str>) -> Vec<Setting> {
        let is_usual = |folder: &String| match framework {
            Some("nextjs") => {
                folder == ".next" && self.json("vercel.json")["outputDirectory"] == ".next"
            }
            other => folder == "dist" && other.is_some_and(|it| WRITE_DIST.contains(&it)),
        };
        let own = self.vite_folder_in(app).filter(|it| framework == Some("vite") && it != "dist");
        let folder = own.or(self.setting("outputDirectory").filter(is_usual));
        vec![("framework", framework.map(String::from)), ("outputDirectory", folder)]
    }

    pub(super) fn listed_framework(&self) -> Option<&'static str> {
        framework_in(&self.json("package.json"))
    }

    /// In a monorepo the log may be another package's, so it counts only without `package.json`.
    pub(super) fn framework(&self) -> Option<&'static str> {
        let is_alone = self.json("package.json").is_null() && !self.printed("Packages in scope");
        let ran = FRAMEWORKS.iter().find(|it| is_alone && self.printed(it.2));
        self.listed_framework().or(ran.map(|it| it.0))
    }
}

/// The range that a package asks for, in either of its lists.
pub(super) fn dependency<'a>(package: &'a Value, name: &str) -> Option<&'a str> {
    ["dependencies", "devDependencies"].iter().find_map(|it| package[it][name].as_str())
}

pub(super) fn framework_in(package: &Value) -> Option<&'static str> {
    let has = |name: &str| dependency(package, name).is_some();
    let has_build = package["scripts"].get("build").is_some();
    let server = || SERVERS.into_iter().find(|it| has(it) && !has_build);
    // Many have Vite only for their tests or their stories.
    let is_used =
        |it: &&str| *it != "vite" || !has_build || VITE.matches(&package["scripts"].to_string());
    // Of several, the one that the build runs counts. SvelteKit and others run Vite's command.
    let script = package["scripts"]["build"].as_str().unwrap_or_default();
    let listed = || FRAMEWORKS.iter().filter(|it| has(it.1));
    let run = listed().find(|it| it.0 != "vite" && script.contains(it.2));
    // Next.js does not, so with that command it is a leftover.
    let first = || listed().find(|it| it.0 != "nextjs" || !script.contains("vite build"));
    run.or_else(first).map(|it| it.0).filter(is_used).or_else(server)
}

pub(super) fn has_server(package: &Value) -> bool {
    SERVERS.iter().any(|it| package["dependencies"][it].is_string())
}

pub(super) fn is_server(preset: &str) -> bool {
    SERVERS.contains(&preset) || PYTHON_APPS.contains(&preset)
}

/// The package that brings a framework's program, such as `ng`.
pub(super) fn package_of(program: &str) -> Option<&'static str> {
    FRAMEWORKS.iter().find(|it| command_of(it.0).split(' ').next() == Some(program)).map(|it| it.1)
}

/// Empty for a preset that is not listed here.
pub(super) fn command_of(preset: &str) -> &'static str {
    FRAMEWORKS.iter().find(|it| it.0 == preset).map_or("", |it| it.2.trim_start_matches("> "))
}
