//! Which of the edits that an opaque value may have read are behind its difference.

use super::text;
use crate::config::EditId;
use crate::plan::facts::reproduce::ReadEdit;
use crate::plan::{Json, Leaf};

/// Of the edits that a value may have read, those whose text shows in it, or else all.
pub fn likeliest_edits(leaf: &Leaf<'_>, read: &[ReadEdit]) -> Vec<EditId> {
    let [old, new] = [leaf.before, leaf.after.unwrap_or(Json::NULL)].map(Json::texts);
    let shows = |(_, [was, is]): &&ReadEdit| {
        let is_only_in = |text: &Option<String>, here, there| {
            text.as_ref()
                .is_some_and(|text| text::mentions(here, text) && !text::mentions(there, text))
        };
        is_only_in(was, &old, &new) || is_only_in(is, &new, &old)
    };
    let shown: Vec<EditId> = read.iter().filter(shows).map(|(edit, _)| *edit).collect();
    if shown.is_empty() { read.iter().map(|(edit, _)| *edit).collect() } else { shown }
}
