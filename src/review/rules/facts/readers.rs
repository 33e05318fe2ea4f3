//! What in a configuration uses one attribute, directly or through variables, locals and outputs.

use super::context::RuleContext;
use crate::plan::{Block, Expression, Location, Module, Reference, Step, Target};
use crate::review::graph::{Graph, ModuleId, ROOT, Read};

#[derive(Clone)]
pub struct Reader<'p> {
    /// An instance, a root output, or a block that a failed plan did not reach.
    pub address: String,
    pub location: Option<Location>,
    /// The argument that uses the attribute.
    pub expression: &'p Expression,
    pub read: Read<'p>,
}

/// The readers that this plan evaluates for a change, for which `matters` holds.
pub fn readers<'p>(
    context: &RuleContext<'_, 'p>,
    attribute: &str,
    matters: impl Fn(&Reader<'p>) -> bool,
) -> Vec<Reader<'p>> {
    let graph = context.graph;
    let mentions = |reference: &Reference| reference.text().contains(attribute);
    let modules = graph.scopes.iter().enumerate().filter(|(id, scope)| scope.first_instance == *id);
    let is_passed_on =
        modules.filter_map(|(_, scope)| scope.module).flat_map(passed_on).any(mentions);
    // Following every block's values would cost far more than reading its references.
    let may_read = |reference: &Reference| {
        mentions(reference) || is_passed_on && !matches!(reference.target(), Target::Block(_))
    };
    let mut found = Vec::new();
    let mut add = |scope, block: &'p Block, addresses: &mut dyn Iterator<Item = String>| {
        let expressions = [&block.arguments].into_iter().chain(block.for_each.as_deref());
        if expressions.flat_map(Expression::all_references).any(may_read)
            && let Some(reader) = in_block(graph, scope, block, attribute).find(&matters)
        {
            found.extend(addresses.map(|address| Reader { address, ..reader.clone() }));
        }
    };
    // A data source is read anew by every plan.
    let evaluated = graph
        .objects
        .iter()
        .filter(|object| object.remains() && (object.is_pending() || object.is_data()));
    let evaluated: Vec<_> = evaluated.collect();
    for instances in evaluated.chunk_by(|a, b| a.change.address.block() == b.change.address.block())
    {
        if let Some(block) = instances[0].block {
            add(
                instances[0].scope,
                block,
                &mut instances.iter().map(|object| object.address().into()),
            );
        }
    }
    for (scope, block) in context.unreached() {
        add(
            scope,
            block,
            &mut std::iter::once_with(|| graph.scopes[scope].absolute(&block.address)),
        );
    }
    if found.is_empty() && is_passed_on {
        found.extend(in_outputs(context, attribute).filter(matters));
    }
    found
}

/// Each use of the attribute by a block's arguments.
pub fn in_block<'p>(
    graph: &Graph<'p>,
    scope: ModuleId,
    block: &'p Block,
    attribute: &str,
) -> impl Iterator<Item = Reader<'p>> {
    block.arguments.parts.iter().flat_map(move |(name, expression)| {
        let reads = graph.sources_of(scope, block, &[Step::Key(name.clone())]).reads;
        reads.into_iter().filter(move |read| is_of(read, attribute)).map(move |read| Reader {
            address: graph.scopes[scope].absolute(&block.address),
            location: block.location(name),
            expression,
            read,
        })
    })
}

fn in_outputs<'p>(
    context: &RuleContext<'_, 'p>,
    attribute: &str,
) -> impl Iterator<Item = Reader<'p>> {
    let graph = context.graph;
    let outputs = graph.scopes[ROOT].module.into_iter().flat_map(|module| &module.outputs);
    let changing =
        outputs.map(|(name, output)| (format!("output.{name}"), output)).filter(|(address, _)| {
            context.errored()
                || graph.plan.outputs.iter().any(|change| change.address.as_str() == address)
        });
    changing.flat_map(move |(address, output)| {
        let reads = graph.sources(ROOT, &output.expression).reads.into_iter();
        reads.filter(move |read| is_of(read, attribute)).map(move |read| Reader {
            address: address.clone(),
            location: output.location.clone(),
            expression: &output.expression,
            read,
        })
    })
}

fn is_of(read: &Read<'_>, attribute: &str) -> bool {
    read.path.iter().take(2).any(|step| step.as_key() == Some(attribute))
}

/// The references through which a value can reach a block without the block naming it.
fn passed_on(module: &Module) -> impl Iterator<Item = &Reference> {
    let named =
        module.outputs.values().chain(module.locals.values()).map(|named| &named.expression);
    named
        .chain(module.calls.values().map(|call| &call.arguments))
        .flat_map(Expression::all_references)
}
