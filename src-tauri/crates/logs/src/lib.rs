//! Finds what matters in a build log.
