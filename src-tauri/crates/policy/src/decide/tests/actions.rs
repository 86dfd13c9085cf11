use super::*;

fn carrying_out(target: &str, action: Value) -> Caller {
    let provider = target.parse::<crate::Target>().unwrap().provider();
    let steps = json!([{"title": "s", "target": target, "action": action}]);
    Caller { is_app: true, ..Caller::with_steps(provider, steps) }
}

#[test]
fn an_action_makes_its_own_call_and_no_other_and_gives_the_agent_nothing() {
    let calls = [
        ("redeploy", r#"POST /v13/deployments {"deploymentId":"dpl_shop","name":"shop"}"#),
        ("rollback", "POST /v1/projects/prj_shop/rollback/dpl_shop"),
        ("cancel_deployment", "PATCH /v12/deployments/dpl_shop/cancel"),
    ];
    for (kind, own) in calls {
        let app = carrying_out("vercel:acme/shop", json!({"type": kind, "deployment": "dpl_shop"}));
        for (_, call) in calls {
            assert_eq!(app.decide(call).is_ok(), call == own, "{kind}: {call}");
        }
        app.is_refused(Code::ScopeMissing, &own.replace("dpl_shop", "dpl_preview"));
        app.is_refused(Code::ScopeMissing, "DELETE /v13/deployments/dpl_shop");
        app.is_refused(Code::ScopeMissing, "POST /v1/projects/prj_blog/rollback/dpl_shop");
        Caller { is_app: false, ..app }.is_refused(Code::ScopeMissing, own);
    }
}

#[test]
fn setting_a_variable_touches_only_that_name() {
    let action = json!({"type": "set_env", "name": "KEY", "environments": ["preview"]});
    let app = carrying_out("vercel:acme/shop", action);
    app.sends(r#"POST /v10/projects/prj_shop/env {"key":"KEY","value":"a","target":["preview"]}"#);
    app.sends(r#"PATCH /v9/projects/prj_shop/env/key {"value":"a"}"#);
    app.is_refused(
        Code::ScopeMissing,
        r#"POST /v10/projects/prj_shop/env {"key":"KEY","target":["production"]}
           POST /v10/projects/prj_shop/env {"key":"OTHER","target":["preview"]}
           PATCH /v9/projects/prj_shop/env/other {"value":"a"}
           DELETE /v9/projects/prj_shop/env/key"#,
    );
}

#[test]
fn a_pull_request_makes_only_its_own_branch() {
    let app = carrying_out(
        "github:acme/shop",
        json!({"type": "pull_request", "branch": "a", "patch": "p"}),
    );
    let create = |name| {
        format!(r#"POST /repos/acme/shop/git/refs {{"ref":"refs/heads/{name}","sha":"{CLEAN}"}}"#)
    };
    app.sends(&create("a"));
    app.sends(r#"POST /repos/acme/shop/pulls {"head":"a","base":"main"}"#);
    app.is_refused(Code::ScopeMissing, &create("b"));
    app.is_refused(Code::ScopeMissing, r#"POST /repos/acme/shop/pulls {"head":"b","base":"main"}"#);
    app.is_refused(Code::ScopeMissing, r#"PUT /repos/acme/shop/contents/a {"branch":"a"}"#);
    app.is_refused(
        Code::RouteForbidden,
        r#"POST /repos/acme/shop/git/trees {"tree":[{"path":".github/workflows/a"}]}"#,
    );
}

#[test]
fn the_app_cannot_use_the_scopes_of_an_agent_step() {
    let app =
        Caller { is_app: true, ..Caller::holding("vercel:acme/shop", &["read-write:deployment"]) };
    app.is_refused(Code::ScopeMissing, "DELETE /v13/deployments/dpl_shop");
}
