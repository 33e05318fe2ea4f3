//! The harm that changes in place do to one object, as clauses for a finding.

use crate::plan::{Json, has_secret};
use crate::review::Risk;
use crate::review::catalogue::Harm;
use crate::review::graph::Object;
use crate::review::prose::code;

/// Anything longer is free text, which a comment does not show.
const MAX_SHOWN: usize = 36;

/// An object that a change in place harms, or may.
pub struct Harmed<'g, 'p> {
    pub object: &'g Object<'p>,
    pub changes: Vec<HarmfulChange>,
    /// The attributes that change and cannot be judged, because they are secrets.
    pub unreadable: Vec<&'static str>,
}

pub struct HarmfulChange {
    pub harm: Harm,
    /// Where it differs from the rule's.
    pub risk: Option<Risk>,
    pub attribute: &'static str,
    /// What changes and what follows, each as a clause.
    pub cause: String,
    pub effect: String,
    pub fix: Option<&'static str>,
    /// The old and the new value, for the id of the finding.
    pub id_facts: Vec<String>,
}

/// A short value, quoted.
pub fn shown(value: Json<'_>) -> Option<String> {
    let text = value.text();
    let is_word = text.len() <= MAX_SHOWN && !text.contains(char::is_whitespace);
    (is_word && !value.is_collection() && !value.is_empty() && !has_secret(&text))
        .then(|| code(&text))
}
