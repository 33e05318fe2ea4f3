//! The plan's facts, indexed and put in order.

use foldhash::HashMap;

use super::blame::{Blame, unshared_bytes};
use crate::plan::facts::{Facts, NodeId, Reason, Repetition, Subject};
use crate::review::graph::{Graph, ObjectId, Symbol};

pub struct Reasons<'g, 'p> {
    pub graph: &'g Graph<'p>,
    pub facts: &'p Facts,
    /// Upstream first.
    pub(super) order: Vec<NodeId>,
    /// How many roots a deferred read may have and still gain those of another.
    pub(super) max_roots: usize,
    /// Each node's place in that order.
    ranks: Vec<usize>,
    /// For each node, over all of its reasons.
    blames: Vec<Blame<'p>>,
    objects: HashMap<ObjectId, NodeId>,
    arguments: HashMap<ObjectId, Vec<NodeId>>,
    repetitions: HashMap<&'p str, &'p Repetition>,
}

impl<'g, 'p> Reasons<'g, 'p> {
    pub fn new(graph: &'g Graph<'p>) -> Self {
        let facts = &graph.plan.facts;
        let (mut objects, mut arguments) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        for (node, subject) in facts.nodes.iter().map(|node| &node.subject).enumerate() {
            match subject {
                Subject::Object(id) => _ = objects.insert(*id, node),
                Subject::Argument(id, ..) => arguments.entry(*id).or_default().push(node),
                Subject::Barrier(_) => {}
            }
        }
        let order = upstream_first(facts);
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node] = rank);
        let repetitions =
            facts.repetitions.iter().map(|repetition| (&*repetition.address, repetition)).collect();
        let blames = vec![Blame::none(); order.len()];
        let barriers = facts.nodes.iter().filter(|node| node.subject.object().is_none());
        let max_roots = graph.budget.share(barriers.count());
        let mut reasons =
            Self { graph, facts, order, max_roots, ranks, blames, objects, arguments, repetitions };
        for position in 0..reasons.order.len() {
            let node = reasons.order[position];
            let blame = Blame::any(reasons.of(node).map(|reason| reasons.blame_of(reason)));
            if !graph.budget.keep(unshared_bytes(&blame.edits)) {
                break;
            }
            reasons.blames[node] = blame;
        }
        reasons
    }

    /// Guessed edges can form a circle. The one that closes it is left out.
    pub fn of(&self, node: NodeId) -> impl Iterator<Item = &'p Reason> + Clone {
        let is_upstream = move |reason: &&Reason| {
            reason.edge().is_none_or(|edge| self.ranks[edge.from] < self.ranks[node])
        };
        self.facts.nodes[node].reasons.iter().filter(is_upstream)
    }

    pub fn node_of(&self, id: ObjectId) -> Option<NodeId> {
        self.objects.get(&id).copied()
    }

    pub fn subject(&self, node: NodeId) -> &'p Subject {
        &self.facts.nodes[node].subject
    }

    pub fn of_object(&self, id: ObjectId) -> impl Iterator<Item = &'p Reason> {
        self.node_of(id).into_iter().flat_map(|node| self.of(node))
    }

    /// The reasons of an object's arguments. A created one has them if it may be a renamed one.
    pub fn of_arguments(&self, id: ObjectId) -> impl Iterator<Item = &'p Reason> {
        self.arguments.get(&id).into_iter().flatten().flat_map(|&node| self.of(node))
    }

    /// The object that a reason comes from, if that is another.
    pub fn supplier(&self, id: ObjectId, reason: &Reason) -> Option<ObjectId> {
        self.subject(reason.edge()?.from).object().filter(|&from| from != id)
    }

    /// The objects that any of an object's reasons come from.
    pub fn suppliers(&self, id: ObjectId) -> impl Iterator<Item = ObjectId> {
        let all = self.of_object(id).chain(self.of_arguments(id));
        all.filter_map(move |reason| self.supplier(id, reason))
    }

    pub fn blame(&self, node: NodeId) -> &Blame<'p> {
        &self.blames[node]
    }

    pub fn blame_for(&self, id: ObjectId) -> Blame<'p> {
        self.node_of(id).map_or_else(Blame::none, |node| self.blames[node].clone())
    }

    pub fn blame_of(&self, reason: &'p Reason) -> Blame<'p> {
        Blame::of(reason, reason.edge().map(|edge| &self.blames[edge.from]))
    }

    pub fn repetition(&self, block: Symbol<'p>) -> Option<&'p Repetition> {
        self.repetitions.get(&*block.address(self.graph)).copied()
    }
}

/// Chains can be thousands long, so this keeps its own stack.
fn upstream_first(facts: &Facts) -> Vec<NodeId> {
    let (mut order, mut is_started) = (Vec::new(), vec![false; facts.nodes.len()]);
    let mut pending: Vec<(NodeId, bool)> =
        (0..facts.nodes.len()).rev().map(|node| (node, false)).collect();
    while let Some((node, is_ready)) = pending.pop() {
        if is_ready {
            order.push(node);
        } else if !std::mem::replace(&mut is_started[node], true) {
            pending.push((node, true));
            pending.extend(
                facts.nodes[node]
                    .reasons
                    .iter()
                    .filter_map(|reason| Some((reason.edge()?.from, false))),
            );
        }
    }
    order
}
