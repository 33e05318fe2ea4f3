//! Why a data source is read only during the apply.

use std::collections::BTreeSet;

use super::Explainer;
use crate::plan;
use crate::plan::facts::{Barrier, Basis, Carries, Deferral, Evidence, Reason, Subject};
use crate::plan::graph::ObjectId;

impl Explainer<'_, '_, '_> {
    /// Its unknown and its edited arguments, and each place that makes it wait.
    pub(super) fn of_deferred_read(&self, id: ObjectId) -> Vec<Reason> {
        let (graph, read) = (self.subjects.graph, &self.subjects.graph.objects[id]);
        let holds = |barrier: &Barrier| {
            *self
                .holds
                .borrow_mut()
                .entry(barrier.clone())
                .or_insert_with(|| !barrier.pending(graph, graph.max_awaited()).is_empty())
        };
        let waits = |barrier| {
            self.subjects.edge(Subject::Barrier(barrier), Carries::Order, "", Evidence::Exact)
        };
        let mut reasons: Vec<_> =
            Barrier::before(graph, read).into_iter().filter(holds).map(waits).collect();
        let is_held_unseen = read.change.reason == Some(plan::Reason::ReadBecauseDependencyPending)
            && !graph.scopes[read.scope].has_source();
        if reasons.is_empty() && is_held_unseen {
            reasons.extend(
                Barrier::parts(graph, Deferral::HiddenCondition, read)
                    .into_iter()
                    .filter(holds)
                    .map(waits),
            );
        }
        if reasons.is_empty() && is_held_unseen {
            // The last resort: whatever is pending among the stored dependencies of those that use the read.
            let edge = |other| {
                self.subjects.edge(
                    Subject::Object(other),
                    Carries::Order,
                    "postcondition",
                    Evidence::Guessed(Basis::HiddenCondition),
                )
            };
            reasons.extend(
                self.guesser
                    .state_dependencies(id)
                    .into_iter()
                    .filter(|&other| !graph.objects[other].is_data())
                    .map(edge),
            );
        }
        if matches!(read.change.reason, None | Some(plan::Reason::ReadBecauseConfigUnknown)) {
            let mut leaves = read.change.leaves_at(&[]);
            leaves.retain(|leaf| {
                let argument =
                    read.block.and_then(|block| block.arguments.part(leaf.path.attribute()));
                let may_be_dynamic = read.change.reason.is_some() && leaf.path.len() > 1;
                leaf.after.is_none()
                    && argument.map_or(may_be_dynamic, |argument| argument.constant.is_none())
            });
            reasons.extend(self.of_leaves(id, &leaves));
        }
        // Its previous result says nothing of the next one if its arguments have changed.
        let new_arguments = self.reproducer.map(|it| it.new_arguments(id)).unwrap_or_default();
        let has_same_arguments = new_arguments.is_empty();
        let names = BTreeSet::from_iter(new_arguments.iter().map(|leaf| leaf.path.attribute()));
        let of_argument = |name| Some(self.reproducer?.of_whole_argument(id, name));
        let edited = names.into_iter().filter_map(of_argument).flatten();
        reasons.extend(edited.filter(|it| it.is_own_edit() && !it.evidence.is_guessed()));
        reasons
            .into_iter()
            .map(|reason| {
                reason.weakened(Evidence::guessed_if(!has_same_arguments, Basis::NoPreviousResult))
            })
            .collect()
    }
}
