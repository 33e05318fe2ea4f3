//! A data source, read while planning, returned a new value.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{Scene, Story};
use crate::review::causes::phrases::{advice, from_to, hcl};
use crate::review::causes::text::{mentions, words};
use crate::review::prose::code;
use crate::review::snippets::ignore_changes;

/// Whether one of a lookup's results is what is new in a value. No plan holds the old results.
pub fn shows(results: &[Cow<'_, str>], old: &[Cow<'_, str>], new: &[Cow<'_, str>]) -> bool {
    // If the text around the result differs too, the expression was edited.
    let has_same_frame = |result: &str| match (old, new) {
        ([old], [new]) => new.split_once(result).is_some_and(|(before, after)| {
            words(before).next().is_none_or(|first| words(old).next() == Some(first))
                && words(after).next_back().is_none_or(|last| words(old).next_back() == Some(last))
        }),
        _ => true,
    };
    let is_new =
        |result: &str| mentions(new, result) && !mentions(old, result) && has_same_frame(result);
    // If the old value is still among the results, someone picked another of them.
    results.iter().any(|result| is_new(result)) && !old.iter().any(|old| results.contains(old))
}

/// Whether a function may have made a value from the results. A lookup may not have changed at
/// all, so it takes a hash, which nobody types, or words that only the new value shares with it.
pub fn may_be_behind(results: &[Cow<'_, str>], old: &[Cow<'_, str>], new: &[Cow<'_, str>]) -> bool {
    let is_hash = |value: &Cow<'_, str>| {
        value.len() >= 32
            && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    };
    let [results, old_words, new_words]: [HashSet<&str>; 3] =
        [results, old, new].map(|values| values.iter().flat_map(|value| words(value)).collect());
    let has = |word: &&str| results.contains(word);
    new.iter().any(is_hash)
        || !new_words.is_subset(&old_words)
            && new_words.difference(&old_words).all(has)
            && !old_words.difference(&new_words).all(has)
}

/// A result as it is, and as `trimspace` and `lower` leave it.
pub fn as_used(result: Cow<'_, str>) -> impl Iterator<Item = Cow<'_, str>> {
    let variants = [result.trim().to_owned(), result.trim().to_lowercase()];
    let variants: Vec<_> =
        variants.into_iter().filter(|text| !text.is_empty() && *text != result).collect();
    variants.into_iter().map(Cow::from).chain([result])
}

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    let (lookup, hits) = (code(scene.root().address()), scene.first_hits());
    let first = hits
        .first()
        .and_then(|hit| Some((&scene.graph.objects[hit.to], scene.leaves_of(hit.to).first()?)));
    let values = first.map(|(object, leaf)| from_to(object, leaf)).unwrap_or_default();
    let attributes = hits.iter().map(|hit| hit.edge.attribute.as_str());
    Story {
        summary: format!(
            "{lookup} now returns another value. That changes {}{values}, which cannot be done in place.",
            scene.targets(&hits)
        ),
        location: scene.root().location(""),
        remedies: vec![
            advice(format!(
                "To choose when this happens, pin the value: narrow {lookup} to one result, or set the value in its place."
            )),
            hcl(
                "To keep existing objects and give only new ones the new value, add this to the replaced block.",
                ignore_changes(attributes),
            ),
        ],
        ..Story::default()
    }
}
