//! The service, through its binary.

mod api;
mod dashboard;
mod doctor;
mod fake_github;
mod fake_hcp;
mod harness;
mod recipes;
mod run_task;
mod spine;
