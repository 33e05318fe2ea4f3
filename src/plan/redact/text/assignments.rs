//! Values that follow a secret's name: `DB_PASS=x`, `token: x`, `<password>x`, `--password x`.

use super::scan::{after, argument, is_substitution, quoted, range_in, stretches};
use crate::plan::redact::names::Hint;

/// How far a value is followed.
const MAX_VALUE: usize = 8192;
/// How far it is followed at first, so that text which is all names does not cost that for each.
const GLANCE: usize = 160;
const QUOTES: [char; 3] = ['"', '\'', '\\'];

pub fn find<'t>(text: &'t str, found: &mut Vec<&'t str>) {
    let mut taken = 0;
    for name in stretches(text, |byte| matches!(byte, b'_' | b'-' | b'.')) {
        let start = range_in(text, name).start;
        let hint = if start < taken { Hint::No } else { Hint::of(name) };
        if hint <= Hint::No {
            continue;
        }
        let within = |most| {
            let value = value_of(&text[..start], name, after(text, name, most));
            value
                .filter(|(value, most)| value.len() >= 4 && hint.min(*most).fits(value))
                .map(|(value, _)| value)
        };
        if let Some(value) = within(GLANCE).map(|start| within(MAX_VALUE).unwrap_or(start)) {
            taken = range_in(text, value).end;
            found.push(value);
        }
    }
}

/// The value, and how sure its way of following the name can make us.
fn value_of<'t>(before: &str, name: &str, rest: &'t str) -> Option<(&'t str, Hint)> {
    let sure = |value| (value, Hint::Sure);
    let closed = rest.trim_start_matches(QUOTES).trim_start_matches(']');
    let is_quoted = closed.len() < rest.len();
    let next = closed.trim_start_matches([' ', '\t']);
    // A shell's `${DB_PASSWORD:-default}`.
    if let Some(default) = rest.strip_prefix(":-").filter(|_| before.ends_with("${")) {
        let default = default.split(['}', '\n']).next()?.trim_matches(QUOTES);
        return Some(sure(default)).filter(|_| !is_substitution(default));
    }
    if let Some(value) = ["=>", ":=", "="].iter().find_map(|sign| next.strip_prefix(sign)) {
        // In `-e "PASSWORD=two words"`, the quotes are around the whole assignment.
        let outer = before.chars().last().filter(|quote| !is_quoted && matches!(quote, '"' | '\''));
        let whole = outer
            .filter(|_| !value.starts_with(QUOTES))
            .and_then(|quote| value.split([quote, '\n']).next());
        let whole = whole.filter(|value| !value.contains('=') && !is_substitution(value));
        let spaced =
            if next.len() < closed.len() { value.trim_start_matches([' ', '\t']) } else { value };
        return whole.or_else(|| assigned(spaced)).map(sure);
    }
    if let Some(value) = next.strip_prefix(':') {
        // An ARN or an action, such as `secret:name`, has no space after its colon.
        return after_colon(value)
            .filter(|_| is_quoted || value.starts_with([' ', '\t']))
            .map(sure);
    }
    if let Some(content) = rest.strip_prefix('>').filter(|_| !before.ends_with("</")) {
        let content = content.strip_prefix("<![CDATA[").unwrap_or(content);
        let content = content.split("</").next()?;
        return Some(sure(content.trim_end_matches("]]>").trim()))
            .filter(|(value, _)| !value.contains(['<', '\n']) && before.ends_with(['<', ':']));
    }
    if let Some(value) = paired_value(closed) {
        return Some(sure(value));
    }
    let is_flag = name.starts_with('-');
    let is_variable = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    match next.strip_prefix(',').filter(|_| is_quoted) {
        Some(item) => {
            Some((quoted(item.trim_start())?, if is_flag { Hint::Sure } else { Hint::Maybe }))
        }
        None if next.len() == closed.len() || is_quoted => None,
        None if is_flag || is_variable && next.starts_with('\'') => argument(next).map(sure),
        // A sentence about a secret or a key goes on with its name.
        None if is_variable
            || before.ends_with(" set ")
            || name.to_ascii_lowercase().contains("pass") =>
        {
            Some((argument(next)?, Hint::Maybe))
        }
        None => None,
    }
}

/// The value that `text` starts with. A separator may be a part of it, but not in `a=1;b=2`.
fn assigned(text: &str) -> Option<&str> {
    if quoted(text).is_some() {
        return argument(text);
    }
    let starts_assignment = |rest: &str| {
        let name = rest
            .bytes()
            .take(32)
            .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-. ".contains(byte));
        let value = rest[name.count()..].strip_prefix('=');
        value.is_some_and(|value| value.starts_with(|c: char| c != '=' && !c.is_whitespace()))
    };
    let ends = |(at, c): &(usize, char)| {
        c.is_whitespace()
            || "\"'`".contains(*c)
            || ";&,".contains(*c) && starts_assignment(&text[at + 1..])
    };
    let end = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
    let value = text[..end].trim_end_matches([';', ',', '\\']);
    Some(value).filter(|value| !is_substitution(value) && !value.starts_with(['=', '{', '[']))
}

fn after_colon(text: &str) -> Option<&str> {
    let text = text.trim_start_matches([' ', '\t']);
    if quoted(text).is_some() {
        return argument(text);
    }
    let mut lines = text.lines();
    let line = match lines.next()?.split(" #").next()?.trim_end() {
        "|" | "|-" | ">" | ">-" => lines.next()?.trim(),
        line => line,
    };
    let value = line.split(['"', '\'']).next()?.trim_end_matches([',', '\\']);
    // In a sentence such as "reading token: access denied", more words follow.
    let is_one = !value.contains(' ') && !value.ends_with(':') && !value.starts_with(['{', '[']);
    Some(value).filter(|value| is_one && !is_substitution(value))
}

/// What follows the name in `name: DB_PASS, value: x` or `key="Password" value="x"`.
fn paired_value(rest: &str) -> Option<&str> {
    let rest =
        rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || QUOTES.contains(&c));
    let rest =
        ["value", "Value", "ParameterValue"].iter().find_map(|word| rest.strip_prefix(word))?;
    let rest = rest.trim_start_matches(QUOTES).trim_start_matches(' ');
    match rest.strip_prefix(':') {
        Some(value) => after_colon(value),
        None => assigned(rest.strip_prefix('=')?.trim_start_matches(' ')),
    }
}
