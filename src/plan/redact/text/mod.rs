//! Secrets that free text gives away: a script, a settings file, a command line, a URL.

mod assignments;
mod commands;
mod encoded;
mod keys;
mod urls;

use std::ops::Range;

use super::names::{find_stem, is_secret_name};
pub use encoded::{Decoded, base64_runs, decode};

/// Where they lie, in no order.
pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // Most values are one word, and all but a vendor's key need something between name and secret.
    if text.len() >= 7
        && text.bytes().any(|byte| matches!(byte, b' ' | b'\t' | b'=' | b':' | b'>' | b','))
    {
        assignments::find(text, &mut found);
        commands::find(text, &mut found);
        urls::find(text, &mut found);
    }
    keys::find(text, &mut found);
    found.into_iter().map(|secret| range_in(text, secret)).collect()
}

/// A quick test of JSON text for a secret's name with a value, or a URL with a user.
pub fn mentions_secret(json: &str) -> bool {
    let is_unset = |name| {
        ["\":null", "\":\"\"", "\":false", "\":[]"]
            .iter()
            .any(|unset| after(json, name, 7).starts_with(unset))
    };
    let bytes = json.as_bytes();
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut at = 0;
    while let Some(stem) = find_stem(&bytes[at..]).map(|stem| at + stem) {
        let start = stem - bytes[at..stem].iter().rev().take_while(is_in_name).count();
        let end = stem + bytes[stem..].iter().take_while(is_in_name).count();
        // What looks like a stem may be a part of a character outside ASCII.
        if json.get(start..end).is_some_and(|name| !is_unset(name) && is_secret_name(name)) {
            return true;
        }
        at = end.max(stem + 1);
    }
    json.contains('@') && json.contains("://")
}

/// Where `part`, a slice of `text`, lies in it.
pub fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

/// The longest stretches of letters, digits and these signs.
fn stretches(text: &str, is_sign: impl Fn(u8) -> bool + Copy) -> impl Iterator<Item = &str> {
    let belongs = move |byte: &u8| byte.is_ascii_alphanumeric() || is_sign(*byte);
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(belongs)?;
        at = start + text.as_bytes()[start..].iter().take_while(|byte| belongs(byte)).count();
        Some(&text[start..at])
    })
}

/// The next `most` bytes after `part`. The bound keeps the search linear.
fn after<'t>(text: &'t str, part: &str, most: usize) -> &'t str {
    let start = range_in(text, part).end;
    &text[start..text.floor_char_boundary(start + most)]
}

/// What lies between the quotes that `text` starts with, which a shell or JSON may have escaped.
fn quoted(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches('\\').strip_prefix(['"', '\''])?;
    let quote = &text[..text.len() - rest.len()];
    let line = rest.split('\n').next()?;
    let mut ends = line.match_indices(quote).map(|(at, _)| at);
    Some(
        &line[..ends.find(|at| quote == "'" || !line[..*at].ends_with('\\')).unwrap_or(line.len())],
    )
}

/// The argument of a command that `text` starts with, unless it only names a variable.
fn argument(text: &str) -> Option<&str> {
    let bare = || text.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next();
    let value = quoted(text).or_else(|| bare().filter(|word| !word.starts_with('-')))?;
    Some(value).filter(|value| text.starts_with('\'') || !is_substitution(value))
}

/// `$NAME`, `$(command)` or `%NAME%`, and not a password that happens to start alike.
fn is_substitution(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
            && !super::looks::is_key_like(name)
    };
    let windows = value.strip_prefix('%').and_then(|rest| rest.strip_suffix('%'));
    value.starts_with("$(")
        || value.starts_with("${")
        || value.strip_prefix('$').or(windows).is_some_and(is_name)
}
