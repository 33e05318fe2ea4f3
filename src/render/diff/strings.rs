//! Text, compared by line and then by word.

use std::fmt::Write;

use similar::DiffTag;

use super::align::operations;
use super::{Line, Sign, Span, Tone};
use crate::review::prose::count;

/// Unchanged lines on each side of an edit.
const CONTEXT_LINES: usize = 2;
/// Unchanged bytes on each side of an edit within a line, once a stretch is longer than `LONG`.
const CONTEXT_BYTES: usize = 40;
const LONG: usize = 160;

pub fn has_lines(text: &str) -> bool {
    text.trim_end().contains('\n')
}

/// In quotation marks, with an escape for every kind of white space but the plain one.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        let is_unseen = c.is_whitespace() && c != ' '
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}');
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if is_unseen => write!(quoted, "\\u{:04x}", c as u32).expect("a string grows"),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

/// One of a text's lines as it is.
pub fn line(sign: Sign, depth: usize, text: &str) -> Line {
    Line::new(sign, depth).with(Tone::Plain, without_break(text))
}

fn without_break(line: &str) -> &str {
    line.lines().next().unwrap_or_default()
}

/// The lines that differ, with their context.
pub fn by_line(out: &mut Vec<Line>, depth: usize, old: &str, new: &str) {
    let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let operations = operations(&old, &new);
    for (position, operation) in operations.iter().enumerate() {
        let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
        if operation.tag() != DiffTag::Equal {
            replaced(out, depth, old, new);
            continue;
        }
        let head = if position == 0 { 0 } else { CONTEXT_LINES };
        let tail = if position + 1 == operations.len() { 0 } else { CONTEXT_LINES };
        let same = |text: &&str| line(Sign::Same, depth, text);
        match old.len().saturating_sub(head + tail) {
            0 | 1 => out.extend(old.iter().map(same)),
            hidden => {
                let note = count(hidden, "unchanged line", "unchanged lines");
                out.extend(old[..head].iter().map(same));
                out.push(Line::new(Sign::Same, depth).aside(&note));
                out.extend(old[head + hidden..].iter().map(same));
            }
        }
    }
}

fn replaced(out: &mut Vec<Line>, depth: usize, old: &[&str], new: &[&str]) {
    let pairs = Vec::from_iter(old.iter().zip(new).map(|(old, new)| edited(depth, old, new)));
    for (side, (sign, texts)) in [(Sign::Removed, old), (Sign::Added, new)].into_iter().enumerate()
    {
        out.extend(pairs.iter().map(|pair| pair[side].clone()));
        out.extend(texts[pairs.len()..].iter().map(|text| line(sign, depth, text)));
    }
}

/// A line and the one in its place. Where the two would look the same, they say how they differ.
fn edited(depth: usize, old: &str, new: &str) -> [Line; 2] {
    let [was, is] = [old, new].map(|text| text.strip_suffix('\n').unwrap_or(text));
    let ink = |text: &str| text.replace(char::is_whitespace, "");
    let is_same_ink = ink(was) == ink(is);
    let is_quoted = is_same_ink && unseen_space(was) != unseen_space(is);
    let [removed, added] = match is_quoted {
        true => by_word(&quoted(was), &quoted(is)),
        false => by_word(without_break(old), without_break(new)),
    };
    let sides = [(Sign::Removed, removed, old, new), (Sign::Added, added, new, old)];
    sides.map(|(sign, spans, own, other)| {
        let lacks_break = is_same_ink && !own.ends_with('\n') && other.ends_with('\n');
        let asides = [
            (is_quoted && sign == Sign::Added).then_some("quoted to show white space"),
            lacks_break.then_some("no line break at the end"),
        ];
        let line = Line::new(sign, depth).with_all(&spans);
        match Vec::from_iter(asides.into_iter().flatten()).join(", ") {
            asides if asides.is_empty() => line,
            asides => line.aside(&asides),
        }
    })
}

/// The white space that the eye cannot tell: any but the plain space, and all at the line's end.
fn unseen_space(line: &str) -> Vec<(usize, char)> {
    let end = line.trim_end().len();
    let is_unseen = |&(at, c): &(usize, char)| c.is_whitespace() && (c != ' ' || at >= end);
    line.char_indices().filter(is_unseen).collect()
}

/// Both texts, with the words marked that only one has.
pub fn by_word(old: &str, new: &str) -> [Vec<Span>; 2] {
    let span = |tone, text: String| Span { tone, text };
    let (old_words, new_words) = (words(old), words(new));
    let operations = operations(&old_words, &new_words);
    let (mut sides, mut shared) = ([Vec::new(), Vec::new()], 0);
    for (position, operation) in operations.iter().enumerate() {
        let was = old_words[operation.old_range()].concat();
        let (is_first, is_last) = (position == 0, position + 1 == operations.len());
        // A dot that two different addresses share is no common ground.
        if operation.tag() == DiffTag::Equal && (is_first || is_last || was.len() > 1) {
            shared += was.len();
            let spans = unchanged(&was, is_first, is_last);
            sides.iter_mut().for_each(|side| side.extend_from_slice(&spans));
        } else {
            sides[0].push(span(Tone::Removed, was));
            sides[1].push(span(Tone::Added, new_words[operation.new_range()].concat()));
        }
    }
    // Marks all over two unlike texts would only distract.
    if shared * 3 < old.len().min(new.len()) || shared <= 2 {
        return [vec![span(Tone::Removed, old.into())], vec![span(Tone::Added, new.into())]];
    }
    sides
}

fn unchanged(text: &str, is_first: bool, is_last: bool) -> Vec<Span> {
    let span = |tone, text: &str| Span { tone, text: text.into() };
    if text.len() <= LONG {
        return vec![span(Tone::Plain, text)];
    }
    let kept = |is_edge: bool| if is_edge { CONTEXT_BYTES / 2 } else { CONTEXT_BYTES };
    let head = &text[..text.floor_char_boundary(kept(is_first))];
    let tail = &text[text.ceil_char_boundary(text.len() - kept(is_last))..];
    vec![span(Tone::Plain, head), span(Tone::Aside, " … "), span(Tone::Plain, tail)]
}

/// Runs of letters and digits, escapes such as `\n`, and each other character alone.
fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let end = match first {
            '\\' if text[1..].starts_with(['n', 'r', 't', '"', '\\']) => 2,
            _ if first.is_alphanumeric() => {
                text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len())
            }
            _ => first.len_utf8(),
        };
        let word;
        (word, text) = text.split_at(end);
        words.push(word);
    }
    words
}
