//! A stateful stand-in for Vercel and GitHub, for the demo and the tests.
