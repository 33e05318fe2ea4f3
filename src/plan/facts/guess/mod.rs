//! Guesses for what cannot be evaluated. They go by references, by the dependencies in the state,
//! and by one value occurring in another. A [`Guess`] has a basis and no way to say that it is exact.

mod hidden;
mod inputs;
mod known;
mod repetitions;
mod results;
mod suppliers;
mod text;
mod unknown;

pub use inputs::{OwnValue, suspects};
pub use repetitions::repetitions;
pub use suppliers::{Guesser, MAX_CHOSEN};

use super::Basis;
use super::reproduce::ReadEdit;
use crate::config::EditId;
use crate::plan::graph::ObjectId;
use crate::plan::{Json, Leaf, Path};

pub struct Guess {
    pub origin: Origin,
    pub basis: Basis,
}

pub enum Origin {
    Configuration,
    Function,
    /// The path is empty where the input does not say which attribute is read.
    Object(ObjectId, Path),
}

impl Guesser<'_, '_> {
    /// Why the references of this object's block are all that there is to go by.
    fn basis(&self, id: ObjectId) -> Basis {
        if self.graph.scopes[self.graph.objects[id].scope].has_source() {
            Basis::Opaque
        } else {
            Basis::References
        }
    }
}

impl suppliers::Supply<'_> {
    fn guess(&self, basis: Basis) -> Guess {
        Guess { origin: Origin::Object(self.id, self.path.clone()), basis }
    }
}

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
