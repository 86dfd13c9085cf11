use proptest::prelude::*;

use super::*;

#[test]
fn a_path_that_could_be_read_in_two_ways_is_refused() {
    Caller::baseline(Provider::Github).is_refused(
        Code::AmbiguousCall,
        r"GET /repos/acme/shop/../notes
          GET /repos/acme/shop/contents/%2e%2e/%2E%2E/notes
          GET /repos/acme/shop/contents/..%2f..%2fnotes
          GET /repos/acme/shop/contents/%252e%252e/notes
          GET /repos/acme/shop/contents/..\..\notes
          GET /repos/acme/shop/contents/a%00b
          GET /repos/acme/shop/contents/%c0%ae
          GET /repos/acme%2fshop
          GET /repos/acme/shop%2fpulls
          GET /repos/acme/shop;x
          GET /repos//acme/shop
          GET /repos/acme/shop#x
          GET /repos/acme/shop?callback=f
          GET /repos/acme/shop?_method=DELETE
          GET /repos/acme/shop {}
          GET http://elsewhere.example/user",
    );
    Caller::holding("vercel:acme/shop", &["read-write:deployment"]).is_refused(
        Code::AmbiguousCall,
        "GET /v9/projects/shop%2fenv
         GET /v9/projects/x&teamId=other
         GET /v9/projects/x%3FteamId=other
         GET /v9/projects/x%23
         GET /v6/deployments?[teamId]=other
         DELETE /v13/deployments/dpl_shop/",
    );
}

#[test]
fn an_escaped_letter_is_read_as_the_letter() {
    let agent = Caller::baseline(Provider::Vercel);
    assert_eq!(agent.sends("GET /v9/%70rojects/x/env"), "/v9/projects/x/env?teamId=team_acme");
    agent.is_refused(Code::RouteForbidden, "GET /v1/%70rojects/x/%65nv/id");
}

#[test]
fn paths_of_files_and_references_pass_as_clients_write_them() {
    let agent = Caller::baseline(Provider::Github);
    for (written, sent) in [
        ("git/ref/heads%2Ffix%2Fa", "git/ref/heads/fix/a"),
        ("contents/", "contents"),
        ("contents/app/[id]/a%20b%3F.tsx", "contents/app/%5Bid%5D/a%20b%3F.tsx"),
        ("compare/main...fix/a", "compare/main...fix/a"),
        ("commits?path=../a&sha=b", "commits?path=..%2Fa&sha=b"),
    ] {
        let call = format!("GET /repos/acme/shop/{written}");
        assert_eq!(agent.sends(&call), format!("/repos/acme/shop/{sent}"));
    }
}

#[test]
fn a_path_of_very_many_segments_is_refused() {
    let call = format!("GET /repos/acme/shop/branches{}", "/protection".repeat(700));
    Caller::baseline(Provider::Github).is_refused(Code::AmbiguousCall, &call);
}

proptest! {
    #[test]
    fn what_is_sent_stays_in_the_repository_and_is_sent_the_same_again(
        rest in r"(/|\.|\.\.|%2[eEfF5]|%5c|%3f|%|\?|&|;|:|é|a|contents/|commits/|git/ref/|status){0,10}",
    ) {
        let agent = Caller::baseline(Provider::Github);
        if let Ok(permit) = agent.decide(&format!("GET /repos/acme/shop/contents/{rest}")) {
            let sent = permit.path_and_query();
            let url = url::Url::parse(&format!("https://api.github.com{sent}")).unwrap();
            prop_assert_eq!(&url[url::Position::BeforePath..], sent);
            prop_assert!(sent.starts_with("/repos/acme/shop/contents"));
            prop_assert_eq!(agent.sends(&format!("GET {sent}")), sent);
        }
    }

    #[test]
    fn any_bytes_are_read_or_refused_as_ambiguous(path in "/?\\PC{0,40}", body: Vec<u8>) {
        let call = Call::parse(Provider::Github, &http::Method::POST, &path, body.into());
        let read = call.and_then(|call| crate::call::json_body(&call.body));
        prop_assert!(read.err().is_none_or(|error| error.code == Code::AmbiguousCall));
    }
}
