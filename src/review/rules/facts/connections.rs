//! The providers that talk to a Kubernetes cluster.

use super::context::RuleContext;
use super::kubernetes::PROVIDERS;
use crate::plan::{Block, Expression, Provider};
use crate::review::graph::{ModuleId, Object, ROOT};

/// One `provider` block.
pub struct Connection<'p> {
    key: &'p str,
    pub provider: &'p Provider,
    pub scope: ModuleId,
    /// `host`, `token` and the like. Helm has them one level down.
    pub settings: &'p Expression,
}

pub fn connections<'p>(context: &RuleContext<'_, 'p>) -> impl Iterator<Item = Connection<'p>> {
    let graph = context.graph;
    let providers = graph.plan.configuration.providers.iter();
    providers.filter(|(_, provider)| PROVIDERS.contains(&provider.name.as_str())).map(
        |(key, provider)| {
            let nested = provider.arguments.part("kubernetes").unwrap_or(&provider.arguments);
            Connection {
                key,
                provider,
                scope: graph.split(&provider.module_address).map_or(ROOT, |(scope, _)| scope),
                settings: nested.part("0").or_else(|| nested.part("*")).unwrap_or(nested),
            }
        },
    )
}

impl<'p> Connection<'p> {
    /// `provider.NAME` or `provider.NAME.ALIAS`.
    pub fn address(&self) -> String {
        let alias = self.provider.alias.as_ref().map(|alias| format!(".{alias}"));
        format!("provider.{}{}", self.provider.name, alias.unwrap_or_default())
    }

    /// Plan JSON flattens an object, such as Helm 3's `kubernetes`, to its references.
    pub fn shows_every_setting(&self) -> bool {
        self.settings.references.is_empty()
    }

    /// Old plans give each module's blocks a key that no provider has, so any of that name may do.
    pub fn serves(&self, context: &RuleContext<'_, 'p>, block: &Block) -> bool {
        block.provider == self.key
            || block.resource_type.split('_').next() == Some(&self.provider.name)
                && !context.graph.plan.configuration.providers.contains_key(&block.provider)
    }

    /// The objects that it manages or reads. One whose block is gone counts for every alias.
    pub fn objects<'g>(
        &self,
        context: &RuleContext<'g, 'p>,
    ) -> impl Iterator<Item = &'g Object<'p>> {
        let named = context.of_types(&self.provider.name);
        named.filter(move |object| object.block.is_none_or(|block| self.serves(context, block)))
    }

    /// Whether the plan failed without getting to one of its blocks.
    pub fn is_unreached(&self, context: &RuleContext<'_, 'p>) -> bool {
        context.unreached().any(|(_, block)| self.serves(context, block))
    }
}
