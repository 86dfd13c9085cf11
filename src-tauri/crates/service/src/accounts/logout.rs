//! Signing out. Rights end at once; the credential is erased as soon as the keyring allows.

use std::sync::Arc;

use countersign_policy::account::SignIn;
use countersign_policy::{Account, AccountId, Error, Provider};
use countersign_protocol::audit::{Entry, Kind};
use countersign_protocol::review::Event;

use super::record::Record;
use super::{oauth, rows};
use crate::{Core, plans};

/// Ends the account's plans and passes, revokes its OAuth tokens and erases its credential.
pub(crate) async fn logout(
    core: &Arc<Core>,
    provider: Provider,
    team: Option<&str>,
    by: &str,
) -> Result<Arc<Account>, Error> {
    let account = core.accounts.find(provider, team)?;
    core.to_the_end(remove(Arc::clone(core), account, by.to_owned())).await
}

/// For an account that has just left the list.
pub(super) async fn end_plans(core: &Arc<Core>, account: &Account, by: &str, what: &str) {
    plans::stop_account(core, &account.id, &format!("{} was {what}", account.name())).await;
    let entry = Entry::of(Kind::SignedOut).by(by).saying(what);
    core.journal.note(Entry { account: Some(account.name()), ..entry });
}

/// Erases the credentials of replaced accounts, unfinished logins and logouts that met a locked keyring.
pub(super) async fn sweep(core: &Arc<Core>) {
    let sweeping = async {
        // A login that is being stored has such a row too.
        let changing = core.accounts.changing.lock().await;
        let ids = rows::signed_out(&core.store).await?;
        drop(changing);
        for id in ids {
            if let Some(record) = Record::read(core, &id).await? {
                revoke_unless_shared(core, &record).await;
            }
            erase(core, &id).await?;
        }
        Ok::<(), Error>(())
    };
    if let Err(error) = sweeping.await {
        tracing::warn!("an old credential is still in the keyring: {error}");
    }
}

/// A server may keep one grant for a person and an app, so revoking could end a login in use.
pub(super) async fn revoke_unless_shared(core: &Arc<Core>, record: &Record) {
    let may_share =
        |it: &Arc<Account>| it.provider == record.account.provider && it.sign_in == SignIn::Oauth;
    if !core.accounts.all().iter().any(may_share) {
        revoke(core, record).await;
    }
}

async fn remove(core: Arc<Core>, account: Arc<Account>, by: String) -> Result<Arc<Account>, Error> {
    let slot = core.accounts.slot(&account.id)?;
    core.accounts.slots.write().remove(&account.id);
    end_plans(&core, &account, &by, "signed out").await;
    core.emit(Event::Status);
    let unlisted = rows::switch(&core.store, None, std::slice::from_ref(&account.id)).await;

    let erasing = async {
        // This waits for a refresh that is under way, so that its token is the one revoked.
        let in_memory = slot.keys.lock().await.record.take();
        let record = match in_memory {
            Some(record) => Some(record),
            None => Record::read(&core, &account.id).await?,
        };
        if let Some(record) = record {
            revoke(&core, &record).await;
        }
        erase(&core, &account.id).await
    };
    erasing.await.map_err(|error| {
        let message =
            format!("{} is signed out, but not yet erased: {}", account.name(), error.message);
        let next = match unlisted {
            Ok(()) => "Countersign erases its credential at the next start or login.",
            Err(_) => "It may be listed again after a restart. If so, sign out again.",
        };
        Error::new(error.code, message, next)
    })?;
    Ok(account)
}

async fn erase(core: &Core, id: &AccountId) -> Result<(), Error> {
    Record::erase(core, id).await?;
    rows::delete(&core.store, id).await
}

async fn revoke(core: &Arc<Core>, record: &Record) {
    if let Err(error) = oauth::revoke(core, record).await {
        let entry =
            Entry::of(Kind::SignedOut).saying(format!("its tokens were not revoked: {error}"));
        core.journal.note(Entry {
            account: Some(record.account.name()),
            code: Some(error.code),
            ..entry
        });
    }
}
