//! The one road to a provider. Agents, actions and the app's own reads all take it:
//! decide, add the credential, send, mask, record.

mod api;
mod authorize;
mod exchange;
mod throttle;
mod write;

use std::sync::Arc;

use bytes::Bytes;
use countersign_policy::{Account, Error, PlanId, mask, text};
use countersign_protocol::audit::{Entry, Kind};
use http::{HeaderMap, Method, StatusCode};

pub(crate) use self::api::Api;
pub(crate) use self::exchange::Incoming;
pub(crate) use self::throttle::{Allowance, Throttle};
use crate::Core;
use crate::core::APP;
use crate::passes::Pass;

const RECORDED_PATH_LIMIT: usize = 1000;

/// Someone making calls on one account.
#[derive(Clone)]
pub(crate) struct Caller {
    pub core: Arc<Core>,
    pub account: Arc<Account>,
    pub role: Role,
}

#[derive(Clone)]
pub(crate) enum Role {
    Agent(Arc<Pass>),
    /// The app, carrying out this plan's current action.
    Action(PlanId),
    /// The app, reading for itself. The records go in this plan's timeline.
    App(Option<PlanId>),
}

/// A provider's whole reply, masked.
pub(crate) struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Caller {
    /// The record of a call, to which its outcome is still to be added.
    pub fn entry(&self, method: &Method, path: &str) -> Entry {
        Entry {
            plan: self.plan().cloned(),
            actor: Some(self.actor().to_owned()),
            account: Some(self.account.name()),
            ..call_entry(method, path)
        }
    }

    fn plan(&self) -> Option<&PlanId> {
        match &self.role {
            Role::Agent(pass) => pass.plan.as_ref(),
            Role::Action(plan) => Some(plan),
            Role::App(plan) => plan.as_ref(),
        }
    }

    fn actor(&self) -> &'static str {
        match &self.role {
            Role::Agent(pass) if pass.is_sandboxed() => "sandboxed agent",
            Role::Agent(_) => "agent",
            Role::Action(_) | Role::App(_) => APP,
        }
    }
}

/// The record of a call whose caller is not known.
pub(crate) fn call_entry(method: &Method, path: &str) -> Entry {
    let method = text::clip(method.as_str(), 16);
    Entry { method: Some(method), path: Some(recorded_path(path)), ..Entry::of(Kind::Read) }
}

/// The record of a call that was not sent.
pub(crate) fn refusal(call: Entry, error: &Error) -> Entry {
    let detail = mask::text(&error.message).into_owned();
    Entry { kind: Kind::Refused, code: Some(error.code), detail: Some(detail), ..call }
}

/// A client may put a token in a URL.
fn recorded_path(path: &str) -> String {
    text::clip(&mask::text(path), RECORDED_PATH_LIMIT)
}
