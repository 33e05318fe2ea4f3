//! What a file is, told by its content. A damaged plan is still a plan, so that reading it fails.

use std::fmt;
use std::io::Cursor;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use zip::ZipArchive;

use super::error::is_plan_text;
use super::log;
use super::wrapper::skip_wrapper_lines;

/// An encrypted plan has its keys' metadata first, which is far smaller than this.
const MAX_SEALED_HEADER_BYTES: usize = 64 << 10;
/// Where a zip has the name of its first entry.
const FIRST_NAME_OFFSET: usize = 30;

/// Keys that only a plan has at its top.
const PLAN_KEYS: [&str; 4] =
    ["planned_values", "resource_changes", "plancause_format", "applyable"];
/// What shows a plan in the midst of other output, or one whose start is lost.
const PLAN_FRAGMENTS: [&str; 2] = [r#""planned_values":{""#, r#""resource_changes":[{""#];
/// Manuals quote plans in this form, so in text it shows no more than a log would.
const INDENTED_FRAGMENT: &str = r#""planned_values": {"#;
const REDACTED_START: &str = r#"{"plancause_format":"#;
/// Archives and programs have a zero byte this early.
const BINARY_HEADER_BYTES: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Plan JSON or a redacted plan.
    Json,
    /// The zip that `plan -out` writes.
    Saved,
    /// What `plan -out` writes with OpenTofu's encryption, or for a remote run. Only `show` opens it.
    Sealed,
    /// The output of a run that failed.
    FailedLog,
    /// The output of a plan, with no error in it.
    Log,
    /// What `show -json` prints for a state, or when it is given no saved plan.
    ShownState,
    /// Some other whole JSON, or the start of some.
    OtherJson,
    /// No text, though it may have a plan or a log inside it.
    Binary,
    Other,
}

impl Kind {
    pub fn of(bytes: &[u8]) -> Self {
        if is_saved_plan(bytes) {
            return if holds_plan(bytes) { Self::Saved } else { Self::Other };
        }
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let start = &text[skip_wrapper_lines(&text, 0)..];
        if start.starts_with('{') && !log::is_json_log(start) {
            return Self::of_object(start);
        }
        let has_error = || !log::errors(&text).is_empty();
        match () {
            () if start.bytes().take(BINARY_HEADER_BYTES).any(|byte| byte == 0) => Self::Binary,
            () if start.starts_with('[') && is_json(start) => {
                // `jq --slurp` makes a list of plans, or of a log's lines.
                let signs = [r#""planned_values":"#, r#""@module":"#];
                let is_run = signs.iter().any(|sign| start.contains(sign));
                if is_run { Self::Json } else { Self::OtherJson }
            }
            () if has_plan_fragment(start) => Self::Json,
            () if has_error() => Self::FailedLog,
            () if is_plan_text(start) || start.contains(r#""@module":"t"#) => Self::Log,
            () if start.contains(INDENTED_FRAGMENT) => Self::Log,
            () => Self::Other,
        }
    }

    fn of_object(text: &str) -> Self {
        let (keys, is_whole) = top_keys(text);
        let has = |names: &[&str]| keys.iter().any(|key| names.contains(&key.as_str()));
        match () {
            () if has(&PLAN_KEYS) => Self::Json,
            () if seals(&keys) => Self::Sealed,
            () if has(&["lineage", "serial", "valid", "provider_schemas"]) => Self::OtherJson,
            () if has(&["format_version"]) && (has(&["values"]) || is_whole && keys.len() == 1) => {
                Self::ShownState
            }
            () if has_plan_fragment(text) || text.contains(INDENTED_FRAGMENT) => Self::Json,
            () if is_whole => Self::OtherJson,
            () if has(&["format_version"]) => Self::Json,
            () if keys.is_empty() => Self::Other,
            () => Self::OtherJson,
        }
    }
}

/// Whether this is a zip, as the file that `plan -out` writes is.
pub fn is_saved_plan(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Whether this is [`Kind::Sealed`], at no cost for a large plan.
pub fn is_sealed(bytes: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_SEALED_HEADER_BYTES)]);
    seals(&top_keys(&start).0)
}

/// An encrypted state has the same form as an encrypted plan, but shows its lineage.
fn seals(keys: &[String]) -> bool {
    let has = |name| keys.iter().any(|key| key == name);
    has("remote_plan_format") || has("encrypted_data") && !has("lineage")
}

/// A zip that is cut off has lost its list of entries, but not the name of the first.
fn holds_plan(zip: &[u8]) -> bool {
    let first = zip.get(FIRST_NAME_OFFSET..).unwrap_or_default();
    match ZipArchive::new(Cursor::new(zip)) {
        Ok(archive) => archive.index_for_name("tfplan").is_some(),
        Err(_) => first.starts_with(b"tfplan") || b"tfplan".starts_with(first),
    }
}

fn has_plan_fragment(text: &str) -> bool {
    let has_version = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    PLAN_FRAGMENTS.iter().any(|fragment| text.contains(fragment))
        || text.split(REDACTED_START).skip(1).any(has_version)
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// The keys of an object as far as it can be read or until one shows a plan, and whether it is whole.
fn top_keys(text: &str) -> (Vec<String>, bool) {
    struct Keys<'a>(&'a mut Vec<String>);

    impl<'de> Visitor<'de> for Keys<'_> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(key) = members.next_key::<String>()? {
                let is_enough = PLAN_KEYS.contains(&key.as_str());
                self.0.push(key);
                if is_enough {
                    break;
                }
                members.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut keys = Vec::new();
    let mut reader = serde_json::Deserializer::from_str(text);
    let is_whole = reader.deserialize_map(Keys(&mut keys)).and_then(|()| reader.end()).is_ok();
    (keys, is_whole)
}
