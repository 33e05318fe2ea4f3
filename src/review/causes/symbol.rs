//! The named things of a configuration, by which edits are told apart.

use crate::plan::{Expression, Origin, Reason, Target};
use crate::review::graph::{Graph, Input, Object, ScopeId, join};

/// A block, module call, variable or local of one module instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol<'p> {
    pub scope: ScopeId,
    pub target: Target<'p>,
}

impl<'p> Symbol<'p> {
    /// What has lost this object's key: the outermost module instance that is gone, or else its block.
    pub fn losing(graph: &Graph<'p>, object: &Object<'p>) -> Self {
        let is_emptied =
            object.change.reason.is_some_and(|reason| reason != Reason::DeleteBecauseNoModule);
        let is_gone = |scope: &ScopeId| {
            !graph.scopes[*scope].remains && !is_emptied && graph.scopes[*scope].key.is_some()
        };
        let unkeyed =
            (object.change.reason == Some(Reason::DeleteBecauseNoModule)).then_some(object.scope);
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
        let is_on = |input: &Input<'_>| {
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
