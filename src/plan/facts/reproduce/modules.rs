//! The modules as they were planned. One without source is as plan JSON outlines it: each expression
//! is an opaque value that may have read any of its references.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;

use crate::config::syntax::{Expr, Op};
use crate::config::{self, Argument, PlannedModule};
use crate::plan::graph::Graph;
use crate::plan::{Expression, Module, Source, Target};

/// A module by the dotted names of its calls: its source where that is what was planned.
pub fn planned_module<'a>(
    graph: &Graph<'_>,
    source: &'a Source,
    key: &str,
) -> Option<PlannedModule<'a>> {
    let mut calls = key.split('.').filter(|name| !name.is_empty());
    let module = calls.try_fold(graph.plan.configuration.root.as_ref()?, |module, name| {
        module.calls.get(name).map(|call| &call.module)
    })?;
    Some(match source.as_planned(graph.plan).module(key).filter(|_| module.has_source) {
        Some((module, files)) => PlannedModule { module: module.clone(), files: Some(files) },
        None => PlannedModule { module: outline(module).into(), files: None },
    })
}

fn outline(module: &Module) -> config::Module {
    let blocks = module.blocks.iter().map(|block| {
        (block.address.clone(), self::block(&block.arguments, [&block.count, &block.for_each]))
    });
    let call = |name: &CompactString, call: &crate::plan::ModuleCall| {
        let mut block = block(&call.arguments, [&call.count, &call.for_each]);
        block.arguments.insert(
            "source".into(),
            argument(Expr::leaf(Op::String(call.source.as_str().into()), 0)),
        );
        (name.clone(), block)
    };
    let single = |name: &str, expr: Expr| config::Block {
        arguments: [(name.into(), argument(expr))].into(),
        ..config::Block::default()
    };
    let variables = module
        .variables
        .keys()
        .map(|name| (name.clone(), single("default", Expr::leaf(Op::Opaque, 0))));
    let outputs = module
        .outputs
        .iter()
        .map(|(name, output)| (name.clone(), single("value", opaque(&output.expression))));
    config::Module {
        resources: blocks.collect(),
        calls: module.calls.iter().map(|(name, it)| call(name, it)).collect(),
        variables: variables.collect(),
        outputs: outputs.collect(),
        ..config::Module::default()
    }
}

fn block(
    arguments: &Expression,
    [count, for_each]: [&Option<Box<Expression>>; 2],
) -> config::Block {
    let repetition = [("count", count), ("for_each", for_each)]
        .into_iter()
        .filter_map(|(name, keys)| Some((name, keys.as_deref()?)));
    let all = arguments.parts.iter().map(|(name, part)| (name.as_str(), part)).chain(repetition);
    let arguments: BTreeMap<_, _> =
        all.map(|(name, expression)| (name.into(), argument(opaque(expression)))).collect();
    config::Block { arguments, ..config::Block::default() }
}

fn argument(value: Expr) -> Argument {
    Argument { file: Arc::default(), line: 0, value: value.into() }
}

/// A call of a function that does not exist. Other objects are left out: those are for guessing.
fn opaque(expression: &Expression) -> Expr {
    let operand = |reference: &crate::plan::Reference| {
        let names: [&str; 2] = match reference.target() {
            Target::Variable(name) => ["var", name],
            Target::Local(name) => ["local", name],
            Target::Module(name) => ["module", name],
            Target::EachValue => ["each", "value"],
            _ => return None,
        };
        Some(Expr::leaf(Op::Traversal(names.map(Into::into).into()), 0))
    };
    Expr {
        op: Op::Call { name: "".into(), expands: false },
        operands: expression.all_references().filter_map(operand).collect(),
        line: 0,
    }
}
