//! The edges of Terraform's dependency graph, which joins blocks, not instances or attributes.

use super::routes::{Part, Vertex};
use super::{Graph, ModuleId};
use crate::plan::{Block, Expression, Reference, Step, Target};

/// Something in a module instance that has dependencies.
pub enum Dependent<'p> {
    /// A `depends_on` with these targets.
    Targets(ModuleId, Vec<&'p Reference>),
    Variables(ModuleId, Vec<&'p str>),
    Block(ModuleId, &'p Block),
}

impl<'p, K: Copy> Graph<'p, K> {
    pub(super) fn edges_of_dependent(&self, dependent: Dependent<'p>) -> Vec<Vertex<'p>> {
        let mut edges = Edges { graph: self, all: Vec::new() };
        match dependent {
            Dependent::Targets(scope, all) => {
                all.iter().for_each(|it| edges.push_target(scope, it))
            }
            Dependent::Variables(scope, all) => {
                all.iter().for_each(|name| edges.push(scope, Part::Variable(name)))
            }
            Dependent::Block(scope, block) => edges.expand_block(scope, block),
        }
        edges.all
    }

    pub(super) fn edges_of(&self, (scope, part): Vertex<'p>) -> Vec<Vertex<'p>> {
        let mut edges = Edges { graph: self, all: Vec::new() };
        edges.expand(scope, part);
        edges.all
    }
}

struct Edges<'g, 'p, K> {
    graph: &'g Graph<'p, K>,
    all: Vec<Vertex<'p>>,
}

impl<'p, K: Copy> Edges<'_, 'p, K> {
    fn push(&mut self, scope: ModuleId, part: Part<'p>) {
        self.all.push((self.graph.scopes[scope].first_instance, part));
    }

    fn push_target(&mut self, scope: ModuleId, target: &'p Reference) {
        match target.target() {
            Target::Module(name)
                if target.path().iter().all(|step| step.as_key().is_none())
                    || target.text().ends_with(']') =>
            {
                self.graph
                    .calls(scope, name)
                    .iter()
                    .take(1)
                    .for_each(|&child| self.push(child, Part::Contents));
            }
            _ => self.push_reference(scope, target),
        }
    }

    fn push_reference(&mut self, scope: ModuleId, reference: &'p Reference) {
        match reference.target() {
            Target::Block(block) => self.push(scope, Part::Block(block)),
            Target::Variable(name) => self.push(scope, Part::Variable(name)),
            Target::Local(name) => self.push(scope, Part::Local(name)),
            Target::Module(name) => {
                let Some(&child) = self.graph.calls(scope, name).first() else { return };
                let (path, outputs) = (
                    reference.path(),
                    self.graph.scopes[child].module.map(|module| &module.outputs),
                );
                // After a computed index, Terraform depends on the whole module.
                let keys =
                    path.iter().take_while(|step| !matches!(step, Step::Any | Step::InstanceKey));
                let output = keys.take(2).find_map(|step| outputs?.get_key_value(step.as_key()?));
                self.push(child, output.map_or(Part::Contents, |(name, _)| Part::Output(name)));
            }
            Target::EachKey | Target::EachValue | Target::CountIndex | Target::Other => {}
        }
    }

    fn push_all(
        &mut self,
        scope: ModuleId,
        expressions: impl IntoIterator<Item = &'p Expression>,
        depends_on: &'p [Reference],
    ) {
        expressions
            .into_iter()
            .flat_map(Expression::all_references)
            .for_each(|reference| self.push_reference(scope, reference));
        depends_on.iter().for_each(|target| self.push_target(scope, target));
    }

    fn expand(&mut self, id: ModuleId, part: Part<'p>) {
        let scope = &self.graph.scopes[id];
        let Some(module) = scope.module else { return };
        self.push(id, Part::Start);
        match (part, scope.call.zip(scope.parent)) {
            (Part::Block(address), _) => {
                module.block(address).into_iter().for_each(|block| self.expand_block(id, block))
            }
            (Part::Local(name), _) => {
                self.push_all(id, module.locals.get(name).map(|local| &local.expression), &[])
            }
            (Part::Output(name), _) => self.push_all(
                id,
                [&module.outputs[name].expression],
                &module.outputs[name].depends_on,
            ),
            (Part::Contents, _) => {
                module.blocks.iter().for_each(|block| self.push(id, Part::Block(&block.address)));
                // What is no longer configured is still deleted as a part of its module.
                for &(scope, block) in self.graph.orphans_in(id) {
                    self.push(scope, Part::Block(block));
                }
                module.outputs.keys().for_each(|name| self.push(id, Part::Output(name)));
                module.variables.keys().for_each(|name| self.push(id, Part::Variable(name)));
                for name in module.calls.keys() {
                    self.graph
                        .calls(id, name)
                        .iter()
                        .take(1)
                        .for_each(|&child| self.push(child, Part::Contents));
                }
            }
            (Part::Variable(name), Some((call, parent))) => {
                self.push_all(parent, call.arguments.part(name), &[])
            }
            (Part::Start, Some((call, parent))) => {
                self.push(parent, Part::Start);
                self.push_all(
                    parent,
                    call.count.as_deref().into_iter().chain(call.for_each.as_deref()),
                    &call.depends_on,
                );
            }
            (Part::Variable(_) | Part::Start, None) => {}
        }
    }

    fn expand_block(&mut self, scope: ModuleId, block: &'p Block) {
        let lifecycle =
            block.origin.iter().flat_map(|origin| origin.triggers.iter().chain(&origin.conditions));
        let repetition = block.count.as_deref().into_iter().chain(block.for_each.as_deref());
        self.push(scope, Part::Start);
        self.push_all(
            scope,
            repetition.chain(lifecycle).chain([&block.arguments]),
            &block.depends_on,
        );
        if let Some(provider) = self.graph.plan.configuration.providers.get(&block.provider)
            && provider.arguments.all_references().next().is_some()
            && let Some((home, _)) = self.graph.split(&provider.module_address)
        {
            self.push_all(home, [&provider.arguments], &[]);
        }
    }
}
