//! Black-box tests: the real binaries on a real desktop.
