//! Finds one value inside another. Text can be there by chance, so only guesses may use this.

use std::borrow::Cow;

/// Shorter text turns up inside other values by chance.
const MIN_BYTES: usize = 3;

/// Whether `part` is one of `values`, or stands inside one and not in the middle of a word.
pub(super) fn mentions(values: &[Cow<'_, str>], part: &str) -> bool {
    let is_inside = |value: &str| {
        let is_edge = |inner: Option<char>, outer: Option<char>| {
            !(inner.is_some_and(char::is_alphanumeric) && outer.is_some_and(char::is_alphanumeric))
        };
        value.match_indices(part).any(|(at, _)| {
            is_edge(part.chars().next(), value[..at].chars().next_back())
                && is_edge(part.chars().next_back(), value[at + part.len()..].chars().next())
        })
    };
    values.iter().any(|value| value == part || part.len() >= MIN_BYTES && is_inside(value))
}

pub(super) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
