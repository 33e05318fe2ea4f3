//! Finds where values end in JSON text that is known to be valid.

use wide::u8x16;

/// Deeper values are refused, so that code may recurse into any other.
pub const MAX_DEPTH: usize = 128;
pub const TOO_DEEP: &str = "nested more than 128 levels deep";

pub fn is_too_deep(text: &str) -> bool {
    let text = text.as_bytes();
    let count = |bracket: u8| memchr::memchr_iter(bracket, text).count();
    let may_be_deep = text.len() > 2 * MAX_DEPTH && count(b'{') + count(b'[') > MAX_DEPTH;
    may_be_deep && value_length(text).is_none()
}

/// Length of the value that `text` starts with; none at a closing bracket, or if it is too deep.
#[inline]
pub fn value_length(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b'}' | b']' => None,
        b'"' => string_length(text),
        b'{' | b'[' => collection_length(text),
        _ => text.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' ')),
    }
}

fn collection_length(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match text.get(at)? {
            b'"' => at += string_length(&text[at..])? - 1,
            b'{' | b'[' if depth == MAX_DEPTH => return None,
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

/// Most strings are short, so it looks at eight bytes at a time and never calls `memchr`.
#[inline]
pub fn has_escape(text: &[u8]) -> bool {
    let has = |bytes: &[u8; 8]| bytes.iter().fold(false, |found, byte| found | (*byte == b'\\'));
    match text.last_chunk() {
        Some(last) => has(last) || text.as_chunks().0.iter().any(has),
        None => text.contains(&b'\\'),
    }
}

/// Most strings end before a call to `memchr` would pay.
#[inline(always)]
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    while let Some(chunk) = text.get(at..)?.first_chunk::<16>() {
        let is = |byte: u8| u8x16::from(*chunk).simd_eq(u8x16::splat(byte));
        match (is(b'"') | is(b'\\')).to_bitmask() {
            0 => at += chunk.len(),
            found => {
                at += found.trailing_zeros() as usize;
                if text[at] == b'"' {
                    return Some(at + 1);
                }
                at += 2;
            }
        }
    }
    while *text.get(at)? != b'"' {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}
