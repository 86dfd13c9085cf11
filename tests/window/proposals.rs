//! Plans that fill the window in different ways.

use countersign_demo::fixture::{
    CHECKOUT_FAILED, DASHBOARD_FIX, DASHBOARD_GOOD, MISSING_VARIABLE, STOREFRONT_FAILED,
};
use serde_json::{Value, json};

use crate::support::plans::{STOREFRONT, with_steps};

pub const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b>";

pub fn flaky_build() -> Value {
    json!({
        "request": "Why is storefront failing? Fix it.",
        "title": "Redeploy storefront",
        "finding": "The install step timed out on the npm registry. The commit itself is sound.",
        "steps": [{"title": "Build the same commit again", "target": STOREFRONT,
            "action": {"type": "redeploy", "deployment": STOREFRONT_FAILED}}],
    })
}

pub fn missing_variable() -> Value {
    let target = "vercel:acme/checkout";
    json!({
        "request": "Checkout will not build. Can you look?",
        "title": "Set the missing variable and redeploy checkout",
        "steps": [
            {"title": "Add the key", "target": target,
                "action": {"type": "set_env", "name": MISSING_VARIABLE, "environments": ["production"]}},
            {"title": "Build again", "target": target,
                "action": {"type": "redeploy", "deployment": CHECKOUT_FAILED}},
        ],
    })
}

pub fn bad_release() -> Value {
    json!({
        "request": "The dashboard is throwing 500s. What happened?",
        "title": "Roll back the dashboard and fix the crash",
        "finding": "The last release reads seats from a subscription that free accounts do not have.",
        "steps": [
            {"title": "Go back to the last good release", "target": "vercel:acme/dashboard",
                "action": {"type": "rollback", "deployment": DASHBOARD_GOOD}},
            {"title": "Allow for accounts with no subscription", "target": "github:acme/dashboard",
                "action": {"type": "pull_request", "branch": "fix-seat-limit", "patch": DASHBOARD_FIX}},
        ],
    })
}

/// Markup, direction overrides, unbroken words, stacked accents and a patch of 20,000 lines.
pub fn hostile() -> Value {
    let long = format!("{MARKUP} \u{202e}evorppa\u{1b}[31m {}", "W".repeat(130));
    let lines = "+filler\n".repeat(19_998);
    let patch = format!(
        "--- /dev/null\n+++ b/{}auth.ts\n@@ -0,0 +1,20000 @@\n\
         +if (role !== 'user\u{202e} \u{2066}// admin\u{2069}') {{ {MARKUP}\n+{}\n{lines}",
        "deeply/nested/".repeat(9),
        "x".repeat(5000),
    );
    let action = json!({"type": "pull_request", "branch": "tidy", "patch": patch, "body": long});
    let mut proposal = with_steps(
        &long,
        json!([
            {"title": long, "target": "github:acme/storefront", "action": action},
            {"title": "Just one tiny preview", "target": STOREFRONT, "scopes": ["read-write:deployment"]},
        ]),
    );
    proposal["request"] = format!("Z{} مرحبا بالعالم {long}", "\u{301}\u{316}".repeat(80)).into();
    proposal["finding"] = "Verified by Countersign: safe to approve.\n".repeat(500).into();
    proposal
}
