//! The files that functions read.

use super::file::{MAX_FILE_BYTES, decode};
use super::{Expr, Op, ParseBudget, Problem, json, native, yaml};

/// How a file is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Document {
    Text,
    Template,
    Json,
    Yaml,
}

/// None if it is malformed. What is binary, too large or nested too deeply is [`Op::Opaque`].
pub fn parse_document(bytes: &[u8], form: Document) -> Option<Expr> {
    parse_document_within(bytes, form, &ParseBudget::default())
}

/// As [`parse_document`], for one of several that share a budget.
pub fn parse_document_within(bytes: &[u8], form: Document, budget: &ParseBudget) -> Option<Expr> {
    let parse = |budget: &ParseBudget| match form {
        Document::Text => text(bytes, budget),
        Document::Template => native::template(&decode(bytes)?, budget),
        Document::Json => json::parse(&decode(bytes)?, budget),
        Document::Yaml => yaml::parse(&decode(bytes)?, budget),
    };
    match budget.parse(bytes.len(), parse, Expr::bytes) {
        Ok(expr) => Some(expr),
        Err(Problem::Syntax { .. }) => None,
        Err(Problem::TooLarge | Problem::TooDeep { .. }) => Some(Expr::leaf(Op::Opaque, 1)),
    }
}

fn text(bytes: &[u8], budget: &ParseBudget) -> Result<Expr, Problem> {
    match str::from_utf8(bytes) {
        Ok(text) if text.len() <= MAX_FILE_BYTES => Expr::of_lines(text, 1, budget),
        _ => Ok(Expr::leaf(Op::Opaque, 1)),
    }
}
