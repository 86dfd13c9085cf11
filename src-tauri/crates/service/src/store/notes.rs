//! Small JSON documents, by name.

use countersign_policy::Error;
use sqlx::SqliteExecutor;

use super::{Store, failed};

pub(crate) async fn get(store: &Store, name: &str) -> Result<Option<String>, Error> {
    let query = sqlx::query_scalar("SELECT value FROM notes WHERE name = ?").bind(name);
    query.fetch_optional(store.reader()).await.map_err(failed)
}

pub(crate) async fn put(to: impl SqliteExecutor<'_>, name: &str, value: &str) -> Result<(), Error> {
    let query = sqlx::query("INSERT OR REPLACE INTO notes VALUES (?, ?)").bind(name).bind(value);
    query.execute(to).await.map(drop).map_err(failed)
}
