//! Walks the chain and names the first place where it is not as it was written.

use std::sync::Arc;

use countersign_policy::Error;
use countersign_protocol::audit::{AuditVerdict, Kind};

use super::chain::{Body, Head, Row};
use super::{drop_anchor, rows};
use crate::Core;
use crate::key::Key;

#[derive(Default)]
struct Walk {
    head: Head,
    last_keyed: i64,
    unkeyed: u64,
}

/// The first record that cannot be trusted, and why.
struct Break(i64, String);

pub(crate) async fn verify(core: &Arc<Core>) -> Result<AuditVerdict, Error> {
    core.unlock().await?;
    core.journal.flush().await?;
    drop_anchor(core).await?;
    let end = core.journal.head().borrow().clone();
    let mut walk = Walk::default();
    while walk.head.seq < end.seq {
        let page = rows(&core.store, None, walk.head.seq).await?;
        if page.is_empty() {
            let (last, expected) = (walk.head.seq, end.seq);
            let reason = format!("the trail was cut off after record {last} of {expected}");
            return Ok(Break(last + 1, reason).into());
        }
        for row in page {
            if walk.head.seq == end.seq {
                break;
            }
            if let Err(found) = walk.step(row, core.key.get()) {
                return Ok(found.into());
            }
        }
    }
    if walk.head != end {
        let first = end.seq.min(walk.last_keyed + 1);
        return Ok(Break(first, format!("the records from {first} on were rewritten")).into());
    }
    let mut message = format!("All {} records are as they were written.", end.seq);
    if walk.unkeyed > 0 {
        message += &format!(" {} of them date from when the keyring was closed.", walk.unkeyed);
    }
    Ok(AuditVerdict { intact: true, records: end.seq.cast_unsigned(), broken_at: None, message })
}

impl Walk {
    fn step(&mut self, row: Row, key: Option<&Key>) -> Result<(), Break> {
        let seq = self.head.seq + 1;
        if row.seq != seq {
            return Err(Break(seq, format!("record {seq} was removed; the next is {}", row.seq)));
        }
        if row.mac != self.head.link(key.filter(|_| row.keyed), row.plan.as_deref(), &row.body) {
            let reason =
                format!("record {seq} was edited or moved, or the keyring has another key");
            return Err(Break(seq, reason));
        }
        if let Some(finding) = noted_break(&row.body) {
            return Err(Break(self.last_keyed + 1, finding));
        }
        if row.keyed {
            self.last_keyed = seq;
        } else {
            self.unkeyed += 1;
        }
        self.head = Head { seq, mac: row.mac };
        Ok(())
    }
}

impl From<Break> for AuditVerdict {
    fn from(Break(seq, reason): Break) -> Self {
        Self {
            intact: false,
            records: (seq - 1).cast_unsigned(),
            broken_at: Some(seq.cast_unsigned()),
            message: format!("The audit trail breaks at record {seq}: {reason}."),
        }
    }
}

/// What the app found at an earlier start, if this is the record of that.
fn noted_break(body: &str) -> Option<String> {
    let Body { entry, .. } = serde_json::from_str(body).ok()?;
    entry.detail.filter(|_| entry.kind == Kind::ChainBroken)
}
