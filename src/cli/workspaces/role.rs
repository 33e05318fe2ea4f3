//! Whether a file is a workspace's plan JSON, saved plan or log. Its content decides. A file that
//! is only named like a plan counts too, so that a damaged plan is an error and never left out.

use std::path::Path;

use anyhow::Result;

use crate::cli::input;
use crate::plan::Kind;

/// Endings that say what a file is, and nothing of its workspace.
const ENDINGS: [&str; 14] = [
    "json", "jsonl", "ndjson", "tfplan", "plan", "out", "bin", "binary", "zip", "log", "txt", "gz",
    "zst", "zstd",
];

const UNREADABLE: [&str; 4] = [".json.xz", ".json.bz2", ".json.lz4", ".json.br"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Also whatever should have been a plan and is not, so that reading it says what is wrong.
    Json,
    Saved,
    Log(LogRank),
}

/// Of a workspace's logs, the last in this order is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogRank {
    /// A plan's text for people, which pipelines keep under any name beside the plan.
    Copy,
    Quiet,
    FailedText,
    Failed,
}

/// A file's name without its endings, and those endings in lower case, the last one first.
pub fn split_name(file: &Path) -> (String, Vec<String>) {
    let mut stem = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut endings = Vec::new();
    while let Some((rest, ending)) = stem.rsplit_once('.')
        && ENDINGS.contains(&ending.to_ascii_lowercase().as_str())
    {
        endings.push(ending.to_ascii_lowercase());
        stem = rest.into();
    }
    endings.retain(|ending| !matches!(ending.as_str(), "gz" | "zst" | "zstd"));
    (stem, endings)
}

/// The ending that says what the file holds, such as `json`. Empty if it has none that is known.
fn ending(file: &Path) -> String {
    split_name(file).1.into_iter().next().unwrap_or_default()
}

/// Whether the name alone says that a plan belongs there.
pub fn is_named_as_plan(file: &Path) -> bool {
    let (stem, endings) = split_name(file);
    let says_plan = |word: &String| matches!(word.to_ascii_lowercase().as_str(), "plan" | "tfplan");
    match ending(file).as_str() {
        "" => stem == "tfplan",
        "log" | "txt" | "jsonl" | "ndjson" | "zip" => false,
        _ => endings.iter().chain([&stem]).any(says_plan),
    }
}

/// None for a file that has nothing to do with plans.
pub fn role(file: &Path) -> Result<Option<Role>> {
    let ending = ending(file);
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_log = matches!(ending.as_str(), "log" | "jsonl" | "ndjson");
    // Manuals and scripts quote errors and plans too.
    let may_be_output = !ending.is_empty() || file.extension().is_none();
    Ok(match input::kind(file)? {
        Kind::Json => Some(Role::Json),
        Kind::Saved | Kind::Sealed => Some(Role::Saved),
        Kind::FailedLog if ending.contains("json") => Some(Role::Log(LogRank::Failed)),
        Kind::FailedLog if may_be_output => Some(Role::Log(LogRank::FailedText)),
        Kind::Log if is_log || ending == "json" => Some(Role::Log(LogRank::Quiet)),
        Kind::Log if may_be_output => Some(Role::Log(LogRank::Copy)),
        _ if is_named_as_plan(file) => Some(Role::Json),
        // `show -json > prod.json` leaves these when the plan was not made.
        Kind::ShownState if !name.contains("state") => Some(Role::Json),
        Kind::Other | Kind::Binary if ending == "json" && !is_settings(file) => Some(Role::Json),
        // Packed in a way that cannot be read, such as `prod.json.xz`.
        Kind::Binary | Kind::Other if UNREADABLE.iter().any(|ending| name.ends_with(ending)) => {
            Some(Role::Json)
        }
        // A run that was killed may have written nothing yet.
        Kind::Other if (is_log || ending == "out") && file.metadata()?.len() == 0 => {
            Some(Role::Log(LogRank::Quiet))
        }
        _ => None,
    })
}

/// Whether a `.json` file that is no JSON is one that people write, and may have comments in.
fn is_settings(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let bytes = std::fs::read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || "{[\u{feff}".contains(c));
    [".tf.json", ".tofu.json", ".tfvars.json"].iter().any(|ending| name.ends_with(ending))
        || ["//", "/*", "#", "$", "%"].iter().any(|start| text.starts_with(start))
}
