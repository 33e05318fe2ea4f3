//! About the memory that the references of a configuration take.

use crate::plan::{Block, Expression, Module, Provider, Reference};

/// An entry of a module, beside its expressions.
const ENTRY_BYTES: usize = size_of::<Block>();

fn of_references(references: &[Reference]) -> usize {
    references.iter().map(|it| size_of::<Reference>() + it.text().len()).sum()
}

pub fn of_expression(expression: &Expression) -> usize {
    let references = of_references(&expression.references);
    let constant = expression.constant.as_ref().map_or(0, |it| it.view().raw().len());
    let parts = expression.parts.iter().map(|(name, part)| name.len() + of_expression(part));
    size_of::<(String, Expression)>() + references + constant + parts.sum::<usize>()
}

/// Without the modules that it calls.
pub fn of_module(module: &Module) -> usize {
    let Module { blocks, calls, variables, outputs, locals, .. } = module;
    let entries = blocks.len() + calls.len() + variables.len() + outputs.len() + locals.len();
    let of_blocks = blocks.iter().map(|it| (&it.count, &it.for_each, &it.origin, &it.depends_on));
    let of_calls = calls.values().map(|it| (&it.count, &it.for_each, &it.origin, &it.depends_on));
    let meta_arguments = of_blocks.chain(of_calls).map(|(count, for_each, origin, depends_on)| {
        let lifecycle = origin.iter().flat_map(|it| it.triggers.iter().chain(&it.conditions));
        let all = count.as_deref().into_iter().chain(for_each.as_deref()).chain(lifecycle);
        all.map(of_expression).sum::<usize>() + of_references(depends_on)
    });
    let locals = locals.values().map(|local| &local.expression);
    let expressions = module.expressions().chain(locals).map(of_expression);
    let awaited = outputs.values().map(|output| of_references(&output.depends_on));
    entries * ENTRY_BYTES + expressions.chain(meta_arguments).chain(awaited).sum::<usize>()
}

pub fn of_providers(providers: &[Provider]) -> usize {
    providers.iter().map(|it| size_of::<Provider>() + of_expression(&it.arguments)).sum()
}
