//! The values that expressions refer to: variables, locals, outputs, module calls and resources.

use std::rc::Rc;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};

use super::model::{Configuration, Evaluator, ModuleInstance, Named};
use super::repetition::{Each, Repetition};
use crate::config::syntax::Op;
use crate::config::variables::convert_variable;
use crate::config::{Block, Data, Members, Reads, Step, Value};

impl Evaluator<'_> {
    /// Works a named value out once. One that refers to itself is opaque.
    fn named(
        &self,
        module: &Rc<ModuleInstance>,
        kind: Named,
        name: &str,
        work: impl FnOnce() -> Option<Value>,
    ) -> Value {
        let key = (kind, CompactString::from(name));
        if let Some(known) = module.values.borrow().get(&key) {
            return known.clone();
        }
        module.values.borrow_mut().insert(key.clone(), Data::Opaque.into());
        let value = self.remembering(name, || self.configuration.budget.nested(work));
        let value = value.flatten().unwrap_or(Data::Opaque.into());
        module.values.borrow_mut().insert(key, value.clone());
        value
    }

    fn observed(&self, name: &str, declaration: Option<&Block>, value: Value) -> Value {
        let flags = declaration
            .into_iter()
            .flat_map(|block| ["sensitive", "ephemeral"].map(|flag| block.arguments.get(flag)));
        let is_marked = flags.flatten().any(|flag| flag.value.op != Op::Bool(false));
        self.configuration.externals.observe(name, is_marked, &value);
        value
    }

    pub(super) fn variable(&self, module: &Rc<ModuleInstance>, name: &str) -> Value {
        self.named(module, Named::Variable, name, || {
            let declaration = module.node.merged.module.variables.get(name)?;
            let Configuration { variables, externals, budget, .. } = self.configuration;
            let mut reads = Reads::NONE;
            let mut given_as = |name: &str| match &module.call {
                None if variables.is_external(name) => Some(externals.variable(name)),
                None => variables.assigned(name, &self.world, &mut reads),
                Some((caller, call, key)) => {
                    let address = format_compact!("module.{call}");
                    let expr = self.setting(caller.node.block(&address)?, name, &mut reads)?;
                    Some(self.evaluate(
                        caller,
                        &self.instances(caller, &address).each(key.clone()),
                        expr,
                    ))
                }
            };
            // With only a part of a rename made, the value is given under the other name.
            let other = module
                .node
                .merged
                .other_name
                .get(&format_compact!("var.{name}"))
                .filter(|_| self.world.flips());
            let given = given_as(name).or_else(|| given_as(other?.strip_prefix("var.")?));
            let value = convert_variable(declaration, given, &self.world, budget).reading(&reads);
            Some(self.observed(name, Some(declaration), value))
        })
    }

    pub(super) fn local(&self, module: &Rc<ModuleInstance>, name: &str) -> Value {
        let definitions = &module.node.merged.module;
        if !module.node.has_source {
            // Plan JSON omits locals, so any of them may read any variable.
            return self.named(module, Named::Local, "", || {
                let all = definitions
                    .variables
                    .keys()
                    .map(|name| self.variable(module, name).deep_reads());
                Some(all.fold(Value::from(Data::Opaque), |value, reads| value.reading(&reads)))
            });
        }
        self.named(module, Named::Local, name, || {
            Some(self.observed(
                name,
                None,
                self.evaluate(module, &Each::NONE, &definitions.locals.get(name)?.value),
            ))
        })
    }

    fn output(&self, module: &Rc<ModuleInstance>, name: &str) -> Value {
        let value = self.named(module, Named::Output, name, || {
            let output = module.node.merged.module.outputs.get(name)?;
            let value = self.evaluate(module, &Each::NONE, &output.arguments.get("value")?.value);
            Some(self.observed(name, Some(output), value))
        });
        // An error in one output must not spoil the others.
        let data = if value.data == Data::Error { Data::Opaque } else { value.data };
        Value { data, ..value }.reading(&module.node.upgrades)
    }

    /// With `wanted`, the instances hold only that output, so the others are never evaluated.
    pub(super) fn call(
        &self,
        module: &Rc<ModuleInstance>,
        name: &str,
        wanted: Option<&str>,
    ) -> Value {
        self.named(module, Named::Call, &format!("{name}.{}", wanted.unwrap_or_default()), || {
            let outputs = |key: Option<Step>| {
                let Some(child) = self.child(module, name, key) else { return Data::Opaque.into() };
                let all = &child.node.merged.module.outputs;
                let wanted = wanted.filter(|wanted| all.contains_key(*wanted));
                let names = all.keys().filter(|name| wanted.is_none_or(|wanted| wanted == *name));
                let members: Members = names
                    .map(|name| (Arc::from(name.as_str()), self.output(&child, name)))
                    .collect();
                Value::from(Data::Map(members.into())).reading(&child.node.upgrades)
            };
            Some(
                self.instances(module, &format!("module.{name}"))
                    .collect(self.configuration.budget, outputs),
            )
        })
    }

    pub(super) fn block(&self, module: &Rc<ModuleInstance>, address: &str) -> Value {
        self.named(module, Named::Block, address, || {
            let (block, mut reads) = (module.node.block(address)?, Reads::NONE);
            let [count, for_each] =
                ["count", "for_each"].map(|name| self.setting(block, name, &mut reads));
            let repetition =
                count.map(|_| Repetition::Count).or(for_each.map(|_| Repetition::ForEach));
            let value = self.configuration.externals.block(
                &module.address,
                address,
                repetition.unwrap_or(Repetition::Single),
                &self.world,
            );
            self.configuration.budget.spend(value.children().count());
            self.configuration.budget.take(value.new_bytes());
            Some(value.reading(&reads))
        })
    }
}
