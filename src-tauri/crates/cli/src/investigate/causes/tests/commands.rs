//! Commands and variables of the person's own, where Vercel's defaults would do.

use serde_json::{Value, json};

use super::{Failed, NEXT, VITE};
use crate::investigate::diagnosis::Kind;

#[test]
fn a_command_that_is_refused_gives_way_to_the_default() {
    let ng = |build| json!({"scripts": {"build": build}}).to_string();
    let prod = || sample!("unknown-argument").settings(json!({"buildCommand": "ng build --prod"}));
    prod()
        .file("package.json", &ng("ng build"))
        .gets_fix(Kind::WrongSettings, json!([{"buildCommand": null}]));
    prod().has_no_fix(Kind::WrongSettings, "Correct the setting buildCommand");
    sample!("unknown-argument")
        .file("package.json", &ng("ng build --prod"))
        .has_no_fix(Kind::BrokenBuild, "Correct the script");
    sample!("next-export")
        .settings(json!({"buildCommand": "next build && next export", "outputDirectory": "out"}))
        .gets_fix(Kind::WrongSettings, json!([{"buildCommand": null, "outputDirectory": null}]));
}

#[test]
fn pip_is_dropped_unless_the_build_needs_its_packages() {
    let pip = "pip install -r requirements.txt";
    let with = |build| {
        sample!("system-python").settings(json!({"installCommand": pip, "buildCommand": build}))
    };
    with(None).gets_fix(Kind::WrongSettings, json!([{"installCommand": null}]));
    with(Some("mkdocs build")).has_no_fix(Kind::WrongSettings, "installCommand");
}

#[test]
fn a_build_that_starts_the_server_never_ends() {
    let with = |build| {
        sample!("build-time").file("package.json", NEXT).settings(json!({"buildCommand": build}))
    };
    with("npm run dev").gets_fix(Kind::WrongSettings, json!([{"buildCommand": null}]));
    with("npm run build").has_no_fix(Kind::BrokenBuild, "limit");
}

#[test]
fn npm_is_not_forced_on_another_managers_lock_file() {
    let with = |lock| {
        sample!("peer-conflict").settings(json!({"installCommand": "npm install"})).file(lock, "")
    };
    with("pnpm-lock.yaml").gets_fix(Kind::WrongSettings, json!([{"installCommand": null}]));
    with("package-lock.json").has_no_fix(Kind::BrokenBuild, "Align them");
    Failed::with(
        "npm error The `npm ci` command can only install with an existing package-lock.json",
    )
    .settings(json!({"installCommand": "npm ci"}))
    .file("package.json", NEXT)
    .gets_fix(Kind::WrongSettings, json!([{"installCommand": null}]));
}

#[test]
fn what_keeps_development_packages_out_is_removed() {
    let failed = || {
        sample!("missing-types").file("package.json", r#"{"devDependencies": {"@types/pg": "8"}}"#)
    };
    failed().variables(&["NODE_ENV"]).gets_fix(Kind::WrongSettings, json!(["NODE_ENV"]));
    failed()
        .settings(json!({"installCommand": "npm ci --omit=dev"}))
        .gets_fix(Kind::WrongSettings, json!([{"installCommand": null}]));
    failed().has_no_fix(Kind::BrokenBuild, "no types for `pg`");
}

#[test]
fn node_env_is_removed_if_next_objected_to_it() {
    sample!("development-react")
        .variables(&["NODE_ENV"])
        .gets_fix(Kind::WrongSettings, json!(["NODE_ENV"]));
    sample!("development-react").has_no_fix(Kind::BrokenBuild, "needs a fix");
    Failed::with("Creating an optimized production build\nError: <Html> should not be imported outside of pages/_document.")
        .variables(&["NODE_ENV"])
        .has_no_fix(Kind::BrokenBuild, "needs a fix");
}

#[test]
fn a_node_that_lacks_a_feature_is_raised() {
    sample!("node-too-old")
        .settings(json!({"nodeVersion": "20.x"}))
        .gets_fix(Kind::WrongSettings, json!([{"nodeVersion": "22.x"}]));
}

#[test]
fn a_needed_version_may_be_on_the_next_line() {
    Failed::with("Node.js v20.19.5 is not supported by Astro!\nPlease upgrade Node.js to a supported version: \">=22.12.0\"")
        .gets_fix(Kind::WrongSettings, json!([{"nodeVersion": "22.x"}]));
}

#[test]
fn no_setting_leads_into_the_root_directory_a_second_time() {
    let leading = json!({"installCommand": "npm ci --prefix ./shop", "buildCommand": "cd shop && make", "outputDirectory": "shop/www"});
    let inner =
        json!({"installCommand": "npm ci", "buildCommand": "make", "outputDirectory": "www"});
    let mut rooted = leading.clone();
    rooted["rootDirectory"] = json!("shop");
    for error in [
        "sh: line 1: cd: shop: No such file or directory",
        "npm error enoent Could not read package.json",
    ] {
        Failed::with(error)
            .settings(rooted.clone())
            .file("shop/package.json", VITE)
            .gets_fix(Kind::WrongSettings, json!([inner]));
    }
    sample!("no-framework")
        .settings(json!({"framework": "nextjs", "buildCommand": "cd shop && make"}))
        .file("shop/package.json", NEXT)
        .gets_fix(Kind::WrongSettings, json!([{"rootDirectory": "shop", "buildCommand": "make"}]));
}

#[test]
fn a_command_with_nothing_to_run_is_dropped() {
    let default = |key: &str| json!([{ key: null }]);
    Failed::with("npm error Missing script: \"build\"")
        .settings(json!({"framework": "express", "buildCommand": "npm run build"}))
        .file("package.json", r#"{"dependencies": {"express": "5"}}"#)
        .gets_fix(Kind::WrongSettings, default("buildCommand"));
    Failed::with("npm error enoent Could not read package.json")
        .settings(json!({"framework": "fastapi", "installCommand": "npm install"}))
        .file("requirements.txt", "")
        .gets_fix(Kind::WrongSettings, default("installCommand"));
    Failed::with("Error: No Output Directory named \"dist\" found")
        .settings(json!({"framework": "vite", "buildCommand": "npm install"}))
        .file("package.json", VITE)
        .gets_fix(Kind::WrongSettings, default("buildCommand"));
}

#[test]
fn no_newer_node_is_offered_to_node_sass() {
    sample!("node-retired")
        .file("package.json", r#"{"devDependencies": {"node-sass": "6"}}"#)
        .has_no_fix(Kind::WrongSettings, "replace it with `sass`");
}

#[test]
fn a_pinned_runtime_decides_the_node_that_is_allowed() {
    sample!("node-retired")
        .file("vercel.json", r#"{"functions": {"api/*": {"runtime": "@vercel/node@3.0.7"}}}"#)
        .has_no_fix(Kind::WrongSettings, "old builder");
}

#[test]
fn node_env_is_blamed_only_where_an_install_has_run_and_heeds_it() {
    let with = |config| {
        sample!("missing-program")
            .variables(&["NODE_ENV"])
            .file("package.json", "{}")
            .file("vercel.json", &Value::to_string(&config))
            .file("web/package.json", VITE)
    };
    let build = |command| with(json!({"buildCommand": command}));
    build("cd web && npm ci && npm run build").gets_fix(Kind::WrongSettings, json!(["NODE_ENV"]));
    for command in ["cd web && npm run build", "cd web && npm ci --include=dev && npm run build"] {
        build(command).has_no_fix(Kind::WrongSettings, "The root directory may be `web`");
    }
    build("cd web && npm ci  --omit=dev && npm run build")
        .has_no_fix(Kind::WrongSettings, "told to leave out");
    let env = json!({"env": {"NODE_ENV": "production"}});
    for (key, value) in [("env", &env["env"]), ("build", &env)] {
        with(json!({"buildCommand": "cd web && npm ci && npm run build", key: value}))
            .has_no_fix(Kind::WrongSettings, "Remove NODE_ENV from `vercel.json`");
    }
}

#[test]
fn an_alias_to_a_file_that_is_there_shows_that_typescript_was_left_out() {
    let package = r#"{"dependencies": {"next": "15"}, "devDependencies": {"typescript": "5"}}"#;
    let with = |file| {
        Failed::with("Module not found: Can't resolve '@/ui/Cart'")
            .variables(&["NODE_ENV"])
            .file("package.json", package)
            .file("tsconfig.json", r#"{"compilerOptions": {"paths": {"@/*": ["./src/*"]}}}"#)
            .file(file, "")
    };
    with("src/ui/Cart.tsx").gets_fix(Kind::WrongSettings, json!(["NODE_ENV"]));
    with("src/ui/cart.tsx").has_no_fix(Kind::BrokenBuild, "case");
}

#[test]
fn corepack_is_switched_on_only_for_a_manager_that_the_build_would_use() {
    let pinned = || {
        sample!("wrong-package-manager.yarn")
            .settings(json!({"rootDirectory": "web"}))
            .file("package.json", r#"{"packageManager": "yarn@4.1.0"}"#)
    };
    pinned()
        .file("yarn.lock", "")
        .gets_fix(Kind::WrongSettings, json!(["ENABLE_EXPERIMENTAL_COREPACK"]));
    pinned().has_no_fix(Kind::WrongSettings, "must name one manager");
    pinned()
        .file("yarn.lock", "")
        .file("web/package.json", r#"{"engines": {"yarn": ">=5"}}"#)
        .has_no_fix(Kind::WrongSettings, "must name one manager");
    pinned()
        .file("yarn.lock", "")
        .file("web/vercel.json", r#"{"installCommand": "npm install"}"#)
        .has_no_fix(Kind::WrongSettings, "Change it in `vercel.json`");
}

#[test]
fn an_install_command_is_not_dropped_alone_where_the_build_command_installs_too() {
    let with = |build| {
        sample!("wrong-package-manager")
            .settings(json!({"installCommand": "npm install", "buildCommand": build}))
            .file("pnpm-lock.yaml", "")
    };
    with("npm run build").gets_fix(Kind::WrongSettings, json!([{"installCommand": null}]));
    with("npm ci && npm run build").has_no_fix(Kind::WrongSettings, "Take `npm` out");
}

#[test]
fn an_install_command_that_runs_a_missing_script_is_dropped() {
    Failed::with("npm error Missing script: \"install\"")
        .settings(json!({"framework": "nextjs", "installCommand": "npm run install"}))
        .file("package.json", NEXT)
        .gets_fix(Kind::WrongSettings, json!([{"installCommand": null}]));
}

#[test]
fn a_program_is_known_by_its_package() {
    Failed::with("sh: line 1: ng: command not found")
        .variables(&["NODE_ENV"])
        .file("package.json", r#"{"devDependencies": {"@angular/cli": "20"}}"#)
        .gets_fix(Kind::WrongSettings, json!(["NODE_ENV"]));
}

#[test]
fn prisma_is_run_by_npms_install_where_a_file_fixes_the_build_command() {
    let locked = |file| {
        sample!("prisma-generate")
            .file("package.json", NEXT)
            .file("vercel.json", r#"{"buildCommand": "npm run build"}"#)
            .file(file, "")
    };
    let install = json!([{"installCommand": "npm install && npx prisma generate"}]);
    locked("package-lock.json").gets_fix(Kind::WrongSettings, install);
    locked("pnpm-lock.yaml").has_no_fix(Kind::WrongSettings, "Change it in `vercel.json`");
}

#[test]
fn flutter_is_fetched_for_a_build_that_only_calls_it() {
    let with = |build| {
        let commands = json!({"installCommand": "flutter pub get", "buildCommand": build});
        sample!("other-language").settings(commands)
    };
    let build = "git clone --depth 1 -b stable https://github.com/flutter/flutter.git /tmp/flutter \
        && export PATH=/tmp/flutter/bin:$PATH && flutter build web";
    let settings =
        json!({"installCommand": null, "buildCommand": build, "outputDirectory": "build/web"});
    with("flutter build web").gets_fix(Kind::WrongSettings, json!([settings]));
    with("flutter build web").file(".fvmrc", "").has_no_fix(Kind::WrongSettings, "must fetch it");
    with("sh build.sh").has_no_fix(Kind::WrongSettings, "must fetch it");
    with("flutter build web")
        .file("vercel.json", r#"{"buildCommand": "flutter build web"}"#)
        .has_no_fix(Kind::WrongSettings, "vercel.json:1");
}

#[test]
fn vercels_verdict_alone_shows_a_command_that_enters_the_root_directory_again() {
    let failed = || {
        Failed::with("Error: Command \"cd site && npm ci\" exited with 1")
            .settings(json!({"rootDirectory": "site", "installCommand": "cd site && npm ci"}))
            .file("site/package.json", VITE)
    };
    failed().gets_fix(Kind::WrongSettings, json!([{"installCommand": "npm ci"}]));
    failed().file("site/site/package.json", VITE).has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn a_command_stays_in_its_folder_or_is_left_as_it_is() {
    let with = |build| {
        sample!("change-directory")
            .settings(json!({"rootDirectory": "site", "buildCommand": build}))
    };
    with("cd ./site/ && npm run build")
        .gets_fix(Kind::WrongSettings, json!([{"buildCommand": "npm run build"}]));
    with("cd site && npm run build && mv dist ../out")
        .has_no_fix(Kind::WrongSettings, "Correct the command");
}

#[test]
fn prisma_is_run_in_its_clients_version_unless_it_is_installed() {
    for (tools, program) in [(json!({}), "prisma@6"), (json!({"prisma": "6"}), "prisma")] {
        let client = json!({"@prisma/client": "^6.17.1"});
        let package = json!({"dependencies": client, "devDependencies": tools});
        let command = format!("npx {program} generate && npm run build");
        sample!("prisma-generate")
            .file("package.json", &package.to_string())
            .gets_fix(Kind::WrongSettings, json!([{"buildCommand": command}]));
    }
}
