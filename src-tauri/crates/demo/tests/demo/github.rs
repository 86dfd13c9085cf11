use countersign_demo::{RepoAccess, fixture::*};
use serde_json::json;

use crate::{github, request, send, start};

#[tokio::test]
async fn a_pull_request_is_built_from_git_objects_and_its_merge_deploys() {
    let demo = start();
    let call = |line: &str, body| {
        github(&demo, &line.replace(" /", " /repos/ACME/Storefront/")).json(&body)
    };
    let base = demo.branches("acme/storefront")["main"].clone();
    let entry = json!({ "path": ".nvmrc", "mode": "100644", "type": "blob", "content": "22\n" });
    let tree = send(call("POST /git/trees", json!({ "base_tree": base, "tree": [entry] }))).await.1;
    let commit = json!({ "message": "Pin", "tree": tree["sha"], "parents": [base] });
    let commit = send(call("POST /git/commits", commit)).await.1;
    let branch = json!({ "ref": "refs/heads/fix/pin", "sha": commit["sha"] });
    assert_eq!(send(call("POST /git/refs", branch.clone())).await.0, 201);
    assert_eq!(send(call("POST /git/refs", branch)).await.0, 422);
    let pull = json!({ "title": "Pin", "head": "fix/pin", "base": "main" });
    assert_eq!(send(call("POST /pulls", pull)).await.1["number"], 1);

    let diff = send(github(&demo, "GET /repos/acme/storefront/compare/main...fix/pin")).await.1;
    assert_eq!(diff["files"][0]["patch"], "@@ -1 +1 @@\n-latest\n+22");
    assert_eq!(send(call("PUT /pulls/1/merge", json!({}))).await.0, 200);
    assert_eq!(demo.file("acme/storefront", "main", ".nvmrc").unwrap(), "22\n");
    let newest = &demo.deployments("storefront")[0];
    assert!(newest.production && newest.sha == demo.branches("acme/storefront")["main"]);
}

#[tokio::test]
async fn redirects_and_pages_name_the_repository_by_id() {
    let demo = start();
    let by_id = format!("{}/repositories/{STOREFRONT_REPO}/commits?per_page=1", demo.github_url());
    let moved = github(&demo, "GET /repos/acme/shop/commits?per_page=1").send().await.unwrap();
    assert_eq!(moved.status(), 301);
    assert_eq!(moved.headers()["location"], by_id);
    let page = github(&demo, "GET /repos/acme/storefront/commits?per_page=1").send().await.unwrap();
    let link = page.headers()["link"].to_str().unwrap();
    assert!(link.starts_with(&format!("<{by_id}&page=2>; rel=\"next\"")), "{link}");
}

#[tokio::test]
async fn tokens_and_permissions_are_checked() {
    let demo = start();
    assert_eq!(send(request(&demo.github_url(), demo.vercel_token(), "GET /user")).await.0, 401);
    demo.set_repo_access("acme/storefront", RepoAccess::Pull);
    let repo = send(github(&demo, "GET /repos/acme/storefront")).await.1;
    assert_eq!(repo["permissions"]["push"], false);
    let write = github(&demo, "DELETE /repos/acme/storefront/git/refs/heads/gift-cards");
    assert_eq!(send(write).await.0, 403);
    assert!(demo.branches("acme/storefront").contains_key("gift-cards"));
}
