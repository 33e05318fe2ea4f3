//! The part of Terraform's dependency graph that leads to pending changes. It is worked out as
//! searches reach it, so that no later search passes through what is unchanged.

use foldhash::HashMap;

use super::objects::ModuleId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part<'p> {
    Block(&'p str),
    Variable(&'p str),
    Local(&'p str),
    Output(&'p str),
    /// What must be done before anything in the module.
    Start,
    /// Everything in the module.
    Contents,
}

pub type Vertex<'p> = (ModuleId, Part<'p>);

#[derive(Default)]
pub struct Routes<'p> {
    positions: HashMap<Vertex<'p>, usize>,
    pub all: Vec<Route<'p>>,
}

pub struct Route<'p> {
    pub vertex: Vertex<'p>,
    /// The positions of what it depends on, as far as that leads to a pending change.
    pub next: Vec<usize>,
    /// The blocks with pending changes that the state says it depends on.
    pub stored: Vec<(ModuleId, &'p str)>,
    pub is_pending: bool,
    pub leads_to_pending: bool,
    /// It is, or leads to, a part of a module without source.
    pub lacks_source: bool,
}

impl<'p> Routes<'p> {
    /// The positions of `starts`, once all that they lead to is known. `describe` gives a new
    /// vertex's route, as if it led nowhere, and what the vertex depends on.
    pub fn reach(
        &mut self,
        starts: Vec<Vertex<'p>>,
        mut describe: impl FnMut(Vertex<'p>) -> (Route<'p>, Vec<Vertex<'p>>),
    ) -> Vec<usize> {
        let (known, mut new) = (self.all.len(), Vec::new());
        let mut position = |vertex, new: &mut Vec<Vertex<'p>>| {
            *self.positions.entry(vertex).or_insert_with(|| {
                new.push(vertex);
                known + new.len() - 1
            })
        };
        let starts = starts.into_iter().map(|vertex| position(vertex, &mut new)).collect();
        while let Some(&vertex) = new.get(self.all.len() - known) {
            let (route, next) = describe(vertex);
            let next = next.into_iter().map(|vertex| position(vertex, &mut new)).collect();
            self.all.push(Route { next, ..route });
        }
        self.pass_flags_downstream(known);
        for at in known..self.all.len() {
            let mut next = std::mem::take(&mut self.all[at].next);
            next.retain(|&other| self.all[other].leads_to_pending);
            self.all[at].next = next;
        }
        starts
    }

    /// Only the routes from `first` on can change, since no earlier one leads to them.
    fn pass_flags_downstream(&mut self, first: usize) {
        let mut dependents = vec![Vec::new(); self.all.len() - first];
        let mut edges = Vec::new();
        for (at, route) in self.all.iter().enumerate().skip(first) {
            for &next in &route.next {
                next.checked_sub(first).into_iter().for_each(|new| dependents[new].push(at));
                edges.push((at, next));
            }
        }
        while let Some((at, next)) = edges.pop() {
            let flags = |route: &Route<'_>| (route.leads_to_pending, route.lacks_source);
            let (old, upstream) = (flags(&self.all[at]), flags(&self.all[next]));
            let route = &mut self.all[at];
            route.leads_to_pending |= upstream.0;
            route.lacks_source |= upstream.1;
            if flags(route) != old {
                edges.extend(dependents[at - first].iter().map(|&dependent| (dependent, at)));
            }
        }
    }
}
