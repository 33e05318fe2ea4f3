//! Where an object has `create_before_destroy` from. Terraform passes it to all that a block depends on.

use foldhash::HashMap;

use super::context::RuleContext;
use crate::plan::{Action, Block, Location};
use crate::review::graph::{ModuleId, Object, join};
use crate::review::prose::code;

/// Each block that may pass it on costs a walk through the configuration.
const MAX_DEPENDENTS: usize = 256;

pub struct CreateFirst<'c, 'g, 'p> {
    context: &'c RuleContext<'g, 'p>,
    /// For each block, one that depends on it and is created first.
    dependents: HashMap<(ModuleId, &'p str), (ModuleId, &'p Block)>,
}

impl<'c, 'g, 'p> CreateFirst<'c, 'g, 'p> {
    pub fn new(context: &'c RuleContext<'g, 'p>) -> Self {
        let graph = context.graph;
        // Without the source, only a replacement shows that a block has it.
        let shows_it = |scope: ModuleId, block: &'p Block| {
            let mut instances = graph.all_instances(scope, &block.address).iter();
            block.origin.is_none()
                && instances.any(|&id| graph.objects[id].action() == Action::CreateBeforeDestroy)
        };
        let blocks = context.blocks().filter(|&(scope, block)| {
            graph.scopes[scope].first_instance == scope
                && (setting(block).is_some() || shows_it(scope, block))
        });
        let mut dependents = HashMap::default();
        for (scope, block) in blocks.take(MAX_DEPENDENTS) {
            for upstream in graph.upstream_of_block(scope, block) {
                dependents.entry((upstream.scope, upstream.block)).or_insert((scope, block));
            }
        }
        Self { context, dependents }
    }

    /// A sentence that says where the order of this object's replacement comes from.
    pub fn origin(&self, object: &Object<'p>) -> String {
        let graph = self.context.graph;
        let at = |location: Location| code(&location.to_string());
        let home = graph.scopes[object.scope].first_instance;
        let dependent =
            self.dependents.get(&(home, object.local_block())).map(|&(scope, block)| {
                (code(&join(&graph.scopes[scope].config_address, &block.address)), setting(block))
            });
        let has_source = object.block.is_some_and(|block| block.origin.is_some());
        let rest = match (object.block.and_then(setting), dependent) {
            (Some(own), _) => format!("is set in its own block ({})", at(own)),
            (None, Some((dependent, Some(line)))) => {
                format!("is inherited from {dependent} ({}), which depends on it", at(line))
            }
            (None, Some((dependent, None))) => {
                format!("is set in its block, or inherited through {dependent}, which depends on it")
            }
            (None, None) if has_source => {
                "is not in its block, so it is inherited from something that depends on it, or once did".into()
            }
            (None, None) => {
                "is set in its block, or inherited from something that depends on it; the saved plan would tell which".into()
            }
        };
        format!("`create_before_destroy` {rest}.")
    }
}

/// The line of `create_before_destroy`.
fn setting(block: &Block) -> Option<Location> {
    let origin = block.origin.as_ref()?;
    Some(origin.at(origin.create_first_line?))
}
