//! `kill -9` at random moments under a mixed load. `CRASH_ROUNDS` and `CRASH_SEED` set the run.

mod ledger;
mod load;

use std::time::Duration;

use self::ledger::Ledger;
use crate::support::{Desktop, Parts};

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_kill_at_any_moment_loses_nothing_and_repeats_nothing() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (rounds, seed) = (number("CRASH_ROUNDS", 8), number("CRASH_SEED", 1));
    let desktop = Desktop::with(Parts { notifications: false, ..Parts::default() }).await;
    let notifications = desktop.start_plain_service(&["actions", "body"]).await;
    desktop.providers.set_build_time(Duration::from_millis(30));
    desktop.start_app().await;
    desktop.sign_in().await;

    let (mut random, ledger) = (fastrand::Rng::with_seed(seed), Ledger::default());
    for round in 0..rounds {
        let moment = Duration::from_millis(random.u64(0..500));
        let kill = async {
            // The first round runs until there is something of each kind to lose.
            crate::support::until("a write of each kind", || ledger.has_each_kind(&desktop)).await;
            tokio::time::sleep(moment).await;
            desktop.kill_app().await;
        };
        tokio::select! {
            () = kill => {}
            never = load::run(&desktop, &notifications, &ledger, random.fork()) => never,
        }
        desktop.start_app().await;
        ledger.check(&desktop, round + 1 == rounds).await;
    }
    println!("{rounds} kills with seed {seed}: {}", ledger.totals(&desktop));
}
