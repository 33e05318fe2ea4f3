//! The errors of a failed run, from its `-json` log or from what it printed.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde::Deserialize;

use crate::plan::{Diagnostic, Location};

/// One broken provider can repeat its error for every resource.
const MAX_ERRORS: usize = 200;
const MAX_DETAIL_LINES: usize = 200;

pub fn is_json_log(text: &str) -> bool {
    let start = &text[..text.floor_char_boundary(200)];
    start.contains("\"@level\"") || start.contains("\"@message\"")
}

pub fn errors(text: &str) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut printed = PrintedErrors::default();
    for line in text.lines() {
        match serde_json::from_str::<Message>(line.trim_start_matches('\u{feff}')) {
            Ok(message) if message.level == "error" => errors.push(message.into()),
            Ok(_) => {}
            // An error that we cannot take apart still fails the run.
            Err(_) if line.contains(r#""@level":"error""#) && !line.starts_with("::") => errors
                .push(Diagnostic {
                    summary: "The log has an error in a form that plancause does not know".into(),
                    ..Diagnostic::default()
                }),
            Err(_) => printed.read(line),
        }
    }
    errors.extend(printed.errors);
    errors.truncate(MAX_ERRORS);
    for error in &mut errors {
        error.detail = error.detail.trim().into();
        [&mut error.summary, &mut error.detail].into_iter().for_each(hide_helm_value);
    }
    errors
}

/// Helm repeats a value that it cannot parse, even one from `set_sensitive`.
fn hide_helm_value(text: &mut String) {
    let start = text.find("failed parsing key ");
    if let Some(value) = start.and_then(|start| Some(start + text[start..].find("with value")?)) {
        text.replace_range(value.., "with a value that is not shown");
    }
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "@level")]
    level: String,
    #[serde(rename = "@message", default)]
    message: String,
    diagnostic: Option<Logged>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Logged {
    summary: String,
    detail: String,
    address: Option<String>,
    range: Option<Range>,
    snippet: Snippet,
}

#[derive(Deserialize)]
struct Range {
    filename: String,
    start: Position,
}

#[derive(Deserialize)]
struct Position {
    line: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Snippet {
    context: Option<String>,
    code: String,
    values: Option<Vec<Seen>>,
}

#[derive(Deserialize)]
struct Seen {
    traversal: String,
    statement: String,
}

impl From<Message> for Diagnostic {
    fn from(message: Message) -> Self {
        let logged =
            message.diagnostic.unwrap_or(Logged { summary: message.message, ..Logged::default() });
        let seen = logged.snippet.values.into_iter().flatten();
        let mut values: Vec<_> =
            seen.map(|seen| format!("{} {}", seen.traversal, seen.statement)).collect();
        if values.is_empty() {
            values.extend(assigned_reference(&logged.snippet.code));
        }
        Self {
            summary: logged.summary,
            detail: logged.detail,
            address: logged.address,
            location: logged
                .range
                .map(|range| Location { file: range.filename, line: range.start.line }),
            context: logged.snippet.context,
            values,
        }
    }
}

/// All that is kept of a line of source, which may hold a literal secret: the attribute that it
/// assigns, as in `name = data.kubernetes_service_account.robot.default_secret_name`.
fn assigned_reference(line: &str) -> Option<String> {
    let value = line.split_once(" = ")?.1.trim();
    let is_reference = (value.starts_with("data.") || value.split('.').next()?.contains('_'))
        && value.matches('.').count() >= 2
        && value.bytes().all(
            |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'[' | b']'),
        );
    is_reference.then(|| format!("{value} is what the argument is set to"))
}

/// Without what a CI system or Terragrunt puts before each line.
fn without_prefix(line: &str) -> &str {
    let is_time = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && word.matches(':').count() >= 2
            && word.bytes().all(|byte| byte.is_ascii_digit() || b"-:.TZ+".contains(&byte))
    };
    let (first, rest) = line.split_once(' ').unwrap_or((line, ""));
    if !is_time(first) {
        return line;
    }
    let tool = ["terraform: ", "tofu: "].into_iter().find_map(|tool| rest.split_once(tool));
    tool.filter(|_| rest.starts_with("STD") || rest.starts_with("ERROR"))
        .map_or(rest, |(_, text)| text)
}

/// Errors as a terminal shows them, with or without colour and the box around them.
#[derive(Default)]
struct PrintedErrors {
    errors: Vec<Diagnostic>,
    /// How many more lines the last error may take.
    room: usize,
}

impl PrintedErrors {
    fn read(&mut self, line: &str) {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^on (.+) line (\d+)(?:, in (.+))?:$").expect("a valid pattern")
        });

        let line = anstream::adapter::strip_str(line).to_string();
        let line = without_prefix(&line);
        let line = line.strip_prefix('│').unwrap_or(line).trim();
        if let Some(summary) =
            line.strip_prefix("Error: ").filter(|_| self.errors.len() < MAX_ERRORS)
        {
            self.errors.push(Diagnostic { summary: summary.into(), ..Diagnostic::default() });
            self.room = MAX_DETAIL_LINES;
            return;
        }
        let ends = ["╵", "Warning: ", "Error: ", "::"].iter().any(|start| line.starts_with(start));
        self.room = if ends { 0 } else { self.room.saturating_sub(1) };
        let Some(error) = self.errors.last_mut().filter(|_| self.room > 0) else { return };
        let is_source =
            line.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        if let Some(address) = line.strip_prefix("with ").and_then(|rest| rest.strip_suffix(',')) {
            error.address = Some(address.into());
        } else if let Some(place) = PLACE.captures(line) {
            error.location =
                place[2].parse().ok().map(|line| Location { file: place[1].into(), line });
            error.context = place.get(3).map(|context| context.as_str().into());
        } else if let Some(value) = line.strip_prefix('│') {
            error.values.push(value.trim().into());
        } else if is_source {
            error.values.extend(assigned_reference(line));
        } else if line.starts_with('├') {
            // The values that follow say more.
            error.values.clear();
        } else if !line.is_empty() || !error.detail.ends_with("\n\n") {
            error.detail.extend([line, "\n"]);
        }
    }
}
