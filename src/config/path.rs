//! Steps into a value, and Terraform's way of writing them.

use std::fmt::{self, Write};
use std::ops::Deref;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Step {
    Key(CompactString),
    Index(usize),
    /// Some element, chosen by a computed index. Only in references.
    Any,
    /// `count.index` or `each.key` of the referring block. Only in references.
    InstanceKey,
}

impl Step {
    pub(crate) fn from_dotted(part: &str) -> Self {
        part.parse().map_or_else(|_| Self::Key(part.into()), Self::Index)
    }

    /// Reads the `.name` or `[key]` that `text` starts with.
    pub(crate) fn split_first(text: &str) -> Option<(Self, &str)> {
        if let Some(rest) = text.strip_prefix('.') {
            let (name, rest) = split_name(rest);
            return Some((Self::from_dotted(name), rest));
        }
        let (brackets, rest) = text.split_at(brackets_length(text)?);
        let inner = &brackets[1..brackets.len() - 1];
        let step = match inner.strip_prefix('"').and_then(|quoted| quoted.strip_suffix('"')) {
            Some(escaped) => Self::Key(unescape(escaped)),
            None if inner == "own" => Self::InstanceKey,
            None => inner.parse().map_or(Self::Any, Self::Index),
        };
        Some((step, rest))
    }

    pub fn as_key(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            _ => None,
        }
    }

    /// The same step, but any item in place of one at a position.
    pub fn unpositioned(&self) -> Self {
        if let Self::Index(_) = self { Self::Any } else { self.clone() }
    }

    /// As an instance key: `[0]` or `["blue"]`.
    pub fn bracketed(&self) -> String {
        match self {
            Self::Key(key) => format!("[{}]", quote(key)),
            Self::Index(index) => format!("[{index}]"),
            Self::Any => "[*]".into(),
            Self::InstanceKey => "[own]".into(),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) if is_identifier(key) => write!(f, ".{key}"),
            other => f.write_str(&other.bracketed()),
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub(crate) fn parse(mut text: &str) -> Self {
        let mut steps = Vec::new();
        while let Some((step, rest)) = Step::split_first(text) {
            steps.push(step);
            text = rest;
        }
        Self(steps)
    }

    /// From the form `metadata.0.name`.
    pub fn dotted(text: &str) -> Self {
        Self(text.split('.').map(Step::from_dotted).collect())
    }

    /// The top-level attribute.
    pub fn attribute(&self) -> &str {
        self.first().and_then(Step::as_key).unwrap_or_default()
    }

    /// The steps after the top-level attribute.
    pub fn below_attribute(&self) -> &[Step] {
        self.get(1..).unwrap_or_default()
    }

    /// Whether either path lies within the other.
    pub fn overlaps(&self, other: &[Step]) -> bool {
        self.iter().zip(other).all(|(a, b)| a == b || *a == Step::Any || *b == Step::Any)
    }
}

impl Deref for Path {
    type Target = [Step];

    fn deref(&self) -> &[Step] {
        &self.0
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().enumerate().try_for_each(|(position, step)| match step {
            Step::Key(key) if position == 0 && is_identifier(key) => f.write_str(key),
            _ => step.fmt(f),
        })
    }
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Splits before the next step.
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| matches!(byte, b'.' | b'[')).unwrap_or(text.len()))
}

/// Length of the `[key]` that `text` starts with. A quoted key may hold dots and brackets.
pub(crate) fn brackets_length(text: &str) -> Option<usize> {
    let mut bytes = text.strip_prefix('[')?.bytes().enumerate();
    let mut quoted = false;
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' if quoted => _ = bytes.next(),
            b'"' => quoted = !quoted,
            b']' if !quoted => return Some(at + 2),
            _ => {}
        }
    }
    None
}

/// Writes text as an HCL string, as Terraform does in an address.
pub fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.replace("${", "$${").replace("%{", "%%{").chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            c if c.is_control() => write!(quoted, "\\u{:04x}", c as u32).expect("a string grows"),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}

fn unescape(escaped: &str) -> CompactString {
    if !escaped.contains(['\\', '{']) {
        return escaped.into();
    }
    let undoubled = escaped.replace("$${", "${").replace("%%{", "%{");
    let mut chars = undoubled.chars();
    let mut text = CompactString::default();
    while let Some(c) = chars.next() {
        let escape = if c == '\\' { chars.next() } else { None };
        let mut hex = |digits: usize| {
            let code = u32::from_str_radix(&chars.by_ref().take(digits).collect::<String>(), 16);
            code.ok().and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER)
        };
        text.push(match escape {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            Some('x') => hex(2),
            Some('u') => hex(4),
            Some('U') => hex(8),
            other => other.unwrap_or(c),
        });
    }
    text
}

/// Whether all of `text` is names and literal keys, as in an address, and so is safe inside code.
pub fn is_traversal(text: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
    };
    let (first, mut rest) = split_name(text);
    while let Some((step, after)) = Step::split_first(rest) {
        let written = &rest[..rest.len() - after.len()];
        let is_sound = match (written.strip_prefix('.'), &step) {
            (Some(name), _) => is_name(name),
            (None, Step::Key(_)) => is_plain_string(&written[2..written.len() - 2]),
            (None, step) => matches!(step, Step::Index(_)),
        };
        if !is_sound {
            return false;
        }
        rest = after;
    }
    is_name(first) && rest.is_empty()
}

/// Whether the inside of a quoted string neither ends it nor starts a template.
fn is_plain_string(inner: &str) -> bool {
    let escapes = ["\\\\", "\\\"", "\\n", "\\r", "\\t", "\\u", "\\U", "$${", "%%{"];
    let bare = escapes.iter().fold(inner.to_owned(), |text, escape| text.replace(escape, "_"));
    !bare.contains(|c: char| matches!(c, '"' | '\\') || c.is_control())
        && !bare.contains("${")
        && !bare.contains("%{")
}
