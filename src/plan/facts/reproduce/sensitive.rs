//! Which edits reach a sensitive value. A secret may be hashed or encoded on its way, so that no
//! search for its text finds it, and an edited row or item may hold one beside what forces.

use foldhash::HashSet;

use super::blame::Asked;
use super::reproducer::Reproducer;
use crate::config::{Data, EditId, Read, Value, World};
use crate::plan::Json;

impl Reproducer<'_, '_> {
    /// None if that cannot be told, so that any may.
    pub(super) fn edits_of_secrets(&self) -> Option<HashSet<EditId>> {
        let (mut reads, mut worlds) = (HashSet::default(), vec![World::BASE, World::HEAD]);
        let shown_terms = self.memory.shown_terms.borrow();
        if !shown_terms.is_empty() {
            worlds.extend([World::BASE, World::HEAD].map(|it| self.traced(it, Asked::Value)));
        }
        for (id, object) in self.subjects.graph.objects.iter().enumerate() {
            let masks = object.change.sensitive.iter().flat_map(|mask| mask.view().entries());
            for (name, mask) in masks.filter(|(_, mask)| mask.marks_anything()) {
                worlds.iter().for_each(|world| {
                    add_marked(&self.argument(id, &name, world), mask, &mut reads)
                });
            }
        }
        reads.extend(self.state.read_by_secrets.take());
        let is_whole = !reads.contains(&Read::More) && !self.configuration.budget.is_spent();
        let in_new_code = shown_terms.iter().filter(|(_, terms)| {
            terms.as_ref().is_none_or(|terms| terms.iter().any(|term| reads.contains(&term)))
        });
        is_whole.then(|| {
            reads
                .iter()
                .filter_map(|read| read.edit())
                .filter(|edit| !self.configuration.tree.is_upgrade(*edit))
                .chain(in_new_code.map(|(edit, _)| *edit))
                .collect()
        })
    }
}

fn add_marked(value: &Value, mask: Json<'_>, reads: &mut HashSet<Read>) {
    if mask.is_true() {
        return reads.extend(value.deep_reads().iter());
    }
    for (step, inner) in mask.children().filter(|(_, inner)| inner.marks_anything()) {
        reads.extend(value.reads.iter());
        match (&value.data, step.as_key()) {
            (Data::Map(members), Some(key)) => {
                members.get(key).into_iter().for_each(|member| add_marked(member, inner, reads))
            }
            (Data::Map(_), None) => add_marked(value, inner, reads),
            // A position in the plan may be another here.
            (_, key) => value
                .children()
                .for_each(|item| add_marked(item, if key.is_some() { mask } else { inner }, reads)),
        }
    }
}
