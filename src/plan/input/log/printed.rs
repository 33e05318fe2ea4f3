//! Errors as a terminal shows them, with or without colour and the box around them.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::prefix::{Line, is_in_diff};
use crate::plan::{Diagnostic, Location};

/// One broken provider can repeat its error for every resource.
pub const MAX_ERRORS: usize = 200;
const MAX_DETAIL_LINES: usize = 200;
const MAX_STREAMS: usize = 1000;

#[derive(Default)]
pub struct PrintedErrors {
    pub errors: Vec<Diagnostic>,
    /// The diagnostic that each stream is in the middle of.
    open: HashMap<String, Open>,
    /// The [`shape`] of the last line.
    previous: String,
}

#[derive(Default)]
struct Open {
    /// None for a warning, or before the heading.
    error: Option<usize>,
    /// Whether it began with the top of a box, which then holds no second heading.
    is_boxed: bool,
    lines: usize,
    /// How many characters precede its text on each line.
    margin: usize,
}

/// What stays the same in a prefix from line to line.
fn shape(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_ascii_graphic() && !c.is_ascii_digit())
}

impl PrintedErrors {
    pub fn read(&mut self, Line { stream, text, .. }: &Line) {
        let edge = text.trim();
        let is_quoted = self.open.get(stream).is_some_and(|open| open.is_boxed && open.lines > 0);
        if edge == "╷" && self.open.len() < MAX_STREAMS {
            self.open.insert(stream.clone(), Open { is_boxed: true, ..Open::default() });
        } else if edge.ends_with('╵') {
            self.open.remove(stream);
        } else if let Some((lead, summary)) =
            self.heading(text).filter(|_| !(is_quoted && edge.starts_with('│')))
        {
            self.start(stream, lead, summary.trim());
        } else if let Some(open) = self.open.get_mut(stream) {
            open.lines += 1;
            let body = text.char_indices().nth(open.margin).map_or("", |(at, _)| &text[at..]);
            let error = open.error.map(|position| &mut self.errors[position]);
            let ends = open.lines > MAX_DETAIL_LINES
                || edge.starts_with("::")
                || !open.is_boxed && body.starts_with("Warning: ");
            match error {
                _ if ends => _ = self.open.remove(stream),
                // Standard output may land in the middle of a box.
                Some(_) if open.is_boxed && !edge.starts_with('│') => {}
                Some(error) => add_line(error, body.trim()),
                None => {}
            }
        }
        self.previous.clear();
        self.previous.extend(shape(text));
    }

    /// Terraform starts an error at the margin, after a line that is blank but for the box. So a
    /// prefix that nobody knows is recognised by standing alone on the line before.
    fn heading<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (lead, summary) = text.split_once("Error: ")?;
        let is_heading = match lead.contains(|c: char| c.is_ascii_graphic()) {
            true => !is_in_diff(lead) && shape(lead).eq(self.previous.chars()),
            // Some prefixes leave a space or two behind, but a diff and a value's line have more.
            false => !lead.contains("    "),
        };
        is_heading.then_some((lead, summary))
    }

    fn start(&mut self, stream: &str, lead: &str, summary: &str) {
        // Terragrunt ends by printing each error again, indented.
        let is_repeat =
            lead.starts_with("  ") && self.errors.iter().any(|error| error.summary == summary);
        let is_boxed =
            self.open.remove(stream).is_some_and(|open| open.is_boxed && open.lines == 0);
        if !is_repeat && self.errors.len() < MAX_ERRORS {
            let (error, margin) = (Some(self.errors.len()), lead.chars().count());
            self.open.insert(stream.into(), Open { error, is_boxed, lines: 1, margin });
            self.errors.push(Diagnostic { summary: summary.into(), ..Diagnostic::default() });
        }
    }
}

fn add_line(error: &mut Diagnostic, line: &str) {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^on (.+) line (\d+)(?:, in (.+))?:$").expect("a valid pattern")
    });

    let is_source = line.split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
    if let Some(address) = line.strip_prefix("with ").and_then(|rest| rest.strip_suffix(',')) {
        error.address = Some(address.into());
    } else if let Some(place) = PLACE.captures(line) {
        error.location = place[2].parse().ok().map(|line| Location { file: place[1].into(), line });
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

/// All that is kept of a line of source, which may hold a literal secret: the attribute that it
/// assigns, as in `name = data.kubernetes_service_account.robot.default_secret_name`.
pub fn assigned_reference(line: &str) -> Option<String> {
    let value = line.split_once(" = ")?.1.trim();
    let is_reference = (value.starts_with("data.") || value.split('.').next()?.contains('_'))
        && value.matches('.').count() >= 2
        && value.bytes().all(
            |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'[' | b']'),
        );
    is_reference.then(|| format!("{value} is what the argument is set to"))
}
