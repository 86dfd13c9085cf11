//! The few things that differ between Linux, macOS and Windows.

pub mod private_folder;
pub mod uptime;
