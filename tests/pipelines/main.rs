//! The policy, the verdict, what is posted about it, and the commands that pipelines run.

mod action;
mod approvals;
mod ci;
mod comment;
#[path = "../common/mod.rs"]
mod common;
mod completions;
mod expected_plans;
mod files;
mod folders;
mod gate;
mod imports;
mod job_summary;
mod logs;
mod offline;
mod outbound;
mod policy;
mod runner;
mod sarif;
mod saved_plans;
mod stacks;
mod terragrunt;
mod upload;
