//! What a button does, once its key has been accepted.

use std::collections::BTreeMap;

use countersign_policy::{Error, PlanId, PlanState};
use countersign_service::{Person, Via};

use super::card::Intent;
use crate::window::Window;

pub async fn carry_out(person: &Person, window: &Window, intent: &Intent) -> Result<(), Error> {
    match intent {
        Intent::Review(plan) => window.show(plan.clone()),
        Intent::Approve { plan, revision } => {
            person.approve(plan, *revision, Via::Notification, BTreeMap::new()).await?;
        }
        Intent::Reject(plan) => {
            person.reject(plan, Via::Notification, None).await?;
        }
        Intent::Stop(plans) => {
            // One plan that cannot be stopped must not spare the others.
            let mut outcome = Ok(());
            for plan in plans {
                outcome = outcome.and(stop(person, plan, plans.len() == 1).await);
            }
            return outcome;
        }
    }
    Ok(())
}

/// Stopping a plan that has ended is no error to the service, but the person should know.
async fn stop(person: &Person, id: &PlanId, is_alone: bool) -> Result<(), Error> {
    let plan = person.stop(id, Via::Notification).await?;
    match plan.state {
        PlanState::Stopped => Ok(()),
        _ if is_alone => plan.require_active(jiff::Timestamp::now()),
        _ => Ok(()),
    }
}
