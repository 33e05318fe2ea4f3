//! All that a [`Plan`] holds. Users have stored it, so every field keeps its name and meaning.

mod arguments;
mod change;
mod config;
mod expression;
pub mod facts;
mod links;
mod plan;

pub use arguments::{Argument, Arguments};
pub use change::{Action, Change, ObjectId, Reason};
pub use config::{Block, Configuration, Module, ModuleCall, Origin, Output, Provider, Variable};
pub use expression::{Expression, Flow, Reference, Target};
pub use links::{Links, OtherState, Outputs};
pub use plan::{Diagnostic, FORMAT_VERSION, Plan, RelevantAttribute, SourceGap};
