//! Where an object's members lie, for an object that is gone through again and again.

use std::ops::Range;

use super::scan::{has_escape, value_length};

/// The key under which an object lists the members whose values were not sent, with spaces between.
pub const WITHHELD_KEY: &str = "\"@withheld\"";

/// Room for this many spares most lists of an object's members from growing.
pub const USUAL_MEMBERS: usize = 32;

#[derive(Debug, Clone)]
pub struct Index {
    /// Where each key and each value ends.
    pub ends: Box<[u32]>,
    /// Whether a key can be found by its bytes: none has an escape, and only the last is [`WITHHELD_KEY`].
    pub is_plain: bool,
}

impl Index {
    pub fn of(object: &[u8]) -> Self {
        let (mut ends, mut is_plain) = (Vec::with_capacity(4 * USUAL_MEMBERS), true);
        let (mut at, mut last_key) = (1, &object[..0]);
        while let Some(part) = next_part(object, at) {
            if ends.len().is_multiple_of(2) {
                is_plain &= last_key != WITHHELD_KEY.as_bytes();
                last_key = &object[part.clone()];
                is_plain &= !has_escape(last_key);
            }
            at = part.end;
            ends.push(at as u32);
        }
        Self { ends: ends[..].into(), is_plain }
    }

    /// Where the value under a key lies. The object must be plain, and the key have no quote.
    pub fn find(&self, object: &[u8], key: &[u8]) -> Option<Range<usize>> {
        let is_key = |end: usize| {
            end >= key.len() + 2
                && object[end - key.len() - 2] == b'"'
                && &object[end - key.len() - 1..end - 1] == key
        };
        let [key_end, end] =
            self.ends.as_chunks().0.iter().find(|[end, _]| is_key(*end as usize))?;
        Some(part_start(object, *key_end as usize)?..*end as usize)
    }
}

/// Where the next key, value or item starts, or else the closing bracket.
#[inline]
pub fn part_start(text: &[u8], mut at: usize) -> Option<usize> {
    while matches!(text.get(at)?, b',' | b':' | ..=b' ') {
        at += 1;
    }
    Some(at)
}

#[inline]
pub fn next_part(text: &[u8], at: usize) -> Option<Range<usize>> {
    let start = part_start(text, at)?;
    Some(start..start + value_length(&text[start..])?)
}
