//! Bytes to a typed, redacted [`Plan`]. Nothing here knows of risk or does I/O.

mod arguments;
mod bucket;
mod diff;
pub mod facts;
pub mod graph;
mod identifier;
mod input;
mod json;
mod links;
mod locator;
mod model;
pub(crate) mod parallel;
mod read;
mod redact;
mod source;
mod wanted;

pub use crate::config::{
    Address, Call, Location, Path, Step, is_traversal, natural_order, quote, split_calls,
};
pub(crate) use bucket::bucket;
pub use diff::{Leaf, PathFinder, differing_leaves};
pub use identifier::{MIN_IDENTIFIER, identifiers_of, is_identifier};
pub use input::{Kind, ReadError, decode, decompressor, is_saved_plan, is_sealed};
pub use json::{Json, JsonBuf};
pub use locator::bucket_of_host;
pub use model::{
    Action, Argument, Arguments, Block, Change, Configuration, Diagnostic, Expression,
    FORMAT_VERSION, Flow, Links, Module, ModuleCall, Origin, OtherState, Output, Outputs, Plan,
    Provider, Reason, Reference, RelevantAttribute, SourceGap, Target, Variable,
};
pub use read::{logged_destroys, read};
pub use redact::{Shape, has_secret, secret_shape, without_secret_numbers};
pub use source::{Source, SourceError, SourceFile, join_paths};
pub use wanted::{Ask, PROVIDER, Wanted};
