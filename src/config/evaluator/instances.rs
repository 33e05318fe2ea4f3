//! The instances of modules and resources: whether they exist, and their arguments.

use std::cell::RefCell;
use std::rc::Rc;

use compact_str::format_compact;

use super::frame::Frame;
use super::model::{Configuration, Evaluator, ModuleInstance};
use super::repetition::{Each, Instances, Repetition};
use crate::config::eval::evaluate;
use crate::config::syntax::Expr;
use crate::config::{Address, Block, Data, Read, Reads, Step, Value, World, split_calls};

impl<'a> Evaluator<'a> {
    pub fn new(configuration: Configuration<'a>, world: World) -> Self {
        let root = ModuleInstance::new(String::new(), configuration.tree.root.clone(), None);
        let held = configuration.budget.holder();
        Self { configuration, world, root, instances: RefCell::default(), held }
    }

    /// An argument of one resource instance, whether or not that exists here. Null if it is not set.
    pub fn argument(&self, address: &Address, name: &str) -> Value {
        let Some(module) = self.module_at(address.module()) else { return Data::Opaque.into() };
        let Some(block) = module.node.block(address.local_block()) else {
            return Value::from(Data::Error).reading(&module.node.upgrades);
        };
        let each = self.instances(&module, address.local_block()).each(address.key());
        let value = block
            .arguments
            .get(name)
            .map(|argument| self.evaluate(&module, &each, &argument.value));
        value.unwrap_or(Data::Null.into()).reading(&module.node.upgrades)
    }

    /// An argument of one of the root module's providers.
    pub fn provider_argument(&self, provider: &str, name: &str) -> Value {
        let argument = self
            .root
            .node
            .merged
            .module
            .providers
            .get(provider)
            .and_then(|block| block.arguments.get(name));
        argument.map_or(Data::Null.into(), |argument| {
            self.evaluate(&self.root, &Each::NONE, &argument.value)
        })
    }

    /// An expression as if it were a local of a module instance.
    pub fn evaluate_in(&self, module: &str, expr: &Expr) -> Value {
        let module = self.module_at(module);
        module.map_or(Data::Opaque.into(), |module| self.evaluate(&module, &Each::NONE, expr))
    }

    /// A resource or a module call of a module instance, with `true` in place of each instance.
    pub fn keys(&self, module: &str, block: &str) -> Value {
        let Some(module) = self.module_at(module) else { return Data::Opaque.into() };
        let (instances, budget) = (self.instances(&module, block), self.configuration.budget);
        budget.expression(|| instances.collect(budget, |_| Data::Bool(true).into()))
    }

    /// Whether the configuration has this resource instance.
    pub fn exists(&self, address: &Address) -> Value {
        let (mut module, mut reads) = (self.root.clone(), Reads::NONE);
        for call in address.calls() {
            let exists = self.has(&module, &format_compact!("module.{}", call.name), call.key());
            reads.add(&exists.reads);
            match (exists.data, self.child(&module, call.name, call.key())) {
                (Data::Bool(true), Some(child)) => module = child,
                // A downloaded module that only the base calls has whatever the state says it has.
                (data, _) => return Value { data, reads },
            }
        }
        self.has(&module, address.local_block(), address.key()).reading(&reads)
    }

    fn has(&self, module: &Rc<ModuleInstance>, block: &str, key: Option<Step>) -> Value {
        let mut reads = module.node.upgrades.clone();
        let mut is_declared = module.node.block(block).is_some();
        if let Some(&(side, edit)) = module.node.merged.only_in.get(block) {
            reads.add(&Read::Edit(edit).into());
            is_declared = self.world.side(Read::Edit(edit)) == side;
        }
        let exists = if is_declared {
            self.instances(module, block).has(key)
        } else {
            Data::Bool(false).into()
        };
        exists.reading(&reads)
    }

    fn module_at(&self, path: &str) -> Option<Rc<ModuleInstance>> {
        let known = self.instances.borrow().get(path).cloned();
        known.or_else(|| {
            split_calls(path).try_fold(self.root.clone(), |module, call| {
                self.child(&module, call.name, call.key())
            })
        })
    }

    pub(super) fn child(
        &self,
        parent: &Rc<ModuleInstance>,
        name: &str,
        key: Option<Step>,
    ) -> Option<Rc<ModuleInstance>> {
        let dot = if parent.address.is_empty() { "" } else { "." };
        let brackets = key.as_ref().map(Step::bracketed).unwrap_or_default();
        let address = format!("{}{dot}module.{name}{brackets}", parent.address);
        let node = self.configuration.tree.child(&parent.node, name)?;
        let new = |address: &String| {
            let call = Some((parent.clone(), name.into(), key));
            self.remembering(address, || ModuleInstance::new(address.clone(), node, call))
        };
        Some(self.instances.borrow_mut().entry(address).or_insert_with_key(new).clone())
    }

    pub(super) fn evaluate(&self, module: &Rc<ModuleInstance>, each: &Each, expr: &Expr) -> Value {
        evaluate(expr, &Frame { evaluator: self, module, each })
    }

    /// A block's argument, unless it is not set in this world. What decided that goes into `reads`.
    pub(super) fn setting<'b>(
        &self,
        block: &'b Block,
        name: &str,
        reads: &mut Reads,
    ) -> Option<&'b Expr> {
        self.world.pick(&block.arguments.get(name)?.value, reads)
    }

    pub(super) fn instances(&self, module: &Rc<ModuleInstance>, address: &str) -> Instances {
        if let Some(known) = module.instances.borrow().get(address) {
            return known.clone();
        }
        module.instances.borrow_mut().insert(address.into(), Instances::opaque());
        let instances = self.remembering(address, || self.repetition(module, address));
        module.instances.borrow_mut().insert(address.into(), instances.clone());
        instances
    }

    fn repetition(&self, module: &Rc<ModuleInstance>, address: &str) -> Instances {
        let (block, mut reads) = (module.node.block(address), Reads::NONE);
        let settings = [
            (Repetition::Count, "count"),
            (Repetition::ForEach, "for_each"),
            (Repetition::Single, "lifecycle.enabled"),
        ];
        let set = settings
            .map(|(repetition, name)| Some((repetition, self.setting(block?, name, &mut reads)?)));
        let (repetition, value) = match set.into_iter().flatten().next() {
            Some((repetition, expr)) => (repetition, self.evaluate(module, &Each::NONE, expr)),
            None => (Repetition::Single, Data::Bool(true).into()),
        };
        Instances::new(repetition, value.reading(&reads), self.configuration.budget)
    }
}
