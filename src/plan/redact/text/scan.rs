//! Cuts free text into names and values.

use std::ops::Range;

use crate::plan::redact::looks::is_key_like;

/// Where `part`, a slice of `text`, lies in it.
pub fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    start..start + part.len()
}

/// The longest stretches of letters, digits and these signs.
pub fn stretches(text: &str, is_sign: impl Fn(u8) -> bool + Copy) -> impl Iterator<Item = &str> {
    let belongs = move |byte: &u8| byte.is_ascii_alphanumeric() || is_sign(*byte);
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(belongs)?;
        at = start + text.as_bytes()[start..].iter().take_while(|byte| belongs(byte)).count();
        Some(&text[start..at])
    })
}

/// The next `most` bytes after `part`. The bound keeps the search linear.
pub fn after<'t>(text: &'t str, part: &str, most: usize) -> &'t str {
    let start = range_in(text, part).end;
    &text[start..text.floor_char_boundary(start + most)]
}

/// What lies between the quotes that `text` starts with, which a shell or JSON may have escaped.
pub fn quoted(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches('\\').strip_prefix(['"', '\''])?;
    let quote = &text[..text.len() - rest.len()];
    let line = rest.split('\n').next()?;
    let mut ends = line.match_indices(quote).map(|(at, _)| at);
    Some(
        &line[..ends.find(|at| quote == "'" || !line[..*at].ends_with('\\')).unwrap_or(line.len())],
    )
}

/// The argument of a command that `text` starts with, unless it only names a variable.
pub fn argument(text: &str) -> Option<&str> {
    let bare = || text.split(|c: char| c.is_whitespace() || "\"'`".contains(c)).next();
    let value = quoted(text).or_else(|| bare().filter(|word| !word.starts_with('-')))?;
    Some(value).filter(|value| text.starts_with('\'') || !is_substitution(value))
}

/// `$NAME`, `$(command)` or `%NAME%`, and not a password that happens to start alike.
pub fn is_substitution(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:".contains(&byte))
            && !is_key_like(name)
    };
    let windows = value.strip_prefix('%').and_then(|rest| rest.strip_suffix('%'));
    value.starts_with("$(")
        || value.starts_with("${")
        || value.strip_prefix('$').or(windows).is_some_and(is_name)
}
