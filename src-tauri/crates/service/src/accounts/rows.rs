//! The `accounts` table. Nothing in it is trusted with a credential.

use std::collections::BTreeSet;

use countersign_policy::{Account, AccountId, Error, Scope};
use serde_json::json;

use crate::store::{Store, failed};

/// Each account with its live scopes. A row that cannot be read is left out.
pub(super) async fn signed_in(
    store: &Store,
) -> Result<Vec<(Account, Option<BTreeSet<Scope>>)>, Error> {
    let rows: Vec<(String, String, Option<String>)> =
        sqlx::query_as("SELECT id, account, live_scopes FROM accounts WHERE signed_in")
            .fetch_all(store.reader())
            .await
            .map_err(failed)?;
    let accounts = rows.into_iter().filter_map(|(id, account, live_scopes)| {
        let account = Account { id: AccountId(id), ..serde_json::from_str(&account).ok()? };
        // A list that cannot be read offers nothing until it is fetched again.
        Some((account, live_scopes.map(|it| serde_json::from_str(&it).unwrap_or_default())))
    });
    Ok(accounts.collect())
}

/// The accounts whose keyring entries are still to be erased.
pub(super) async fn signed_out(store: &Store) -> Result<Vec<AccountId>, Error> {
    let ids = sqlx::query_scalar("SELECT id FROM accounts WHERE NOT signed_in");
    Ok(ids.fetch_all(store.reader()).await.map_err(failed)?.into_iter().map(AccountId).collect())
}

/// Adds a row that is not signed in yet.
pub(super) async fn insert(
    store: &Store,
    account: &Account,
    live_scopes: Option<&BTreeSet<Scope>>,
) -> Result<(), Error> {
    sqlx::query("INSERT INTO accounts (id, account, signed_in, live_scopes) VALUES (?, ?, 0, ?)")
        .bind(&account.id.0)
        .bind(json!(account).to_string())
        .bind(live_scopes.map(|it| json!(it).to_string()))
        .execute(store.writer())
        .await
        .map(drop)
        .map_err(failed)
}

/// Signs `entering` in and `leaving` out, in one step.
pub(super) async fn switch(
    store: &Store,
    entering: Option<&AccountId>,
    leaving: &[AccountId],
) -> Result<(), Error> {
    sqlx::query(
        "UPDATE accounts SET signed_in = (id IS ?1)
         WHERE id IS ?1 OR id IN (SELECT value FROM json_each(?2))",
    )
    .bind(entering.map(|id| &id.0))
    .bind(json!(leaving).to_string())
    .execute(store.writer())
    .await
    .map(drop)
    .map_err(failed)
}

pub(super) async fn update(store: &Store, account: &Account) -> Result<(), Error> {
    let query = sqlx::query("UPDATE accounts SET account = ? WHERE id = ?");
    let query = query.bind(json!(account).to_string()).bind(&account.id.0);
    query.execute(store.writer()).await.map(drop).map_err(failed)
}

pub(super) async fn update_scopes(
    store: &Store,
    id: &AccountId,
    live_scopes: &BTreeSet<Scope>,
) -> Result<(), Error> {
    let query = sqlx::query("UPDATE accounts SET live_scopes = ? WHERE id = ?");
    let query = query.bind(json!(live_scopes).to_string()).bind(&id.0);
    query.execute(store.writer()).await.map(drop).map_err(failed)
}

pub(super) async fn delete(store: &Store, id: &AccountId) -> Result<(), Error> {
    let query = sqlx::query("DELETE FROM accounts WHERE id = ?").bind(&id.0);
    query.execute(store.writer()).await.map(drop).map_err(failed)
}
