//! When the root directory is moved, and when that is left to the person.

use serde_json::json;

use super::{Failed, NEXT, VITE};
use crate::investigate::diagnosis::{self, Kind};

#[test]
fn another_app_does_not_take_the_place_of_the_one_that_was_chosen() {
    let lacks = |root: &str, preset: &str| {
        Failed::with(&format!("The specified Root Directory \"{root}\" does not exist."))
            .settings(json!({"rootDirectory": root, "framework": preset}))
            .file("site/package.json", NEXT)
    };
    lacks("web", "nextjs").gets_fix(Kind::WrongSettings, json!([{"rootDirectory": "site"}]));
    lacks("web", "astro").has_no_fix(Kind::WrongSettings, "another app");
    lacks("shop-backend", "nextjs").has_no_fix(Kind::WrongSettings, "another app");
    for (root, other) in [("apps/admin", "apps/shop"), ("", "old-site")] {
        sample!("no-framework")
            .settings(json!({"rootDirectory": root, "framework": "nextjs"}))
            .file(&format!("{other}/package.json"), NEXT)
            .has_no_fix(Kind::WrongSettings, "another app");
    }
}

#[test]
fn functions_are_not_left_behind_and_rules_not_without_a_word() {
    let failed = || {
        sample!("missing-program")
            .settings(json!({"framework": "vite"}))
            .file("web/package.json", VITE)
    };
    failed().gets_fix(Kind::WrongSettings, json!([{"rootDirectory": "web"}]));
    failed().file("api/orders.js", "").has_no_fix(Kind::WrongSettings, "leave out the functions");
    let with_rules = failed().file("vercel.json", r#"{"crons": []}"#).read();
    let finding = diagnosis::of(&with_rules.0).finding;
    assert!(finding.contains("`crons` of the present `vercel.json`"), "{finding}");
}

#[test]
fn an_apps_own_vercel_json_takes_the_place_of_the_one_at_the_top() {
    let top = json!({"buildCommand": "cd apps/web && npm run build", "outputDirectory": "apps/web/.next"});
    let failed = || {
        sample!("no-framework")
            .settings(json!({"framework": "nextjs"}))
            .file("package.json", VITE)
            .file("vercel.json", &top.to_string())
            .file("apps/web/package.json", NEXT)
    };
    failed().has_no_fix(Kind::WrongSettings, "Change it in `vercel.json`");
    failed()
        .file("apps/web/vercel.json", "{}")
        .gets_fix(Kind::WrongSettings, json!([{"rootDirectory": "apps/web"}]));
}

#[test]
fn a_folder_inside_an_app_gives_way_to_that_app() {
    sample!("next-output")
        .settings(json!({"rootDirectory": "app", "framework": "nextjs"}))
        .file("package.json", NEXT)
        .file("admin/package.json", NEXT)
        .file("admin/vercel.json", "{}")
        .gets_fix(Kind::WrongSettings, json!([{"rootDirectory": null}]));
}

#[test]
fn no_move_is_drafted_to_where_the_build_would_fail_too() {
    Failed::with("sh: line 1: prisma: command not found")
        .settings(json!({"framework": "vite"}))
        .file("web/package.json", VITE)
        .has_no_fix(Kind::WrongSettings, "does not name that program");
    sample!("no-framework")
        .file("web/package.json", NEXT)
        .file("web/vercel.json", r#"{"builds": [], "functions": {}}"#)
        .has_no_fix(Kind::WrongSettings, "must be corrected first");
}

#[test]
fn a_vercel_json_that_fits_the_app_does_not_keep_the_root_from_moving() {
    let with = |folder: &str| {
        sample!("no-framework")
            .settings(json!({"framework": "nextjs"}))
            .file("vercel.json", &json!({"outputDirectory": folder}).to_string())
            .file("web/package.json", NEXT)
    };
    with(".next").gets_fix(Kind::WrongSettings, json!([{"rootDirectory": "web"}]));
    with("web/.next").has_no_fix(Kind::WrongSettings, "vercel.json:1");
}

#[test]
fn an_app_that_was_renamed_is_known_by_the_end_of_its_name() {
    let with = |path| {
        let settings = json!({"framework": "nextjs", "rootDirectory": "apps/web"});
        sample!("root-directory").settings(settings).file(path, NEXT)
    };
    with("apps/shop-web/package.json")
        .gets_fix(Kind::WrongSettings, json!([{"rootDirectory": "apps/shop-web"}]));
    with("apps/cobweb/package.json").has_no_fix(Kind::WrongSettings, "another app");
}

#[test]
fn the_root_does_not_move_under_a_command_that_needs_the_folder_above() {
    let build = "cd web && npm run build && cp -r .next ..";
    sample!("no-framework")
        .settings(json!({"framework": "nextjs", "buildCommand": build}))
        .file("web/package.json", NEXT)
        .has_no_fix(Kind::WrongSettings, "into it and out again");
}

#[test]
fn a_previews_fix_says_that_it_reaches_production() {
    for (target, is_told) in [(json!(null), true), (json!("production"), false)] {
        let failed = sample!("no-framework").record(json!({"target": target}));
        let report = super::report(&failed.file("web/package.json", NEXT).read().0).to_string();
        assert_eq!(report.contains("Production is built with it too"), is_told, "{report}");
    }
}
