use countersign_demo::{Fault, When};

use crate::{eventually, redeploy_storefront, send, start, vercel};

#[tokio::test]
async fn a_dropped_connection_loses_the_write_or_only_its_reply() {
    let demo = start();
    for (fault, created) in [(Fault::DropBefore, 0), (Fault::DropAfter, 1)] {
        demo.fault(When::next("POST", "/deployments"), fault);
        assert!(redeploy_storefront(&demo).send().await.is_err());
        assert_eq!(demo.created_deployments().len(), created);
    }
    assert_eq!(demo.writes().len(), 2);
}

#[tokio::test]
async fn a_fault_hits_only_the_request_it_picks() {
    let demo = start();
    demo.fault(When::nth(2, "GET", "/user"), Fault::Status(503));
    for (path, status) in [("user", 200), ("teams", 200), ("user", 503), ("user", 200)] {
        assert_eq!(send(vercel(&demo, &format!("GET /v2/{path}"))).await.0, status);
    }
}

#[tokio::test]
async fn a_held_write_lands_on_release_though_its_client_has_gone() {
    let demo = start();
    let gate = demo.hold_before(When::next("POST", "/deployments"));
    let client = tokio::spawn(redeploy_storefront(&demo).send());
    gate.arrived().await;
    client.abort();
    assert!(client.await.unwrap_err().is_cancelled());
    assert!(demo.created_deployments().is_empty());
    gate.release();
    eventually(|| demo.created_deployments().len() == 1).await;
}

#[tokio::test]
async fn a_provider_that_is_gone_refuses_connections_until_it_is_back() {
    let demo = start();
    demo.shut_down();
    assert!(vercel(&demo, "GET /v2/user").send().await.unwrap_err().is_connect());
    demo.come_back().unwrap();
    assert_eq!(send(vercel(&demo, "GET /v2/user")).await.0, 200);
}
