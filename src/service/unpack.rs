//! gzip and zstd, told by their first bytes. Nothing is kept of a stream until its size is known.

use std::io::{self, Read};

use bytes::Bytes;

use super::{Error, Result};

/// As much as `zstd --long` uses.
const LARGEST_WINDOW_LOG: u32 = 27;

fn decoder(bytes: &[u8]) -> io::Result<Option<Box<dyn Read + '_>>> {
    Ok(match bytes {
        [0x1f, 0x8b, ..] => Some(Box::new(flate2::bufread::MultiGzDecoder::new(bytes))),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            let mut decoder = zstd::Decoder::with_buffer(bytes)?;
            decoder.window_log_max(LARGEST_WINDOW_LOG)?;
            Some(Box::new(decoder))
        }
        _ => None,
    })
}

fn damaged(error: io::Error) -> Error {
    Error::BadRequest(format!("the compressed data is damaged or cut off: {error}"))
}

pub(super) fn is_packed(bytes: &[u8]) -> bool {
    !matches!(decoder(bytes), Ok(None))
}

/// The size after decompression, or `most + 1` for anything larger.
pub(super) fn measure(bytes: &[u8], most: usize) -> Result<usize> {
    let Some(decoder) = decoder(bytes).map_err(damaged)? else { return Ok(bytes.len()) };
    let mut limited = io::BufReader::with_capacity(128 << 10, decoder.take(most as u64 + 1));
    Ok(io::copy(&mut limited, &mut io::sink()).map_err(damaged)? as usize)
}

/// `size` is what [`measure`] gave.
pub(super) fn unpack(bytes: Bytes, size: usize) -> Result<Bytes> {
    let Some(mut decoder) = decoder(&bytes).map_err(damaged)? else { return Ok(bytes.clone()) };
    let mut plain = vec![0; size];
    decoder.read_exact(&mut plain).map_err(damaged)?;
    Ok(plain.into())
}
