//! What an expression can see.

use std::sync::Arc;

use compact_str::CompactString;

use crate::config::syntax::{Document, Expr};
use crate::config::{Budget, EditId, Tracer, Value};

pub trait Scope {
    fn budget(&self) -> &Budget;

    /// Whether an `Op::Edited` takes its head side.
    fn is_applied(&self, edit: EditId) -> bool;

    /// See [`crate::config::World::is_by_entry`].
    fn is_by_entry(&self) -> bool {
        false
    }

    fn tracer(&self) -> Option<&Tracer> {
        None
    }

    /// The value that a traversal starts with, and how many of its names that took. `then` is the
    /// attribute that follows an index or a splat, as `id` in `module.app[0].id`, where there is one.
    fn resolve(&self, names: &[CompactString], then: Option<&str>) -> (Value, usize);

    /// A file as an expression, which holds the file's edits. `Err` is the value to use in its
    /// place: an error if the file is missing or malformed, opaque if it cannot be looked at.
    fn document(&self, path: &str, form: Document) -> Result<Arc<Expr>, Value>;

    /// The paths of all files below a folder, relative to it, as a list.
    fn files_below(&self, dir: &str) -> Value;

    /// Whether one side of `&&` or `||` decides although the other is unknown or an error, as it
    /// does from Terraform 1.12 and OpenTofu 1.10 on.
    fn short_circuits(&self) -> bool {
        true
    }

    /// A function that the language itself lacks, such as one of Terragrunt's.
    fn call(&self, _name: &str, _arguments: &[Value]) -> Option<Value> {
        None
    }
}
