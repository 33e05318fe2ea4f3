//! The entries of a saved plan: its body, its previous state, its list of modules and their files.

#![no_main]

use plancause::plan::Source;
use plancause_fuzz::{archive_of, check, sample_and_files};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((plan, files)) = sample_and_files(input) else { return };
    let Some(archive) = archive_of(&files) else { return };
    if let Ok(source) = Source::from_archive(&archive) {
        check(&plan, Some(&source));
    }
});
