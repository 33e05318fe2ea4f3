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
mod uploads;
mod private_database;
mod comment;
mod check;
mod commands;
mod webhooks;
mod oidc;
mod artifacts;
mod delivery;
mod limits;
mod faults;
