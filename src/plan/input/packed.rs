//! gzip and zstd, told by their first bytes.

use std::io::{self, Read};

/// As much as `zstd --long` uses.
const MAX_WINDOW_LOG: u32 = 27;

/// None for bytes that are not compressed.
pub fn decompressor(bytes: &[u8]) -> io::Result<Option<Box<dyn Read + '_>>> {
    Ok(match bytes {
        [0x1f, 0x8b, ..] => Some(Box::new(flate2::bufread::MultiGzDecoder::new(bytes))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(bytes)?;
            decoder.window_log_max(MAX_WINDOW_LOG)?;
            Some(Box::new(decoder))
        }
        _ => None,
    })
}
