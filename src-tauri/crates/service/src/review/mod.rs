//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
pub(crate) async fn prepare(
    _: &Arc<Core>,
    _: proposal::Proposal,
) -> Result<(proposal::Proposal, Vec<facts::StepFacts>), Error> {
    Err(missing())
}
pub(crate) async fn reread(_: &Arc<Core>, _: &Plan) -> Result<Option<facts::Facts>, Error> {
    Err(missing())
}
pub(crate) async fn for_agent(_: &Arc<Core>, plan: Arc<Plan>) -> Arc<Plan> {
    plan
}
