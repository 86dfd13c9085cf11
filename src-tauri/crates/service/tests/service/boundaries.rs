//! A grant on one team, project or repository reaches no other, through the real gateway.

use countersign_demo::fixture::*;
use countersign_demo::{Fault, TokenLevel, When};
use countersign_policy::Provider;
use countersign_policy::registry::Registry;
use countersign_protocol::request::Pass;
use serde_json::{Value, json};

use crate::support::{Rig, call, get};

const REPO: &str = "/repos/acme/storefront";

async fn holding(rig: &Rig, provider: Provider, scope: &str) -> Pass {
    let target = format!("{provider}:acme/storefront");
    let plan = rig.activate(json!([{"title": "Work", "target": target, "scopes": [scope]}])).await;
    rig.pass(provider, Some(&plan.id)).await
}

/// The call is refused with this code, and only lookups reach the provider.
async fn refused(rig: &Rig, pass: &Pass, code: &str, method: &str, path: &str, body: Value) {
    rig.demo.clear_requests();
    let answer = call(pass, method, path, body).await;
    assert_eq!((answer.status, answer.code().as_str()), (403, code), "{path}: {answer:?}");
    assert!(rig.demo.writes().is_empty(), "{path}");
}

async fn created(pass: &Pass, what: &str, body: Value) -> Value {
    let answer = call(pass, "POST", &format!("{REPO}/git/{what}"), body).await;
    assert_eq!(answer.status, 201, "{answer:?}");
    answer.json()["sha"].clone()
}

#[tokio::test]
async fn no_registered_write_reaches_a_provider_on_the_baseline() {
    let rig = Rig::new().await;
    for provider in Provider::ALL {
        let pass = rig.pass(provider, None).await;
        rig.demo.clear_requests();
        for route in Registry::get().routes(provider).iter().filter(|it| !it.method.is_safe()) {
            let fill = |segment| if str::starts_with(segment, '{') { "acme" } else { segment };
            let path = route.path.split('/').map(fill).collect::<Vec<_>>().join("/");
            assert_eq!(
                call(&pass, route.method.as_str(), &path, json!({})).await.status,
                403,
                "{path}"
            );
        }
        assert!(rig.demo.writes().is_empty());
    }
}

#[tokio::test]
async fn a_token_for_several_teams_shows_and_reaches_only_the_signed_in_one() {
    let rig = Rig::signed_out().await;
    let mut login =
        rig.token_login(Provider::Vercel, &rig.demo.mint_vercel_token(TokenLevel::FullAccount));
    login.team = Some("acme".into());
    rig.login(login).await.unwrap();
    let pass = rig.pass(Provider::Vercel, None).await;

    for query in
        [format!("teamId={GLOBEX}"), "slug=Globex".into(), format!("teamId={ACME}&slug=globex")]
    {
        refused(
            &rig,
            &pass,
            "target_mismatch",
            "GET",
            &format!("/v10/projects?{query}"),
            Value::Null,
        )
        .await;
        assert!(rig.demo.requests().iter().all(|it| !it.path.to_lowercase().contains("globex")));
        assert!(rig.demo.requests().iter().all(|it| !it.path.contains(GLOBEX)));
    }
    for path in ["/v2/teams", "/v1/teams", "/v2/user", "/v10/projects", "/v6/deployments"] {
        let answer = get(&pass, path).await;
        assert!(answer.status == 200 && !answer.text.contains(GLOBEX), "{path}: {answer:?}");
    }
    for name in [PORTAL_LIVE, "portal.vercel.app"] {
        for path in [format!("/v13/deployments/{name}"), format!("/v3/deployments/{name}/events")] {
            let answer = get(&pass, &path).await;
            assert!(matches!(answer.status, 403 | 404), "{path}: {answer:?}");
        }
    }
}

#[tokio::test]
async fn a_grant_on_one_project_reaches_no_other_by_id_host_query_or_body() {
    let rig = Rig::new().await;
    let pass = holding(&rig, Provider::Vercel, "read-write:deployment").await;
    let redeploy = |deployment, name| json!({"deploymentId": deployment, "name": name});
    for (method, path, body) in [
        ("DELETE", format!("/v13/deployments/{CHECKOUT_LIVE}"), Value::Null),
        ("DELETE", "/v13/deployments/checkout.vercel.app".into(), Value::Null),
        ("DELETE", format!("/v13/deployments/{PORTAL_LIVE}"), Value::Null),
        ("POST", format!("/v1/projects/Dashboard/rollback/{DASHBOARD_GOOD}"), json!({})),
        ("POST", format!("/v1/projects/storefront/rollback/{DASHBOARD_GOOD}"), json!({})),
        ("POST", "/v13/deployments".into(), redeploy(CHECKOUT_LIVE, "storefront")),
        ("POST", "/v13/deployments".into(), redeploy(STOREFRONT_LIVE, "checkout")),
    ] {
        refused(&rig, &pass, "target_mismatch", method, &path, body).await;
    }
    let by_url = format!("/v13/deployments/{STOREFRONT_PREVIEW}?url=checkout.vercel.app");
    refused(&rig, &pass, "route_forbidden", "DELETE", &by_url, Value::Null).await;

    let answer =
        call(&pass, "POST", "/v13/deployments", redeploy("storefront.vercel.app", "Storefront"))
            .await;
    assert_eq!(answer.status, 200, "{answer:?}");
    let sent = rig.demo.writes().pop().unwrap();
    assert_eq!(sent.path, format!("/v13/deployments?teamId={ACME}"));
    assert_eq!(
        sent.json(),
        json!({"deploymentId": STOREFRONT_LIVE, "name": "storefront", "project": STOREFRONT})
    );
}

#[tokio::test]
async fn a_write_whose_project_cannot_be_looked_up_is_not_sent() {
    let rig = Rig::new().await;
    let pass = holding(&rig, Provider::Vercel, "read-write:deployment").await;
    let path = format!("/v13/deployments/{STOREFRONT_PREVIEW}");
    rig.demo.fault(When::next("GET", &path), Fault::Status(500));
    assert_eq!(call(&pass, "DELETE", &path, Value::Null).await.code(), "provider_failed");
    assert!(rig.demo.writes().is_empty());
    assert_eq!(call(&pass, "DELETE", &path, Value::Null).await.status, 200);
}

#[tokio::test]
async fn the_baseline_reads_linked_repositories_only_also_by_number() {
    let rig = Rig::new().await;
    let pass = rig.pass(Provider::Github, None).await;
    assert_eq!(get(&pass, "/repos/ACME/Storefront/commits").await.status, 200);
    assert_eq!(get(&pass, &format!("/repositories/{STOREFRONT_REPO}/commits")).await.status, 200);
    for repository in
        ["/repos/acme/handbook", "/repos/globex/portal", &format!("/repositories/{HANDBOOK_REPO}")]
    {
        refused(
            &rig,
            &pass,
            "target_mismatch",
            "GET",
            &format!("{repository}/commits"),
            Value::Null,
        )
        .await;
        assert!(rig.demo.requests().iter().all(|it| !it.path.contains("commits")));
    }
}

#[tokio::test]
async fn an_agent_commits_to_its_own_branch_but_to_no_other_and_to_no_workflow() {
    let rig = Rig::new().await;
    let pass = holding(&rig, Provider::Github, "read-write:contents").await;
    let main = rig.demo.branches("acme/storefront")["main"].clone();
    let (refs, file) = (format!("{REPO}/git/refs"), format!("{REPO}/contents/notes.txt"));
    let put = |branch| json!({"message": "Note", "content": "aGk=", "branch": branch});

    let taken =
        call(&pass, "POST", &refs, json!({"ref": "refs/heads/gift-cards", "sha": main})).await;
    assert_eq!(taken.status, 422);
    for branch in ["main", "gift-cards", "fix"] {
        refused(&rig, &pass, "route_forbidden", "PUT", &file, put(branch)).await;
    }
    created(&pass, "refs", json!({"ref": "refs/heads/fix", "sha": main})).await;
    assert_eq!(call(&pass, "PUT", &file, put("fix")).await.status, 201);

    let base =
        get(&pass, &format!("{REPO}/git/commits/{main}")).await.json()["tree"]["sha"].clone();
    let entry = json!({"path": "a.txt", "mode": "100644", "type": "blob", "content": "a"});
    let tree = created(&pass, "trees", json!({"base_tree": base, "tree": [entry]})).await;
    let clean =
        created(&pass, "commits", json!({"message": "A", "tree": tree, "parents": [main]})).await;
    let fix = format!("{refs}/heads/fix");
    assert_eq!(call(&pass, "PATCH", &fix, json!({"sha": clean, "force": true})).await.status, 200);

    let workflow = rig.demo.commit(
        "acme/storefront",
        "gift-cards",
        "CI",
        &[(".github/workflows/a.yml", "on: push")],
    );
    refused(&rig, &pass, "route_forbidden", "PATCH", &fix, json!({"sha": workflow, "force": true}))
        .await;
    created(&pass, "refs", json!({"ref": "refs/heads/from-their-head", "sha": workflow})).await;
    rig.demo.commit("acme/storefront", "gift-cards", "More", &[("b.txt", "b")]);
    call(&pass, "DELETE", &format!("{refs}/heads/from-their-head"), Value::Null).await;
    refused(
        &rig,
        &pass,
        "route_forbidden",
        "POST",
        &refs,
        json!({"ref": "refs/heads/b", "sha": workflow}),
    )
    .await;
}

#[tokio::test]
async fn a_repository_that_takes_over_the_name_does_not_take_over_the_grant() {
    let rig = Rig::new().await;
    let pass = holding(&rig, Provider::Github, "read-write:contents").await;
    let (blobs, blob) = (format!("{REPO}/git/blobs"), json!({"content": "a"}));
    created(&pass, "blobs", blob.clone()).await;
    rig.demo.rename_repo("acme/storefront", "archive");
    rig.demo.rename_repo("acme/handbook", "storefront");
    refused(&rig, &pass, "target_mismatch", "POST", &blobs, blob).await;
}
