//! The remedies that were tried on the user's own files, and what each of them costs.

use std::mem::discriminant;

use super::context::Context;
use crate::plan::facts::{Tried, Way, forcing_leaves};
use crate::plan::has_secret;
use crate::review::graph::ObjectId;
use crate::review::prose::{code, count, names, sentences};
use crate::review::rewiring;
use crate::review::snippets::Snippet;
use crate::review::{CauseKind, Hunk, Remedy};

/// A longer assignment is left to the patch.
const MAX_ASSIGNMENT: usize = 60;

/// Puts the tried edits before the other remedies, and marks those that `fix` writes.
pub fn add(context: &Context<'_, '_>, remedies: &mut Vec<Remedy>) {
    if context.group.kind == CauseKind::Renamed {
        let is_spared = |id: &&ObjectId| !context.graph.objects[**id].change.tainted;
        for remedy in
            remedies.iter_mut().filter(|it| it.moved_blocks.len() + it.handovers.len() > 0)
        {
            remedy.spares = context.keys(context.group.members.iter().filter(is_spared));
            remedy.automatic = true;
        }
    }
    let mut all = Vec::<(&Tried, Vec<ObjectId>)>::new();
    for (tried, spared) in context.tried().filter(|it| !matches!(it.0.way, Way::Ignore { .. })) {
        let covers = |(other, ids): &(&Tried, Vec<ObjectId>)| {
            discriminant(&other.way) == discriminant(&tried.way)
                && spared.iter().all(|id| ids.binary_search(id).is_ok())
        };
        if !all.iter().any(covers) {
            all.push((tried, spared));
        }
    }
    all.sort_by_key(|(tried, _)| !tried.keeps_intent);
    let described = all
        .iter()
        .map(|(tried, spared)| remedy(context, instruction(context, tried), tried, spared));
    remedies.splice(0..0, described);
}

impl<'p> Context<'_, 'p> {
    /// The tried edits that spare some members, with those members.
    pub fn tried(&self) -> impl Iterator<Item = (&'p Tried, Vec<ObjectId>)> {
        let members = &self.group.members;
        self.graph.plan.facts.remedies.tried.iter().filter_map(move |tried| {
            let [few, many] = match members.len() < tried.spares.len() {
                true => [members, &tried.spares],
                false => [&tried.spares, members],
            };
            let spared = few.iter().copied().filter(|id| many.binary_search(id).is_ok());
            Some((tried, Vec::from_iter(spared))).filter(|(_, spared)| !spared.is_empty())
        })
    }

    pub fn has_tried(&self, is_wanted: impl Fn(&Way) -> bool) -> bool {
        self.tried().any(|(tried, _)| is_wanted(&tried.way))
    }

    /// `ignore_changes` in the blocks of some replaced objects, unless that is known not to work.
    /// `purpose` starts the sentence.
    pub fn ignoring(&self, purpose: &str, ids: &[ObjectId], attributes: &[&str]) -> Option<Remedy> {
        let members = &self.group.members;
        let mut tried = self.tried().filter(|(_, spared)| spared.len() == members.len());
        if let Some((tried, spared)) = tried.find(|(it, _)| matches!(it.way, Way::Ignore { .. }))
            && let Way::Ignore { attributes: ignored } = &tried.way
        {
            let summary = format!(
                "{purpose}, add {} to `ignore_changes`. Later edits of it are then ignored too.",
                names(ignored, 3)
            );
            let is_meant = ignored.iter().all(|name| attributes.contains(&name.as_str()));
            return is_meant.then(|| remedy(self, summary, tried, &spared));
        }
        let can_ignore = |&id: &ObjectId| {
            let object = &self.graph.objects[id];
            let mut leaves = forcing_leaves(object).0.into_iter();
            self.graph.is_editable(object.scope)
                && leaves.all(|leaf| {
                    let mut sides = [leaf.before].into_iter().chain(leaf.after);
                    attributes.contains(&leaf.path.attribute())
                        && !sides.any(|side| has_secret(side.raw()))
                })
        };
        let is_untried = !self.graph.plan.facts.remedies.is_exhaustive;
        (is_untried && !ids.is_empty() && ids.iter().all(can_ignore)).then(|| {
            let summary = format!("{purpose}, add this to the replaced block.");
            Remedy::new(summary, Snippet::ignoring(attributes.iter().copied()))
        })
    }

    fn keys<'i>(&self, ids: impl IntoIterator<Item = &'i ObjectId>) -> Vec<String> {
        ids.into_iter().map(|&id| self.graph.objects[id].change.key().into()).collect()
    }
}

fn remedy(
    context: &Context<'_, '_>,
    instruction: String,
    tried: &Tried,
    spared: &[ObjectId],
) -> Remedy {
    let all = context.group.members.len();
    let which = match (spared.len(), all) {
        (1, 1) => "the object".into(),
        (2, 2) => "both objects".into(),
        (some, all) if some == all => format!("all {all} objects"),
        (some, all) => format!("{some} of the {}", count(all, "object", "objects")),
    };
    let effect = match (&tried.way, tried.is_certain) {
        (Way::Rewire(_), true) => {
            format!("With the data source's previous result, this spares {which}.")
        }
        (Way::Rewire(_), false) => {
            format!("This spares {which} if the data source returns what it did before.")
        }
        (_, true) => format!("This spares {which}."),
        (_, false) => format!("This spares {which}, as far as their values can be evaluated."),
    };
    let (effect, reasoning) = match &tried.way {
        // The answer to "Avoidable" says as much, unless some objects are left.
        Way::Rewire(steps) if spared.len() == all => {
            (String::new(), sentences([rewiring::reasoning(context.graph, steps), effect]))
        }
        Way::Rewire(steps) => (effect, rewiring::reasoning(context.graph, steps)),
        Way::ForEach { .. } => (effect, "With keys, no later edit shifts the instances.".into()),
        Way::KeepLength { .. } => (effect, "The old items' values depend on that length.".into()),
        _ => (effect, String::new()),
    };
    let by_hand = match tried.patch.is_empty() && !matches!(tried.way, Way::KeepLength { .. }) {
        true => "Its lines may hold a secret, so make the edit by hand.",
        false => "",
    };
    let summary = sentences([&instruction, &effect, by_hand]);
    Remedy {
        spares: context.keys(spared),
        automatic: tried.keeps_intent && !tried.patch.is_empty(),
        ..Remedy::new(summary, Snippet::Patch(tried.patch.clone())).because(reasoning)
    }
}

fn instruction(context: &Context<'_, '_>, tried: &Tried) -> String {
    match &tried.way {
        Way::Rewire(steps) => rewiring::instruction(context.graph, steps),
        Way::Reorder { list, parallel, has_new_items, moves_a_number, is_order_read } => {
            let list = names([list].into_iter().chain(parallel).map(ToString::to_string), 4);
            match (has_new_items, moves_a_number) {
                (true, false) if *is_order_read => format!(
                    "Unless the order matters, put what is new last in the list at {list}. Other values go by that order, and change with it."
                ),
                (false, _) => format!(
                    "Unless the new order matters, give the items at {list} their old places back."
                ),
                (true, false) => format!(
                    "Put what is new last in the list at {list}, so that the other items keep their places."
                ),
                (true, true) => format!(
                    "Unless the order matters, put what is new last in the list at {list}. It then gets the numbers that go with that place."
                ),
            }
        }
        Way::ForEach { blocks } => format!(
            "Switch {} from `count` to `for_each`, with `moved` blocks. A workspace with another list needs its own.",
            names(blocks, 3)
        ),
        Way::KeepLength { place, old } => format!(
            "Write {old} in place of the `length()` at {}, which was {old}. Give the new items values that no old one has.",
            code(&place.to_string())
        ),
        Way::Inputs { call, names: inputs, after_upgrade } => {
            let assigned = |name: &String| assignment(&tried.patch, name).unwrap_or(name.clone());
            let (inputs, call) = (names(inputs.iter().map(assigned), 4), code(call));
            match after_upgrade {
                true => format!("Set {inputs} on {call}, to keep what its old version gave."),
                false => format!(
                    "Unless the new value is needed, set {inputs} on {call} to keep the old one."
                ),
            }
        }
        Way::Ignore { .. } => String::new(),
    }
}

/// `name = value`, if the patch sets it on one short line. Only a patch is known to hold no secret.
fn assignment(patch: &[Hunk], name: &str) -> Option<String> {
    let mut added = patch.iter().flat_map(|hunk| {
        hunk.text.lines().filter(|line| hunk.old_text.lines().all(|old| old != *line))
    });
    let value =
        added.find_map(|line| line.trim().strip_prefix(name)?.trim_start().strip_prefix('='))?;
    Some(format!("{name} = {}", value.trim())).filter(|it| it.len() <= MAX_ASSIGNMENT)
}
