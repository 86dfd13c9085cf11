//! From a log, settings, variables and files to the steps that are drafted.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, from_value, json};

use crate::investigate::checkout::Checkout;
use crate::investigate::diagnosis::{self, Kind};
use crate::investigate::draft;
use crate::investigate::evidence::Evidence;
use crate::investigate::tests::{failing, report, traffic};
use crate::investigate::trail::Trail;

const VITE: &str = r#"{"scripts": {"build": "vite build"}, "devDependencies": {"vite": "7"}}"#;
const NEXT: &str = r#"{"scripts": {"build": "next build"}, "dependencies": {"next": "16"}}"#;

macro_rules! sample {
    ($name:literal) => {
        Failed::with(include_str!(concat!("../../../../../logs/samples/", $name, ".txt")))
    };
}

mod commands;
mod folders;
mod moves;
mod named;
mod presets;
mod repository;
mod values;
mod withheld;

struct Failed(Evidence);

impl Failed {
    fn with(log: &str) -> Self {
        Self(failing(&[("ERROR", "b"), ("READY", "a")], &log.replace("!! ", ""))).variables(&[])
    }

    fn variables(mut self, names: &[&str]) -> Self {
        let entry = |key| json!({"key": key, "target": ["production"], "updatedAt": 1});
        self.0.variables =
            from_value(json!({"envs": names.iter().map(entry).collect::<Value>()})).ok();
        self
    }

    fn settings(mut self, mut project: Value) -> Self {
        (project["id"], project["name"]) = (json!("prj_1"), json!("web"));
        self.0.production.project = from_value(project).unwrap();
        self
    }

    fn record(mut self, mut fields: Value) -> Self {
        (fields["id"], fields["readyState"], fields["createdAt"]) =
            (json!("dpl_0"), json!("ERROR"), json!(1000));
        self.0.examined = from_value(fields).ok();
        self
    }

    fn file(mut self, path: &str, text: &str) -> Self {
        self.0.checkout.paths.push(path.to_owned());
        self.0.checkout.files.insert(path.to_owned(), text.to_owned());
        self
    }

    /// With only those files that an investigation would have come to.
    fn read(mut self) -> Self {
        let Some(failure) = super::failure(&self.0) else { return self };
        let trail = Trail { root: &super::root(&self.0), failure: &failure, is_build: true };
        let checkout = &mut self.0.checkout;
        let mut all = std::mem::take(&mut checkout.files);
        checkout.paths.retain(|_| trail.needs_list());
        let mut fetch = |paths: BTreeSet<String>| -> BTreeMap<_, _> {
            paths.iter().filter_map(|it| all.remove_entry(it)).collect()
        };
        let mut at_hand = fetch(trail.first(&checkout.paths));
        at_hand.extend(fetch(trail.walk(&checkout.paths, &at_hand).wanted));
        *checkout = Checkout::of(trail, std::mem::take(&mut checkout.paths), at_hand);
        self
    }

    fn actions(&self) -> Vec<Value> {
        let drafts = draft::proposals(&self.0, &diagnosis::of(&self.0));
        let steps = drafts.first().and_then(|it| it["steps"].as_array()).into_iter().flatten();
        steps.map(|step| step["action"].clone()).collect()
    }

    /// The settings that are changed, or the names of the variables, before the redeploy.
    #[track_caller]
    fn gets_fix(self, kind: Kind, expected: Value) {
        let read = self.read();
        let (actions, found) = (read.actions(), diagnosis::of(&read.0));
        let at = actions.iter().position(|it| it["type"] == "redeploy").expect(&found.finding);
        let changes =
            actions[..at].iter().map(|it| it.get("settings").unwrap_or(&it["name"]).clone());
        assert_eq!((found.kind, changes.collect::<Value>()), (kind, expected), "{}", found.finding);
    }

    #[track_caller]
    fn has_no_fix(self, kind: Kind, words: &str) {
        let read = self.read();
        let report = report(&read.0);
        assert!(report.diagnosis == kind && report.to_string().contains(words), "{report}");
        assert!(read.actions().is_empty(), "{report}");
    }
}

#[test]
fn one_plan_sets_every_variable_that_is_missing() {
    Failed::with("[EnvInvalidVariables] DB_URL is missing")
        .gets_fix(Kind::MissingVariable, json!(["DB_URL"]));
    Failed::with("TypeError: Invalid URL: undefined\n    at f (/vercel/path0/next.config.js:2:9)")
        .file("next.config.js", "const a = process.env.OTHER_URL;\nnew URL(process.env.CMS_URL);\n")
        .gets_fix(Kind::MissingVariable, json!(["CMS_URL"]));
    sample!("clerk").gets_fix(
        Kind::MissingVariable,
        json!(["CLERK_SECRET_KEY", "NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY"]),
    );
    sample!("validator.list")
        .gets_fix(Kind::MissingVariable, json!(["DATABASE_URL", "MAIL_KEY", "SITE_URL"]));
    sample!("schema").gets_fix(Kind::MissingVariable, json!(["MAIL_KEY"]));
}

#[test]
fn a_variable_that_a_library_does_not_name_is_looked_for_in_the_code() {
    let client = "createClient(process.env.SUPABASE_URL, process.env.SUPABASE_ANON_KEY)";
    let found = sample!("supabase")
        .file("lib/supabase.ts", client)
        .file(".env.example", "SUPABASE_ADMIN_KEY=");
    found
        .variables(&["SUPABASE_ANON_KEY"])
        .gets_fix(Kind::MissingVariable, json!(["SUPABASE_URL"]));
    sample!("supabase")
        .file("lib/supabase.ts", "")
        .has_no_fix(Kind::MissingVariable, "lib/supabase.ts");
    sample!("secret-reference").has_no_fix(Kind::MissingVariable, "MAIL_KEY");
}

#[test]
fn a_variable_that_turborepo_holds_back_needs_listing_and_not_setting() {
    let log = "• Packages in scope: web\nweb:build: Error: MAIL_KEY is not set";
    let with = |env| {
        Failed::with(log)
            .file("turbo.json", &json!({"tasks": {"build": {"env": [env]}}}).to_string())
    };
    with("OTHER")
        .variables(&["MAIL_KEY"])
        .has_no_fix(Kind::MissingVariable, "not listed in `turbo.json`");
    with("MAIL_*").gets_fix(Kind::MissingVariable, json!(["MAIL_KEY"]));
}

#[test]
fn a_registry_that_refuses_gets_a_token_and_never_a_bare_retry() {
    let npmrc =
        || sample!("registry-refusal").file(".npmrc", "//packages.example/:_authToken=${UI_TOKEN}");
    sample!("registry-refusal").has_no_fix(Kind::MissingVariable, "NPM_RC");
    npmrc().variables(&["UI_TOKEN"]).gets_fix(Kind::MissingVariable, json!(["UI_TOKEN"]));
    npmrc().gets_fix(Kind::MissingVariable, json!(["UI_TOKEN"]));
}

#[test]
fn a_wrong_setting_gets_the_value_that_the_log_or_the_repository_shows() {
    let next = || json!({"framework": "nextjs"});
    for (failed, right) in [
        (
            sample!("output-directory").settings(json!({"outputDirectory": "build"})),
            json!({"outputDirectory": "dist"}),
        ),
        (
            sample!("next-output")
                .settings(json!({"framework": "nextjs", "outputDirectory": "out"})),
            json!({"outputDirectory": null}),
        ),
        (
            sample!("no-framework").settings(next()).file("package.json", VITE),
            json!({"framework": "vite"}),
        ),
        (
            sample!("no-framework").settings(next()).file("web/next.config.ts", ""),
            json!({"rootDirectory": "web"}),
        ),
        (
            sample!("no-framework").file("package.json", "{}").file("web/package.json", ""),
            json!({"rootDirectory": "web"}),
        ),
        (
            Failed::with(
                "Error: No Output Directory named \"public\" found after the Build completed.",
            )
            .file("package.json", "{}")
            .file("apps/blog/next.config.mjs", ""),
            json!({"rootDirectory": "apps/blog", "framework": "nextjs"}),
        ),
        (
            sample!("root-directory")
                .settings(json!({"rootDirectory": "site"}))
                .file("package.json", NEXT),
            json!({"rootDirectory": null, "framework": "nextjs"}),
        ),
        (
            sample!("node-retired").settings(json!({"nodeVersion": "18.x"})),
            json!({"nodeVersion": "24.x"}),
        ),
        (
            sample!("node-unfit").settings(json!({"nodeVersion": "22.x"})),
            json!({"nodeVersion": "24.x"}),
        ),
        (
            sample!("wrong-package-manager")
                .settings(json!({"installCommand": "npm i"}))
                .file("pnpm-lock.yaml", ""),
            json!({"installCommand": null}),
        ),
        (
            sample!("change-directory")
                .settings(json!({"rootDirectory": "site", "installCommand": "cd site && npm ci"})),
            json!({"installCommand": "npm ci"}),
        ),
        (
            sample!("prisma-generate"),
            json!({"buildCommand": "npx prisma generate && npm run build"}),
        ),
    ] {
        failed.gets_fix(Kind::WrongSettings, json!([right]));
    }
    assert_eq!(sample!("node-openssl").actions()[0]["value"], "--openssl-legacy-provider");
    let left_out = Failed::with("sh: line 1: vite: command not found").file("package.json", VITE);
    assert_eq!(left_out.variables(&["NODE_ENV"]).actions()[0]["type"], "remove_env");
}

#[test]
fn a_setting_is_not_changed_if_a_file_overrides_it_or_its_value_is_a_guess() {
    sample!("output-directory")
        .file("vercel.json", "{\n\"outputDirectory\": \"build\"\n}")
        .has_no_fix(Kind::WrongSettings, "vercel.json:2");
    sample!("output-directory")
        .file("vercel.json", r#"{"builds": []}"#)
        .has_no_fix(Kind::WrongSettings, "vercel.json:1");
    sample!("node-retired")
        .file("package.json", r#"{"engines": {"node": "18.x"}}"#)
        .has_no_fix(Kind::WrongSettings, "package.json:1");
    sample!("no-package")
        .file("api/package.json", "{}")
        .file("web/package.json", "{}")
        .has_no_fix(Kind::WrongSettings, "`api` or `web`");
}

#[test]
fn a_setting_that_has_been_put_right_since_needs_only_a_redeploy() {
    let failed = sample!("output-directory").settings(json!({"outputDirectory": "dist"}));
    failed
        .record(json!({"projectSettings": {"outputDirectory": "build"}}))
        .gets_fix(Kind::WrongSettings, json!([]));
}

#[test]
fn a_limit_or_a_bad_key_is_named() {
    sample!("function-count").has_no_fix(Kind::BrokenBuild, "allows 12 functions");
    sample!("build-time").has_no_fix(Kind::BrokenBuild, "limit of 45 minutes");
    sample!("unknown-key")
        .file("vercel.json", "{\n\"rewrite\": []\n}")
        .has_no_fix(Kind::BrokenBuild, "vercel.json:2");
}

#[test]
fn a_failed_download_is_never_taken_for_a_fault_in_the_code() {
    sample!("font-download").gets_fix(Kind::FlakyBuild, json!([]));
    sample!("rate-limit").has_no_fix(Kind::Unknown, "limits its rate");
    sample!("page-for-data").has_no_fix(Kind::Unknown, "not known");
    let log =
        format!("Error: Cannot find module './icons'\n{}Error: read ECONNRESET", "\n".repeat(9));
    Failed::with(&log).has_no_fix(Kind::Unknown, "A download failed too");
}

#[test]
fn vercels_own_code_and_step_count_where_the_log_does_not_tell() {
    let coded = json!({"errorCode": "NEXT_NO_VERSION", "errorMessage": "It went wrong"});
    Failed::with("").record(coded).has_no_fix(Kind::WrongSettings, "expects a Next.js app");
    let later = json!({"errorStep": "deployStep", "errorMessage": "The region is closed"});
    sample!("network").record(later).has_no_fix(Kind::Unknown, "The region is closed");
}

#[test]
fn a_new_build_is_checked_and_taken_back_only_if_something_healthy_is_live() {
    let mut failed = sample!("network");
    assert_eq!(failed.actions()[1], json!({"type": "verify"}));
    failed.0.traffic = traffic(50, 0, "");
    assert_eq!(failed.actions()[1], json!({"type": "verify", "otherwise": "rollback"}));
    assert_eq!(failed.settings(json!({"autoAssignCustomDomains": false})).actions().len(), 1);
}

#[test]
fn a_preset_that_looks_in_the_same_folder_is_no_fix() {
    let failed = || {
        Failed::with("Error: No Output Directory named \"dist\" found after the Build completed.")
            .file("package.json", VITE)
    };
    failed().has_no_fix(Kind::WrongSettings, "not known");
    failed()
        .file("vite.config.ts", "export default { build: { outDir: './site/' } };")
        .gets_fix(Kind::WrongSettings, json!([{"outputDirectory": "site"}]));
}
