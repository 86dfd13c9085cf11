//! The one writer of the audit trail. A plan's change and its record share a transaction.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use countersign_policy::Error;
use countersign_protocol::audit::{Entry, Kind};
use countersign_protocol::review::Event;
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast, mpsc, oneshot, watch};

use super::chain::{Body, Head};
use crate::calls::Allowance;
use crate::clock::Clock;
use crate::core::{APP, shutting_down};
use crate::key::Key;
use crate::store::plans::Revision;
use crate::store::{self, Store, failed};

/// How long records of reads and refusals gather before they are written together.
const BATCH_DELAY: Duration = Duration::from_millis(50);
const RETRY_DELAY: Duration = Duration::from_secs(2);
/// With this many records waiting for the disk, the gateway takes no more calls.
const BACKLOG_LIMIT: usize = 20_000;
/// Refusals past this rate are counted and not listed, so that a client in a loop fills no disk.
const REFUSALS_PER_MINUTE: NonZeroU32 = NonZeroU32::MIN.saturating_add(1199);

pub(crate) struct Journal {
    shared: Arc<Shared>,
    commits: mpsc::UnboundedSender<Commit>,
}

struct Shared {
    clock: Arc<Clock>,
    backlog: Mutex<Vec<Body>>,
    arrived: Notify,
    refusals: Allowance,
    unlisted: AtomicU64,
    head: watch::Sender<Head>,
    failure: Mutex<Option<Error>>,
}

struct Commit {
    entries: Vec<Entry>,
    revision: Option<Revision>,
    done: oneshot::Sender<Result<(), Error>>,
}

struct Writer {
    shared: Arc<Shared>,
    store: Store,
    key: Arc<OnceLock<Key>>,
    events: broadcast::Sender<Event>,
}

impl Journal {
    pub async fn start(
        store: Store,
        clock: Arc<Clock>,
        key: Arc<OnceLock<Key>>,
        events: broadcast::Sender<Event>,
    ) -> Result<Self, Error> {
        let shared = Arc::new(Shared {
            clock,
            backlog: Mutex::default(),
            arrived: Notify::new(),
            refusals: Allowance::per_minute(REFUSALS_PER_MINUTE),
            unlisted: AtomicU64::new(0),
            head: watch::Sender::new(Head::stored(&store).await?),
            failure: Mutex::default(),
        });
        let (commits, waiting) = mpsc::unbounded_channel();
        tokio::spawn(Writer { shared: shared.clone(), store, key, events }.run(waiting));
        Ok(Self { shared, commits })
    }

    /// Queues a record, which reaches the disk within a moment.
    pub fn note(&self, entry: Entry) {
        let body = Body { time: self.shared.clock.now(), entry };
        let mut backlog = self.shared.backlog.lock();
        // The count is written with the batch that is waiting.
        if body.entry.kind == Kind::Refused
            && self.shared.refusals.take().is_err()
            && !backlog.is_empty()
        {
            self.shared.unlisted.fetch_add(1, Ordering::Relaxed);
            return;
        }
        backlog.push(body);
        if backlog.len() == 1 {
            self.shared.arrived.notify_one();
        }
    }

    /// Returns once the record is on disk.
    pub async fn record(&self, entry: Entry) -> Result<(), Error> {
        self.commit(vec![entry], None).await
    }

    /// Returns once everything queued is on disk.
    pub async fn flush(&self) -> Result<(), Error> {
        self.commit(Vec::new(), None).await
    }

    /// Stores the records and the plan's revision together, or neither.
    pub async fn commit(
        &self,
        entries: Vec<Entry>,
        revision: Option<Revision>,
    ) -> Result<(), Error> {
        let (done, outcome) = oneshot::channel();
        self.commits.send(Commit { entries, revision, done }).map_err(|_| shutting_down())?;
        outcome.await.map_err(|_| shutting_down())?
    }

    /// Refuses while a call could not be recorded.
    pub fn require_room(&self) -> Result<(), Error> {
        if self.shared.backlog.lock().len() < BACKLOG_LIMIT {
            return Ok(());
        }
        Err(self.failure().unwrap_or_else(|| Error::rate_limited("the audit trail is behind", 1)))
    }

    /// Why the last write to the disk failed, if it did.
    pub fn failure(&self) -> Option<Error> {
        self.shared.failure.lock().clone()
    }

    pub(super) fn head(&self) -> watch::Receiver<Head> {
        self.shared.head.subscribe()
    }
}

impl Writer {
    async fn run(self, mut commits: mpsc::UnboundedReceiver<Commit>) {
        loop {
            let batch_due = async {
                while self.shared.backlog.lock().is_empty() {
                    self.shared.arrived.notified().await;
                }
                let failing = self.shared.failure.lock().is_some();
                tokio::time::sleep(if failing { RETRY_DELAY } else { BATCH_DELAY }).await;
            };
            tokio::select! {
                commit = commits.recv() => {
                    let Some(Commit { entries, revision, done }) = commit else { return };
                    // A caller that has gone away still gets its change stored.
                    let _ = done.send(self.write(entries, revision).await);
                }
                () = batch_due => {
                    // The records stay queued, and `failure` says why.
                    let _ = self.write(Vec::new(), None).await;
                }
            }
        }
    }

    async fn write(&self, entries: Vec<Entry>, revision: Option<Revision>) -> Result<(), Error> {
        let mut bodies = std::mem::take(&mut *self.shared.backlog.lock());
        let (unlisted, time) =
            (self.shared.unlisted.swap(0, Ordering::Relaxed), self.shared.clock.now());
        if unlisted > 0 {
            let count = format!("{unlisted} more refusals came too fast to be listed");
            bodies.push(Body { time, entry: Entry::of(Kind::Refused).by(APP).saying(count) });
        }
        let queued = bodies.len();
        bodies.extend(entries.into_iter().map(|entry| Body { time, entry }));
        if bodies.is_empty() && revision.is_none() {
            return Ok(());
        }
        let outcome = self.transact(&bodies, revision.as_ref()).await;
        let earlier = std::mem::replace(&mut *self.shared.failure.lock(), outcome.clone().err());
        if earlier.is_some() != outcome.is_err() {
            let _ = self.events.send(Event::Status);
        }
        if outcome.is_err() {
            bodies.truncate(queued);
            self.shared.backlog.lock().splice(..0, bodies);
            return outcome;
        }
        for id in bodies.iter().flat_map(|body| &body.entry.plan).collect::<BTreeSet<_>>() {
            let _ = self.events.send(Event::Timeline { id: id.clone() });
        }
        Ok(())
    }

    async fn transact(&self, bodies: &[Body], revision: Option<&Revision>) -> Result<(), Error> {
        let mut head = self.shared.head.borrow().clone();
        let mut to = self.store.writer().begin_with("BEGIN IMMEDIATE").await.map_err(failed)?;
        head.append(&mut to, self.key.get(), bodies).await?;
        if let Some(revision) = revision {
            store::plans::save(&mut to, revision, self.key.get()).await?;
            self.shared.clock.store(&mut to).await?;
        }
        to.commit().await.map_err(failed)?;
        self.shared.head.send_replace(head);
        Ok(())
    }
}
