//! `count` or `for_each` no longer has the key.

use foldhash::HashSet;

use super::{Scene, Story};
use crate::plan::{Action, Expression, Origin, Target};
use crate::review::CauseKind;
use crate::review::causes::group::Placed;
use crate::review::causes::phrases::{advice, at, shell, shell_word};
use crate::review::causes::sets::{Sets, bucket};
use crate::review::graph::{Graph, Object, ObjectId, ScopeId, join};
use crate::review::prose::{code, names};

/// A block or a module call with `count` or `for_each`, in one module instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Repeated<'p> {
    pub scope: ScopeId,
    pub target: Target<'p>,
}

impl<'p> Repeated<'p> {
    /// What has lost this object's key: the outermost module instance that is gone, or else its block.
    pub fn losing(graph: &Graph<'p>, object: &Object<'p>) -> Self {
        let is_emptied = object
            .change
            .reason
            .is_some_and(|reason| reason != crate::plan::Reason::DeleteBecauseNoModule);
        let is_gone = |scope: &ScopeId| {
            !graph.scopes[*scope].remains && !is_emptied && graph.scopes[*scope].key.is_some()
        };
        let unkeyed = (object.change.reason == Some(crate::plan::Reason::DeleteBecauseNoModule))
            .then_some(object.scope);
        match graph
            .enclosing(object.scope)
            .filter(is_gone)
            .last()
            .or(unkeyed)
            .map(|scope| &graph.scopes[scope])
        {
            Some(call) if let Some(scope) = call.parent => {
                Self { scope, target: Target::Module(call.name) }
            }
            _ => Self { scope: object.scope, target: Target::Block(object.local_block()) },
        }
    }

    /// Its `count` or `for_each`, with that name.
    pub fn expression(
        self,
        graph: &Graph<'p>,
    ) -> Option<(&'static str, &'p Expression, Option<&'p Origin>)> {
        let module = graph.scopes[self.scope].module?;
        let (count, for_each, origin) = match self.target {
            Target::Module(name) => {
                module.calls.get(name).map(|call| (&call.count, &call.for_each, &call.origin))?
            }
            Target::Block(address) => {
                module.block(address).map(|block| (&block.count, &block.for_each, &block.origin))?
            }
            _ => return None,
        };
        let (name, expression) = count
            .as_deref()
            .map(|count| ("count", count))
            .or(for_each.as_deref().map(|each| ("for_each", each)))?;
        Some((name, expression, origin.as_deref()))
    }

    /// The variables, locals and blocks that decide its keys, less switches that are on and so drop nothing.
    pub fn deciders(self, graph: &Graph<'p>) -> Vec<Self> {
        let Some((_, expression, _)) = self.expression(graph) else { return Vec::new() };
        let sources = graph.sources(self.scope, expression);
        let is_on = |input: &crate::review::graph::Input<'_>| {
            input.value.is_some_and(|value| value.is_true())
                && sources.inputs.iter().filter(|other| other.value.is_some()).count() > 1
        };
        let inputs = sources
            .inputs
            .iter()
            .filter(|input| !is_on(input))
            .map(|input| Self { scope: input.scope, target: input.target });
        let blocks = sources
            .reads
            .iter()
            .map(|read| Self { scope: read.scope, target: Target::Block(read.block) });
        let calls = expression
            .all_references()
            .map(|reference| reference.target())
            .filter(|target| matches!(target, Target::Module(_)));
        inputs
            .chain(blocks)
            .chain(calls.map(|target| Self { scope: self.scope, target }))
            .map(|decider| decider.template(graph))
            .collect()
    }

    pub fn template(self, graph: &Graph<'p>) -> Self {
        Self { scope: graph.scopes[self.scope].template, ..self }
    }

    pub fn name(self, graph: &Graph<'p>) -> String {
        let local = match self.target {
            Target::Module(name) => format!("module.{name}"),
            Target::Variable(name) => format!("var.{name}"),
            Target::Local(name) => format!("local.{name}"),
            Target::Block(address) => address.into(),
            _ => String::new(),
        };
        join(&graph.scopes[self.scope].unkeyed, &local)
    }
}

/// Takes every delete that is still left.
pub fn place<'p>(graph: &Graph<'p>, destroyed: &[ObjectId], placed: &mut Placed) {
    let is_repeated = |object: &Object<'p>| {
        object.change.address.contains('[')
            || object.change.reason.is_some()
            || Repeated::losing(graph, object).expression(graph).is_some()
    };
    let left = destroyed.iter().filter(|&&id| {
        !placed.has(id)
            && graph.objects[id].action() == Action::Delete
            && is_repeated(&graph.objects[id])
    });
    let losers = bucket(left.map(|&id| (Repeated::losing(graph, &graph.objects[id]), id)));
    let losing: HashSet<_> = losers.iter().map(|(loser, _)| *loser).collect();
    let mut steady_by_scope = foldhash::HashMap::default();
    let mut sets = Sets::new(losers.len());
    for (position, (loser, ids)) in losers.iter().enumerate() {
        sets.share(position, loser.template(graph));
        let mut deciders = loser.deciders(graph);
        // An input that also decides a block that keeps its instances is probably not the edited one.
        if deciders.len() > 1 {
            // A block that only shrinks says nothing about those with a single instance.
            let is_shrinking =
                ids.len() < graph.instances(loser.scope, graph.objects[ids[0]].local_block()).len();
            let least = if is_shrinking { 2 } else { 1 };
            let steady = steady_by_scope
                .entry((loser.scope, least))
                .or_insert_with(|| steady_deciders(graph, loser.scope, least, &losing));
            if deciders.iter().any(|decider| !steady.contains(decider)) {
                deciders.retain(|decider| !steady.contains(decider));
            }
        }
        // A module that loses all its objects was switched off.
        let switched_off =
            graph.enclosing(loser.scope).filter(|&scope| !graph.scopes[scope].remains).last();
        deciders.extend(switched_off.map(|scope| Repeated { scope, target: Target::Other }));
        deciders.into_iter().for_each(|decider| sets.share(position, decider));
    }
    for set in sets.into_sets() {
        placed.add_roots(
            CauseKind::ScaledDown,
            None,
            set.into_iter().flat_map(|position| losers[position].1.clone()).collect(),
        );
    }
}

fn steady_deciders<'p>(
    graph: &Graph<'p>,
    scope: ScopeId,
    least_instances: usize,
    losing: &HashSet<Repeated<'p>>,
) -> HashSet<Repeated<'p>> {
    let blocks = graph.scopes[scope].module.into_iter().flat_map(|module| &module.blocks);
    let is_steady = |address: &'p str| {
        let instances = graph.instances(scope, address);
        instances.len() >= least_instances
            && instances.iter().all(|&id| graph.objects[id].action() != Action::Create)
    };
    let steady = blocks
        .filter(|block| is_steady(&block.address))
        .map(|block| Repeated { scope, target: Target::Block(&block.address) });
    steady.filter(|block| !losing.contains(block)).flat_map(|block| block.deciders(graph)).collect()
}

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    let graph = scene.graph;
    let losers = bucket(
        scene
            .group
            .roots
            .iter()
            .map(|&id| (Repeated::losing(graph, &graph.objects[id]).template(graph), id)),
    );
    let (first, ids) = &losers[0];
    let key_of = |&id: &ObjectId| match first.target {
        Target::Module(name) => graph.objects[id]
            .change
            .address
            .calls()
            .find(|call| call.name == name)
            .map_or("", |call| call.key_text),
        _ => graph.objects[id].change.address.key_text(),
    };
    let keys = bucket(ids.iter().map(|id| (key_of(id), ())));
    let keys = if keys[0].0.is_empty() {
        "its instance without a key".into()
    } else {
        names(keys.iter().map(|(key, _)| key), 3)
    };
    let expression = first.expression(graph);
    let argument = expression.map_or("`count` or `for_each`".into(), |(name, ..)| code(name));
    let location = expression.and_then(|(_, expression, origin)| Some(origin?.at(expression.line)));
    let shared = |decider: &Repeated<'_>| {
        !matches!(decider.target, Target::Block(_))
            && losers.iter().take(8).all(|(loser, _)| loser.deciders(graph).contains(decider))
    };
    let deciders: Vec<_> = first.deciders(graph).into_iter().filter(shared).collect();
    let input = if let [only] = deciders[..] {
        format!(", set by {},", code(&only.name(graph)))
    } else {
        String::new()
    };
    let others = match &losers[1..] {
        [] => String::new(),
        others => format!(
            " The same edit takes instances from {}.",
            names(others.iter().map(|(loser, _)| loser.name(graph)), 2)
        ),
    };
    let words: Option<Vec<_>> =
        scene.group.roots.iter().map(|&id| shell_word(graph.objects[id].address())).collect();
    Story {
        summary: format!(
            "The {argument} of {}{}{input} no longer has {keys}.{others}",
            code(&first.name(graph)),
            at(location.as_ref())
        ),
        location,
        remedies: vec![
            advice(
                "If these should stay, put their keys back. If one only has a new key, give it a `moved` block.",
            ),
            shell(
                "To stop managing them and leave them in place, take them out of the state.",
                words.map(|words| format!("terraform state rm \\\n  {}", words.join(" \\\n  "))),
            ),
        ],
        ..Story::default()
    }
}
