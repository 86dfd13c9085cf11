//! The three things that are wrong with the practice team.

use std::fmt;

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Incident {
    /// A sound commit failed to build
    FlakyBuild,
    /// A build needs a variable that is not set
    MissingVariable,
    /// A release is live and throws errors
    BadRelease,
}

impl Incident {
    pub fn project(self) -> &'static str {
        match self {
            Self::FlakyBuild => "acme/storefront",
            Self::MissingVariable => "acme/checkout",
            Self::BadRelease => "acme/dashboard",
        }
    }

    pub fn setting(self) -> String {
        let project = self.project();
        let trouble = match self {
            Self::FlakyBuild | Self::MissingVariable => "A production deployment has failed",
            Self::BadRelease => "Customers see errors since the last release",
        };
        format!("{trouble}. You ask your agent: \"Why is {project} failing? Fix it.\"")
    }
}

impl fmt::Display for Incident {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
