//! The decision on each call.
use crate::call::Call;
use crate::{Account, AccountId, Code, Error, Plan, Scope};
use bytes::Bytes;
use http::Method;
use jiff::Timestamp;
use std::collections::BTreeSet;
#[derive(Clone, Copy, Debug)]
pub enum Authority<'a> {
    Baseline,
    Plan(&'a Plan),
    Action(&'a Plan),
    App,
}
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub account: &'a Account,
    pub authority: Authority<'a>,
    pub retired: &'a BTreeSet<Scope>,
    pub paused: bool,
    pub answers: &'a [(Lookup, Answer)],
    pub now: Timestamp,
}
#[derive(Debug)]
pub enum Verdict {
    Allow(Permit),
    Refuse(Error),
    Ask(Lookup),
}
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lookup {
    Project(String),
}
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Missing,
}
#[derive(Debug)]
pub struct Permit {
    account: AccountId,
    call: Call,
}
pub fn decide(_call: &Call, _context: &Context) -> Verdict {
    Verdict::Refuse(Error::new(
        Code::RouteUnknown,
        "no route is registered",
        "Use a registered route.",
    ))
}
impl Permit {
    pub fn account(&self) -> &AccountId {
        &self.account
    }
    pub fn method(&self) -> &Method {
        &self.call.method
    }
    pub fn path_and_query(&self) -> &str {
        &self.call.path
    }
    pub fn body(&self) -> &Bytes {
        &self.call.body
    }
    pub fn writes(&self) -> bool {
        true
    }
    pub fn step(&self) -> Option<usize> {
        None
    }
    pub fn held_scopes(&self) -> &[Scope] {
        &[]
    }
    pub fn creates_branch(&self) -> Option<&str> {
        None
    }
    pub fn on_web_host(&self) -> bool {
        false
    }
    pub fn streams(&self) -> bool {
        false
    }
}
