//! The service, through its binary.

mod fake_github;
mod harness;
mod spine;
