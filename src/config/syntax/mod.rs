//! Files to [`Expr`]s and [`Module`]s. Parsing itself is left to libraries.

mod blocks;
mod body;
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
mod yaml;

pub use blocks::{Argument, Block, Module};
pub use body::Body;
pub use document::{Document, parse_document};
pub use error::{ParseError, Problem};
pub use expr::{BinaryOp, Expr, Op};
pub use file::{SourceFile, parse_arguments};
pub(super) use json::parse as parse_json;
pub(super) use lines::Lines;

/// One expression in the native syntax.
pub fn parse_expression(text: &str) -> Option<Expr> {
    native::expression(text).ok()
}
