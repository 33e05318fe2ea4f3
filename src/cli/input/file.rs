//! The bytes of a file or of standard input, decompressed.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use memmap2::MmapMut;
use rayon::prelude::*;

use crate::plan::{Kind, decompressor};

const MAX_UNPACKED_BYTES: u64 = 4 << 30;
const LARGE_BYTES: u64 = 4 << 20;
/// Enough for the first block of any compressed file, and to tell text from what is not.
const START_BYTES: u64 = 256 << 10;

pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Bytes> {
    let read = || {
        let bytes = stored(path)?;
        let mut plain = Vec::new();
        let unpack = |packed| Read::take(packed, MAX_UNPACKED_BYTES + 1).read_to_end(&mut plain);
        let Some(size) = decompressor(&bytes)?.map(unpack) else { return Ok(bytes) };
        let size = size.context("the compressed data is damaged or cut off")?;
        ensure!(size as u64 <= MAX_UNPACKED_BYTES, "it unpacks to more than 4 GiB");
        Ok(plain.into())
    };
    read().with_context(|| format!("cannot read {}", name(path)))
}

fn stored(path: &Path) -> Result<Bytes> {
    if path == "-" {
        return Ok(to_end(io::stdin())?);
    }
    let file = File::open(path)?;
    let before = file.metadata()?;
    let bytes =
        if before.len() < LARGE_BYTES { to_end(&file) } else { in_own_pages(&file, before.len()) };
    let after = file.metadata()?;
    let is_same = before.len() == after.len() && before.modified().ok() == after.modified().ok();
    ensure!(is_same || !before.is_file(), "it was rewritten while it was being read");
    Ok(bytes?)
}

fn to_end(mut reader: impl Read) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

/// The system gets these pages back as soon as the plan is parsed. The allocator would keep them.
fn in_own_pages(file: &File, length: u64) -> io::Result<Bytes> {
    let mut pages = MmapMut::map_anon(length.try_into().map_err(io::Error::other)?)?;
    #[cfg(target_os = "linux")]
    pages.advise(memmap2::Advice::HugePage).ok();
    let parts = pages.par_chunks_mut(LARGE_BYTES as usize).enumerate();
    parts.try_for_each(|(number, part)| file.read_exact_at(part, number as u64 * LARGE_BYTES))?;
    Ok(Bytes::from_owner(pages))
}

/// Reads only the start of a plan's JSON, a program or a compressed archive.
pub fn kind(path: &Path) -> Result<Kind> {
    let start = || -> io::Result<_> {
        let (mut stored, mut plain) = (Vec::new(), Vec::new());
        let size = File::open(path)?.take(START_BYTES).read_to_end(&mut stored)?;
        let unpacked =
            decompressor(&stored)?.map(|it| it.take(START_BYTES).read_to_end(&mut plain));
        Ok(match unpacked {
            Some(_) => (plain, false),
            None => (stored, size < START_BYTES as usize),
        })
    };
    let (start, is_whole) = start().with_context(|| format!("cannot read {}", name(path)))?;
    Ok(match Kind::of(&start) {
        kind @ (Kind::Json | Kind::Saved | Kind::Sealed | Kind::Binary) => kind,
        kind if is_whole => kind,
        _ => Kind::of(&read(path)?),
    })
}
