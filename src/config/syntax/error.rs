//! Why a file cannot be used. No message quotes the source, which may hold secrets.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{file} {problem}")]
pub struct ParseError {
    /// Relative to the root module.
    pub file: String,
    pub problem: Problem,
}

/// Displays as the rest of a sentence that starts with the file's name.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, thiserror::Error,
)]
#[serde(rename_all = "snake_case")]
pub enum Problem {
    #[error("has a syntax error on line {line}")]
    Syntax { line: u32 },
    #[error("is too large, or too dense to parse within the limit of memory")]
    TooLarge,
    #[error("is nested too deeply, or chains too many operators, on line {line}")]
    TooDeep { line: u32 },
}
