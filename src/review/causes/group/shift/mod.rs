//! A list under `count` lost or gained an item, so later instances take their neighbours' values.

mod family;

use foldhash::HashMap;

pub use family::Family;

use super::model::{Classified, Group};
use super::sets::Sets;
use crate::plan::Action;
use crate::plan::facts::{Basis, Evidence, ID_ATTRIBUTES};
use crate::review::CauseKind;
use crate::review::causes::trace::{Blame, Reasons};
use crate::review::graph::{Graph, ObjectId};
use family::{Moved, Shift};

/// What the blocks that one list shifts have in common.
#[derive(PartialEq, Eq, Hash)]
enum List {
    Edit(usize),
    /// How many instances there were and will be, and a block or what decides its values.
    Named((usize, usize), String),
}

pub fn classify<'p>(reasons: &Reasons<'_, 'p>, classified: &mut Classified<'p>) {
    let graph = reasons.graph;
    let families = Family::all(graph, classified);
    let shifts: Vec<Option<Shift>> = families.iter().map(|family| family.shift(reasons)).collect();
    if shifts.iter().all(Option::is_none) {
        return;
    }
    // Aligned families hold the parts of the same items, so they move together.
    let aligned = aligned_pairs(graph, &families);
    let (mut lists, mut moving) = (Sets::new(families.len()), Sets::<()>::new(families.len()));
    let agree = |a: usize, b: usize| {
        shifts[a].as_ref().zip(shifts[b].as_ref()).is_none_or(|(a, b)| a.moves == b.moves)
    };
    for (a, b) in aligned.into_iter().filter(|&(a, b)| agree(a, b)) {
        lists.join(a, b);
        moving.join(a, b);
    }
    for (position, family) in families.iter().enumerate() {
        // The edits of a family that does not shift itself count only where it loses instances.
        let counts = |action: Action| {
            action == Action::Delete || shifts[position].is_some() && action.replaces()
        };
        let counted = family.slots.values().filter(|&&id| counts(graph.objects[id].action()));
        let edits = Blame::all(counted.map(|&id| reasons.blame_for(id))).edits;
        edits.iter().for_each(|&edit| lists.share(position, List::Edit(edit)));
        if edits.is_empty() && (reasons.facts.edits.is_empty() || shifts[position].is_some()) {
            let repeated = family.repeated(graph);
            let inputs = reasons.repetition(repeated).into_iter().flat_map(|it| {
                it.inputs.iter().chain(it.lists.iter().filter(|_| shifts[position].is_some()))
            });
            inputs
                .cloned()
                .chain([repeated.name(graph)])
                .for_each(|name| lists.share(position, List::Named(family.lengths(graph), name)));
        }
    }
    let mut shift_of: HashMap<usize, &Shift> = HashMap::default();
    for set in moving.into_sets() {
        if let Some(shift) = set.iter().find_map(|&position| shifts[position].as_ref()) {
            shift_of.extend(
                set.iter().map(|&position| (position, shifts[position].as_ref().unwrap_or(shift))),
            );
        }
    }
    for set in lists
        .into_sets()
        .into_iter()
        .filter(|set| set.iter().any(|&position| shifts[position].is_some()))
    {
        let parts: Vec<_> = set
            .iter()
            .map(|&position| {
                (&families[position], shifts[position].as_ref(), shift_of.get(&position).copied())
            })
            .collect();
        add(reasons, &parts, classified);
    }
}

/// Each family, the shift that its own values show, and the one that it moves by.
type Part<'a, 'p> = (&'a Family<'p>, Option<&'a Shift>, Option<&'a Shift>);

fn add<'p>(reasons: &Reasons<'_, 'p>, parts: &[Part<'_, 'p>], classified: &mut Classified<'p>) {
    let graph = reasons.graph;
    let strongest = parts
        .iter()
        .filter_map(|(family, own, _)| own.filter(|_| family.destroys(graph)))
        .map(|shift| shift.moved)
        .max();
    let evidence = Evidence::guessed_if(strongest < Some(Moved::HandedDown), Basis::WeakShift);
    let mut group =
        Group { avoidable: true, ..Group::new(CauseKind::IndexShift, Blame::none(), evidence) };
    let mut objects = Vec::new();
    for (family, own, moves_by) in parts {
        let is_root =
            own.is_some_and(|shift| Some(shift.moved) == strongest) || strongest.is_none();
        for (index, &id) in &family.slots {
            let action = graph.objects[id].action();
            let is_shifted = moves_by.is_some_and(|shift| shift.touched.contains(index));
            // A replaced follower is traced, which gives its chain.
            if !classified.has(id)
                && (matches!(action, Action::Create | Action::Delete)
                    || is_shifted && (is_root || action == Action::Update))
            {
                objects.push(id);
                group.roots.extend((is_root && action.destroys()).then_some(id));
            }
        }
        group.evidence = own.iter().fold(group.evidence, |all, shift| all.and(shift.evidence));
        let slot = |index: &usize| family.slots.get(index).copied();
        group.moves.extend(
            moves_by
                .iter()
                .flat_map(|shift| &shift.moves)
                .filter_map(|(from, to)| slot(from).zip(slot(to))),
        );
    }
    if group.roots.is_empty() {
        return;
    }
    let blame = Blame::all(group.roots.iter().map(|&id| reasons.blame_for(id)));
    let destroying = parts.iter().filter(|(family, ..)| family.destroys(graph));
    let is_joined_by_guess = blame.edits.is_empty()
        && destroying
            .filter(|(_, own, moves_by)| {
                moves_by.is_none() || own.is_some_and(|own| Some(own.moved) == strongest)
            })
            .count()
            > 1;
    group.evidence =
        group.evidence.and(Evidence::guessed_if(is_joined_by_guess, Basis::SharedInput));
    classified.add(Group { blame, ..group }, objects);
}

/// Families of the same lengths in which an instance refers to the other's at the same index, or
/// that lie in the same module instances.
fn aligned_pairs<'p>(graph: &Graph<'p>, families: &[Family<'p>]) -> Vec<(usize, usize)> {
    let last_changed = |family: &Family<'p>| {
        let has_changed =
            |id: ObjectId| !matches!(graph.objects[id].action(), Action::NoOp | Action::Create);
        family
            .slots
            .iter()
            .rev()
            .find(|(_, id)| has_changed(**id))
            .map(|(index, id)| (*index, graph.objects[*id].change.before()))
    };
    let mut owners = HashMap::default();
    let mut by_call = HashMap::default();
    let mut pairs = Vec::new();
    for (position, family) in families.iter().enumerate() {
        pairs.push((position, *by_call.entry(family.prefix).or_insert(position)));
        if let Some((index, before)) = last_changed(family) {
            let ids = before
                .entries()
                .filter(|(name, _)| ID_ATTRIBUTES.contains(&&**name))
                .filter_map(|(_, value)| value.as_str());
            ids.for_each(|id| {
                _ = owners.entry((family.lengths(graph), index, id)).or_insert(position)
            });
        }
    }
    for (position, family) in families.iter().enumerate() {
        let Some((index, before)) = last_changed(family) else { continue };
        let lengths = family.lengths(graph);
        let referring = before
            .entries()
            .filter(|(name, _)| !ID_ATTRIBUTES.contains(&&**name))
            .flat_map(|(_, value)| value.texts());
        pairs.extend(
            referring.filter_map(|value| Some((position, *owners.get(&(lengths, index, value))?))),
        );
    }
    pairs
}
