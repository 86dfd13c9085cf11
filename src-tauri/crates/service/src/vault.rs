//! The keyring, behind a time-out.
//!
//! A keyring call blocks, perhaps for ever behind an unlock prompt. So calls run in order on one
//! thread outside the runtime, and while one is overdue the others are refused at once.

mod parts;

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use countersign_platform::keyring as os;
use countersign_policy::{Code, Error, text};
use countersign_protocol::Secret;
use countersign_protocol::status::Health;
use keyring_core::{CredentialStore, Error as KeyringError, mock};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use self::parts::Entries;

const KEYRING_TIMEOUT: Duration = Duration::from_secs(10);
const PROBE: &str = "probe";

/// Where an instance keeps its secrets.
#[derive(Clone)]
pub enum Keyring {
    /// The operating system's keyring.
    Os,
    /// This process's memory, for the demo.
    Memory,
    /// A store of the caller's own.
    Store(Arc<CredentialStore>),
}

/// One instance's keyring entries. A value may have any length.
pub(crate) struct Vault {
    label: &'static str,
    connection: Arc<tokio::sync::Mutex<Connection>>,
    /// When the call that is now running becomes overdue.
    deadline: Arc<Mutex<Option<Instant>>>,
    health: Mutex<Health>,
}

struct Connection {
    keyring: Keyring,
    service: String,
    store: Option<Arc<CredentialStore>>,
}

impl Vault {
    /// Touches nothing: the keyring may start after the app does.
    pub(crate) fn new(keyring: Keyring, service: String) -> Self {
        let label = if matches!(keyring, Keyring::Os) { os::NAME } else { "in memory" };
        Self {
            label,
            connection: Arc::new(Connection { keyring, service, store: None }.into()),
            deadline: Arc::default(),
            health: Mutex::new(Health { ok: true, detail: format!("{label}, not used yet") }),
        }
    }

    pub(crate) async fn get(&self, name: &str) -> Result<Option<Secret>, Error> {
        let name = name.to_owned();
        self.call(move |entries| entries.get(&name)).await
    }

    /// A call that timed out may still take effect, but never after a later call.
    pub(crate) async fn set(&self, name: &str, value: &Secret) -> Result<(), Error> {
        let (name, value) = (name.to_owned(), value.clone());
        self.call(move |entries| entries.set(&name, value.expose())).await
    }

    /// Succeeds if there is no such entry.
    pub(crate) async fn delete(&self, name: &str) -> Result<(), Error> {
        let name = name.to_owned();
        self.call(move |entries| entries.delete(&name)).await
    }

    /// How the last call went.
    pub(crate) fn health(&self) -> Health {
        self.health.lock().clone()
    }

    /// Finds out whether the keyring can be used now.
    pub(crate) async fn probe(&self) -> Health {
        // A locked keyring still answers a search for an entry that does not exist.
        let touch = |entries: &Entries| match entries.get(PROBE)? {
            Some(_) => Ok(()),
            None => entries.set(PROBE, "ok"),
        };
        self.health_after(&self.call(touch).await)
    }

    async fn call<T: Send + 'static>(
        &self,
        work: impl Fn(&Entries) -> Result<T, KeyringError> + Send + 'static,
    ) -> Result<T, Error> {
        let now = Instant::now();
        let overdue = self.deadline.lock().is_some_and(|deadline| deadline <= now);
        let outcome = if overdue {
            Err(silent())
        } else {
            let deadline = now + KEYRING_TIMEOUT;
            timeout_at(deadline, self.run(deadline, work)).await.unwrap_or_else(|_| Err(silent()))
        };
        *self.health.lock() = self.health_after(&outcome);
        outcome
    }

    async fn run<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl Fn(&Entries) -> Result<T, KeyringError> + Send + 'static,
    ) -> Result<T, Error> {
        let mut connection = Arc::clone(&self.connection).lock_owned().await;
        let running = Arc::clone(&self.deadline);
        let (reply, outcome) = oneshot::channel();
        // Not `spawn_blocking`: the runtime would wait for a hung call before it let the app exit.
        let thread = thread::Builder::new().name("keyring".to_owned()).spawn(move || {
            *running.lock() = Some(deadline);
            let result = connection.run(work);
            *running.lock() = None;
            drop(reply.send(result));
        });
        thread.map_err(|cause| unavailable(&format!("could not be called: {cause}")))?;
        outcome.await.map_err(|_| unavailable("failed without an answer"))?.map_err(explain)
    }

    fn health_after<T>(&self, outcome: &Result<T, Error>) -> Health {
        match outcome {
            Ok(_) => Health { ok: true, detail: self.label.to_owned() },
            Err(error) => {
                Health { ok: false, detail: format!("{}. {}", error.message, error.next) }
            }
        }
    }
}

impl Connection {
    fn run<T>(
        &mut self,
        work: impl Fn(&Entries) -> Result<T, KeyringError>,
    ) -> Result<T, KeyringError> {
        if let Some(store) = &self.store {
            match work(&Entries::new(store.as_ref(), &self.service)) {
                // The session with a keyring daemon does not survive the daemon's restart.
                Err(KeyringError::PlatformFailure(_)) if matches!(self.keyring, Keyring::Os) => {
                    self.store = None;
                }
                outcome => return outcome,
            }
        }
        let store: Arc<CredentialStore> = match &self.keyring {
            Keyring::Os => os::connect()?,
            Keyring::Memory => mock::Store::new()?,
            Keyring::Store(store) => Arc::clone(store),
        };
        let outcome = work(&Entries::new(store.as_ref(), &self.service));
        self.store = Some(store);
        outcome
    }
}

fn explain(error: KeyringError) -> Error {
    unavailable(&match error {
        KeyringError::NoStorageAccess(cause) => format!("is locked or refused access ({cause})"),
        KeyringError::PlatformFailure(cause) => format!("is not available ({cause})"),
        other => format!("failed ({other})"),
    })
}

fn silent() -> Error {
    let seconds = KEYRING_TIMEOUT.as_secs();
    unavailable(&format!("did not answer within {seconds} s; it may be waiting to be unlocked"))
}

fn unavailable(what: &str) -> Error {
    Error::new(Code::KeyringUnavailable, format!("the keyring {}", text::line(what)), os::REMEDY)
}
