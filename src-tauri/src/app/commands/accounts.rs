//! Signing in and out from the window.

use countersign_policy::account::Limits;
use countersign_policy::{Account, AccountId, Code, Error, Provider};
use countersign_protocol::login::{Login, LoginProgress};
use parking_lot::Mutex;
use tauri::ipc::Channel;
use tauri::{State, command};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Shared, open_in_browser};

/// The window's login in progress. There is at most one.
#[derive(Default)]
pub struct Signing(Mutex<CancellationToken>);

impl Signing {
    pub fn cancel(&self) {
        self.0.lock().cancel();
    }

    fn begin(&self) -> CancellationToken {
        let cancelled = CancellationToken::new();
        std::mem::replace(&mut *self.0.lock(), cancelled.clone()).cancel();
        cancelled
    }
}

#[command]
pub async fn login(
    instance: Shared<'_>,
    signing: State<'_, Signing>,
    login: Login,
    progress: Channel<LoginProgress>,
) -> Result<Account, Error> {
    instance.require_real("sign in to a real account")?;
    let (sender, stages) = mpsc::unbounded_channel();
    tokio::spawn(relay(stages, progress));
    let account = signing.begin().run_until_cancelled_owned(instance.person.login(login, sender));
    let cancelled = || Error::new(Code::Declined, "the login was cancelled", "Sign in again.");
    Ok(Account::clone(&*account.await.ok_or_else(cancelled)??))
}

#[command]
pub fn cancel_login(signing: State<'_, Signing>) {
    signing.cancel();
}

#[command]
pub async fn logout(
    instance: Shared<'_>,
    provider: Provider,
    team: Option<String>,
) -> Result<(), Error> {
    instance.person.logout(provider, team.as_deref()).await.map(drop)
}

#[command]
pub async fn confirm(instance: Shared<'_>, id: String, yes: bool) -> Result<(), Error> {
    instance.person.confirm(&id, yes)
}

#[command]
pub async fn set_limits(
    instance: Shared<'_>,
    account: AccountId,
    limits: Limits,
) -> Result<(), Error> {
    instance.person.set_limits(&account, limits).await.map(drop)
}

async fn relay(mut stages: mpsc::UnboundedReceiver<LoginProgress>, page: Channel<LoginProgress>) {
    while let Some(stage) = stages.recv().await {
        if let LoginProgress::Browser { url } | LoginProgress::Device { url, .. } = &stage
            && let Err(error) = open_in_browser(url)
        {
            // The page shows the address, so the person can still get there.
            tracing::warn!("{error}");
        }
        // A window that has closed has cancelled the login too.
        page.send(stage).ok();
    }
}
