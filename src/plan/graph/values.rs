//! Where a value comes from: follows an expression through variables, locals and module outputs.

use foldhash::HashSet;

use super::{Graph, Input, ModuleId, ROOT, Read, Sources, Spread};
use crate::plan::{Block, Expression, Flow, Path, Reference, Step, Target};

/// A path longer than this comes from locals that refer to each other in a circle.
const MAX_PATH: usize = 24;
/// Past this many steps for one expression, what is left counts as hidden.
const MAX_STEPS: usize = 200_000;
/// Of a module call with more instances than this, one is followed for all.
const MAX_INSTANCES_FOLLOWED: usize = 16;
/// This many parts of an expression can be passed over in the time that one takes to follow.
const PARTS_PER_VISIT: usize = 16;

/// An expression to follow, and the part of its value that is wanted.
#[derive(Clone)]
struct Visit<'p> {
    scope: ModuleId,
    expression: &'p Expression,
    path: Vec<Step>,
    /// What `each.value` means here.
    for_each: Option<&'p Expression>,
    /// What [`Step::InstanceKey`] means here. Left open for the block that the walk starts from.
    own: Step,
    only_for: Option<Step>,
    is_loop_only: bool,
    spread: Option<Spread>,
}

impl<'p, K: Copy> Graph<'p, K> {
    /// The sources of a block's argument at `path`, for all of the block's instances at once.
    pub fn sources_of(&self, scope: ModuleId, block: &'p Block, path: &[Step]) -> Sources<'p> {
        // Positions in a set say nothing about the order in the configuration.
        let path = path.iter().map(Step::unpositioned);
        let for_each = block.for_each.as_deref();
        let start = Visit { path: path.collect(), for_each, ..Visit::of(scope, &block.arguments) };
        Walk { pending: vec![start], is_counted: for_each.is_none(), ..Walk::new(self) }.finish()
    }

    /// The sources of any expression of a module instance.
    pub fn sources(&self, scope: ModuleId, expression: &'p Expression) -> Sources<'p> {
        Walk { pending: vec![Visit::of(scope, expression)], ..Walk::new(self) }.finish()
    }

    /// Every variable of a module instance, and the inputs of its callers that they come from.
    pub fn variables_of(&self, scope: ModuleId) -> Vec<Input<'p>> {
        static NOTHING: Expression = Expression::EMPTY;
        let mut walk = Walk::new(self);
        for name in self.scopes[scope].module.into_iter().flat_map(|module| module.variables.keys())
        {
            walk.variable(name, Visit::of(scope, &NOTHING));
        }
        walk.finish().inputs
    }
}

impl<'p> Visit<'p> {
    fn of(scope: ModuleId, expression: &'p Expression) -> Self {
        Self {
            scope,
            expression,
            path: Vec::new(),
            for_each: None,
            own: Step::InstanceKey,
            only_for: None,
            is_loop_only: false,
            spread: None,
        }
    }
}

type Seen<'p> = (ModuleId, Target<'p>, Vec<Step>, Option<Step>, bool, Option<Spread>);

struct Walk<'g, 'p, K> {
    graph: &'g Graph<'p, K>,
    found: Sources<'p>,
    pending: Vec<Visit<'p>>,
    seen: HashSet<Seen<'p>>,
    /// Whether [`Step::InstanceKey`] is an index and not a key.
    is_counted: bool,
}

impl<'g, 'p, K: Copy> Walk<'g, 'p, K> {
    fn new(graph: &'g Graph<'p, K>) -> Self {
        Self {
            graph,
            found: Sources::default(),
            pending: Vec::new(),
            seen: HashSet::default(),
            is_counted: false,
        }
    }

    fn finish(mut self) -> Sources<'p> {
        for _ in 0..MAX_STEPS {
            let Some(visit) = self.pending.pop() else { break };
            let Expression { references, parts, .. } = visit.expression;
            if !self.graph.budget.visit(1 + references.len() + parts.len() / PARTS_PER_VISIT) {
                return Sources::default();
            }
            self.visit(&visit);
        }
        self.found.hidden.extend(self.pending.iter().map(|visit| visit.scope));
        self.found.hidden.sort_unstable();
        self.found.hidden.dedup();
        self.found
    }

    fn visit(&mut self, visit: &Visit<'p>) {
        let expression = visit.expression;
        self.found.volatile |= expression.volatile && !visit.is_loop_only;
        for reference in &expression.references {
            self.follow(visit, reference);
        }
        let (step, rest) = visit.path.split_first().unwrap_or((&Step::Any, &[]));
        for (name, part) in expression.parts_at(step) {
            let only_for = match step {
                Step::InstanceKey if name != "*" && self.is_counted => {
                    name.parse().ok().map(Step::Index)
                }
                Step::InstanceKey if name != "*" => Some(Step::Key(name.clone())),
                _ => visit.only_for.clone(),
            };
            self.pending.push(Visit {
                expression: part,
                path: rest.to_vec(),
                only_for,
                ..visit.clone()
            });
        }
        // A block that can appear only once has a position in the source but none in the value.
        if let (Step::Key(_), [(name, only)]) = (step, &expression.parts[..])
            && name == "0"
        {
            self.pending.push(Visit { expression: only, ..visit.clone() });
        }
    }

    fn follow(&mut self, from: &Visit<'p>, reference: &'p Reference) {
        let own = |step: Step| if step == Step::InstanceKey { from.own.clone() } else { step };
        let mut path: Vec<Step> = reference.path().0.into_iter().map(own).collect();
        let passes = reference.flow == Flow::Identity && path.len() + from.path.len() <= MAX_PATH;
        if passes {
            path.extend_from_slice(&from.path);
        }
        let next = Visit {
            path,
            is_loop_only: from.is_loop_only || reference.flow == Flow::LoopSource,
            ..from.clone()
        };
        let target = reference.target();
        if !self.seen.insert((
            next.scope,
            target,
            next.path.clone(),
            next.only_for.clone(),
            next.is_loop_only,
            next.spread,
        )) {
            return;
        }
        match target {
            Target::Block(block) => {
                let Visit { scope, path, only_for, is_loop_only, spread, .. } = next;
                self.found.reads.push(Read {
                    scope,
                    block,
                    path: Path(path),
                    only_for,
                    is_loop_only,
                    spread,
                });
            }
            Target::Variable(name) => self.variable(name, next),
            Target::Local(name) => self.local(name, next),
            Target::Module(name) => self.module(name, next),
            Target::EachValue => {
                let path = [std::slice::from_ref(&next.own), &next.path].concat();
                self.pending.extend(next.for_each.map(|expression| Visit {
                    expression,
                    path,
                    for_each: None,
                    ..next
                }));
            }
            Target::EachKey | Target::CountIndex | Target::Other => {}
        }
    }

    fn variable(&mut self, name: &'p str, next: Visit<'p>) {
        let scope = &self.graph.scopes[next.scope];
        let argument = scope.call.and_then(|call| call.arguments.part(name));
        let value = match argument {
            Some(argument) => argument.constant.as_ref(),
            None if next.scope == ROOT => self.graph.plan.variables.get(name),
            None => scope
                .module
                .and_then(|module| module.variables.get(name))
                .map(|variable| &variable.default),
        };
        let value = value.map(|value| value.view().at(&next.path));
        self.found.inputs.push(Input { scope: next.scope, target: Target::Variable(name), value });
        if let (Some(expression), Some(call), Some(parent)) = (argument, scope.call, scope.parent) {
            let own = match next.spread {
                Some(Spread { below, is_by_key: true }) if below == parent => Step::InstanceKey,
                Some(_) => Step::Any,
                None => scope.key.clone().unwrap_or(Step::Any),
            };
            self.pending.push(Visit {
                scope: parent,
                expression,
                for_each: call.for_each.as_deref(),
                own,
                spread: next.spread.filter(|spread| spread.below != parent),
                ..next
            });
        }
    }

    fn local(&mut self, name: &'p str, next: Visit<'p>) {
        self.found.inputs.push(Input {
            scope: next.scope,
            target: Target::Local(name),
            value: None,
        });
        match self.graph.scopes[next.scope].module.and_then(|module| module.locals.get(name)) {
            Some(local) => {
                self.pending.push(Visit { expression: &local.expression, for_each: None, ..next })
            }
            None => self.found.hidden.push(next.scope),
        }
    }

    fn module(&mut self, name: &'p str, next: Visit<'p>) {
        let graph = self.graph;
        let instances = graph.calls(next.scope, name);
        let is_keyed =
            instances.iter().rev().take(1).any(|&scope| graph.scopes[scope].key.is_some());
        let (key, path) = match next.path.split_first() {
            Some((key, path)) if is_keyed || !matches!(key, Step::Key(_)) => (key, path),
            _ => (&Step::Any, &next.path[..]),
        };
        // Plan JSON cuts `module.a[each.key].id` back to `module.a`, and lists `each.key` beside it.
        let beside_each_key = next.path.is_empty()
            && next.expression.references.iter().any(|other| other.target() == Target::EachKey);
        let key = if beside_each_key { &next.own } else { key };
        let mut chosen = match key {
            Step::Key(_) | Step::Index(_) if is_keyed => graph
                .instance_of_call(next.scope, name, key)
                .map_or(instances, std::slice::from_ref),
            _ => instances,
        };
        let is_by_key = *key == Step::InstanceKey && is_keyed;
        let mut spread = next.spread;
        if chosen.len() > MAX_INSTANCES_FOLLOWED {
            chosen = &chosen[..1];
            spread.get_or_insert(Spread { below: next.scope, is_by_key });
        }
        let (output, path) =
            path.split_first().map_or((None, path), |(output, path)| (output.as_key(), path));
        for &scope in chosen {
            let Some(module) = graph.scopes[scope].module else { continue };
            let only_for = if is_by_key && spread.is_none() {
                graph.scopes[scope].key.clone()
            } else {
                next.only_for.clone()
            };
            let outputs: Vec<_> = match output {
                Some(name) => module.outputs.get(name).into_iter().collect(),
                None => module.outputs.values().collect(),
            };
            self.pending.extend(outputs.into_iter().map(|output| Visit {
                path: path.to_vec(),
                only_for: only_for.clone(),
                is_loop_only: next.is_loop_only,
                spread,
                ..Visit::of(scope, &output.expression)
            }));
        }
    }
}
