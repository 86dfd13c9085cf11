//! Logins that a command cannot finish without the person.

use countersign_demo::TokenLevel;
use countersign_policy::{Code, Error, PlanState, Provider};
use countersign_protocol::login::{Login, LoginProgress};
use countersign_protocol::review::Event;
use countersign_protocol::{Client, Request};

use super::{agent_step, answer, names, oauth_login, oauth_rig};
use crate::support::{Rig, get};

/// Starts a login as a command does, and expects it to wait for the window.
async fn waiting(rig: &Rig, login: Login) -> Client {
    let mut client = rig.client().await;
    let stage = client.ask(&Request::Login(login)).await.unwrap();
    assert!(matches!(stage, LoginProgress::Confirm { .. }), "{stage:?}");
    client
}

async fn next(mut client: Client) -> Result<LoginProgress, Error> {
    client.ask(&Request::LoginNext).await
}

#[tokio::test]
async fn an_oauth_login_to_another_address_contacts_nobody_until_the_person_agrees() {
    let (rig, _) = oauth_rig().await;
    let mut events = rig.person.events();
    let client = waiting(&rig, oauth_login(&rig, Provider::Vercel)).await;
    assert!(
        std::iter::from_fn(|| events.try_recv().ok()).any(|it| matches!(it, Event::Open { .. }))
    );
    let asked = rig.person.overview().await.confirmations.remove(0);
    assert!(asked.details.concat().contains(&rig.demo.vercel_url()));

    answer(&rig, false).await;
    assert_eq!(next(client).await.unwrap_err().code, Code::Declined);
    assert!(rig.demo.requests().is_empty() && names(&rig).await.is_empty());
    assert!(rig.person.confirm(&asked.id, true).is_err(), "an answer counts once");
}

#[tokio::test]
async fn a_replacement_changes_nothing_until_confirmed_and_then_ends_plans_and_passes() {
    let (rig, keyring) = oauth_rig().await;
    rig.sign_in().await;
    let (plan, pass) = (rig.activate(agent_step()).await, rig.pass(Provider::Vercel, None).await);
    let token = rig.demo.mint_vercel_token(TokenLevel::Team("acme"));
    let login = Login { reads_per_minute: Some(5000), ..rig.token_login(Provider::Vercel, &token) };

    let client = waiting(&rig, login.clone()).await;
    assert!(rig.person.overview().await.confirmations[0].details.concat().contains("5000 reads"));
    answer(&rig, false).await;
    assert!(next(client).await.is_err() && !keyring.holds(&token));
    assert_eq!(rig.plan(&plan.id).await.state, PlanState::Active);
    assert_eq!(get(&pass, "/v10/projects").await.status, 200);

    let client = waiting(&rig, login).await;
    answer(&rig, true).await;
    assert!(matches!(next(client).await, Ok(LoginProgress::Done { .. })));
    assert_eq!(rig.plan(&plan.id).await.state, PlanState::Stopped);
    assert_eq!(get(&pass, "/v10/projects").await.status, 403);
    assert!(keyring.holds(&token) && !keyring.holds(rig.demo.vercel_token()));
    assert_eq!(names(&rig).await, ["vercel:acme", "github"]);
}

#[tokio::test]
async fn questions_do_not_pile_up_and_leave_with_their_command() {
    let rig = Rig::new().await;
    let login = || rig.token_login(Provider::Github, rig.demo.github_token());
    let clients =
        [waiting(&rig, login()).await, waiting(&rig, login()).await, waiting(&rig, login()).await];
    let fourth = rig.ask::<LoginProgress>(Request::Login(login())).await;
    assert_eq!(fourth.unwrap_err().code, Code::RateLimited);

    let mut events = rig.person.events();
    drop(clients);
    while !rig.person.overview().await.confirmations.is_empty() {
        tokio::time::timeout(std::time::Duration::from_secs(60), events.recv())
            .await
            .unwrap()
            .unwrap();
    }
}

#[tokio::test]
async fn of_two_first_logins_at_once_neither_replaces_the_other_unasked() {
    let rig = Rig::signed_out().await;
    let login = || {
        rig.ask::<LoginProgress>(Request::Login(
            rig.token_login(Provider::Github, rig.demo.github_token()),
        ))
    };
    let outcomes = <[_; 2]>::from(tokio::join!(login(), login()));
    assert_eq!(
        outcomes.iter().filter(|it| matches!(it, Ok(LoginProgress::Done { .. }))).count(),
        1
    );
    assert_eq!(names(&rig).await, ["github"]);
}
