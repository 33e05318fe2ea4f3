//! Text in blocks, of which a short form keeps as many as fit.

use super::layout::{DIM, height, listing};
use crate::review::prose::count;

/// What goes in first when not all fits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Always,
    Note,
    Code,
    Members,
    Extra,
    /// Only in the full form.
    Verbose,
}

pub struct Block {
    priority: Priority,
    pub text: String,
    /// What stands in its place if it is left out.
    otherwise: String,
}

impl Block {
    pub fn new(priority: Priority, text: String) -> Self {
        Self { priority, text, otherwise: String::new() }
    }

    pub fn always(text: String) -> Self {
        Self::new(Priority::Always, text)
    }

    /// One that says `what` is missing if it is left out.
    pub fn or_mention(priority: Priority, text: String, what: &str) -> Self {
        Self { priority, text, otherwise: format!("      {DIM}({what}: see --verbose){DIM:#}\n") }
    }

    /// One wide line in a patch is no reason to leave the patch out.
    fn height(&self) -> usize {
        if self.priority == Priority::Code { self.text.lines().count() } else { height(&self.text) }
    }

    pub fn code(priority: Priority, code: &str) -> Self {
        let lines = count(code.lines().count(), "line of code", "lines of code");
        Self::or_mention(priority, listing(code), &lines)
    }
}

/// Takes more than `lines` only for what is always needed.
pub fn shorten<'a>(blocks: impl IntoIterator<Item = &'a mut Block>, lines: usize) {
    let mut blocks = Vec::from_iter(blocks);
    let mut used: usize = blocks.iter().map(|block| height(&block.otherwise)).sum();
    blocks.sort_by_key(|block| block.priority);
    for block in blocks {
        let with_it = used + block.height() - height(&block.otherwise);
        let fits = with_it <= lines.max(used);
        if block.priority == Priority::Always || block.priority < Priority::Verbose && fits {
            used = with_it;
        } else {
            block.text = std::mem::take(&mut block.otherwise);
        }
    }
}
