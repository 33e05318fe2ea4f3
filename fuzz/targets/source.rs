#![no_main]

use plancause::plan::Source;

const PLAN: &[u8] = br#"{"format_version":"1.2","resource_changes":[
    {"address":"terraform_data.a","change":{"actions":["update"],"after_unknown":{"output":true}}},
    {"address":"module.m.terraform_data.job","change":{"actions":["delete","create"],
        "after_unknown":{"triggers_replace":true},"replace_paths":[["triggers_replace"]]}}]}"#;

fn archive_around(file: &[u8]) -> Option<Vec<u8>> {
    let name =
        if file.starts_with(b"{") { "tfconfig/m-/main.tf.json" } else { "tfconfig/m-/main.tf" };
    let manifest = br#"[{"Key":"","Dir":"."},{"Key":"m","Dir":"."}]"#;
    plancause_fuzz::archive_of(&[
        ("tfplan", b""),
        ("tfconfig/modules.json", manifest),
        (name, file),
    ])
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let archive =
        if bytes.starts_with(b"PK") { bytes.to_vec() } else { archive_around(bytes).unwrap() };
    if let Ok(source) = Source::from_archive(&archive) {
        plancause_fuzz::check(PLAN, Some(&source));
    }
});
