//! Evaluates one expression.

mod access;
mod calls;
mod collections;
mod conditional;
mod edits;
mod emptiness;
mod entries;
mod files;
mod interpreter;
mod loops;
mod operators;
mod outcome;
mod scope;
mod sources;

pub use super::syntax::Document;

pub(super) use edits::ChosenSide;
pub use interpreter::evaluate;
pub use scope::Scope;
