//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
#[derive(Default)]
pub(crate) struct Sessions {}
pub(crate) struct Session {
    pub sandbox: Option<plan::Sandbox>,
    pub ended: tokio_util::sync::CancellationToken,
}
impl Session {
    pub fn may_use(&self, _: &PlanId) -> bool {
        false
    }
    pub fn adopt(&self, _: PlanId) {}
}
pub(crate) async fn open(
    _: &Arc<Core>,
    _: Option<PlanId>,
    _: Option<plan::Sandbox>,
) -> Result<(Arc<Session>, countersign_protocol::request::Session), Error> {
    Err(missing())
}
pub(crate) fn refused_host(_: &Arc<Core>, _: &Session, _: &str) {}
