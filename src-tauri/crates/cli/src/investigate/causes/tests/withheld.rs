//! Files of the repository that keep something from the build.

use serde_json::json;

use super::{Failed, VITE};
use crate::investigate::diagnosis::Kind;

const SCRIPT: &str = "Error: Cannot find module '/vercel/path0/web/scripts/map.js'";

#[test]
fn a_committed_file_that_is_ignored_is_traced_to_its_line() {
    let with =
        |rules| Failed::with(SCRIPT).file("web/scripts/map.js", "").file(".vercelignore", rules);
    with("# docs\r\nscripts/\r\n").has_no_fix(Kind::BrokenBuild, ".vercelignore:2");
    with("scripts\n!web/scripts/map.js").has_no_fix(Kind::BrokenBuild, ".vercelignore:1");
    for other in ["/scripts", "*.js\n!map.js"] {
        with(other).has_no_fix(Kind::BrokenBuild, "Check the name's case");
    }
    Failed::with(SCRIPT)
        .file(".vercelignore", "scripts/")
        .has_no_fix(Kind::BrokenBuild, "Check the name's case");
}

#[test]
fn an_import_or_the_whole_root_directory_may_be_ignored() {
    sample!("missing-module")
        .file("lib/Report.tsx", "")
        .file(".vercelignore", "lib")
        .has_no_fix(Kind::BrokenBuild, "`lib/Report.tsx` is committed");
    sample!("root-directory")
        .settings(json!({"rootDirectory": "web"}))
        .file("web/package.json", VITE)
        .file(".vercelignore", "web")
        .has_no_fix(Kind::BrokenBuild, ".vercelignore:1");
}

#[test]
fn the_root_directorys_own_rules_take_the_place_of_the_tops() {
    let with = |own| {
        Failed::with(SCRIPT)
            .settings(json!({"rootDirectory": "web"}))
            .file("web/scripts/map.js", "")
            .file(".vercelignore", "scripts/")
            .file("web/.vercelignore", own)
    };
    with("/scripts").has_no_fix(Kind::BrokenBuild, "web/.vercelignore:1");
    with("docs").has_no_fix(Kind::BrokenBuild, "Check the name's case");
}

#[test]
fn removing_node_env_is_no_fix_while_npmrc_leaves_the_same_packages_out() {
    let with = |npmrc| {
        Failed::with("sh: line 1: vite: command not found")
            .file("package.json", VITE)
            .file(".npmrc", npmrc)
            .variables(&["NODE_ENV"])
    };
    with("fund=false\nomit = dev").has_no_fix(Kind::WrongSettings, ".npmrc:2");
    let report = super::report(&with("_authToken=hunter2\nomit=dev").read().0);
    assert!(!report.to_string().contains("hunter2"), "{report}");
    with("# omit=dev").gets_fix(Kind::WrongSettings, json!(["NODE_ENV"]));
}

#[test]
fn a_stale_lock_file_may_be_another_managers() {
    let stale = || sample!("lock-file").file("pnpm-lock.yaml", "");
    stale().has_no_fix(Kind::BrokenBuild, "Install, and commit it.");
    stale()
        .file("package-lock.json", "")
        .has_no_fix(Kind::BrokenBuild, "has `package-lock.json` and `pnpm-lock.yaml`");
}
