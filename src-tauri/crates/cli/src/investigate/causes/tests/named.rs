//! Errors in the code's own words, and the variables behind them.

use serde_json::json;

use super::{Failed, NEXT, VITE};
use crate::investigate::diagnosis::Kind;

fn route_fails_with(error: &str) -> Failed {
    Failed::with(&format!("Error: {error}\nError: Failed to collect page data for /api/pay"))
        .file("app/api/pay/route.ts", "import { client } from '@/lib/client';")
}

#[test]
fn the_check_that_threw_shows_its_variables_in_any_language() {
    let code = "const host = process.env.TILL_HOST || process.env.OLD_HOST;
        const spare = process.env.SPARE_NAME;
        if (!host || !process.env.SHOP_PIN) {\n throw new Error('Faltan datos de la caja');\n}";
    let failed = |error| route_fails_with(error).file("lib/client.ts", code);
    let thrown = || failed("Faltan datos de la caja");
    thrown().gets_fix(Kind::MissingVariable, json!(["SHOP_PIN", "TILL_HOST"]));
    thrown().variables(&["TILL_HOST"]).gets_fix(Kind::MissingVariable, json!(["SHOP_PIN"]));
    thrown().variables(&["TILL_HOST", "SHOP_PIN"]).has_no_fix(Kind::Unknown, "not known");
    failed("La caja se ha roto").has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn a_name_in_any_words_counts_if_the_repository_has_it() {
    let script = r#"{"scripts": {"prebuild": "node ./scripts/menu.mjs"}}"#;
    let failed = |said: &str| {
        Failed::with(&format!("{said}\nError: Command \"npm run build\" exited with 1"))
            .file("package.json", script)
            .file("scripts/menu.mjs", "const key = process.env.MENU_PIN ?? ask();")
    };
    failed("Ohne MENU_PIN geht es nicht").gets_fix(Kind::MissingVariable, json!(["MENU_PIN"]));
    failed("Ohne MENU_PIN geht es nicht")
        .variables(&["MENU_PIN"])
        .has_no_fix(Kind::Unknown, "not known");
    failed("Fehler BAD_MENU").has_no_fix(Kind::Unknown, "not known");
    failed("Without MENU_PIN, skipping the menu").has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn a_page_that_stops_at_one_variable_gets_the_next_too() {
    let code = "if (!process.env.TILL_URL) stop();\nif (!process.env.TILL_PIN) stop();";
    route_fails_with("Missing env TILL_URL")
        .file("lib/client.ts", "export * from '@acme/till';")
        .file("packages/till/src/index.ts", code)
        .gets_fix(Kind::MissingVariable, json!(["TILL_URL", "TILL_PIN"]));
}

#[test]
fn a_file_is_found_by_the_service_that_the_error_names() {
    route_fails_with("Missing Mailgun environment variables")
        .file("lib/mailgun.ts", "send(process.env.MAILGUN_KEY, process.env.NEXT_PUBLIC_GA_ID);")
        .gets_fix(Kind::MissingVariable, json!(["MAILGUN_KEY"]));
    sample!("some-variables").has_no_fix(Kind::MissingVariable, "does not name");
}

#[test]
fn the_example_stands_in_for_code_that_was_not_found() {
    let failed = |error, example| route_fails_with(error).file(".env.example", example);
    failed("Pinecone: apiKey is required", "PINECONE_API_KEY=\nMAIL_KEY=")
        .gets_fix(Kind::MissingVariable, json!(["PINECONE_API_KEY"]));
    failed("apiKey is required", "PINECONE_API_KEY=\nMAIL_KEY=")
        .has_no_fix(Kind::Unknown, "not known");
    let empty = "Failed to parse URL from undefined/menu";
    failed(empty, "CMS_URL=\n# OLD_URL=").gets_fix(Kind::MissingVariable, json!(["CMS_URL"]));
    failed(empty, "CMS_URL=\nSHOP_URL=").has_no_fix(Kind::MissingVariable, "does not name");
}

#[test]
fn a_choice_of_variables_needs_one_and_vercels_own_are_not_asked_for() {
    for (error, names) in [
        ("DB_URL_DIRECT or DB_URL must be set", json!(["DB_URL"])),
        ("Missing DB_URL or DB_TOKEN", json!(["DB_URL", "DB_TOKEN"])),
        ("Missing SITE_URL or NEXT_PUBLIC_VERCEL_URL", json!(["SITE_URL"])),
    ] {
        route_fails_with(error).gets_fix(Kind::MissingVariable, names);
    }
}

#[test]
fn a_value_that_fails_like_none_is_replaced() {
    let failed = |names| {
        sample!("local-database")
            .variables(names)
            .file("lib/db.ts", "open(process.env.POSTGRES_URL);")
    };
    for names in [&[][..], &["DATABASE_URL"], &["DATABASE_URL", "POSTGRES_URL"]] {
        failed(names).gets_fix(Kind::MissingVariable, json!(["POSTGRES_URL"]));
    }
}

#[test]
fn an_optional_variable_is_not_blamed_for_a_value_that_is_set() {
    sample!("upstash-address")
        .variables(&["UPSTASH_REDIS_REST_URL"])
        .file(
            "lib/redis.ts",
            "open(process.env.UPSTASH_REDIS_REST_URL);\nif (process.env.KV_REST_API_URL) use();",
        )
        .gets_fix(Kind::MissingVariable, json!(["UPSTASH_REDIS_REST_URL"]));
}

#[test]
fn a_route_that_starts_prisma_needs_it_generated() {
    let failed = |package| {
        Failed::with("Error: Failed to collect page data for /api/pay")
            .file("package.json", package)
            .file("app/api/pay/route.ts", "const db = new PrismaClient();")
    };
    let command = json!([{"buildCommand": "npx prisma generate && npm run build"}]);
    failed(NEXT).gets_fix(Kind::WrongSettings, command);
    failed(r#"{"scripts": {"build": "npm run db && next build", "db": "prisma generate"}}"#)
        .has_no_fix(Kind::Unknown, "not known");
}

#[test]
fn what_only_looks_like_a_variable_is_not_set() {
    let failed = |code| sample!("supabase-address").file("lib/supabase.ts", code);
    failed("createClient('YOUR_SUPABASE_URL')")
        .has_no_fix(Kind::BrokenBuild, "must read a variable");
    failed("createClient(process.env.SUPABASE_URL || 'YOUR_SUPABASE_URL')")
        .gets_fix(Kind::MissingVariable, json!(["SUPABASE_URL"]));
    sample!("foreign-env")
        .file("app/page.tsx", "use(import.meta.env.VITE_CMS_URL)")
        .has_no_fix(Kind::BrokenBuild, "would not help");
}

#[test]
fn a_helper_that_threw_for_one_variable_would_for_the_next() {
    route_fails_with("Missing env JWT_SECRET")
        .file(
            "lib/client.ts",
            "start(requireEnv('JWT_SECRET'), requireEnv('MAIL_KEY'), getEnv('LEVEL', 1));",
        )
        .gets_fix(Kind::MissingVariable, json!(["JWT_SECRET", "MAIL_KEY"]));
}

#[test]
fn a_logs_level_is_no_variable() {
    Failed::with("[ERROR] DB_URL environment variable is not set.")
        .gets_fix(Kind::MissingVariable, json!(["DB_URL"]));
}

#[test]
fn the_next_checks_of_the_same_file_count_and_another_apps_do_not() {
    let code = "if (!process.env.TILL_URL) throw new Error('a');\nif (!process.env.MAIL_KEY) throw new Error('b');\nlog(process.env.LOG_NAME);";
    route_fails_with("Missing env TILL_URL")
        .file("lib/client.ts", code)
        .gets_fix(Kind::MissingVariable, json!(["TILL_URL", "MAIL_KEY"]));
    sample!("supabase")
        .file("lib/supabase.ts", "make(process.env.SUPABASE_URL);")
        .file("admin/package.json", NEXT)
        .file("admin/supabase.ts", "make(import.meta.env.VITE_SUPABASE_URL);")
        .gets_fix(Kind::MissingVariable, json!(["SUPABASE_URL"]));
}

#[test]
fn a_layout_that_uses_clerk_would_stop_the_next_build() {
    route_fails_with("Missing env TILL_URL")
        .variables(&["CLERK_SECRET_KEY"])
        .file("app/layout.tsx", "import { ClerkProvider } from '@clerk/nextjs';")
        .gets_fix(Kind::MissingVariable, json!(["TILL_URL", "NEXT_PUBLIC_CLERK_PUBLISHABLE_KEY"]));
}

#[test]
fn prisma_is_generated_only_where_it_finds_its_schema_and_gets_its_address() {
    let failed = |path| {
        sample!("prisma-generate")
            .file("package.json", NEXT)
            .file(path, "url = env(\"DATABASE_URL\")")
    };
    let command = json!({"buildCommand": "npx prisma generate && npm run build"});
    failed("prisma/schema.prisma").gets_fix(Kind::WrongSettings, json!([command, "DATABASE_URL"]));
    failed("packages/db/schema.prisma").has_no_fix(Kind::BrokenBuild, "packages/db/schema.prisma");
}

#[test]
fn whatever_else_the_page_cannot_be_loaded_without_is_set_too() {
    let failed = |mail| {
        route_fails_with("Missing env TILL_URL")
            .file("lib/client.ts", "import { mail } from './mail';\nuse(process.env.TILL_URL);")
            .file("lib/mail.ts", mail)
    };
    for code in [
        "export const mail = new Resend(process.env.MAIL_KEY);",
        "const key = process.env.MAIL_KEY!;\nexport const mail = new Resend({\n  key,\n});",
        "const key=process.env.MAIL_KEY;\nif (!key) {\n  throw new Error('No key');\n}",
    ] {
        failed(code).gets_fix(Kind::MissingVariable, json!(["TILL_URL", "MAIL_KEY"]));
    }
    for code in [
        "export const mail = () => new Resend(process.env.MAIL_KEY);",
        "export function mail() {\n  if (!process.env.MAIL_KEY) throw new Error('No key');\n}",
        "export const mail = wrap(process.env.MAIL_KEY);",
    ] {
        failed(code).gets_fix(Kind::MissingVariable, json!(["TILL_URL"]));
    }
}

#[test]
fn a_list_of_required_names_is_set_whole() {
    route_fails_with("Missing env TILL_URL")
        .file("lib/client.ts", "const NEEDED = ['TILL_URL',\n 'MAIL_KEY'], SPARE = ['LOG_NAME'];")
        .gets_fix(Kind::MissingVariable, json!(["TILL_URL", "MAIL_KEY"]));
}

#[test]
fn a_message_that_names_a_constant_gets_the_variable_behind_it() {
    route_fails_with("DB_URI is not defined")
        .file("lib/client.ts", "const DB_URI = process.env.STORE_URL;\nif (!DB_URI) throw new Error('DB_URI is not defined');")
        .gets_fix(Kind::MissingVariable, json!(["STORE_URL"]));
}

#[test]
fn a_refused_address_is_replaced_though_a_key_lacks_too() {
    sample!("supabase-address")
        .variables(&["SUPABASE_URL"])
        .file("lib/supabase.ts", "make(process.env.SUPABASE_URL, process.env.SUPABASE_KEY);")
        .gets_fix(Kind::MissingVariable, json!(["SUPABASE_URL"]));
}

#[test]
fn another_name_for_a_variable_that_is_set_is_not_asked_for() {
    sample!("supabase")
        .variables(&["SUPABASE_ANON_KEY"])
        .file(
            "lib/supabase.ts",
            "make(process.env.SUPABASE_ANON_KEY ||\n process.env.SUPABASE_KEY);",
        )
        .has_no_fix(Kind::Unknown, "SUPABASE_ANON_KEY is set");
}

#[test]
fn a_services_folder_is_found_by_its_variable() {
    Failed::with("Error: Missing environment variable: NEXT_PUBLIC_SANITY_DATASET")
        .file(
            "src/sanity/env.ts",
            "must(process.env.NEXT_PUBLIC_SANITY_DATASET, process.env.NEXT_PUBLIC_SANITY_ID);",
        )
        .gets_fix(
            Kind::MissingVariable,
            json!(["NEXT_PUBLIC_SANITY_DATASET", "NEXT_PUBLIC_SANITY_ID"]),
        );
}

#[test]
fn a_migration_may_use_the_other_address_of_its_database() {
    sample!("database-login")
        .variables(&["DATABASE_URL", "DIRECT_URL"])
        .has_no_fix(Kind::MissingVariable, "DATABASE_URL and DIRECT_URL");
}

#[test]
fn a_rewrites_address_is_set_or_replaced() {
    for names in [&[][..], &["BACKEND_URL"]] {
        sample!("rewrite-address")
            .variables(names)
            .file("next.config.js", "`${process.env.BACKEND_URL}/api/:path*`")
            .gets_fix(Kind::MissingVariable, json!(["BACKEND_URL"]));
    }
}

#[test]
fn a_frameworks_name_in_an_error_points_to_no_variable() {
    Failed::with("Error: expo could not start")
        .file("app/index.tsx", "const load = () => fetch(process.env.EXPO_PUBLIC_FEED);")
        .has_no_fix(Kind::Unknown, "EXPO_PUBLIC_FEED is read");
}

#[test]
fn the_plan_sets_what_another_route_of_next_would_stop_at() {
    let with = |package, billing: &str| {
        Failed::with("Error: Environment variable not found: DATABASE_URL.")
            .file("package.json", package)
            .file("lib/billing.ts", billing)
    };
    let at_load = "export const stripe = new Stripe(process.env.STRIPE_KEY!);";
    let on_call = "export const stripe = () => new Stripe(process.env.STRIPE_KEY!);";
    let (next, kind) = (NEXT, Kind::MissingVariable);
    with(next, at_load).gets_fix(kind, json!(["DATABASE_URL", "STRIPE_KEY"]));
    with(next, at_load).variables(&["STRIPE_KEY"]).gets_fix(kind, json!(["DATABASE_URL"]));
    let unpacked = "const { PAY_KEY } = process.env;\nif (!PAY_KEY) throw new Error('No key');";
    with(next, unpacked).gets_fix(kind, json!(["DATABASE_URL", "PAY_KEY"]));
    with(next, &format!("/*\n{at_load}\n*/")).gets_fix(kind, json!(["DATABASE_URL"]));
    with(next, on_call).gets_fix(kind, json!(["DATABASE_URL"]));
    with(VITE, at_load).gets_fix(kind, json!(["DATABASE_URL"]));
}

#[test]
fn an_error_belongs_to_the_check_that_it_is_inside() {
    let with = |body: &str| {
        let source = format!("const url = process.env.CMS_URL || '';\nif (!url) {{\n{body}\n}}");
        Failed::with("Error: The content has no source").file("next.config.js", &source)
    };
    let throw = "throw new Error('The content has no source');";
    with(&format!("  warn();\n  if (isProduction) {{\n    {throw}\n  }}"))
        .gets_fix(Kind::MissingVariable, json!(["CMS_URL"]));
    with(&format!("  warn();\n}}\nif (isEmpty) {{\n  {throw}"))
        .has_no_fix(Kind::Unknown, "not known");
}
