//! The review as users and the store see it. Sentences in it are [`super::prose`].

mod cause;
mod finding;
mod remedy;
mod review;
mod risk;

pub use crate::config::Hunk;
pub use cause::{Account, Cause, CauseKind, Confidence, Consequence, EditedLine, Hop, Impact};
pub use finding::{Failure, Finding, User};
pub use remedy::{Addition, Handover, Import, Language, Move, Remedy};
pub use review::{Counts, Partial, Review, Status};
pub use risk::{Loss, Risk};
