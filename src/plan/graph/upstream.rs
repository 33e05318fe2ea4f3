//! What must be done before a block, by Terraform's dependency graph. Where a module has no source,
//! its locals hide some edges, and the dependencies in the state stand in for those.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::routes::{Part, Route, Vertex};
use super::{Dependent, Graph, ModuleId};
use crate::plan::{Action, Block};

/// About what a vertex takes in the routes, without its edges.
const BYTES_PER_ROUTE: usize = 160;

type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;

/// A block that must be done first. [`Graph::all_instances`] gives its objects.
#[derive(Debug, Clone, Copy)]
pub struct Upstream<'p> {
    pub scope: ModuleId,
    pub block: &'p str,
    /// Known only from the prior state, which also remembers dependencies that have since gone.
    pub inferred: bool,
}

impl<'p, K: Copy> Graph<'p, K> {
    /// Everything that a block depends on, directly or not.
    pub fn upstream_of_block(&self, scope: ModuleId, block: &'p Block) -> Vec<Upstream<'p>> {
        self.upstream(Dependent::Block(scope, block))
    }

    /// All blocks upstream, nearest first.
    pub fn upstream(&self, dependent: Dependent<'p>) -> Vec<Upstream<'p>> {
        let mut seen = IndexSet::from_iter(self.edges_of_dependent(dependent));
        let mut next = 0;
        while let Some(&vertex) = seen.get_index(next) {
            let edges = self.edges_of(vertex);
            if !self.budget.visit(edges.len()) {
                return Vec::new();
            }
            seen.extend(edges);
            next += 1;
        }
        let mut found = Vec::from_iter(seen.iter().filter_map(|&vertex| as_block(vertex)));
        if seen.iter().any(|&(scope, _)| self.lacks_source(scope)) {
            let stored = found.iter().flat_map(|it| self.stored_dependencies(it.scope, it.block));
            let blocks = IndexSet::from_iter(stored).into_iter().filter_map(|it| self.split(it));
            let new = blocks.filter(|&(scope, block)| seen.insert((scope, Part::Block(block))));
            found.extend(new.map(|(scope, block)| Upstream { scope, block, inferred: true }));
        }
        found
    }

    /// The first `max` of [`Self::upstream`] that have pending objects. Its cost does not grow
    /// with the number of the others.
    pub fn pending_upstream(&self, dependent: Dependent<'p>, max: usize) -> Vec<Upstream<'p>> {
        let mut routes = self.routes.lock().expect("no search panics");
        let mut stored = HashMap::default();
        let starts = self.edges_of_dependent(dependent);
        let starts = routes.reach(starts, |vertex| self.route(vertex, &mut stored));
        let routes = &routes.all;

        let (mut seen, mut found) = (IndexSet::default(), Vec::new());
        let (mut edges, mut next) = (&starts, 0);
        loop {
            for &at in edges {
                if found.len() == max || !self.budget.visit(1) {
                    return found;
                }
                if seen.insert(at) && routes[at].is_pending {
                    found.extend(as_block(routes[at].vertex));
                }
            }
            let Some(&at) = seen.get_index(next) else { break };
            (edges, next) = (&routes[at].next, next + 1);
        }
        if starts.iter().any(|&at| routes[at].lacks_source) {
            let mut blocks = HashSet::from_iter(found.iter().map(|it| (it.scope, it.block)));
            let stored = seen.iter().map(|&at| &routes[at].stored);
            let stored = stored.take_while(|all| self.budget.visit(all.len())).flatten();
            let new = stored.filter(|&&block| blocks.insert(block)).take(max - found.len());
            found.extend(new.map(|&(scope, block)| Upstream { scope, block, inferred: true }));
        }
        found
    }

    /// How many pending objects are listed for each place that makes reads wait. Thousands of
    /// such places can each wait for the same thousands of changes.
    pub fn max_awaited(&self) -> usize {
        *self.max_awaited.get_or_init(|| {
            let mut places = HashSet::default();
            for (_, read) in self.changes().filter(|(_, it)| it.action() == Action::Read) {
                let calls = self.enclosing(read.scope).map(|scope| &self.scopes[scope]);
                let calls = calls.filter(|it| it.call.is_some_and(|it| !it.depends_on.is_empty()));
                places.extend(calls.map(|call| (call.first_instance, "")));
                if read.block.is_some_and(|block| !block.depends_on.is_empty()) {
                    places.insert((self.scopes[read.scope].first_instance, read.local_block()));
                }
            }
            self.budget.share(places.len())
        })
    }

    /// `stored` remembers which of the state's addresses are blocks with pending objects.
    fn route(
        &self,
        vertex @ (scope, _): Vertex<'p>,
        stored: &mut HashMap<&'p str, Option<(ModuleId, &'p str)>>,
    ) -> (Route<'p>, Vec<Vertex<'p>>) {
        let has_pending = |&(scope, block): &(ModuleId, &'p str)| {
            !self.pending_instances(scope, block).is_empty()
        };
        let block = as_block(vertex).map(|it| (it.scope, it.block));
        let addresses =
            block.into_iter().flat_map(|(scope, block)| self.stored_dependencies(scope, block));
        let stored = Vec::from_iter(addresses.filter_map(|address| {
            *stored.entry(address).or_insert_with(|| self.split(address).filter(has_pending))
        }));
        let is_pending = block.as_ref().is_some_and(has_pending);
        let leads_to_pending = is_pending || !stored.is_empty();
        let mut edges = self.edges_of(vertex);
        if !self.budget.keep(BYTES_PER_ROUTE + size_of::<usize>() * edges.len()) {
            edges.clear();
        }
        let (next, lacks_source) = (Vec::new(), self.lacks_source(scope));
        (Route { vertex, next, stored, is_pending, leads_to_pending, lacks_source }, edges)
    }

    fn lacks_source(&self, scope: ModuleId) -> bool {
        self.scopes[scope].module.is_some_and(|module| !module.has_source)
    }

    /// The addresses that the state says a block depends on.
    fn stored_dependencies(
        &self,
        scope: ModuleId,
        block: &'p str,
    ) -> impl Iterator<Item = &'p str> {
        let first = self.all_instances(scope, block).first();
        let addresses = first.into_iter().flat_map(|&id| self.objects[id].change.depends_on());
        addresses.take_while(|_| self.budget.visit(1)).filter_map(|address| match address {
            Cow::Borrowed(address) => Some(address),
            Cow::Owned(_) => None,
        })
    }
}

fn as_block((scope, part): Vertex<'_>) -> Option<Upstream<'_>> {
    let Part::Block(block) = part else { return None };
    Some(Upstream { scope, block, inferred: false })
}
