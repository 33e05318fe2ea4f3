//! Remedies that are only described, and were not tried.

use crate::review::Remedy;
use crate::review::snippets::Snippet;

/// A command that changes the state changes it for every branch.
pub const WHEN_TO_RUN: &str = "Do it after the merge, just before the apply: any earlier, and the base branch plans to undo it.";

pub fn advice(summary: impl Into<String>) -> Remedy {
    Remedy::new(summary, Snippet::None)
}

pub fn hcl(summary: impl Into<String>, code: Option<String>) -> Remedy {
    Remedy::new(summary, code.map_or(Snippet::None, Snippet::Hcl))
}

pub fn shell(summary: impl Into<String>, code: Option<String>) -> Remedy {
    Remedy::new(summary, code.map_or(Snippet::None, Snippet::Shell))
}
