//! Presets that look for an app, or its entry point, where there is none.

use serde_json::json;

use super::{Failed, NEXT};
use crate::investigate::diagnosis::Kind;

#[test]
fn a_plain_site_loses_its_preset_though_it_has_a_package_for_its_tools() {
    let with = |package| {
        sample!("no-framework")
            .settings(json!({"framework": "nextjs"}))
            .file("package.json", package)
            .file("index.html", "")
    };
    with(r#"{"scripts": {"lint": "eslint"}}"#)
        .gets_fix(Kind::WrongSettings, json!([{"framework": null}]));
    with(r#"{"scripts": {"build": "./make-site"}}"#).has_no_fix(Kind::WrongSettings, "not known");
}

#[test]
fn a_server_is_not_looked_for_in_a_folder_that_no_build_writes() {
    let with = |package| {
        Failed::with("Error: No entrypoint found in output directory: \"dist\". Searched for:")
            .settings(json!({"framework": "express", "outputDirectory": "dist"}))
            .file("package.json", package)
    };
    with("{}").gets_fix(Kind::WrongSettings, json!([{"outputDirectory": null}]));
    with(r#"{"scripts": {"build": "tsc"}}"#).has_no_fix(Kind::BrokenBuild, "entry point");
}

#[test]
fn a_python_function_that_the_preset_passes_over_needs_no_preset() {
    let searched = |paths: &str| {
        Failed::with(&format!("Error: No Flask entrypoint found. Searched for: {paths}"))
            .settings(json!({"framework": "flask"}))
            .file("api/index.py", "")
    };
    searched("app.py").gets_fix(Kind::WrongSettings, json!([{"framework": null}]));
    searched("app.py, api/index.py").has_no_fix(Kind::BrokenBuild, "entry point");
}

#[test]
fn a_servers_preset_stays_where_vercel_saw_a_server() {
    let with = |rest: &str| {
        Failed::with(&format!("Error: No FastAPI entrypoint found in default locations{rest}"))
            .settings(json!({"framework": "fastapi"}))
            .file("package.json", NEXT)
    };
    with(".").gets_fix(Kind::WrongSettings, json!([{"framework": "nextjs"}]));
    with(", but found potential entrypoints:").has_no_fix(Kind::BrokenBuild, "entry point");
}
