//! Why a barrier holds: the pending changes behind it, and the edits that put them there.

use foldhash::HashSet;

use super::Explainer;
use crate::plan::facts::reproduce::NewReference;
use crate::plan::facts::{Barrier, Basis, Carries, Deferral, Evidence, Reason, Subject};
use crate::plan::graph::{ObjectId, Upstream};
use crate::plan::{Reference, Target};

impl Explainer<'_, '_, '_> {
    /// One reason for each pending object. It blames the edit that makes the read wait for it, if any.
    pub(super) fn of_barrier(&self, barrier: &Barrier) -> Vec<Reason> {
        let Self { subjects, reproducer, .. } = *self;
        let graph = subjects.graph;
        let scope = &graph.scopes[barrier.scope(graph)];
        let (module, block) =
            match scope.parent.filter(|_| barrier.deferral == Deferral::ModuleDependsOn) {
                Some(caller) => {
                    (&graph.scopes[caller].config_address, format!("module.{}", scope.name))
                }
                None => (&scope.config_address, barrier.block.to_string()),
            };
        let new_in = |argument: &str| {
            reproducer.map(|it| it.new_references(module, &block, argument)).unwrap_or_default()
        };
        let new_targets = new_in("depends_on");
        let is_new = |target: &&Reference| new_targets.iter().any(|new| new.is_to(target.target()));
        let old_targets = barrier.targets(graph).iter().filter(|target| !is_new(target)).collect();
        let awaited_before: Option<HashSet<_>> = (!new_targets.is_empty()).then(|| {
            barrier
                .pending_blocks(graph, old_targets, usize::MAX)
                .into_iter()
                .map(|(upstream, _)| (upstream.scope, upstream.block))
                .collect()
        });
        let max = graph.max_awaited();
        let mut pending = barrier.pending(graph, max + 1);
        // One that is left out may be what the base commit waits for too.
        let completeness = Evidence::guessed_if(pending.len() > max, Basis::SeveralCauses);
        pending.truncate(max);
        let reason = |(id, upstream, attribute): (ObjectId, Upstream<'_>, &str)| {
            let evidence = match barrier.deferral {
                Deferral::HiddenCondition => Evidence::Guessed(Basis::HiddenCondition),
                _ => Evidence::guessed_if(upstream.inferred, Basis::StateDependencies),
            };
            let new: Vec<NewReference> = match barrier.deferral {
                Deferral::Reference => new_in(attribute)
                    .into_iter()
                    .filter(|new| new.is_to(Target::Block(upstream.block)))
                    .collect(),
                Deferral::Condition => ["lifecycle.precondition", "lifecycle.postcondition"]
                    .into_iter()
                    .flat_map(&new_in)
                    .filter(|new| new.is_whole)
                    .collect(),
                _ if awaited_before
                    .as_ref()
                    .is_none_or(|old| old.contains(&(upstream.scope, upstream.block))) =>
                {
                    Vec::new()
                }
                _ => new_targets.clone(),
            };
            let edits =
                reproducer.map(|it| it.listed(new.iter().map(|new| new.edit))).unwrap_or_default();
            subjects
                .edge(Subject::Object(id), Carries::Order, attribute, evidence.and(completeness))
                .blaming(edits)
        };
        pending.into_iter().map(reason).collect()
    }
}
