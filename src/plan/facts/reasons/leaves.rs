//! The reasons for one difference: evaluated, or else stated by the plan, or else guessed.

use std::cell::LazyCell;

use super::{Explainer, MAX_LEAVES, stated};
use crate::plan::facts::differences::undoes_drift;
use crate::plan::facts::guess::{Guess, Origin, likeliest_edits};
use crate::plan::facts::reproduce::Reproducer;
use crate::plan::facts::{Basis, Because, Carries, Evidence, Reason, slight};
use crate::plan::graph::ObjectId;
use crate::plan::{Leaf, Path};

impl<'p> Explainer<'_, '_, 'p> {
    fn of_leaf(&self, id: ObjectId, leaf: &Leaf<'p>) -> Vec<Reason> {
        let attribute = leaf.path.attribute();
        if undoes_drift(self.subjects.graph, id, leaf) {
            let edits =
                self.reproducer.map(|it| it.no_longer_ignored(id, attribute)).unwrap_or_default();
            return vec![Reason::new(Because::Drift, attribute, Evidence::Exact).blaming(edits)];
        }
        if let Some(reasons) = self.reproducer.and_then(|it| it.reasons(id, leaf)) {
            return reasons;
        }
        let guesses = match leaf.after {
            Some(_) => vec![self.guesser.of_known_leaf(id, leaf)],
            None => self.guesser.of_unknown_leaf(id, leaf),
        };
        let read = self
            .reproducer
            .filter(|_| leaf.after.is_some())
            .map(|it| it.edits_read(id, leaf))
            .unwrap_or_default();
        let graph = self.subjects.graph;
        // An opaque value that can have read no edit was changed before this change.
        let is_unedited = read.is_empty() && self.reproducer.is_some_and(Reproducer::has_base);
        if read.is_empty()
            && !is_unedited
            && let Some(because) = stated::own_reason(self.guesser, id, leaf)
        {
            return vec![Reason::new(because, attribute, Evidence::Exact)];
        }
        let is_only = guesses.len() == 1;
        let reason = |Guess { origin, basis }: Guess| match origin {
            Origin::Configuration if is_unedited => {
                Reason::new(Because::Unapplied, attribute, Evidence::Guessed(basis))
            }
            Origin::Configuration => {
                let edits = self
                    .reproducer
                    .map(|it| it.listed(likeliest_edits(leaf, &read)))
                    .unwrap_or_default();
                Reason::new(Because::Configuration, attribute, Evidence::Guessed(basis))
                    .blaming(edits)
            }
            Origin::Function => Reason::new(Because::Function, attribute, Evidence::Guessed(basis)),
            Origin::Object(from, path) => {
                let is_stated = is_only
                    && basis == Basis::References
                    && stated::passes_on(graph, from, &path, leaf);
                let carries =
                    if leaf.after.is_some() { Carries::KnownValue } else { Carries::UnknownValue };
                self.subjects.read(
                    (from, &path),
                    carries,
                    attribute,
                    Evidence::guessed_if(!is_stated, basis),
                )
            }
        };
        guesses.into_iter().map(reason).collect()
    }

    /// The edits between null and an empty value at these paths, beside the `larger` differences.
    /// Only an edit tells such a difference from one that the provider made up.
    pub(super) fn of_slight_edits(
        &self,
        id: ObjectId,
        paths: &[Path],
        larger: &[Leaf<'p>],
    ) -> Vec<Reason> {
        let Some(reproducer) = self.reproducer.filter(|it| it.has_base()) else {
            return Vec::new();
        };
        let change = self.subjects.graph.objects[id].change;
        let leaves = paths.iter().take(MAX_LEAVES).flat_map(|path| slight::leaves_at(change, path));
        let ignored = LazyCell::new(|| reproducer.ignored(id));
        let leaves = leaves.take(MAX_LEAVES).filter(|leaf| {
            larger.iter().all(|other| other.path != leaf.path)
                && !ignored.iter().any(|path| path.overlaps(&leaf.path))
        });
        let reasons = leaves.filter_map(|leaf| reproducer.reasons(id, &leaf)).flatten();
        reasons
            .filter(|it| !it.evidence.is_guessed() && (!it.edits.is_empty() || it.edge().is_some()))
            .collect()
    }

    pub(super) fn of_leaves(&self, id: ObjectId, leaves: &[Leaf<'p>]) -> Vec<Reason> {
        let (known, unknown): (Vec<_>, Vec<_>) =
            leaves.iter().partition(|leaf| leaf.after.is_some());
        let some = known.into_iter().take(MAX_LEAVES).chain(unknown.into_iter().take(MAX_LEAVES));
        some.flat_map(|leaf| self.of_leaf(id, leaf)).collect()
    }
}
