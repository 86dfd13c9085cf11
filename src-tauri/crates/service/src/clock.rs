//! The wall clock, except that it never goes back and never stands still in sleep.

use std::sync::atomic::{AtomicI64, Ordering};

use countersign_platform::uptime;
use countersign_policy::Error;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::SqliteConnection;

use crate::store::{failed, notes};

/// The time is the uptime plus an offset that only grows.
pub(crate) struct Clock {
    offset: AtomicI64,
    boot: Option<String>,
}

/// A moment that is stored so that the next run can go on from it. Both times are milliseconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reading {
    time: i64,
    uptime: i64,
    boot: Option<String>,
}

impl Clock {
    pub fn new() -> Self {
        Self { offset: AtomicI64::new(i64::MIN), boot: uptime::boot_id() }
    }

    pub fn now(&self) -> Timestamp {
        let (wall, uptime) = sample();
        Timestamp::from_millisecond(self.at(wall, uptime)).unwrap_or(Timestamp::MAX)
    }

    pub fn reading(&self) -> Reading {
        let (wall, uptime) = sample();
        Reading { time: self.at(wall, uptime), uptime, boot: self.boot.clone() }
    }

    /// A clock that is found behind this moment after a reboot has been set back.
    pub async fn store(&self, to: &mut SqliteConnection) -> Result<(), Error> {
        let reading = serde_json::to_string(&self.reading()).map_err(failed)?;
        notes::put(to, "clock", &reading).await
    }

    /// Goes on from an earlier run. It is false when the time since then cannot be known,
    /// because the machine has restarted and its clock is behind that run's.
    pub fn continue_from(&self, earlier: &Reading) -> bool {
        if earlier.boot.is_some() && earlier.boot == self.boot {
            self.offset.fetch_max(earlier.time.saturating_sub(earlier.uptime), Ordering::Relaxed);
            return true;
        }
        self.reading().time >= earlier.time
    }

    fn at(&self, wall: i64, uptime: i64) -> i64 {
        let seen = wall - uptime;
        uptime.saturating_add(self.offset.fetch_max(seen, Ordering::Relaxed).max(seen))
    }
}

/// The wall clock is read first, so that a pause between the two cannot grow the offset.
fn sample() -> (i64, i64) {
    let wall = Timestamp::now().as_millisecond();
    (wall, uptime::elapsed().as_millis().try_into().unwrap_or(i64::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400_000;

    #[test]
    fn a_clock_set_back_gains_no_time() {
        let clock = Clock::new();
        assert_eq!(clock.at(10 * DAY, 1_000), 10 * DAY);
        assert_eq!(clock.at(9 * DAY, 6_000), 10 * DAY + 5_000);
    }

    #[test]
    fn a_clock_set_forward_and_back_again_gains_no_time() {
        let clock = Clock::new();
        clock.at(10 * DAY, 0);
        assert_eq!(clock.at(11 * DAY, 0), 11 * DAY);
        assert_eq!(clock.at(10 * DAY, 7), 11 * DAY + 7);
    }

    #[test]
    fn a_restart_within_one_boot_keeps_the_later_time() {
        let clock = Clock { boot: Some("one".into()), ..Clock::new() };
        let earlier = Reading { time: 10 * DAY, uptime: 1_000, boot: Some("one".into()) };
        assert!(clock.continue_from(&earlier));
        assert_eq!(clock.at(9 * DAY, 61_000), 10 * DAY + 60_000);
    }

    #[test]
    fn after_a_reboot_a_clock_that_is_behind_is_not_trusted() {
        let clock = Clock::new();
        let reading = |shift| Reading { time: clock.reading().time + shift, uptime: 0, boot: None };
        assert!(clock.continue_from(&reading(-DAY)));
        assert!(!clock.continue_from(&reading(DAY)));
    }
}
