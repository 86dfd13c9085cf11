//! What the person can do, with one button, about the actions of a plan that has ended.

use std::sync::Arc;

use countersign_policy::facts::{Deployment, Fact};
use countersign_policy::plan::Agent;
use countersign_policy::proposal::{Proposal, TITLE_LIMIT};
use countersign_policy::{Code, Error, Plan, PlanId, PlanState, Step, text};
use countersign_protocol::review::{Remedy, RemedyKind};
use serde_json::json;

use crate::plans::Proposer;
use crate::{Core, Via, plans};

/// The proposer that the plans made here show.
const PROPOSER: &str = "Countersign";

pub(crate) fn remedies(plan: &Plan) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    for step in (0..plan.steps.len()).filter(|_| !plan.state.is_live()) {
        if running_build(plan, step).is_some() {
            let label = "Cancel this build".to_owned();
            remedies.push(Remedy { step, kind: RemedyKind::CancelBuild, label });
        }
        if let Some(before) = live_before(plan, step) {
            let name = before.commit.as_ref().map_or(before.id.as_str(), |commit| commit.short());
            let label = format!("Roll back to {name}");
            remedies.push(Remedy { step, kind: RemedyKind::RollBack, label });
        }
    }
    remedies
}

/// The new plan. The click is a cancellation's approval; a rollback waits for its own review.
pub(crate) async fn remedy(
    core: &Arc<Core>,
    id: &PlanId,
    step: usize,
    kind: RemedyKind,
) -> Result<Arc<Plan>, Error> {
    let plan = plans::load(core, id).await?;
    let proposal =
        proposal(&plan, step, kind).filter(|_| !plan.state.is_live()).ok_or_else(|| {
            let message = "there is nothing left to cancel or roll back for that step";
            Error::new(Code::StepNotMovable, message, "Look at the plan again.")
        })?;
    let proposer = Agent { client: Some(PROPOSER.to_owned()), ..Agent::default() };
    let new = plans::propose(core, Proposal::parse(&proposal)?, proposer, Proposer::Person).await?;
    if kind == RemedyKind::RollBack || new.state != PlanState::Pending {
        return Ok(new);
    }
    plans::approve(core, &new.id, new.revision, Via::Window, Default::default()).await
}

fn proposal(plan: &Plan, step: usize, kind: RemedyKind) -> Option<String> {
    let target = plan.steps.get(step)?.target.as_ref()?;
    let (verb, action, deployment) = match kind {
        RemedyKind::CancelBuild => {
            ("Cancel the build of", "cancel_deployment", running_build(plan, step)?)
        }
        RemedyKind::RollBack => ("Roll back", "rollback", live_before(plan, step)?.id.as_str()),
    };
    let title = text::clip(&format!("{verb} {}", target.name()), TITLE_LIMIT);
    let action = json!({ "type": action, "deployment": deployment });
    let proposal = json!({
        "request": format!("Undo step {} of {}: {}", step + 1, plan.id, plan.title),
        "title": title,
        "steps": [{ "title": title, "target": target, "action": action }],
    });
    Some(proposal.to_string())
}

fn running_build(plan: &Plan, step: usize) -> Option<&str> {
    plan.steps.get(step)?.result.as_ref().filter(|result| result.building)?.id.as_deref()
}

/// What was live before the plan first moved a project, for the step that moved it last.
fn live_before(plan: &Plan, index: usize) -> Option<&Deployment> {
    let step = plan.steps.get(index)?;
    let moved = |other: &Step| {
        other.resolved == step.resolved
            && other.result.as_ref().is_some_and(|it| it.live == Some(true))
    };
    plan.steps.iter().rposition(moved).filter(|last| *last == index)?;
    let first = plan.facts.steps.get(plan.steps.iter().position(moved)?)?;
    let before = first.live.as_ref().and_then(Fact::value)?.as_ref()?;
    (step.result.as_ref()?.id.as_ref() != Some(&before.id)).then_some(before)
}
