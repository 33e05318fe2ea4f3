//! Rewrites valid source into the subset that hcl-edit reads correctly.
//!
//! hcl-edit 0.10 refuses line breaks in parts of a `for`, and an object that repeats a key. It
//! takes quadratic time over an object's keys, misses the end of some heredocs, and removes their
//! indentation by other rules than Terraform. So comments and line breaks without meaning become
//! spaces, an object becomes a tuple of its keys and values, and heredocs get a fixed delimiter.

use super::lines::Lines;
use super::{ParseBudget, Problem, weight};

const DELIMITER: &str = "END_OF_PLAIN_HEREDOC_5d1c";
/// Ends what was a `<<-` heredoc.
pub const INDENTED_DELIMITER: &str = "END_OF_INDENTED_HEREDOC_5d1c";

pub struct Respelled {
    pub text: String,
    /// The original's lines, by offsets into the new text.
    pub lines: Lines,
    /// The offsets of the tuples that stand for objects, in order.
    pub objects: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Context<'a> {
    Body {
        in_value: bool,
    },
    /// `open_conditionals` counts each `?` in a key that still waits for its `:`.
    Object {
        in_value: bool,
        open_conditionals: usize,
    },
    /// Brackets, a `for` or an interpolation, where line breaks mean nothing.
    Brackets,
    Quoted,
    Heredoc {
        written: &'a str,
        delimiter: &'static str,
    },
    /// A template that is a whole file.
    Text,
}

const AT_KEY: Context<'_> = Context::Object { in_value: false, open_conditionals: 0 };
const AT_VALUE: Context<'_> = Context::Object { in_value: true, open_conditionals: 0 };

/// Also takes from the budget what parsing the new text will take.
pub fn respell<'a>(
    source: &'a str,
    context: Context<'a>,
    budget: &ParseBudget,
) -> Result<Respelled, Problem> {
    let text = String::with_capacity(source.len());
    let out = Respelled { text, lines: Lines::default(), objects: Vec::new() };
    let (weight, most) = (weight::TEXT * source.len(), budget.left());
    let mut scanner = Scanner { rest: source, context, outer: Vec::new(), out, weight };
    while !scanner.rest.is_empty() && scanner.weight <= most {
        match scanner.context {
            Context::Quoted | Context::Heredoc { .. } | Context::Text => scanner.text(),
            _ => scanner.code(),
        }
    }
    budget.take(scanner.weight).map(|()| scanner.out)
}

struct Scanner<'a> {
    rest: &'a str,
    context: Context<'a>,
    outer: Vec<Context<'a>>,
    out: Respelled,
    weight: usize,
}

impl<'a> Scanner<'a> {
    fn code(&mut self) {
        if let Some(length) = comment_length(self.rest) {
            return self.replace(length, " ");
        }
        match (self.rest.as_bytes(), self.context) {
            ([b'\r', ..], _) | ([b'\n', ..], Context::Brackets) => self.replace(1, " "),
            ([b'\n', ..], Context::Body { .. }) => {
                self.context = Context::Body { in_value: false };
                self.replace(1, "\n");
            }
            ([b'\n' | b',', ..], Context::Object { in_value: true, .. }) => {
                self.context = AT_KEY;
                self.replace(1, ",");
            }
            ([b'\n', ..], _) => self.replace(1, " "),
            // A key without a value must stay an error.
            ([b',', ..], Context::Object { .. }) => self.replace(1, ";"),
            ([b'=' | b'!' | b'<' | b'>', b'=', ..] | [b':', b':', ..], _) => self.copy_code(2),
            ([b'=', ..], Context::Body { .. }) => {
                self.context = Context::Body { in_value: true };
                self.copy(1);
            }
            ([b'=' | b':', ..], Context::Object { in_value: false, open_conditionals: 0 }) => {
                self.context = AT_VALUE;
                self.replace(1, ",");
            }
            (
                [sign @ (b'?' | b':'), ..],
                Context::Object { in_value: false, open_conditionals },
            ) => {
                let open_conditionals =
                    if *sign == b'?' { open_conditionals + 1 } else { open_conditionals - 1 };
                self.context = Context::Object { in_value: false, open_conditionals };
                self.copy_code(1);
            }
            ([b'"', ..], _) => self.enter(Context::Quoted, 1),
            ([b'(' | b'[', ..], _) => self.enter(Context::Brackets, 1),
            ([b'{', ..], Context::Body { in_value: false }) => self.enter(self.context, 1),
            ([b'{', ..], _) if starts_with_for(&self.rest[1..]) => self.enter(Context::Brackets, 1),
            ([b'{', ..], _) => {
                self.out.objects.push(self.out.text.len());
                self.enter(AT_KEY, 0);
                self.replace(1, "[");
            }
            ([b'}', ..], Context::Object { .. }) => {
                self.leave(0);
                self.replace(1, "]");
            }
            ([b']', ..], Context::Object { .. }) => self.replace(1, ";"),
            ([b')' | b']' | b'}', ..], _) => self.leave(1),
            ([b'<', b'<', ..], _) => self.heredoc(),
            // An unclosed comment is copied whole, so that its end is looked for only once.
            ([b'/', b'*', ..], _) => self.copy(self.rest.len()),
            _ => self.copy_code(self.length_until(|byte| {
                byte.is_ascii() && !byte.is_ascii_alphanumeric() && !b" _.-".contains(&byte)
            })),
        }
    }

    fn text(&mut self) {
        match (self.rest.as_bytes(), self.context) {
            ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => self.copy(3),
            ([b'$' | b'%', b'{', ..], _) => self.enter(Context::Brackets, 2),
            ([b'\\', b'\\' | b'"', ..], Context::Quoted) => self.copy(2),
            ([b'"', ..], Context::Quoted) => self.leave(1),
            // An invalid escape reports the unclosed string on its own line.
            ([b'\n', ..], Context::Quoted) => {
                self.out.text.push_str("\\ ");
                self.leave(1);
            }
            ([b'\n', ..], Context::Heredoc { written, delimiter }) => {
                self.weight += weight::OPERAND;
                self.copy(1);
                if let Some(length) = closing_length(self.rest, written) {
                    self.replace(length, delimiter);
                    self.leave(0);
                }
            }
            _ => {
                self.weight += if self.rest.starts_with('\n') { weight::OPERAND } else { 0 };
                self.copy(self.length_until(|byte| b"$%\\\"\n".contains(&byte)));
            }
        }
    }

    fn heredoc(&mut self) {
        let (marker, delimiter) =
            if self.rest.starts_with("<<-") { (3, INDENTED_DELIMITER) } else { (2, DELIMITER) };
        let named = &self.rest[marker..];
        let (written, after) = named.split_at(named.find(|c| !is_in_name(c)).unwrap_or(0));
        let content = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n"));
        let Some(content) = content.filter(|_| !written.is_empty()) else { return self.copy(2) };
        let opening = self.rest.len() - content.len();
        if let Some(closing) = closing_length(content, written) {
            self.weight += weight::OPERAND;
            return self.replace(opening + closing, "\"\"");
        }
        self.out.text.push_str("<<");
        self.out.text.push_str(delimiter);
        self.replace(opening, "\n");
        self.enter(Context::Heredoc { written, delimiter }, 0);
    }

    fn enter(&mut self, context: Context<'a>, length: usize) {
        let is_string = matches!(context, Context::Quoted);
        self.weight += if is_string { weight::OPERAND } else { weight::LIST };
        self.outer.push(std::mem::replace(&mut self.context, context));
        self.copy(length);
    }

    fn leave(&mut self, length: usize) {
        self.context = self.outer.pop().unwrap_or(self.context);
        self.copy(length);
    }

    /// At least one character. `stops` holds only for ASCII.
    fn length_until(&self, stops: impl Fn(u8) -> bool) -> usize {
        let length = self.rest.bytes().skip(1).position(stops);
        length.map_or(self.rest.len(), |length| length + 1)
    }

    fn copy_code(&mut self, length: usize) {
        self.weight += weight::of_code(&self.rest[..length]);
        self.copy(length);
    }

    fn copy(&mut self, length: usize) {
        let (taken, rest) = self.rest.split_at(length);
        let start = self.out.text.len();
        let ends = taken.bytes().enumerate().filter(|(_, byte)| *byte == b'\n');
        self.out.lines.0.extend(ends.map(|(offset, _)| start + offset));
        self.out.text.push_str(taken);
        self.rest = rest;
    }

    fn replace(&mut self, length: usize, with: &str) {
        let (taken, rest) = self.rest.split_at(length);
        let start = self.out.text.len();
        self.out.lines.0.extend(taken.bytes().filter(|byte| *byte == b'\n').map(|_| start));
        self.out.text.push_str(with);
        self.rest = rest;
    }
}

/// The length of the comment that the text starts with, without its line break.
fn comment_length(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [b'#', ..] | [b'/', b'/', ..] => Some(text.find('\n').unwrap_or(text.len())),
        [b'/', b'*', ..] => text[2..].find("*/").map(|inner| inner + 4),
        _ => None,
    }
}

fn starts_with_for(mut text: &str) -> bool {
    text = text.trim_start();
    while let Some(length) = comment_length(text) {
        text = text[length..].trim_start();
    }
    text.strip_prefix("for").is_some_and(|after| !after.starts_with(is_in_name))
}

/// The length of the first line, if it closes a heredoc.
fn closing_length(text: &str, delimiter: &str) -> Option<usize> {
    text.split('\n').next().filter(|line| line.trim() == delimiter).map(str::len)
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '-')
}
