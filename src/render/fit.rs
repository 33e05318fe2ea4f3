//! Fitting text into a limit without leaving a code span, a fence or a fold open.
//!
//! Limits are in UTF-8 bytes, which is safe however the other side counts.

use crate::review::prose::{self, Span};

const ELLIPSIS: &str = "…";

/// Shortens a sentence to about `limit` bytes. What was quoted stays quoted.
pub fn clip(sentence: &str, limit: usize) -> String {
    if sentence.len() <= limit {
        return sentence.into();
    }
    let mut clipped = String::new();
    for span in prose::spans(sentence) {
        let room = limit.saturating_sub(clipped.len());
        match span {
            Span::Words(words) if words.len() > room => return clipped + &cut(words, room),
            Span::Words(words) => clipped.push_str(words),
            // One long name must not crowd out the words after it. Its fence can double its size.
            Span::Code(text) => clipped.push_str(&prose::code(&cut(text, room / 3))),
        }
    }
    clipped
}

/// Shortens plain text to at most `limit` bytes, or to the ellipsis alone.
pub fn cut(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.into();
    }
    [&text[..text.floor_char_boundary(limit.saturating_sub(ELLIPSIS.len()))], ELLIPSIS].concat()
}

/// A sentence without its code fences, for places that show no Markdown.
pub fn plain(sentence: &str) -> String {
    let text = |(Span::Words(text) | Span::Code(text))| text;
    prose::spans(sentence).into_iter().map(text).collect()
}

/// The bytes that are left to spend.
pub struct Budget(pub usize);

impl Budget {
    /// Pays for `bytes` if it can.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.0.checked_sub(bytes).map(|left| self.0 = left).is_some()
    }

    /// The first blocks, as many as it can pay for.
    pub fn take(&mut self, blocks: impl Iterator<Item = String>) -> Vec<String> {
        blocks.take_while(|block| self.spend(block.len())).collect()
    }
}
