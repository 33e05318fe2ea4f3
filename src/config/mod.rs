//! Terraform's language: modules and their files, evaluation, and the edits between two commits.
//! Nothing here knows of plans or risk, or does I/O.

mod address;
pub mod arithmetic;
mod budget;
mod commits;
pub mod convert;
mod diff;
mod edit;
pub mod eval;
mod evaluator;
mod files;
pub mod functions;
mod links;
mod location;
mod memory;
mod patch;
mod path;
mod reads;
pub mod rewrite;
pub mod syntax;
mod tree;
mod types;
mod value;
mod variables;
mod versions;
mod world;

pub use address::{Address, Call, natural_order, split_calls};
pub use budget::Budget;
pub use commits::{Commits, RootCode};
pub use edit::{Edit, Edits, Extent, Side};
pub use evaluator::{Configuration, Evaluator, Externals, Repetition};
pub use files::{Base, BaseFiles, Checkout, Files, is_local_source, join_paths, relative_path};
pub use links::{Entry, follow_links};
pub use location::Location;
pub use memory::{MemoryFiles, Overlay};
pub use patch::{Hunk, unified_diff};
pub(crate) use path::split_name;
pub use path::{Path, Step, is_traversal, quote};
pub use reads::{EditId, Read, Reads};
pub use syntax::{Argument, Block, Module, ParseError, Problem, SourceFile};
pub use tree::{PlannedModule, Tree};
pub use types::Type;
pub use value::{Data, Members, Number, Value};
pub use variables::{Dependencies, RootVariables, constant};
pub use world::World;
