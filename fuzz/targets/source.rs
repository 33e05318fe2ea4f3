#![no_main]

use std::io::{Cursor, Write};

use plancause::plan::Source;
use zip::write::{SimpleFileOptions, ZipWriter};

const PLAN: &[u8] = br#"{"format_version":"1.2","resource_changes":[
    {"address":"terraform_data.a","change":{"actions":["update"],"after_unknown":{"output":true}}},
    {"address":"module.m.terraform_data.job","change":{"actions":["delete","create"],
        "after_unknown":{"triggers_replace":true},"replace_paths":[["triggers_replace"]]}}]}"#;

/// Checksums stop most changes to an archive, so other input becomes a file inside a sound one.
fn archive_around(file: &[u8]) -> zip::result::ZipResult<Vec<u8>> {
    let name = if file.starts_with(b"{") { "main.tf.json" } else { "main.tf" };
    let manifest = br#"[{"Key":"","Dir":"."},{"Key":"m","Dir":"."}]"#;
    let entries = [
        ("tfplan".to_owned(), &b""[..]),
        ("tfconfig/modules.json".to_owned(), manifest),
        (format!("tfconfig/m-/{name}"), file),
    ];
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, bytes) in entries {
        archive.start_file(name, stored)?;
        archive.write_all(bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let archive =
        if bytes.starts_with(b"PK") { bytes.to_vec() } else { archive_around(bytes).unwrap() };
    if let Ok(source) = Source::from_archive(&archive) {
        plancause_fuzz::check(PLAN, Some(&source));
    }
});
