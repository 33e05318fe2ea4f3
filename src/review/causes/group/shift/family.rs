//! Instances whose addresses differ in one index, and whether values have moved among them.

use std::collections::{BTreeMap, BTreeSet};

use crate::plan::facts::{Basis, Carries, Evidence, Moves, forcing_leaves, is_derived};
use crate::plan::{Action, Json, Leaf, Path, Target, bucket};
use crate::review::causes::group::model::Classified;
use crate::review::causes::group::sparing::{Sparing, sparing};
use crate::review::causes::trace::{Blame, Reasons};
use crate::review::graph::{Graph, ObjectId, Symbol};

/// So many forcing values are enough to tell whether they are handed down.
const MAX_TRACED: usize = 16;

pub struct Family<'p> {
    /// The address up to the index: a block, or a module call.
    pub prefix: &'p str,
    pub slots: BTreeMap<usize, ObjectId>,
}

pub struct Shift {
    /// The old index and the new.
    pub moves: Vec<(usize, usize)>,
    /// Indexes whose values differ.
    pub touched: BTreeSet<usize>,
    pub moved: Moved,
    /// That moving the instances in the state would spare them.
    pub evidence: Evidence,
}

/// Which values have moved, the weakest sign of a shift first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moved {
    InPlace,
    /// Forcing values that are handed down from another shifted block.
    HandedDown,
    Forcing,
}

impl<'p> Family<'p> {
    /// Those of two or more instances, some of which change.
    pub(super) fn all(graph: &Graph<'p>, classified: &Classified<'p>) -> Vec<Self> {
        let indexed = graph.changes().filter(|(id, object)| {
            object.address().contains('[') && !object.is_data() && !classified.has(*id)
        });
        let slots = indexed.flat_map(|(id, object)| {
            object
                .change
                .address
                .cuts()
                .map(move |(prefix, index, rest)| ((prefix, rest), (index, id)))
        });
        let changes = |slots: &[(usize, ObjectId)]| {
            slots.len() > 1
                && slots.iter().any(|(_, id)| graph.objects[*id].action() != Action::NoOp)
        };
        bucket(slots)
            .into_iter()
            .filter(|(_, slots)| changes(slots))
            .map(|((prefix, _), slots)| Self { prefix, slots: slots.into_iter().collect() })
            .collect()
    }

    /// How many instances there were, and how many there will be.
    pub fn lengths(&self, graph: &Graph<'p>) -> (usize, usize) {
        let without = |action: Action| {
            self.slots.values().filter(|&&id| graph.objects[id].action() != action).count()
        };
        (without(Action::Create), without(Action::Delete))
    }

    pub fn destroys(&self, graph: &Graph<'p>) -> bool {
        self.slots.values().any(|&id| graph.objects[id].action().destroys())
    }

    pub(super) fn shift(&self, reasons: &Reasons<'_, 'p>) -> Option<Shift> {
        let graph = reasons.graph;
        let with = |test: fn(Action) -> bool| {
            self.slots.values().copied().filter(move |&id| test(graph.objects[id].action()))
        };
        let known = |id: ObjectId, leaves: Vec<Leaf<'p>>| {
            leaves.into_iter().filter(|leaf| leaf.after.is_some()).map(move |leaf| (id, leaf))
        };
        let forcing: Vec<_> = with(Action::replaces)
            .flat_map(|id| known(id, forcing_leaves(&graph.objects[id]).0))
            .collect();
        if let Some(shift) = self.shift_of(reasons, &forcing) {
            let follows = |id: ObjectId| {
                let is_from_replaced = |reason| {
                    reasons
                        .supplier(id, reason)
                        .is_some_and(|from| graph.objects[from].action().replaces())
                };
                let mut known = reasons.of_object(id).filter(|reason| {
                    reason.edge().is_none_or(|edge| edge.carries == Carries::KnownValue)
                });
                known.all(is_from_replaced)
            };
            let is_handed_down = forcing.iter().take(MAX_TRACED).all(|(id, _)| follows(*id));
            return Some(Shift {
                moved: if is_handed_down { Moved::HandedDown } else { Moved::Forcing },
                ..shift
            });
        }
        let changed = with(|action| action.replaces() || action == Action::Update)
            .filter(|_| forcing.is_empty());
        let is_edit = |(_, leaf): &(ObjectId, Leaf<'p>)| {
            !is_derived(leaf.path.attribute()) && leaf.after.is_some_and(|after| !after.is_null())
        };
        let in_place: Vec<_> = changed
            .flat_map(|id| known(id, graph.objects[id].change.leaves_at(&[])))
            .filter(is_edit)
            .collect();
        self.shift_of(reasons, &in_place)
    }

    /// The shift that these differences show, if moving the instances would spare them.
    fn shift_of(
        &self,
        reasons: &Reasons<'_, 'p>,
        differences: &[(ObjectId, Leaf<'p>)],
    ) -> Option<Shift> {
        let graph = reasons.graph;
        let change = |id: ObjectId| graph.objects[id].change;
        let instances = self.slots.iter().map(|(&index, &id)| (index, change(id)));
        let Moves { pairs: moves, mut touched, .. } =
            Moves::find(instances, differences.iter().map(|(_, leaf)| &leaf.path))?;

        // A value can slide to its neighbour while another stays with the index, as a subnet's
        // range and its zone can. Then no object has moved.
        let forcing: Vec<&Path> = self
            .slots
            .values()
            .flat_map(|&id| &change(id).replace_paths)
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect();
        let mut evidence = Evidence::Exact;
        for (from, to) in &moves {
            let (old, new) = (self.slots[from], self.slots[to]);
            let (was, is) = (change(old).before(), change(new));
            let mut identity = graph.objects[new]
                .kind
                .into_iter()
                .flat_map(|kind| &kind.identity)
                .map(|name| (was.dotted(name), is.after().dotted(name)));
            let is_parent_id = |value: Json<'_>| !is.action.replaces() && value.is_set();
            let keeps_identity = identity
                .all(|(before, after)| after.is_empty() || before == after || is_parent_id(after));
            match sparing(reasons, old, new, &forcing) {
                Sparing::Spared(spared) if keeps_identity => evidence = evidence.and(spared),
                // An object that is only updated still shows the parent that it has now.
                Sparing::Forced(_) if keeps_identity && is.action == Action::Update => {}
                _ => return None,
            }
        }
        // An instance that neither gives nor takes values may be replaced by an edit of its own.
        let moving: BTreeSet<usize> = moves.iter().flat_map(|&pair| <[_; 2]>::from(pair)).collect();
        let blame = |index: &usize| reasons.blame_for(self.slots[index]);
        let shifting = Blame::all(moving.iter().map(blame)).edits;
        touched.retain(|index| {
            if moving.contains(index) || !change(self.slots[index]).action.replaces() {
                return true;
            }
            let own = blame(index).edits;
            evidence = evidence.and(Evidence::guessed_if(own.is_empty(), Basis::SharedInput));
            own.is_empty() || own.iter().any(|edit| shifting.binary_search(edit).is_ok())
        });
        Some(Shift { moves, touched, moved: Moved::InPlace, evidence })
    }

    /// The block or module call whose instances these are.
    pub fn repeated(&self, graph: &Graph<'p>) -> Symbol<'p> {
        let object = &graph.objects[*self.slots.values().next().expect("a family has instances")];
        let block = Symbol { scope: object.scope, target: Target::Block(object.local_block()) };
        Symbol::counted(graph, object)
            .find(|counted| counted.address(graph) == self.prefix)
            .unwrap_or(block)
    }
}
