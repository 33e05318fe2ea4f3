//! The places that make a read wait, by Terraform's own rules. They join blocks, not instances.

use crate::plan::{Action, Expression, Location, Reference, Target};
use crate::review::causes::doubt::Doubt;
use crate::review::causes::trace::{Carries, Edge, Node, Reason};
use crate::review::graph::{Graph, Object, ObjectId, ScopeId, Upstream};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Why {
    /// `depends_on` on an enclosing module call: its targets and all upstream of them.
    ModuleDependsOn,
    /// Its own `depends_on`: a resource alone, or a module and all upstream of it.
    OwnDependsOn,
    /// A resource that it refers to directly, even for a known attribute.
    Reference,
    /// A precondition or postcondition: all that it depends on, through variables and locals too.
    Condition,
    /// As `Condition`, assumed because plan JSON omits `lifecycle` and nothing else explains the wait.
    Unseen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Barrier<'p> {
    pub why: Why,
    /// The read's module instance. For a module's `depends_on`, that module.
    pub scope: ScopeId,
    /// The data block. Empty for a module's `depends_on`, which all its reads share.
    pub block: &'p str,
}

impl<'p> Barrier<'p> {
    pub(super) fn of(why: Why, read: &Object<'p>) -> Self {
        Self { why, scope: read.scope, block: read.local_block() }
    }

    pub(super) fn before(graph: &Graph<'p>, read: &Object<'p>) -> Vec<Self> {
        let Some(block) = read.block else { return Vec::new() };
        let calls = graph.enclosing(read.scope).filter(|&scope| {
            graph.scopes[scope].call.is_some_and(|call| !call.depends_on.is_empty())
        });
        let mut barriers: Vec<_> = calls
            .map(|scope| Self {
                why: Why::ModuleDependsOn,
                scope: graph.scopes[scope].template,
                block: "",
            })
            .collect();
        let has_conditions =
            block.origin.as_ref().is_some_and(|origin| origin.conditions.is_some());
        let own = [
            (Why::OwnDependsOn, !block.depends_on.is_empty()),
            (
                Why::Reference,
                block.arguments.all_references().next().is_some()
                    || block.count.is_some()
                    || block.for_each.is_some(),
            ),
            (Why::Condition, has_conditions),
        ];
        barriers.extend(
            own.into_iter().filter(|(_, applies)| *applies).map(|(why, _)| Self::of(why, read)),
        );
        barriers
    }

    /// The `depends_on` entries that make this barrier.
    pub fn targets(self, graph: &Graph<'p>) -> &'p [Reference] {
        let scope = &graph.scopes[self.scope];
        let targets = match self.why {
            Why::ModuleDependsOn => scope.call.map(|call| &call.depends_on),
            Why::OwnDependsOn => scope
                .module
                .and_then(|module| module.block(self.block))
                .map(|block| &block.depends_on),
            _ => None,
        };
        targets.map_or(&[], Vec::as_slice)
    }

    /// The managed objects behind the barrier that have any action.
    pub fn pending(self, graph: &Graph<'p>) -> Vec<Reason<'p>> {
        let scope = &graph.scopes[self.scope];
        let block = scope.module.and_then(|module| module.block(self.block));
        let direct = |reference: &'p Reference| match reference.target() {
            Target::Block(address) => graph.instances(self.scope, address),
            _ => &[],
        };
        let all =
            |upstream: Vec<Upstream<'p>>, attribute: &'p str, doubt: Option<Doubt>| {
                let mut found = Vec::new();
                for Upstream { scope, block, inferred } in upstream {
                    // Terraform skips only the other instances of the data source's own module.
                    let is_own_module = self.why != Why::ModuleDependsOn
                        && scope == graph.scopes[self.scope].template;
                    let ids = if is_own_module {
                        graph.instances(self.scope, block)
                    } else {
                        graph.all_instances(scope, block)
                    };
                    found.extend(ids.iter().map(|&id| {
                        (id, attribute, doubt.or(inferred.then_some(Doubt::Remembered)))
                    }));
                }
                found
            };
        let found: Vec<(ObjectId, &str, Option<Doubt>)> = match (self.why, block) {
            (Why::ModuleDependsOn, _) => all(
                graph.upstream_of_targets(scope.parent.unwrap_or_default(), self.targets(graph)),
                "depends_on",
                None,
            ),
            (Why::OwnDependsOn, Some(block)) => block
                .depends_on
                .iter()
                .flat_map(|target| match target.target() {
                    Target::Module(_) => all(
                        graph.upstream_of_targets(self.scope, std::slice::from_ref(target)),
                        "depends_on",
                        None,
                    ),
                    _ => direct(target).iter().map(|&id| (id, "depends_on", None)).collect(),
                })
                .collect(),
            (Why::Reference, Some(block)) => {
                let repetition = [("count", &block.count), ("for_each", &block.for_each)];
                let repetition = repetition
                    .into_iter()
                    .filter_map(|(name, expression)| Some((name, expression.as_deref()?)));
                let arguments =
                    block.arguments.parts.iter().map(|(name, argument)| (name.as_str(), argument));
                let referred = |(name, argument): (&'p str, &'p Expression)| {
                    argument.all_references().flat_map(direct).map(move |&id| (id, name, None))
                };
                arguments.chain(repetition).flat_map(referred).collect()
            }
            (Why::Condition, Some(block)) => {
                all(graph.upstream_of_block(self.scope, block), "postcondition", None)
            }
            (Why::Unseen, Some(block)) => {
                // A variable that the JSON shows no use of is likely the condition's.
                let variables = scope.module.into_iter().flat_map(|module| {
                    module.variables.keys().map(move |name| (module, name.as_str()))
                });
                let unused = variables
                    .filter(|(module, name)| !module.refers_to(Target::Variable(name)))
                    .map(|(_, name)| name);
                let upstream = [
                    graph.upstream_of_block(self.scope, block),
                    graph.upstream_of_variables(self.scope, unused),
                ];
                all(upstream.concat(), "postcondition", Some(Doubt::Condition))
            }
            (_, None) => Vec::new(),
        };
        let is_pending = |id: ObjectId| {
            !graph.objects[id].is_data() && graph.objects[id].action() != Action::NoOp
        };
        let edge = |(id, attribute, doubt)| {
            Reason::Upstream(Edge {
                doubt,
                ..Edge::new(Node::Object(id), Carries::Order, attribute)
            })
        };
        found.into_iter().filter(|(id, ..)| is_pending(*id)).map(edge).collect()
    }

    pub fn location(self, graph: &Graph<'p>, attribute: &str) -> Option<Location> {
        let scope = &graph.scopes[self.scope];
        if self.why == Why::ModuleDependsOn {
            return scope.call?.origin.as_ref().map(|origin| origin.at(origin.depends_on_line));
        }
        let block = scope.module?.block(self.block)?;
        let origin = block.origin.as_ref()?;
        match self.why {
            Why::OwnDependsOn => Some(origin.at(origin.depends_on_line)),
            Why::Condition => Some(origin.at(origin.conditions.as_ref()?.line)),
            _ => block.location(attribute),
        }
    }
}
