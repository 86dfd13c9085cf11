//! Which plans have an agent following them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use countersign_policy::PlanId;
use countersign_protocol::review::Event;
use parking_lot::Mutex;

use crate::Core;

/// An agent that polls with `plan wait` is away for a moment between two waits.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Presence {
    agents: Mutex<HashMap<PlanId, usize>>,
}

/// One agent's attention to one plan, until it is dropped.
pub(crate) struct Attendance {
    core: Arc<Core>,
    plan: PlanId,
}

impl Presence {
    pub fn is_attended(&self, plan: &PlanId) -> bool {
        self.agents.lock().contains_key(plan)
    }
}

impl Attendance {
    pub fn begin(core: &Arc<Core>, plan: PlanId) -> Self {
        let was_attended = core.presence.is_attended(&plan);
        *core.presence.agents.lock().entry(plan.clone()).or_default() += 1;
        if !was_attended && is_live(core, &plan) {
            core.emit(Event::Plan { id: plan.clone() });
        }
        Self { core: core.clone(), plan }
    }
}

impl Drop for Attendance {
    fn drop(&mut self) {
        let (core, plan) = (self.core.clone(), self.plan.clone());
        self.core.spawn(async move {
            tokio::time::sleep(GRACE).await;
            let mut agents = core.presence.agents.lock();
            match agents.get_mut(&plan) {
                Some(count) if *count > 1 => *count -= 1,
                _ => {
                    agents.remove(&plan);
                    if is_live(&core, &plan) {
                        core.emit(Event::AgentLeft { id: plan });
                    }
                }
            }
        });
    }
}

fn is_live(core: &Core, plan: &PlanId) -> bool {
    core.plans.live(plan).is_some_and(|plan| plan.state.is_live())
}
