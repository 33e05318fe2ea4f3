//! Bytes to text.

use std::borrow::Cow;

use super::ReadError;

/// Text from UTF-8, or from UTF-16 with a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (_, _, true) => Err(ReadError::NotText),
    }
}
