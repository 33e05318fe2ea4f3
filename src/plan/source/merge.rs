//! Adds the source to a plan's configuration, where the two describe the same code.

use std::sync::Arc;

use compact_str::format_compact;
use foldhash::HashSet;

use super::blocks::Folder;
use super::{MAX_MODULE_DEPTH, Source, child_key, size};
use crate::plan::graph::WorkBudget;
use crate::plan::{Expression, Module, Plan, Provider, SourceGap, Target};

impl Source {
    pub(in crate::plan) fn add_to(&self, plan: &mut Plan) {
        let planned = self.as_planned(plan);
        plan.source_gaps.clone_from(&planned.gaps);
        if let Some(body) = &self.body {
            plan.errored |= body.errored;
            // Before 0.15 there is no mode, so its absence proves nothing.
            plan.destroy_mode = body.is_destroy.then_some(true);
            plan.complete = Some(plan.complete != Some(false) && !body.is_partial);
        }
        let has_only_source = plan.configuration.root.is_none();
        let budget = WorkBudget::for_plan(plan);
        let mut root = plan.configuration.root.take().unwrap_or_default();
        planned.add_to_module(&mut root, "", has_only_source, plan, &budget);
        plan.configuration.root = Some(root).filter(|root| root.has_source || !has_only_source);
        plan.source_gaps.sort();
        plan.source_gaps.dedup();
    }

    fn add_to_module(
        &self,
        module: &mut Module,
        key: &str,
        has_only_source: bool,
        plan: &mut Plan,
        budget: &WorkBudget,
    ) {
        // Each call gets a copy of what the plan lacks. Past the budget, it goes without its source.
        let fits = |folder: &&Arc<Folder>| {
            key.is_empty() || !budget.is_exceeded() && budget.keep(added_bytes(folder, module))
        };
        match self.modules.get(key).filter(fits) {
            Some(folder) if has_only_source || describes(&folder.module, module) => {
                if has_only_source {
                    module.clone_from(&folder.module)
                } else {
                    merge(module, &folder.module)
                }
                folder
                    .providers
                    .iter()
                    .for_each(|provider| add_provider(plan, key, provider, has_only_source));
            }
            Some(folder) => plan.source_gaps.push(SourceGap::Different(if folder.dir.is_empty() {
                ".".into()
            } else {
                folder.dir.clone()
            })),
            None => {}
        }
        if key.split('.').count() < MAX_MODULE_DEPTH {
            for (name, call) in &mut module.calls {
                self.add_to_module(
                    &mut call.module,
                    &child_key(key, name),
                    has_only_source,
                    plan,
                    budget,
                );
            }
        }
    }
}

/// About what a module's source adds to the plan's account of it.
fn added_bytes(folder: &Folder, planned: &Module) -> usize {
    let written = size::of_module(&folder.module) + size::of_providers(&folder.providers);
    written.saturating_sub(size::of_module(planned))
}

fn add_provider(plan: &mut Plan, key: &str, written: &Provider, has_only_source: bool) {
    let module = key
        .split('.')
        .filter(|name| !name.is_empty())
        .map(|name| format!("module.{name}"))
        .collect::<Vec<_>>()
        .join(".");
    let scope = if module.is_empty() { String::new() } else { format!("{module}:") };
    let alias = written.alias.as_ref().map(|alias| format!(".{alias}")).unwrap_or_default();
    let name = format_compact!("{scope}{}{alias}", written.name);
    if has_only_source {
        plan.configuration
            .providers
            .insert(name, Provider { module_address: module.into(), ..written.clone() });
    } else if let Some(provider) = plan.configuration.providers.get_mut(&name) {
        provider.location.clone_from(&written.location);
        provider.arguments = refined(&provider.arguments, &written.arguments);
    }
}

/// A checkout can be of another commit. Then its edges would give wrong causes, with confidence.
fn describes(source: &Module, planned: &Module) -> bool {
    let same_arguments = |written: &Expression, planned: &Expression| {
        planned.parts.iter().all(|(name, argument)| {
            let known: HashSet<_> = written
                .part(name)
                .into_iter()
                .flat_map(Expression::all_references)
                .map(|r| r.target())
                .collect();
            let is_object = |target: &Target<'_>| {
                !matches!(
                    target,
                    Target::Other | Target::EachKey | Target::EachValue | Target::CountIndex
                )
            };
            argument
                .all_references()
                .map(|reference| reference.target())
                .filter(is_object)
                .all(|target| known.contains(&target))
        })
    };
    let lasting = |module: &Module| {
        module.blocks.iter().filter(|block| !block.address.starts_with("ephemeral.")).count()
    };
    lasting(source) == lasting(planned)
        && source.calls.keys().eq(planned.calls.keys())
        && planned.blocks.iter().all(|block| {
            source
                .block(&block.address)
                .is_some_and(|written| same_arguments(&written.arguments, &block.arguments))
        })
        && planned
            .calls
            .iter()
            .all(|(name, call)| same_arguments(&source.calls[name].arguments, &call.arguments))
}

fn merge(planned: &mut Module, source: &Module) {
    let repetition = |planned: &Option<Box<Expression>>, written: &Option<Box<Expression>>| {
        let constant = planned.as_ref().and_then(|planned| planned.constant.clone());
        written.as_deref().map(|written| Box::new(Expression { constant, ..written.clone() }))
    };
    for block in &mut planned.blocks {
        let Some(written) = source.block(&block.address) else { continue };
        block.arguments = refined(&block.arguments, &written.arguments);
        block.count = repetition(&block.count, &written.count);
        block.for_each = repetition(&block.for_each, &written.for_each);
        block.origin.clone_from(&written.origin);
    }
    for (name, call) in &mut planned.calls {
        let written = &source.calls[name];
        call.arguments = refined(&call.arguments, &written.arguments);
        call.count = repetition(&call.count, &written.count);
        call.for_each = repetition(&call.for_each, &written.for_each);
        call.origin.clone_from(&written.origin);
    }
    for (name, output) in &mut planned.outputs {
        let Some(written) = source.outputs.get(name) else { continue };
        output.expression = refined(&output.expression, &written.expression);
        output.location.clone_from(&written.location);
    }
    // Before 0.15 plan JSON has no such flag.
    for (name, variable) in &mut planned.variables {
        variable.sensitive |= source.variables.get(name).is_some_and(|written| written.sensitive);
    }
    planned.locals.clone_from(&source.locals);
    planned.destroy_provisioners.clone_from(&source.destroy_provisioners);
    planned.has_source = true;
}

/// The source's finer references, with the plan's constants.
fn refined(planned: &Expression, written: &Expression) -> Expression {
    let part = |(name, inner): &(compact_str::CompactString, Expression)| {
        // Plan JSON writes a block that can appear only once without a position.
        let twin = planned
            .part(name)
            .or_else(|| (name == "0" && planned.constant.is_none()).then_some(planned));
        (name.clone(), twin.map_or_else(|| inner.clone(), |twin| refined(twin, inner)))
    };
    Expression {
        references: written.references.clone(),
        constant: planned.constant.clone(),
        is_from_source: false,
        parts: written.parts.iter().map(part).collect(),
        volatile: written.volatile,
        line: written.line,
    }
}
