//! Stop: immediate, final, and in need of neither the disk nor the keyring.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use countersign_policy::lifecycle::Change;
use countersign_policy::{AccountId, Code, Error, Plan, PlanId};
use futures_util::future::join_all;

use super::{anchor, change, load};
use crate::Core;
use crate::core::APP;

/// Stopping a plan that has ended changes nothing.
pub(crate) async fn stop(
    core: &Arc<Core>,
    id: &PlanId,
    by: &str,
    reason: Option<&str>,
) -> Result<Arc<Plan>, Error> {
    if let Some(slot) = core.plans.slot(id) {
        slot.halted.store(true, Ordering::SeqCst);
        core.rights_changed();
        anchor::unmark(core, id);
    }
    match change(core, id, Change::Stop { by: by.to_owned(), reason: reason.map(Into::into) }).await
    {
        Err(error) if error.code == Code::PlanNotActive => load(core, id).await,
        outcome => outcome,
    }
}

pub(crate) async fn stop_all(core: &Arc<Core>, by: &str) -> Result<Vec<Arc<Plan>>, Error> {
    stop_each(core, core.plans.all_live(), by, None).await.into_iter().collect()
}

/// Ends every live plan, for a reason of the app's own.
pub(crate) async fn end_all(core: &Arc<Core>, reason: &str) {
    stop_each(core, core.plans.all_live(), APP, Some(reason)).await;
}

/// Ends an account's plans and passes.
pub(crate) async fn stop_account(core: &Arc<Core>, account: &AccountId, reason: &str) {
    core.passes.end_for_account(account);
    core.rights_changed();
    let mut plans = core.plans.all_live();
    plans.retain(|plan| plan.uses_account(account));
    stop_each(core, plans, APP, Some(reason)).await;
}

/// All are halted before any is stored.
async fn stop_each(
    core: &Arc<Core>,
    plans: Vec<Arc<Plan>>,
    by: &str,
    reason: Option<&str>,
) -> Vec<Result<Arc<Plan>, Error>> {
    join_all(plans.iter().map(|plan| stop(core, &plan.id, by, reason))).await
}
