//! An entry of a saved plan that stays packed until it is needed.

use std::io::{Cursor, Read};

use flate2::bufread::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

const MAX_BYTES: u64 = 256 << 20;

pub struct Packed {
    bytes: Vec<u8>,
    is_deflated: bool,
    /// Unpacked, as the archive states it.
    size: u64,
}

impl Packed {
    pub fn of(archive: &mut ZipArchive<Cursor<&[u8]>>, name: &str) -> Option<Self> {
        let entry = archive.by_index_raw(archive.index_for_name(name)?);
        let mut entry = entry.ok().filter(|entry| entry.size() <= MAX_BYTES)?;
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).ok()?;
        let is_deflated = entry.compression() != CompressionMethod::Stored;
        Some(Self { bytes, is_deflated, size: entry.size() })
    }

    /// None if it is damaged, or larger than the archive states.
    pub fn unpack(&self) -> Option<Vec<u8>> {
        if !self.is_deflated {
            return Some(self.bytes.clone());
        }
        let mut plain = Vec::new();
        DeflateDecoder::new(&self.bytes[..]).take(self.size + 1).read_to_end(&mut plain).ok()?;
        (plain.len() as u64 <= self.size).then_some(plain)
    }
}
