//! The first use of the keyring: nothing that was stored counts until it agrees with it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use countersign_policy::Error;
use countersign_protocol::review::Event;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;

use crate::key::Key;
use crate::{Core, accounts, audit, plans, settings};

type Attempt = Shared<BoxFuture<'static, Result<(), Error>>>;

#[derive(Default)]
pub(crate) struct Lock {
    open: AtomicBool,
    /// Callers share one attempt, so a silent keyring costs each of them one time-out at most.
    attempt: Mutex<Option<Attempt>>,
}

impl Lock {
    pub fn is_open(&self) -> bool {
        self.open.load(Ordering::Acquire)
    }
}

pub(crate) async fn open(core: &Arc<Core>) -> Result<(), Error> {
    let attempt = core.lock.attempt.lock().get_or_insert_with(|| begin(core.clone())).clone();
    attempt.await
}

fn begin(core: Arc<Core>) -> Attempt {
    let work = {
        let core = core.clone();
        async move {
            let outcome = if core.lock.is_open() { Ok(()) } else { check(&core).await };
            core.lock.open.store(outcome.is_ok(), Ordering::Release);
            core.lock.attempt.lock().take();
            core.emit(Event::Status);
            outcome
        }
    };
    async move { core.to_the_end(work).await }.boxed().shared()
}

async fn check(core: &Arc<Core>) -> Result<(), Error> {
    let key = Key::load(&core.vault).await?;
    let key = core.key.get_or_init(|| key);
    if let Some(finding) = audit::compare_with_anchor(core).await? {
        // Plans first: once the finding is recorded and anchored, it is not found again.
        plans::end_all(core, "The database is older than the keyring says, or was edited.").await;
        core.journal.record(finding).await?;
        audit::drop_anchor(core).await?;
    }
    settings::check_against_keyring(core, key).await?;
    accounts::verify(core).await;
    plans::check_against_keyring(core, key).await
}
