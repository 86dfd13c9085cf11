//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
pub(crate) async fn supervise(_: &Arc<Core>) {}
pub(crate) fn presets() -> Vec<countersign_protocol::settings::Preset> {
    vec![]
}
pub(crate) fn check(_: &str) -> Result<(), Error> {
    Err(missing())
}
pub(crate) fn prompt(_: &Plan) -> String {
    String::new()
}
