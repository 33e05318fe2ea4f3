//! Changes to the user's files, line by line.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// New text for some consecutive lines of a file. The hunks of one patch never overlap, are in the
/// order of their files and lines, and work only together.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, utoipa::ToSchema,
)]
#[serde(default)]
pub struct Hunk {
    /// Relative to the root module.
    pub file: String,
    /// The first line that it replaces in the head commit, counted from 1.
    pub first_line: u32,
    /// The last one. A hunk replaces at least one line, unless this is 0 and it makes a new file.
    pub last_line: u32,
    /// Whole lines, each ending in a line feed whatever the file's own line ends are. Empty if the
    /// lines are only removed.
    pub text: String,
    /// The lines that it replaces, in the same form.
    pub old_text: String,
    /// The address of the block in which it starts, such as `aws_vpc.main`, if there is one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub block: String,
}

impl Hunk {
    pub fn new_file(file: String, text: String) -> Self {
        Self { file, first_line: 1, text, ..Self::default() }
    }

    pub fn is_new_file(&self) -> bool {
        self.last_line == 0
    }
}

/// A patch as a unified diff, whose only context is the lines that a hunk keeps and its block's name.
pub fn unified_diff(patch: &[Hunk]) -> String {
    let mut diff = String::new();
    for hunks in patch.chunk_by(|a, b| a.file == b.file) {
        let file = &hunks[0].file;
        let old_file = if hunks[0].is_new_file() { "/dev/null" } else { file };
        _ = write!(diff, "--- {old_file}\n+++ {file}\n");
        let mut growth = 0;
        for hunk in hunks {
            let [old, new] = [&hunk.old_text, &hunk.text].map(|it| Vec::from_iter(it.lines()));
            // An empty range is named after the line before it.
            let range = |first: i64, lines: &[&str]| {
                format!("{},{}", first - i64::from(lines.is_empty()), lines.len())
            };
            let first = i64::from(hunk.first_line);
            let [from, to] = [range(first, &old), range(first + growth, &new)];
            let block = hunk.block.lines().next().unwrap_or_default();
            _ = writeln!(diff, "{}", format!("@@ -{from} +{to} @@ {block}").trim_end());
            growth += new.len() as i64 - old.len() as i64;
            for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
                let (tag, removed, added) = operation.as_tag_tuple();
                let is_kept = tag == similar::DiffTag::Equal;
                let sign = if is_kept { ' ' } else { '-' };
                old[removed].iter().for_each(|line| _ = writeln!(diff, "{sign}{line}"));
                let added = new[added].iter().filter(|_| !is_kept);
                added.for_each(|line| _ = writeln!(diff, "+{line}"));
            }
        }
    }
    diff
}
