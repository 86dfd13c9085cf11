//! The few things that differ between Linux, macOS and Windows.
