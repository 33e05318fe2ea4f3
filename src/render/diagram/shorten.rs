//! Names that are too long for their place.

use std::collections::BTreeSet;

use crate::review::prose;

/// The letters that stay on each side of a place at which two names part.
const AROUND: usize = 7;

/// Cuts out the middle, since names tend to differ at their ends.
pub fn shorten(text: &str, limit: usize) -> String {
    let text = prose::visible(text);
    let length = text.chars().count();
    if length <= limit {
        return text.into();
    }
    let (head, tail) = (limit / 3, limit - limit / 3 - 1);
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// Shortens each, and keeps those apart that differ only in their middles, if need be past `limit`.
pub fn shorten_apart<'a>(names: impl Iterator<Item = &'a mut String>, limit: usize) {
    let names = Vec::from_iter(names);
    let forms = Vec::from_iter(
        names
            .iter()
            .map(|name| (Vec::from_iter(prose::visible(name).chars()), shorten(name, limit))),
    );
    for (name, (whole, short)) in names.into_iter().zip(&forms) {
        let twins = forms.iter().filter(|other| other.1 == *short && other.0 != *whole);
        let shared = |other: &[char]| whole.iter().zip(other).take_while(|(a, b)| a == b).count();
        let partings = BTreeSet::from_iter(twins.map(|other| shared(&other.0)));
        *name =
            if partings.is_empty() { short.clone() } else { around(whole, &partings, limit / 4) };
    }
}

/// So many letters at each of its `ends`, and those around each of the `partings`.
fn around(letters: &[char], partings: &BTreeSet<usize>, ends: usize) -> String {
    let is_kept = |at: usize| {
        at < ends
            || at + ends >= letters.len()
            || partings.iter().any(|it| it.abs_diff(at) <= AROUND)
    };
    let shown = letters.iter().enumerate().filter_map(|(at, &letter)| match is_kept(at) {
        true => Some(letter),
        false => is_kept(at.saturating_sub(1)).then_some('…'),
    });
    shown.collect()
}
