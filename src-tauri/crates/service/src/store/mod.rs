//! The SQLite database. Only the running app opens it.

pub(crate) mod history;
pub(crate) mod notes;
pub(crate) mod plans;
mod search;

use std::path::Path;

use countersign_policy::{Code, Error};
use sqlx::SqlitePool;
use sqlx::migrate::MigrateError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};

const READERS: u32 = 3;

#[derive(Clone)]
pub(crate) struct Store {
    writer: SqlitePool,
    reader: SqlitePool,
}

impl Store {
    /// A database that cannot be opened is left as it is.
    pub async fn open(path: &Path) -> Result<Self, Error> {
        let options = SqliteConnectOptions::new().filename(path);
        let writing = options.clone().create_if_missing(true).journal_mode(SqliteJournalMode::Wal);
        let writer = pool(1).connect_with(writing).await.map_err(|error| damaged(path, error))?;
        sqlx::migrate!().run(&writer).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => Error::new(
                Code::StorageFailed,
                format!("{} was written by a newer version of Countersign", path.display()),
                "Install that version again. The file has not been changed.",
            ),
            other => damaged(path, other),
        })?;
        Ok(Self { writer, reader: pool(READERS).connect_lazy_with(options.read_only(true)) })
    }

    pub fn reader(&self) -> &SqlitePool {
        &self.reader
    }

    pub fn writer(&self) -> &SqlitePool {
        &self.writer
    }

    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
    }
}

pub(crate) fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::StorageFailed,
        format!("Countersign could not use its files: {cause}"),
        "Free some disk space if the disk is full; if the database is damaged, restore a backup.",
    )
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::StorageFailed,
        format!("{} could not be opened and may be damaged: {cause}", path.display()),
        "Restore a backup, or move the file aside to start afresh. It has not been changed.",
    )
}

/// Without lifetimes a pool keeps no timer, so an idle app does not wake.
fn pool(connections: u32) -> SqlitePoolOptions {
    let pool = SqlitePoolOptions::new().max_connections(connections).test_before_acquire(false);
    pool.idle_timeout(None).max_lifetime(None)
}
