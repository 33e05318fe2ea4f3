//! What CI systems, container tools and Terragrunt put before each line of Terraform's output.

use std::borrow::Cow;

/// Any text inside a plan's diff is indented at least this far.
const DIFF_INDENT: &str = "      ";
const TERRAGRUNT_LEVELS: [&str; 7] =
    ["STDOUT", "STDERR", "ERROR", "WARN", "INFO", "DEBUG", "TRACE"];

pub struct Line<'a> {
    /// The parts of the prefix that tell one program's lines from another's, where they are mixed.
    pub stream: String,
    pub text: &'a str,
    /// Whether Terragrunt reports an error of its own.
    pub is_error: bool,
}

/// A line without its colours and other escapes.
pub fn visible(line: &str) -> Cow<'_, str> {
    // Buildkite's times end in a way that the parser of escapes does not know.
    let line = line
        .strip_prefix("\x1b_bk;")
        .and_then(|rest| rest.split_once('\x07'))
        .map_or(line, |(_, rest)| rest);
    let line = line.trim_start_matches('\u{feff}');
    match line.contains('\x1b') {
        true => anstream::adapter::strip_str(line).to_string().into(),
        false => line.into(),
    }
}

/// Whether what follows this start of a line is inside a diff.
pub fn is_in_diff(lead: &str) -> bool {
    lead.contains(DIFF_INDENT) || lead.starts_with("  ") && !lead.trim().is_empty()
}

impl<'a> Line<'a> {
    /// Takes prefixes off from the left, so it never looks past the indentation of a diff.
    pub fn of(text: &'a str) -> Self {
        let mut line = Self { stream: String::new(), text, is_error: false };
        let mut has_time = false;
        while !line.text.starts_with([' ', '│', '{']) {
            if let Some(rest) = after_time(line.text) {
                (line.text, has_time) = (rest, true);
            } else if line.take_fields() {
                break;
            } else if let Some((label, rest)) = after_label(line.text, has_time) {
                // Terraform's own lines have its name after Terragrunt's level.
                line.is_error = label == "ERROR" || line.is_error && label.starts_with('[');
                line.stream += label;
                line.text = rest;
            } else {
                break;
            }
        }
        line
    }

    /// Terragrunt's `time=... level=... prefix=... msg=...`.
    fn take_fields(&mut self) -> bool {
        let split = self.text.strip_prefix("time=").and_then(|rest| rest.split_once(" msg="));
        let Some((fields, text)) = split else { return false };
        let fields = fields.split_once(' ').map_or("", |(_, fields)| fields);
        self.is_error = fields.starts_with("level=error") && !fields.contains("tf-path=");
        self.stream += fields;
        self.text = text;
        true
    }
}

fn after_time(text: &str) -> Option<&str> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    let word = word.trim_start_matches(['[', '\u{feff}']).trim_end_matches(']');
    let is_date = word.len() == "2000-01-01".len() && word.matches(['-', '/']).count() == 2;
    // GitLab follows its time with the stream's number and a letter, such as `01E`.
    let is_stream = word.len() == "01E".len() && word.ends_with(['O', 'E']);
    let is_time = word.starts_with(|c: char| c.is_ascii_digit())
        && (word.matches(':').count() >= 2 || is_date || is_stream)
        && word.bytes().all(|byte| byte.is_ascii_digit() || b"-/:.,+TZUCOE".contains(&byte));
    is_time.then_some(rest)
}

fn after_label(text: &str, has_time: bool) -> Option<(&str, &str)> {
    let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
    if has_time && TERRAGRUNT_LEVELS.contains(&word) {
        return Some((word, rest.trim_start_matches(' ')));
    }
    if word.starts_with('[') && word.ends_with(']') || matches!(word, "terraform:" | "tofu:") {
        return Some((word, rest));
    }
    // Compose pads each service's name to the longest.
    if let Some(rest) = rest.trim_start_matches(' ').strip_prefix('|') {
        return Some((word, rest.strip_prefix(' ').unwrap_or(rest)));
    }
    // `gh run view --log` starts with the job and the step, which may have spaces.
    let (job, rest) = text.split_once('\t')?;
    let (_, rest) = rest.split_once('\t')?;
    after_time(rest).map(|_| (job, rest))
}
