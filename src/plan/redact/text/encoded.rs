//! Text inside base64, and inside gzip inside that.

use std::io::Read;

use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, PAD};

use super::scan::{range_in, stretches};

/// Shorter runs are mostly words, and could hold little.
const MIN_RUN: usize = 16;
/// Tools wrap base64 at this many columns, or a few more.
const MIN_WRAPPED: usize = 60;

pub enum Decoded {
    Text(String),
    /// It unpacks to more than there is room for, so nobody can vouch for it.
    TooLarge,
}

/// Whatever may be base64, with wrapped lines joined.
pub fn base64_runs(text: &str) -> impl Iterator<Item = &str> {
    let text = if text.len() < MIN_RUN { &text[..0] } else { text };
    let mut runs = stretches(text, |byte| matches!(byte, b'+' | b'/')).peekable();
    std::iter::from_fn(move || {
        // A path or a hash has no capitals.
        let mut last = runs.find(|run| {
            run.len() >= MIN_RUN && run.bytes().any(|byte| byte.is_ascii_uppercase())
        })?;
        let start = range_in(text, last).start;
        while let Some(next) = runs.next_if(|next| {
            let gap = &text[range_in(text, last).end..range_in(text, next).start];
            last.len() >= MIN_WRAPPED
                && last.len().is_multiple_of(4)
                && gap.contains('\n')
                && gap.trim().is_empty()
        }) {
            last = next;
        }
        let end = range_in(text, last).end;
        Some(
            &text
                [start..end + text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count()],
        )
    })
}

/// None unless it is text. What gzip unpacks to is taken off `room`.
pub fn decode(run: &str, room: &mut usize) -> Option<Decoded> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        PAD.with_decode_padding_mode(DecodePaddingMode::Indifferent)
            .with_decode_allow_trailing_bits(true),
    );
    let mut digits: Vec<u8> = run.bytes().filter(|byte| *byte > b' ' && *byte != b'=').collect();
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    let mut bytes = LENIENT.decode(digits).ok()?;
    while bytes.starts_with(&[0x1f, 0x8b]) {
        let mut unpacked = Vec::new();
        // What comes before a damaged part is still searched.
        _ = flate2::read::MultiGzDecoder::new(&bytes[..])
            .take(*room as u64)
            .read_to_end(&mut unpacked);
        *room -= unpacked.len();
        if *room == 0 {
            return Some(Decoded::TooLarge);
        }
        bytes = unpacked;
    }
    as_text(&bytes).map(Decoded::Text)
}

/// PowerShell encodes its commands as UTF-16. A few stray bytes do not make a script binary.
fn as_text(bytes: &[u8]) -> Option<String> {
    let is_wide = bytes.get(3) == Some(&0) && bytes.get(5) == Some(&0);
    let encoding = if is_wide { encoding_rs::UTF_16LE } else { encoding_rs::UTF_8 };
    let (text, ..) = encoding.decode(bytes);
    let is_stray =
        |c: &char| *c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
    (text.chars().filter(is_stray).count() <= text.len() / 20).then(|| text.into_owned())
}
