//! What an agent should do next about a plan.

use countersign_policy::{Plan, PlanState};

/// How the reader reaches Countersign.
#[derive(Clone, Copy)]
pub enum Way {
    Commands,
    Tools,
}

pub fn next(plan: &Plan, way: Way) -> String {
    let id = &plan.id;
    let either = |command: String, tool: &str| match way {
        Way::Commands => format!("`countersign {command}`"),
        Way::Tools => tool.to_owned(),
    };
    match (plan.state, plan.current_step()) {
        (PlanState::Pending, _) => format!(
            "The person decides, on the notification or in the window. Wait with {}, or leave: \
             actions run by themselves once the plan is approved.",
            either(format!("plan wait {id}"), "wait_for_plan")
        ),
        (PlanState::Active, Some((index, step))) if step.action.is_none() => format!(
            "Step {} is the agent's. Make its calls with {}, then report with {}.",
            index + 1,
            either(format!("api … --plan {id}"), "call_api and this plan_id"),
            either(format!("plan step {id} {} done", index + 1), "update_step")
        ),
        (PlanState::Active, _) => format!(
            "Countersign is carrying out the plan. Follow it with {}.",
            either(format!("plan wait {id} --until ended"), "wait_for_plan")
        ),
        (PlanState::Done, _) => "The plan is done, and its rights have ended.".to_owned(),
        (PlanState::Failed, _) => {
            "The plan failed, and its rights have ended. Find out why before proposing another."
                .to_owned()
        }
        (PlanState::Rejected, _) if plan.note.is_some() => {
            "The person rejected the plan. Act on their note; do not propose it again unchanged."
                .to_owned()
        }
        (PlanState::Rejected | PlanState::Stopped, _) => {
            format!("The plan was {}. Ask the person how to go on.", plan.state.as_str())
        }
        (PlanState::Expired, _) => "Time ran out. Propose a new plan if work remains.".to_owned(),
        (PlanState::Replaced, _) => {
            let by = plan.replaced_by.as_ref().map_or("its replacement", |it| it.as_str());
            format!("The plan was replaced. Go on with {by}.")
        }
    }
}
