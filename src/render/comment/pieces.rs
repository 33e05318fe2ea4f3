//! The limits and small pieces of Markdown that the comment's sections share.

use crate::render::fit::{Budget, clip};
use crate::render::{markdown, wording};
use crate::review::prose::code;

pub const SENTENCE_BYTES: usize = 1000;
pub const MAX_NAMES: usize = 5;
/// For a list that can be cut without hiding anything that blocks.
const LIST_BYTES: usize = 4000;

pub fn short_sha(sha: &str) -> String {
    code(wording::short_sha(sha))
}

pub fn bullet(sentence: &str) -> String {
    format!("- {}\n", clip(sentence, SENTENCE_BYTES))
}

pub fn fold(summary: &str, content: &str) -> String {
    format!("\n{}\n", markdown::fold(summary, content))
}

/// As many bullets as fit, and a count of the rest.
pub fn short_list(sentences: impl ExactSizeIterator<Item = String>) -> String {
    let total = sentences.len();
    let mut bullets = Budget(LIST_BYTES).take(sentences.map(|sentence| bullet(&sentence)));
    if total > bullets.len() {
        bullets.push(bullet(&format!("and {} more", total - bullets.len())));
    }
    bullets.concat()
}
