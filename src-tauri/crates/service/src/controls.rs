//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
pub(crate) fn of(_: &Arc<Core>, _: &Plan) -> Vec<countersign_protocol::review::Control> {
    vec![]
}
