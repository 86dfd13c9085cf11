//! Why a plan cannot do what was asked of it, in words that say what to do instead.

use jiff::Timestamp;

use crate::error::{Code, Error};
use crate::plan::{Plan, PlanId, PlanState};

impl Plan {
    /// Why the plan grants nothing at `now`, if it does not.
    pub fn require_active(&self, now: Timestamp) -> Result<(), Error> {
        if self.is_active_at(now) { Ok(()) } else { Err(self.unavailable(now)) }
    }

    /// Why the person cannot approve this revision, if they cannot.
    pub fn require_approvable(&self, revision: u64, now: Timestamp) -> Result<(), Error> {
        self.require_pending(now)?;
        if revision != self.revision {
            let message = "the plan has changed since it was shown, so nothing was approved";
            return Err(Error::new(Code::PlanChanged, message, "Review it again."));
        }
        Ok(())
    }

    pub(super) fn require_pending(&self, now: Timestamp) -> Result<(), Error> {
        self.require(self.state == PlanState::Pending && !self.is_overdue(now), now)
    }

    pub(super) fn require(&self, holds: bool, now: Timestamp) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.unavailable(now)) }
    }

    fn unavailable(&self, now: Timestamp) -> Error {
        const PROPOSE: &str = "Propose a new plan if work remains.";
        let (condition, next) = match self.state {
            _ if self.is_overdue(now) => ("has expired".to_owned(), PROPOSE),
            PlanState::Pending => ("is waiting for approval".to_owned(), "Wait for the decision."),
            PlanState::Active => ("is already active".to_owned(), "Show the plan to follow it."),
            PlanState::Done => ("is done, and its rights have ended".to_owned(), PROPOSE),
            PlanState::Failed | PlanState::Expired => {
                (format!("has {}", self.state.as_str()), PROPOSE)
            }
            PlanState::Rejected | PlanState::Stopped => {
                (format!("was {}", self.state.as_str()), "Ask the person how to go on.")
            }
            PlanState::Replaced => {
                let by = self.replaced_by.as_ref().map_or("another plan", PlanId::as_str);
                (format!("was replaced by {by}"), "Use the replacement.")
            }
        };
        Error::new(Code::PlanNotActive, format!("{} {condition}", self.id), next)
    }
}

pub(super) fn immovable(message: impl Into<String>) -> Error {
    Error::new(Code::StepNotMovable, message, "Show the plan to see its current step.")
}
