//! The places that make a read wait, by Terraform's own rules. They join blocks, not instances.

use foldhash::HashSet;

use super::{Barrier, Deferral};
use crate::plan::graph::{Dependent, Graph, ModuleId, Object, ObjectId, Upstream};
use crate::plan::{Block, Expression, Location, Reference, Target};

impl Barrier {
    /// Every place that can make this read wait.
    pub(super) fn before<'p>(graph: &Graph<'p>, read: &Object<'p>) -> Vec<Self> {
        let Some(block) = read.block else { return Vec::new() };
        let mut barriers = Vec::new();
        for scope in graph.enclosing(read.scope).map(|scope| &graph.scopes[scope]) {
            if scope.call.is_some_and(|call| !call.depends_on.is_empty()) {
                let (deferral, module) = (Deferral::ModuleDependsOn, scope.config_address.clone());
                barriers.push(Self { deferral, module, block: "".into(), beside: None });
            }
        }
        if !block.depends_on.is_empty() {
            barriers.extend(Self::parts(graph, Deferral::OwnDependsOn, read));
        }
        if direct_arguments(block).any(|(_, argument)| argument.all_references().next().is_some()) {
            barriers.extend(Self::parts(graph, Deferral::Reference, read).into_iter().take(1));
        }
        if block.origin.as_ref().is_some_and(|origin| origin.conditions.is_some()) {
            barriers.extend(Self::parts(graph, Deferral::Condition, read));
        }
        barriers
    }

    /// For the read's own module instance, and for all other modules.
    pub(super) fn parts<'p>(graph: &Graph<'p>, deferral: Deferral, read: &Object<'p>) -> [Self; 2] {
        let (module, block) = (&graph.scopes[read.scope].config_address, read.local_block());
        let first = graph.instances(read.scope, block).first().copied();
        [first, None].map(|beside| Self {
            deferral,
            module: module.clone(),
            block: block.into(),
            beside,
        })
    }

    /// Whether two barriers are parts of one.
    pub fn is_same_place(&self, other: &Self) -> bool {
        (self.deferral, &self.module, &self.block) == (other.deferral, &other.module, &other.block)
    }

    /// The first instance of its module.
    pub fn scope<K: Copy>(&self, graph: &Graph<'_, K>) -> ModuleId {
        graph.split(&self.module).map(|(scope, _)| scope).unwrap_or_default()
    }

    /// The `depends_on` entries that make this barrier.
    pub fn targets<'p, K: Copy>(&self, graph: &Graph<'p, K>) -> &'p [Reference] {
        let scope = &graph.scopes[self.scope(graph)];
        let targets = match self.deferral {
            Deferral::ModuleDependsOn => scope.call.map(|call| &call.depends_on),
            Deferral::OwnDependsOn => scope
                .module
                .and_then(|module| module.block(&self.block))
                .map(|block| &block.depends_on),
            _ => None,
        };
        targets.map_or(&[], Vec::as_slice)
    }

    pub fn location<K: Copy>(&self, graph: &Graph<'_, K>, attribute: &str) -> Option<Location> {
        let scope = &graph.scopes[self.scope(graph)];
        if self.deferral == Deferral::ModuleDependsOn {
            return scope.call?.origin.as_ref().map(|origin| origin.at(origin.depends_on_line));
        }
        let block = scope.module?.block(&self.block)?;
        let origin = block.origin.as_ref()?;
        match self.deferral {
            Deferral::OwnDependsOn => Some(origin.at(origin.depends_on_line)),
            Deferral::Condition => Some(origin.at(origin.conditions.as_ref()?.line)),
            _ => block.location(attribute),
        }
    }

    /// The nearest `max` of the managed objects behind the barrier that have any action.
    pub(super) fn pending<'p>(
        &self,
        graph: &Graph<'p>,
        max: usize,
    ) -> Vec<(ObjectId, Upstream<'p>, &'p str)> {
        let own_module = self.scope(graph);
        let objects = |(upstream, attribute): (Upstream<'p>, &'p str)| {
            let ids = match (self.beside, graph.scopes[upstream.scope].first_instance == own_module)
            {
                (Some(beside), true) => {
                    graph.instances(graph.objects[beside].scope, upstream.block)
                }
                (None, false) => graph.pending_instances(upstream.scope, upstream.block),
                _ => &[],
            };
            let ids = ids.iter().take_while(|_| graph.budget.visit(1));
            ids.filter(|&&id| graph.objects[id].is_pending())
                .map(move |&id| (id, upstream, attribute))
        };
        let blocks = self.pending_blocks(graph, self.targets(graph).iter().collect(), max);
        blocks.into_iter().flat_map(objects).take(max).collect()
    }

    /// The nearest `max` of the blocks with pending objects that the barrier would have with these targets.
    pub(super) fn pending_blocks<'p>(
        &self,
        graph: &Graph<'p>,
        targets: Vec<&'p Reference>,
        max: usize,
    ) -> Vec<(Upstream<'p>, &'p str)> {
        self.awaited(graph, targets, |dependent| graph.pending_upstream(dependent, max))
    }

    /// The resource blocks behind the barrier that have objects, whatever their actions.
    pub(super) fn resources<'p>(&self, graph: &Graph<'p>) -> Vec<Upstream<'p>> {
        let awaited =
            self.awaited(graph, self.targets(graph).iter().collect(), |it| graph.upstream(it));
        let has_objects = |it: &Upstream<'p>| {
            let mut objects = graph.all_instances(it.scope, it.block).iter();
            objects.any(|&id| !graph.objects[id].is_data() && graph.objects[id].remains())
        };
        awaited.into_iter().map(|(upstream, _)| upstream).filter(has_objects).collect()
    }

    /// The blocks that the read waits for, each with the argument that makes it.
    fn awaited<'p>(
        &self,
        graph: &Graph<'p>,
        targets: Vec<&'p Reference>,
        search: impl Fn(Dependent<'p>) -> Vec<Upstream<'p>>,
    ) -> Vec<(Upstream<'p>, &'p str)> {
        let own = self.scope(graph);
        let scope = &graph.scopes[own];
        let through = |attribute: &'p str, all: Vec<Upstream<'p>>| {
            all.into_iter().map(|upstream| (upstream, attribute)).collect()
        };
        let direct = |reference: &'p Reference| match reference.target() {
            Target::Block(block) => Some(Upstream { scope: own, block, inferred: false }),
            _ => None,
        };
        let declared = scope.module.and_then(|module| Some((module, module.block(&self.block)?)));
        match (self.deferral, declared) {
            (Deferral::ModuleDependsOn, _) => through(
                "depends_on",
                search(Dependent::Targets(scope.parent.unwrap_or_default(), targets)),
            ),
            (Deferral::OwnDependsOn, _) => {
                let modules = targets.iter().copied().filter(|target| direct(target).is_none());
                let mut all = search(Dependent::Targets(own, modules.collect()));
                all.extend(targets.into_iter().filter_map(direct));
                through("depends_on", all)
            }
            (Deferral::Reference, Some((_, block))) => {
                let referred = |(name, argument): (&'p str, &'p Expression)| {
                    argument.all_references().filter_map(direct).map(move |block| (block, name))
                };
                direct_arguments(block).flat_map(referred).collect()
            }
            (Deferral::Condition, Some((_, block))) => {
                through("postcondition", search(Dependent::Block(own, block)))
            }
            (Deferral::HiddenCondition, Some((module, block))) => {
                let mut all = search(Dependent::Block(own, block));
                if all.iter().all(|it| graph.pending_instances(it.scope, it.block).is_empty()) {
                    // A variable that the JSON shows no use of is likely the condition's.
                    let variables = module.variables.keys().map(|name| name.as_str());
                    let used = HashSet::from_iter(module.targets());
                    let unused = variables.filter(|name| !used.contains(&Target::Variable(name)));
                    all = search(Dependent::Variables(own, unused.collect()));
                }
                through("postcondition", all)
            }
            (_, None) => Vec::new(),
        }
    }
}

fn direct_arguments(block: &Block) -> impl Iterator<Item = (&str, &Expression)> {
    let repetition = [("count", block.count.as_deref()), ("for_each", block.for_each.as_deref())];
    let arguments = block.arguments.parts.iter().map(|(name, argument)| (name.as_str(), argument));
    arguments.chain(repetition.into_iter().filter_map(|(name, keys)| Some((name, keys?))))
}
