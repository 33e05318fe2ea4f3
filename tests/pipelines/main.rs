//! The policy, the verdict, what is posted about it, and the commands that pipelines run.

mod action;
mod approvals;
mod ci;
mod comment;
mod expected_plans;
mod files;
mod gate;
mod imports;
mod logs;
mod offline;
mod outbound;
mod policy;
mod runner;
mod samples;
mod upload;
