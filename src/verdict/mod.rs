//! Reviews, policy and decisions to pass or block, with reasons. Every rule of approval is here.
//!
//! The check, the comment, the pages, the inbox, the API and the gate all show what [`decide`]
//! says. It asks the [`History`] for the records that it needs, so no caller chooses its input.

mod approvals;
mod counted;
mod evaluation;
mod grouping;
mod head;
mod history;
mod input;
mod items;
mod model;
mod obstacles;
mod outcome;
mod policy;
mod pushes;
mod reach;
mod records;
mod rights;
mod target;
mod together;
mod used_up;
mod workspaces;

pub use counted::Counted;
pub use evaluation::Evaluation;
pub use history::{History, Unread};
pub use input::pull_requests_of;
pub use items::{Occurrence, Rater, pull_request_damage};
pub use model::*;
pub use outcome::offline;
pub use policy::{ApprovalPolicy, POLICY_FILE, Policy, PolicyError, QueuePlans, Team};
pub use pushes::{Change, Comparison, Difference, compare};
pub use records::*;
pub use rights::Rights;
pub use target::{Target, decide};
pub use together::{Batch, batches};
pub use used_up::{Arrival, UsedUp, used_up};
pub use workspaces::UNMAPPED;
