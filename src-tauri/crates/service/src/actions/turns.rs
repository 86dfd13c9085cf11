//! One action at a time on each project or repository.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use countersign_policy::{Action, Plan, Step, StepState};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::Run;
use crate::Core;

const WAITING: &str = "Waiting for another plan's action on the same target";
const RESUMPTION_CHECK: Duration = Duration::from_millis(100);

/// A queue for each target that has an action, by the provider's id.
#[derive(Default)]
pub(crate) struct Turns(parking_lot::Mutex<HashMap<String, Weak<Mutex<()>>>>);

/// The next action in the queue starts when this is dropped.
pub(super) struct Turn {
    _held: Option<OwnedMutexGuard<()>>,
}

/// Waits for the step's turn. There is none for a step that Stop skips meanwhile.
pub(super) async fn take(core: &Core, run: &mut Run) -> Option<Turn> {
    let plan = run.plan();
    let Some(target) = plan.steps.get(run.index).and_then(queue_of) else {
        return Some(Turn { _held: None });
    };
    let queue = core.turns.queue(target);
    loop {
        let held = match queue.clone().try_lock_owned() {
            Ok(held) => held,
            Err(_) => {
                let _ = run.report(WAITING).await;
                tokio::select! {
                    held = queue.clone().lock_owned() => held,
                    () = run.skipped() => return None,
                }
            }
        };
        // After a restart, the action that was under way gets its turn back first.
        let is_under_way = |other: &Arc<Plan>| {
            let step = other.current_step().map(|(_, step)| step);
            step.is_some_and(|it| it.state == StepState::Running && queue_of(it) == Some(target))
        };
        if run.has_started() || !core.plans.all_held().iter().any(is_under_way) {
            return Some(Turn { _held: Some(held) });
        }
        drop(held);
        tokio::time::sleep(RESUMPTION_CHECK).await;
    }
}

impl Turns {
    fn queue(&self, target: &str) -> Arc<Mutex<()>> {
        let mut queues = self.0.lock();
        queues.retain(|_, queue| queue.strong_count() > 0);
        let queue = queues.get(target).and_then(Weak::upgrade).unwrap_or_default();
        queues.insert(target.to_owned(), Arc::downgrade(&queue));
        queue
    }
}

/// Cancelling does not queue: the action ahead may be following the very build to cancel.
fn queue_of(step: &Step) -> Option<&str> {
    step.action.as_ref().filter(|it| !matches!(it, Action::CancelDeployment { .. }))?;
    Some(&step.resolved.as_ref()?.id)
}
