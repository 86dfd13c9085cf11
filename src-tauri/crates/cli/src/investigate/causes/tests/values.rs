//! Variables that are set and wrong, and those that the next build would stop at.

use serde_json::json;

use super::Failed;
use crate::investigate::diagnosis::Kind;

#[test]
fn a_value_that_a_validator_saw_and_refused_is_replaced() {
    let with = |fault| {
        let list = format!(
            "Invalid environment variables: {{\n  A_KEY: [ 'Required' ],\n  SITE_URL: [ '{fault}' ]\n}}"
        );
        Failed::with(&format!("❌ {list}")).variables(&["SITE_URL"])
    };
    with("Invalid url").gets_fix(Kind::MissingVariable, json!(["SITE_URL", "A_KEY"]));
    with("Required").has_no_fix(Kind::MissingVariable, "SITE_URL is set, and did not pass");
}

#[test]
fn a_refused_key_is_replaced_only_if_the_error_leaves_one() {
    let with = |error: &str, names| Failed::with(&format!("Error: {error}")).variables(names);
    let keys = &["CMS_TOKEN", "STRIPE_KEY", "SITE_URL"];
    with("401 Unauthorized", &["CMS_TOKEN", "SITE_URL"])
        .gets_fix(Kind::MissingVariable, json!(["CMS_TOKEN"]));
    with("Stripe: Invalid API Key", keys).gets_fix(Kind::MissingVariable, json!(["STRIPE_KEY"]));
    with("401 Unauthorized", keys).has_no_fix(Kind::MissingVariable, "CMS_TOKEN and STRIPE_KEY");
    with("A token is required", &["CMS_TOKEN"]).has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn a_refused_value_that_is_not_set_is_looked_for_in_the_code() {
    let failed = || sample!("notion-page").file("site.config.js", "process.env.NOTION_PAGE_ID");
    failed().gets_fix(Kind::MissingVariable, json!(["NOTION_PAGE_ID"]));
    failed().variables(&["NOTION_DB_ID"]).gets_fix(Kind::MissingVariable, json!(["NOTION_DB_ID"]));
}

#[test]
fn a_services_other_keys_are_set_with_the_one_that_is_named() {
    let failed = || {
        Failed::with("Error: TURSO_URL is not set")
            .file(".env.example", "TURSO_URL=\nTURSO_AUTH_TOKEN=\nTURSO_UNUSED_KEY=\n")
            .file("lib/turso.ts", "connect(process.env.TURSO_URL, process.env.TURSO_AUTH_TOKEN)")
    };
    failed().gets_fix(Kind::MissingVariable, json!(["TURSO_URL", "TURSO_AUTH_TOKEN"]));
    failed().variables(&["TURSO_AUTH_TOKEN"]).gets_fix(Kind::MissingVariable, json!(["TURSO_URL"]));
    let error = r#"src/db.ts (1:9): "DB_URL" is not exported by "virtual:$env/static/private", imported by "src/db.ts"."#;
    Failed::with(error)
        .file("src/db.ts", "import { DB_URL, MAIL_KEY } from '$env/static/private';")
        .gets_fix(Kind::MissingVariable, json!(["DB_URL", "MAIL_KEY"]));
}

#[test]
fn a_librarys_variable_is_not_set_again_where_the_commit_gives_it() {
    let client = "createClient(process.env.SUPABASE_URL, process.env.SUPABASE_KEY)";
    let with = |values| sample!("supabase").file("lib/supabase.ts", client).file(".env", values);
    with("SUPABASE_URL=https://a.example\nSUPABASE_KEY=\n")
        .gets_fix(Kind::MissingVariable, json!(["SUPABASE_KEY"]));
    with("SUPABASE_URL=a\nSUPABASE_KEY=b").has_no_fix(Kind::MissingVariable, "a committed `.env`");
}

#[test]
fn neither_a_host_nor_a_list_of_options_points_to_a_variable() {
    Failed::with("FetchError: [POST] https://notion.example/page: 429 Too Many Requests")
        .file("app/page.tsx", "use(process.env.NOTION_USER);")
        .has_no_fix(Kind::Unknown, "limits its rate");
    let options = |count| {
        let option = |at| format!("a{at}: process.env.SHOP_{at} || 'a',\n");
        let options: String = (0..count).map(option).collect();
        Failed::with("TypeError: Invalid URL")
            .file("site.config.js", &(options + "b: process.env.CDN_URL,"))
    };
    options(2).gets_fix(Kind::MissingVariable, json!(["CDN_URL"]));
    options(10).has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn a_default_on_the_build_machine_is_known_by_its_port() {
    let with = |port| {
        let code = format!("const cms = process.env.CMS_URL || 'http://localhost:{port}';");
        sample!("local-service").file("app/page.tsx", &code)
    };
    with(1337).gets_fix(Kind::MissingVariable, json!(["CMS_URL"]));
    with(1337).variables(&["CMS_URL"]).has_no_fix(Kind::Unknown, "build machine itself");
    with(9000).has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn what_one_client_needs_is_set_together() {
    sample!("clerk")
        .file(".env.example", "NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY=\nCLERK_SECRET_KEY=\n")
        .gets_fix(
            Kind::MissingVariable,
            json!(["CLERK_SECRET_KEY", "NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY"]),
        );
    Failed::with(
        "error: Environment variable not found: DIRECT_URL.\n  -->  prisma/schema.prisma:3",
    )
    .file("prisma/schema.prisma", "url = env(\"DATABASE_URL\")\ndirectUrl = env(\"DIRECT_URL\")")
    .gets_fix(Kind::MissingVariable, json!(["DIRECT_URL", "DATABASE_URL"]));
    let account =
        "cert(process.env.FIREBASE_PROJECT_ID, process.env.FIREBASE_PRIVATE_KEY?.replace(a, b))";
    sample!("firebase-admin")
        .file("lib/firebase.ts", account)
        .gets_fix(Kind::MissingVariable, json!(["FIREBASE_PRIVATE_KEY", "FIREBASE_PROJECT_ID"]));
}

#[test]
fn the_key_that_the_code_passes_counts_before_a_librarys_default() {
    sample!("openai").gets_fix(Kind::MissingVariable, json!(["OPENAI_API_KEY"]));
    sample!("openai")
        .file("lib/openai.ts", "new OpenAI({ apiKey: process.env.OPENROUTER_API_KEY })")
        .gets_fix(Kind::MissingVariable, json!(["OPENROUTER_API_KEY"]));
}

#[test]
fn a_good_value_is_not_replaced_for_anothers_fault() {
    sample!("bare-host")
        .variables(&["SITE_URL"])
        .gets_fix(Kind::MissingVariable, json!(["SITE_URL"]));
    sample!("bare-host")
        .variables(&["DATABASE_URL"])
        .has_no_fix(Kind::MissingVariable, "not known");
    sample!("deployment-host").variables(&["SITE_URL"]).has_no_fix(Kind::BrokenBuild, "VERCEL_URL");
    Failed::with("Error: 401 Unauthorized")
        .variables(&["NEXT_PUBLIC_MAP_TOKEN"])
        .has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn absent_json_is_put_down_only_to_code_that_parses_some() {
    let with = |code| sample!("absent-json").file("app/page.tsx", code);
    with("JSON.parse(process.env.ACCOUNT!)").gets_fix(Kind::MissingVariable, json!(["ACCOUNT"]));
    with("show(process.env.ACCOUNT!)").has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn a_variable_that_an_earlier_stage_did_without_is_no_fix() {
    let log = "Error: Missing environment variable: SEARCH_KEY\n   Creating an optimized production build ...\n\
               Module not found: Can't resolve './Header'";
    Failed::with(log).has_no_fix(Kind::BrokenBuild, "./Header");
}

#[test]
fn what_a_config_only_passes_on_is_not_asked_for() {
    Failed::with("Error: `dataset` must be provided")
        .file("next.config.js", "env: { A: process.env.CMS_DATASET, B: process.env.MAIL_KEY }")
        .gets_fix(Kind::MissingVariable, json!(["CMS_DATASET"]));
}

#[test]
fn a_name_that_only_a_comment_or_the_example_has_is_not_set_and_nor_is_a_prefix() {
    sample!("supabase")
        .file("lib/supabase.ts", "pick('NEXT_PUBLIC_SUPABASE_');\npick('SUPABASE_URL');")
        .gets_fix(Kind::MissingVariable, json!(["SUPABASE_URL"]));
    sample!("stripe")
        .file(".env.example", "STRIPE_SECRET_KEY=\n")
        .file("lib/stripe.ts", "// It was STRIPE_SECRET_KEY.\nnew Stripe(config.key);")
        .has_no_fix(Kind::MissingVariable, "lib/stripe.ts");
}

#[test]
fn a_migration_that_cannot_connect_gets_its_own_address_replaced() {
    let schema = "url = env(\"DATABASE_URL\")\ndirectUrl = env(\"DIRECT_URL\")";
    let with = |build| {
        sample!("direct-database")
            .settings(json!({"buildCommand": build}))
            .file("prisma/schema.prisma", schema)
            .variables(&["DATABASE_URL", "DIRECT_URL"])
    };
    with("prisma migrate deploy && next build")
        .gets_fix(Kind::MissingVariable, json!(["DIRECT_URL"]));
    with("prisma db push")
        .file("prisma.config.ts", "datasource: { url: env('MIGRATE_URL') }")
        .variables(&["DATABASE_URL", "MIGRATE_URL"])
        .gets_fix(Kind::MissingVariable, json!(["MIGRATE_URL"]));
    with("next build").has_no_fix(Kind::MissingVariable, "DATABASE_URL and DIRECT_URL");
}

#[test]
fn a_database_that_has_only_ipv6_gets_no_bare_retry() {
    Failed::with("Error: connect ENETUNREACH 2001:db8:...:5432 - Local (:::0)")
        .variables(&["DATABASE_URL"])
        .gets_fix(Kind::MissingVariable, json!(["DATABASE_URL"]));
}
