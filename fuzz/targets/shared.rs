//! What must hold for anything that reads as a plan, and what several targets make their input into.

use std::io::{Cursor, Write};

use plancause::plan::Source;
use plancause::render::{diff, markdown, text};
use plancause::review::{Review, read, review};
use zip::write::{SimpleFileOptions, ZipWriter};

pub fn check(bytes: &[u8], source: Option<&Source>) -> Vec<Review> {
    let check_one = |plan: plancause::plan::Plan| {
        let reviewed = review(&plan);
        let destroyed = plan.changes.iter().filter(|change| change.action.destroys()).count();
        let members: usize = reviewed.causes.iter().map(|cause| cause.members.len()).sum();
        assert!(members == destroyed || reviewed.refusal().is_some());
        assert!(!markdown::review(&reviewed).contains('\u{1b}'));
        assert!(!text::review(&reviewed, plancause::render::sections::Detail::Full).contains('\r'));
        assert!(!diff::terminal::diffs(&plan).contains('\r'));

        let mut written = Vec::new();
        plan.write(&mut written).expect("a vector grows");
        let stored = read(&written, None).expect("what is stored opens");
        assert_eq!(review(&stored[0]), reviewed);
        reviewed
    };
    read(bytes, source).unwrap_or_default().into_iter().map(check_one).collect()
}

pub type File<'a> = (&'a str, &'a [u8]);

/// A sample's plan JSON, and some files. The input's first line names the sample, and a line
/// `@@@ PATH` starts each file.
pub fn sample_and_files(input: &[u8]) -> Option<(Vec<u8>, Vec<File<'_>>)> {
    const MARK: &[u8] = b"\n@@@ ";
    let starts = Vec::from_iter(memchr::memmem::find_iter(input, MARK).chain([input.len()]));
    let sample = str::from_utf8(&input[..starts[0]]).ok().filter(|name| !name.contains('.'))?;
    let plan = format!("{}/../samples/{sample}/plan.json", env!("CARGO_MANIFEST_DIR"));
    let file = |bounds: &[usize]| {
        let part = &input[bounds[0] + MARK.len()..bounds[1]];
        let end = memchr::memchr(b'\n', part)?;
        Some((str::from_utf8(&part[..end]).ok()?, &part[end + 1..]))
    };
    Some((std::fs::read(plan).ok()?, starts.windows(2).filter_map(file).collect()))
}

/// Checksums stop most changes to an archive, so input becomes the files inside a sound one.
pub fn archive_of(files: &[File<'_>]) -> Option<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in files {
        archive.start_file(*name, stored).ok()?;
        archive.write_all(bytes).ok()?;
    }
    Some(archive.finish().ok()?.into_inner())
}
