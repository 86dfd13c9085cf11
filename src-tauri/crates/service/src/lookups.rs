//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
#[derive(Default)]
pub(crate) struct Lookups {}
pub(crate) async fn answer(
    _: &Arc<Core>,
    _: &Arc<Account>,
    _: &decide::Lookup,
) -> Result<decide::Answer, Error> {
    Err(missing())
}
