//! The few things that differ between Linux, macOS and Windows.

mod detach;
pub mod private_folder;
pub mod uptime;

pub use detach::detach;
pub mod keyring;
