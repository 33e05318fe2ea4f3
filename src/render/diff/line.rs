//! One line of a diff. Its text holds no control character but the tab.

use std::fmt;

use crate::review::prose::visible;

#[derive(Debug, Clone)]
pub struct Line {
    pub sign: Sign,
    pub depth: usize,
    pub spans: Vec<Span>,
    pub force: Option<Force>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Sign {
    #[strum(to_string = "+")]
    Added,
    #[strum(to_string = "-")]
    Removed,
    #[strum(to_string = "~")]
    Changed,
    #[strum(to_string = " ")]
    Same,
}

/// How sure it is that an edit forces the replacement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Force {
    /// The plan says so.
    #[strum(to_string = "forces replacement")]
    Stated,
    /// The catalogue says so, or there is no other candidate.
    #[strum(to_string = "likely forces replacement")]
    Likely,
    #[strum(to_string = "may force replacement")]
    Possible,
}

#[derive(Debug, Clone)]
pub struct Span {
    pub tone: Tone,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Plain,
    /// The very words that go or come.
    Removed,
    Added,
    /// Our words, and no part of the value.
    Aside,
}

impl Line {
    pub(super) fn new(sign: Sign, depth: usize) -> Self {
        Self { sign, depth, spans: Vec::new(), force: None }
    }

    pub(super) fn with(mut self, tone: Tone, text: &str) -> Self {
        let text = Vec::from_iter(text.split('\t').map(visible)).join("\t");
        match self.spans.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.tone == tone => last.text += &text,
            _ => self.spans.push(Span { tone, text }),
        }
        self
    }

    pub(super) fn with_all(self, spans: &[Span]) -> Self {
        spans.iter().fold(self, |line, span| line.with(span.tone, &span.text))
    }

    pub(super) fn aside(self, text: &str) -> Self {
        let gap = if self.spans.is_empty() { "" } else { "  " };
        self.with(Tone::Aside, &format!("{gap}# {text}"))
    }

    /// In bytes.
    pub fn length(&self) -> usize {
        self.spans.iter().map(|span| span.text.len()).sum()
    }
}

/// Without colour.
impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{} ", "  ".repeat(self.depth), self.sign)?;
        self.spans.iter().try_for_each(|span| f.write_str(&span.text))?;
        self.force.iter().try_for_each(|force| write!(f, "  # {force}"))
    }
}
