//! One object under a new address, without a `moved` block.

mod by_edit;
mod likeness;
mod matching;
mod modules;
mod pair;

use foldhash::{HashMap, HashSet};

use super::model::{Classified, Group};
use super::sets::Sets;
use crate::plan::Action;
use crate::plan::facts::{Basis, Evidence};
use crate::review::CauseKind;
use crate::review::causes::trace::{Blame, Reasons};
use crate::review::graph::{Graph, ObjectId, Symbol};
pub use likeness::is_one_object;
use likeness::supplied_arguments;
use matching::Matcher;
pub use matching::Unpaired;
use pair::{Match, Pair};

pub fn classify<'p>(reasons: &Reasons<'_, 'p>, classified: &mut Classified<'p>) -> Unpaired<'p> {
    let graph = reasons.graph;
    let with = |action: Action| -> Vec<ObjectId> {
        let all = graph.changes().filter(|(id, object)| {
            object.action() == action && !object.is_data() && !classified.has(*id)
        });
        all.map(|(id, _)| id).collect()
    };
    let (pairs, unpaired) =
        Matcher::new(reasons, with(Action::Delete), with(Action::Create)).pairs();
    // Where the old address's lines are simply gone, those of the new one say more.
    let blame = |pair: &Pair| {
        let [old, new] = [pair.old, pair.new].map(|id| reasons.blame_for(id));
        let is_gone = old.edits.iter().all(|&edit| reasons.facts.edits[edit].head.is_none());
        if is_gone && !new.edits.is_empty() { new } else { old }
    };
    let blames: Vec<Blame<'p>> = pairs.iter().map(blame).collect();
    let positions: HashMap<ObjectId, usize> = pairs.iter().map(|pair| pair.new).zip(0..).collect();
    let pointed_at = |pair: &Pair| {
        supplied_arguments(reasons, pair.new)
            .into_iter()
            .flat_map(|(_, ids)| ids)
            .collect::<Vec<_>>()
    };
    let is_followed = followed(reasons, &positions);
    let mut refactors = Sets::new(pairs.len());
    for (position, pair) in pairs.iter().enumerate() {
        // One module call that goes is one refactor, however many blocks take its place.
        let removing = reasons.blame_for(pair.old).edits;
        blames[position]
            .edits
            .iter()
            .chain(removing.iter())
            .for_each(|&edit| refactors.share(position, Refactor::Edit(edit)));
        if blames[position].edits.is_empty() {
            // An object belongs with the renamed ones that it points at.
            pointed_at(pair)
                .iter()
                .filter_map(|id| positions.get(id))
                .for_each(|&other| refactors.join(position, other));
            refactors_of(reasons, pair)
                .into_iter()
                .for_each(|refactor| refactors.share(position, refactor));
        }
    }
    for set in refactors.into_sets() {
        let moves: Vec<_> =
            set.iter().map(|&position| (pairs[position].old, pairs[position].new)).collect();
        let blame = Blame::all(set.iter().map(|&position| blames[position].clone()));
        // An edit that is seen to move a named object moves the equal ones beside it too.
        let is_confirmed = !blame.edits.is_empty()
            && set.iter().any(|&position| pairs[position].matched == Match::Identity);
        let evidence =
            set.iter().map(|&position| &pairs[position]).fold(Evidence::Exact, |all, pair| {
                let suppliers = pointed_at(pair);
                let [old, new] = [pair.old, pair.new].map(|id| reasons.blame_for(id).edits);
                // Two files may each have had a nameless object of their own, with equal settings.
                let stays_in_its_file = |&edit: &usize| {
                    let edit = &reasons.facts.edits[edit];
                    edit.base.iter().zip(&edit.head).all(|(base, head)| base.file == head.file)
                };
                let is_same_block =
                    graph.objects[pair.old].local_block() == graph.objects[pair.new].local_block();
                let is_told_by = |edit: &usize| {
                    new.contains(edit)
                        && (stays_in_its_file(edit)
                            || is_same_block
                            || is_followed.contains(&pair.new))
                };
                let is_known = is_confirmed
                    || pair.matched == Match::Identity
                    || !suppliers.is_empty()
                    || old.iter().any(is_told_by);
                // It is spared only if what it points at is.
                let waits = suppliers.iter().any(|id| {
                    !positions.contains_key(id) && graph.objects[*id].action() != Action::Update
                });
                all.and(pair.evidence)
                    .and(Evidence::guessed_if(!is_known, Basis::EqualSettings))
                    .and(Evidence::guessed_if(pair.matched == Match::Followed, Basis::MayBeRenamed))
                    .and(Evidence::guessed_if(waits, Basis::MayForce))
            });
        let is_one_place = moves.iter().all(|&(old, new)| {
            outermost_change(graph, old, new) == outermost_change(graph, moves[0].0, moves[0].1)
        });
        let evidence = evidence
            .and(Evidence::guessed_if(blame.edits.is_empty() && !is_one_place, Basis::SharedInput));
        let group = Group {
            // A tainted object is replaced under any address.
            avoidable: !moves.iter().any(|(old, _)| graph.objects[*old].change.tainted),
            roots: moves.iter().map(|(old, _)| *old).collect(),
            moves: moves.clone(),
            ..Group::new(CauseKind::Renamed, blame, evidence)
        };
        classified.add(group, moves.into_iter().flat_map(<[_; 2]>::from));
    }
    unpaired
}

/// The objects that supply one which stays, or which is renamed too.
fn followed(reasons: &Reasons<'_, '_>, renamed: &HashMap<ObjectId, usize>) -> HashSet<ObjectId> {
    let followers = reasons.graph.changes().filter(|(id, object)| {
        !renamed.is_empty() && (object.action() != Action::Create || renamed.contains_key(id))
    });
    followers.flat_map(|(id, _)| reasons.suppliers(id)).collect()
}

/// The first part of the old address that the new one does not have: a call, a block, or a key.
fn outermost_change<'p>(graph: &Graph<'p>, old: ObjectId, new: ObjectId) -> &'p str {
    let [old, new] = [old, new].map(|id| &graph.objects[id].change.address);
    let calls =
        old.calls().flat_map(|call| [call.path.len() - call.key_text.len(), call.path.len()]);
    let is_shared = |end: &usize| {
        new.strip_prefix(&old[..*end]).is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    let end = calls.chain([old.block().len()]).find(|end| !is_shared(end));
    // A change from indexes to keys is one edit of the whole block.
    &old[..end.unwrap_or(if old.key_text().starts_with("[\"") {
        old.len()
    } else {
        old.block().len()
    })]
}

/// What the pairs of one refactor have in common.
#[derive(PartialEq, Eq, Hash)]
enum Refactor<'p> {
    Edit(usize),
    /// A block of some module's code, in however many calls.
    Block(String, &'p str),
    /// The first module calls in which the two addresses part.
    Calls(String, Option<&'p str>, Option<&'p str>),
    /// What decides the new keys.
    Keys(String),
}

fn refactors_of<'p>(reasons: &Reasons<'_, 'p>, pair: &Pair) -> Vec<Refactor<'p>> {
    let graph = reasons.graph;
    let [old, new] = [pair.old, pair.new].map(|id| &graph.objects[id]);
    let mut refactors = vec![Refactor::Block(graph.code_of(old.scope), old.local_block())];
    if old.scope != new.scope {
        let [old_path, new_path] =
            [old, new].map(|object| graph.enclosing(object.scope).collect::<Vec<_>>());
        let shared =
            old_path.iter().rev().zip(new_path.iter().rev()).take_while(|(a, b)| a == b).count();
        let next =
            |path: &[usize]| path.iter().rev().nth(shared).map(|&scope| graph.scopes[scope].name);
        refactors.push(Refactor::Calls(
            graph.code_of(old_path[old_path.len() - shared]),
            next(&old_path),
            next(&new_path),
        ));
    }
    if old.change.address.config_address() == new.change.address.config_address() {
        let block = Symbol::losing(graph, old);
        let inputs = reasons
            .repetition(block)
            .into_iter()
            .flat_map(|repetition| repetition.inputs.iter().cloned());
        refactors.extend(inputs.chain([block.name(graph)]).map(Refactor::Keys));
    }
    refactors
}
