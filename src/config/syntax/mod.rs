//! Files to [`Expr`]s and [`Module`]s. Parsing itself is left to libraries.

mod blocks;
mod body;
mod budget;
mod display;
mod document;
mod error;
mod expr;
mod file;
mod json;
mod json_blocks;
mod lines;
mod module;
mod native;
mod respell;
mod template;
mod weight;
mod yaml;

pub use blocks::{Argument, Block, Module};
pub use body::Body;
pub use budget::ParseBudget;
pub use document::{Document, parse_document, parse_document_within};
pub use error::{ParseError, Problem};
pub use expr::{BinaryOp, Expr, Op};
pub(super) use file::parse_arguments_within;
pub use file::{SourceFile, parse_arguments};
pub(super) use lines::Lines;

/// One expression in the native syntax.
pub fn parse_expression(text: &str) -> Option<Expr> {
    native::expression(text, &ParseBudget::default()).ok()
}

pub(crate) fn parse_json(text: &str) -> Result<Expr, Problem> {
    json::parse(text, &ParseBudget::default())
}
