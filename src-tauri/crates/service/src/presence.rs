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
    agents: Mutex<HashMap<PlanId, Vec<Way>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    /// An MCP server, which lasts as long as its chat.
    Chat,
    /// One wait, after which the agent goes on working.
    Wait,
}

/// One agent's attention to one plan, until it is dropped.
pub(crate) struct Attendance {
    core: Arc<Core>,
    plan: PlanId,
    way: Way,
}

impl Presence {
    pub fn is_attended(&self, plan: &PlanId) -> bool {
        self.agents.lock().contains_key(plan)
    }

    pub fn has_chat(&self, plan: &PlanId) -> bool {
        self.agents.lock().get(plan).is_some_and(|ways| ways.contains(&Way::Chat))
    }
}

impl Attendance {
    pub fn begin(core: &Arc<Core>, plan: PlanId, way: Way) -> Self {
        let was_attended = core.presence.is_attended(&plan);
        core.presence.agents.lock().entry(plan.clone()).or_default().push(way);
        if !was_attended && is_live(core, &plan) {
            core.emit(Event::Plan { id: plan.clone() });
        }
        Self { core: core.clone(), plan, way }
    }
}

impl Drop for Attendance {
    fn drop(&mut self) {
        let (core, plan, way) = (self.core.clone(), self.plan.clone(), self.way);
        self.core.spawn(async move {
            tokio::time::sleep(GRACE).await;
            let mut agents = core.presence.agents.lock();
            match agents.get_mut(&plan) {
                Some(ways) if ways.len() > 1 => {
                    ways.remove(ways.iter().position(|it| *it == way).unwrap_or_default());
                }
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
