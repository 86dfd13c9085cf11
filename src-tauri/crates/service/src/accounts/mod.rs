//! Placeholder.
#![allow(unused, clippy::unused_async)]
use crate::Core;
use countersign_policy::*;
use std::sync::Arc;
fn missing() -> Error {
    Error::new(Code::Failed, "this part is not built yet", "")
}
use countersign_protocol::{Secret, login::*};
use std::collections::BTreeSet;
pub(crate) struct Accounts;
impl Accounts {
    pub async fn load(_: &crate::store::Store) -> Result<Self, Error> {
        Ok(Self)
    }
    pub fn all(&self) -> Vec<Arc<Account>> {
        vec![]
    }
    pub fn get(&self, _: &AccountId) -> Option<Arc<Account>> {
        None
    }
    pub fn find(&self, _: Provider, _: Option<&str>) -> Result<Arc<Account>, Error> {
        Err(missing())
    }
    pub fn retired(&self, _: &AccountId) -> Arc<BTreeSet<Scope>> {
        Arc::default()
    }
    pub fn confirmations(&self) -> Vec<Confirmation> {
        vec![]
    }
    pub fn confirm(&self, _: &str, _: bool) -> Result<(), Error> {
        Err(missing())
    }
    pub fn linked_repositories(&self) -> Vec<String> {
        vec![]
    }
}
pub(crate) async fn credential(_: &Arc<Core>, _: &Account, _: &[Scope]) -> Result<Secret, Error> {
    Err(missing())
}
pub(crate) async fn login(
    _: &Arc<Core>,
    _: Login,
    _: bool,
    _: tokio::sync::mpsc::UnboundedSender<LoginProgress>,
) -> Result<Arc<Account>, Error> {
    Err(missing())
}
pub(crate) async fn logout(
    _: &Arc<Core>,
    _: Provider,
    _: Option<&str>,
    _: &str,
) -> Result<Arc<Account>, Error> {
    Err(missing())
}
pub(crate) async fn set_limits(
    _: &Arc<Core>,
    _: &AccountId,
    _: account::Limits,
) -> Result<(), Error> {
    Err(missing())
}
pub(crate) async fn check_roles(
    _: &Arc<Core>,
    _: &[Step],
) -> Result<Vec<facts::AccountFacts>, Error> {
    Err(missing())
}
pub(crate) async fn refresh_scopes(_: &Arc<Core>) {}
pub(crate) async fn baseline_targets(_: &Arc<Core>) -> Vec<Target> {
    vec![]
}
pub(crate) async fn in_baseline(_: &Arc<Core>, _: &str) -> Result<bool, Error> {
    Err(missing())
}
