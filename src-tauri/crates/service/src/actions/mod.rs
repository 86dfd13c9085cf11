//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
use countersign_protocol::review::*;
pub(crate) async fn drive(_: &Arc<Core>, _: PlanId) {}
pub(crate) fn remedies(_: &Plan) -> Vec<Remedy> {
    vec![]
}
pub(crate) async fn remedy(
    _: &Arc<Core>,
    _: &PlanId,
    _: usize,
    _: RemedyKind,
) -> Result<Arc<Plan>, Error> {
    Err(missing())
}
