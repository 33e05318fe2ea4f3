//! The service, through its binary.

mod dashboard;
mod fake_github;
mod harness;
mod spine;
