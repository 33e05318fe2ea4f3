//! Finds where values end in JSON text that is known to be valid.

/// Deeper values are refused, so that code may recurse into any other.
pub const MAX_DEPTH: usize = 128;

pub fn is_too_deep(text: &str) -> bool {
    let text = text.as_bytes();
    let count = |bracket: u8| memchr::memchr_iter(bracket, text).count();
    let may_be_deep = text.len() > 2 * MAX_DEPTH && count(b'{') + count(b'[') > MAX_DEPTH;
    may_be_deep && value_length(text).is_none()
}

/// Length of the value that `text` starts with; none at a closing bracket, or if it is too deep.
pub fn value_length(text: &[u8]) -> Option<usize> {
    match text.first()? {
        b'}' | b']' => None,
        b'"' => string_length(text),
        b'{' | b'[' => {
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
        _ => text.iter().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' ')),
    }
}

/// Most strings are short, so it looks at eight bytes at a time and never calls `memchr`.
pub fn has_escape(text: &[u8]) -> bool {
    let has = |bytes: &[u8; 8]| bytes.iter().fold(false, |found, byte| found | (*byte == b'\\'));
    match text.last_chunk() {
        Some(last) => has(last) || text.as_chunks().0.iter().any(has),
        None => text.contains(&b'\\'),
    }
}

/// Most strings end within a few words, before a call to `memchr` would pay.
#[inline]
fn quote_or_escape(text: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 255;
    let Some(start) = text.first_chunk() else { return memchr::memchr2(b'"', b'\\', text) };
    let equal = |byte: u8| {
        let differing = u128::from_le_bytes(*start) ^ (ONES * u128::from(byte));
        differing.wrapping_sub(ONES) & !differing & (ONES << 7)
    };
    match equal(b'"') | equal(b'\\') {
        0 => memchr::memchr2(b'"', b'\\', &text[16..]).map(|at| at + 16),
        found => Some(found.trailing_zeros() as usize / 8),
    }
}

fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += quote_or_escape(text.get(at..)?)?;
        if text[at] == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}
