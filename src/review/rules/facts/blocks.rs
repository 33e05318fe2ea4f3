//! How blocks relate to each other: their order and their providers.

use crate::plan::Block;
use crate::review::graph::{Graph, ModuleId, Object};

/// Whether Terraform orders a block after the block of `first`.
pub fn waits_for<'p>(
    graph: &Graph<'p>,
    scope: ModuleId,
    block: &'p Block,
    first: &Object<'p>,
) -> bool {
    let home = graph.scopes[first.scope].first_instance;
    let upstream = graph.upstream_of_block(scope, block);
    upstream.iter().any(|up| up.scope == home && up.block == first.local_block())
}

/// Whether two blocks reach the same account or cluster. A block that is gone may have.
pub fn same_provider(a: Option<&Block>, b: Option<&Block>) -> bool {
    a.zip(b).is_none_or(|(a, b)| alias(&a.provider) == alias(&b.provider))
}

/// The alias in a provider's key, such as `module.m:aws.west`.
fn alias(key: &str) -> Option<&str> {
    key.rsplit(':').next()?.split_once('.').map(|(_, alias)| alias)
}

/// Takes an address within a module, such as `data.aws_ami.base`.
pub fn is_data_source(block: &str) -> bool {
    block.starts_with("data.")
}
