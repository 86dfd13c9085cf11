//! How each record is tied to the one before it.

use std::sync::LazyLock;

use countersign_policy::Error;
use countersign_protocol::audit::Entry;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::{QueryBuilder, SqliteConnection};

use crate::key::Key;
use crate::store::{Store, failed};

/// Stop must be recorded with the keyring closed. The next keyed record covers such a one.
static NO_KEY: LazyLock<Key> = LazyLock::new(|| Key::from_bytes(&[]));

const ROWS_PER_INSERT: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Body {
    pub time: Timestamp,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(sqlx::FromRow)]
pub(super) struct Row {
    pub seq: i64,
    pub plan: Option<String>,
    pub body: String,
    pub keyed: bool,
    pub mac: Vec<u8>,
}

/// The last record of a chain. An empty chain's is numbered 0.
#[derive(Clone, Debug, Default, PartialEq, Eq, sqlx::FromRow)]
pub(super) struct Head {
    pub seq: i64,
    pub mac: Vec<u8>,
}

impl Head {
    pub async fn stored(store: &Store) -> Result<Self, Error> {
        let query = sqlx::query_as("SELECT seq, mac FROM audit ORDER BY seq DESC LIMIT 1");
        Ok(query.fetch_optional(store.reader()).await.map_err(failed)?.unwrap_or_default())
    }

    /// The link that a record with this content has when it follows this head.
    pub fn link(&self, key: Option<&Key>, plan: Option<&str>, body: &str) -> Vec<u8> {
        let (seq, plan) = (self.seq.to_be_bytes(), plan.unwrap_or_default().as_bytes());
        key.unwrap_or(&NO_KEY).digest(&[b"record", &seq, &self.mac, plan, body.as_bytes()])
    }

    /// Inserts the records and moves past them.
    pub async fn append(
        &mut self,
        to: &mut SqliteConnection,
        key: Option<&Key>,
        mut bodies: &[Body],
    ) -> Result<(), Error> {
        while !bodies.is_empty() {
            // Powers of two keep the prepared statements few.
            let (now, later) = bodies.split_at(ROWS_PER_INSERT.min(1 << bodies.len().ilog2()));
            let rows =
                now.iter().map(|it| self.next_row(key, it)).collect::<Result<Vec<_>, _>>()?;
            let mut sql = QueryBuilder::new("INSERT INTO audit (seq, plan, body, keyed, mac) ");
            sql.push_values(rows, |mut values, row| {
                values.push_bind(row.seq).push_bind(row.plan).push_bind(row.body);
                values.push_bind(row.keyed).push_bind(row.mac);
            });
            sql.build().execute(&mut *to).await.map_err(failed)?;
            bodies = later;
        }
        Ok(())
    }

    fn next_row(&mut self, key: Option<&Key>, body: &Body) -> Result<Row, Error> {
        let plan = body.entry.plan.as_ref().map(ToString::to_string);
        let body = serde_json::to_string(body).map_err(failed)?;
        self.mac = self.link(key, plan.as_deref(), &body);
        self.seq += 1;
        Ok(Row { seq: self.seq, plan, body, keyed: key.is_some(), mac: self.mac.clone() })
    }
}
