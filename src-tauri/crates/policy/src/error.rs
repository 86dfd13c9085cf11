//! The one error that commands, the gateway and the window all report.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What went wrong, for a program (`code`) and for a reader (`message`, `next`).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
#[ts(export, rename = "AppError")]
pub struct Error {
    pub code: Code,
    /// Stands alone: many clients show nothing else.
    pub message: String,
    /// What to do about it.
    pub next: String,
    /// Seconds until a rate limit lets the call through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub retry_after: Option<u64>,
}

/// The stable name of a kind of error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
#[ts(export)]
pub enum Code {
    BadInput,
    TooLarge,
    NotFound,

    NotSignedIn,
    UnknownPass,
    ForeignOrigin,
    Paused,
    PlanNotActive,
    PlanChanged,
    StepNotMovable,
    RouteUnknown,
    RouteForbidden,
    AmbiguousCall,
    ScopeUnknown,
    ScopeMissing,
    TargetMismatch,
    BeyondRole,
    Sandboxed,
    Declined,
    RateLimited,
    WriteUncertain,

    KeyringUnavailable,
    ProviderUnreachable,
    ProviderFailed,
    ReplyUnreadable,
    StorageFailed,
    AppUnavailable,
    Failed,
}

/// Whose doing an error is. It sets a command's exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    BadInput,
    Refused,
    Failed,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self { code, message: message.into(), next: next.into(), retry_after: None }
    }

    pub fn bad_input(message: impl Into<String>, next: impl Into<String>) -> Self {
        Self::new(Code::BadInput, message, next)
    }

    pub fn rate_limited(what: &str, retry_after: u64) -> Self {
        let message = format!("{what}; try again in {retry_after} s");
        let next = "Wait, then send it again.";
        Self { retry_after: Some(retry_after), ..Self::new(Code::RateLimited, message, next) }
    }

    /// Names the place, such as a step, that the error is about.
    pub fn at(self, place: impl std::fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl Code {
    pub fn class(self) -> Class {
        match self {
            Self::BadInput | Self::TooLarge | Self::NotFound => Class::BadInput,
            Self::NotSignedIn
            | Self::UnknownPass
            | Self::ForeignOrigin
            | Self::Paused
            | Self::PlanNotActive
            | Self::PlanChanged
            | Self::StepNotMovable
            | Self::RouteUnknown
            | Self::RouteForbidden
            | Self::AmbiguousCall
            | Self::ScopeUnknown
            | Self::ScopeMissing
            | Self::TargetMismatch
            | Self::BeyondRole
            | Self::Sandboxed
            | Self::Declined
            | Self::RateLimited
            | Self::WriteUncertain => Class::Refused,
            Self::KeyringUnavailable
            | Self::ProviderUnreachable
            | Self::ProviderFailed
            | Self::ReplyUnreadable
            | Self::StorageFailed
            | Self::AppUnavailable
            | Self::Failed => Class::Failed,
        }
    }
}
