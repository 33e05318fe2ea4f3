//! Sentences that quote a plan's text.
//!
//! A sentence is plain words of ours with a plan's text only inside Markdown code spans, made by
//! [`code`]. It is therefore inert as Markdown, and [`spans`] takes it apart for other outputs.

use std::borrow::Cow;
use std::fmt::Write;

/// Markdown parsers give up on very long fences, so a run this long is broken by an escape.
const LONG_BACKTICK_RUN: &str = "`````````";

/// Quotes any text as a code span that it cannot leave.
pub fn code(text: &str) -> String {
    // Most texts are addresses, which need none of the care below.
    if !text.is_empty()
        && text.bytes().fold(true, |all, it| all & it.is_ascii_graphic() & (it != b'`'))
    {
        return ["`", text, "`"].concat();
    }
    let text = if text.trim().is_empty() { "(empty)".into() } else { visible(text) };
    let fence = "`".repeat(longest_backtick_run(&text) + 1);
    let padded = fence.len() > 1 || text.starts_with(' ') || text.ends_with(' ');
    let pad = if padded { " " } else { "" };
    [&fence, pad, &text, pad, &fence].concat()
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Writes line breaks, control characters and direction overrides as escapes.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) && !text.contains(LONG_BACKTICK_RUN) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' => shown.push_str("\\n"),
            '\r' => shown.push_str("\\r"),
            '`' if shown.ends_with(&LONG_BACKTICK_RUN[1..]) => shown.push_str("\\u0060"),
            '\t' => shown.push_str("\\t"),
            c if is_hidden(c) => write!(shown, "\\u{:04x}", c as u32).expect("a string grows"),
            c => shown.push(c),
        }
    }
    shown.into()
}

fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{061c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span<'a> {
    Words(&'a str),
    Code(&'a str),
}

/// Splits a sentence into our words and the quoted text, without the backticks.
pub fn spans(sentence: &str) -> Vec<Span<'_>> {
    let mut found = Vec::new();
    let mut rest = sentence;
    while let Some(start) = rest.find('`') {
        let quoted = rest[start..].trim_start_matches('`');
        let fence = &rest[start..rest.len() - quoted.len()];
        let Some((inner, after)) = quoted.split_once(fence) else { break };
        let unpadded = inner.strip_prefix(' ').and_then(|text| text.strip_suffix(' '));
        found.extend([Span::Words(&rest[..start]), Span::Code(unpadded.unwrap_or(inner))]);
        rest = after;
    }
    found.push(Span::Words(rest));
    found.retain(|span| *span != Span::Words(""));
    found
}

/// "1 bucket", "2 buckets".
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// "a", "a and b", "a, b and c".
pub fn and<S: AsRef<str>>(parts: &[S]) -> String {
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    match parts.split_last() {
        Some((last, head)) if !head.is_empty() => format!("{} and {last}", head.join(", ")),
        _ => parts.concat(),
    }
}

/// Joins those that are not empty.
pub fn sentences<S: AsRef<str>>(all: impl IntoIterator<Item = S>) -> String {
    let all = Vec::from_iter(all);
    Vec::from_iter(all.iter().map(AsRef::as_ref).filter(|it| !it.is_empty())).join(" ")
}

/// Quotes up to `limit` names and counts the rest: "`a`, `b` and 3 more".
pub fn names<S: AsRef<str>>(all: impl IntoIterator<Item = S>, limit: usize) -> String {
    listed(all, limit, |name| code(name.as_ref()))
}

/// As [`names`], with each one worded by `label`.
pub fn listed<T>(
    all: impl IntoIterator<Item = T>,
    limit: usize,
    label: impl FnMut(T) -> String,
) -> String {
    let mut all = all.into_iter();
    let mut parts: Vec<String> = all.by_ref().take(limit).map(label).collect();
    match all.count() {
        0 => {}
        more => parts.push(format!("{more} more")),
    }
    and(&parts)
}

/// Leaves a code span or a name such as `terraform_data` at the start as it is.
pub fn capitalised(mut sentence: String) -> String {
    let is_name = sentence.split(' ').next().is_some_and(|word| word.contains('_'));
    if let Some(first) = sentence.get_mut(..1).filter(|_| !is_name) {
        first.make_ascii_uppercase();
    }
    sentence
}
