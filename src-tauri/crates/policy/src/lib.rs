//! Plans, their lifecycle, the scope registry and the decision on each call.
//!
//! Nothing here reads a clock, a file or the network: time and facts are passed in.

pub mod account;
pub mod action;
pub mod call;
pub mod decide;
pub mod error;
pub mod facts;
pub mod lifecycle;
pub mod mask;
pub mod plan;
pub mod proposal;
pub mod registry;
pub mod role;
pub mod scope;
pub mod target;
pub mod text;

pub use account::{Account, AccountId};
pub use action::Action;
pub use error::{Code, Error};
pub use plan::{Plan, PlanId, PlanState, Step, StepState};
pub use scope::{Risk, Scope};
pub use target::{Provider, Target};
