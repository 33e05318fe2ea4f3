//! What the names in an expression mean, by where it stands.

use std::rc::Rc;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};

use super::model::{Evaluator, ModuleInstance};
use super::repetition::Each;
use crate::config::eval::{Document, Scope, evaluate};
use crate::config::syntax::Expr;
use crate::config::{Budget, Data, EditId, Read, Side, Tracer, Value};

/// Where an expression stands.
pub(super) struct Frame<'e, 'a> {
    pub evaluator: &'e Evaluator<'a>,
    pub module: &'e Rc<ModuleInstance>,
    pub each: &'e Each,
}

impl Scope for Frame<'_, '_> {
    fn budget(&self) -> &Budget {
        self.evaluator.configuration.budget
    }

    fn is_applied(&self, edit: EditId) -> bool {
        self.evaluator.world.side(Read::Edit(edit)) == Side::Head
    }

    fn is_by_entry(&self) -> bool {
        self.evaluator.world.is_by_entry
    }

    fn tracer(&self) -> Option<&Tracer> {
        self.evaluator.world.tracer.as_ref()
    }

    fn resolve(&self, names: &[CompactString], then: Option<&str>) -> (Value, usize) {
        let (evaluator, module) = (self.evaluator, self.module);
        let [root, name, rest @ ..] = names else { return (Data::Opaque.into(), names.len()) };
        let value = match (root.as_str(), name.as_str(), rest.first()) {
            ("var", ..) => evaluator.variable(module, name),
            ("local", ..) => evaluator.local(module, name),
            ("module", _, output) => {
                evaluator.call(module, name, output.map(CompactString::as_str).or(then))
            }
            ("count", "index", _) => self.each.index(),
            ("each", "key", _) => self.each.key(),
            ("each", "value", _) => self.each.value(),
            ("path", "root", _) => ".".into(),
            ("path", "module", _) => Some(module.node.dir(evaluator.world.edits))
                .filter(|dir| !dir.is_empty())
                .unwrap_or(".")
                .into(),
            ("terraform" | "tofu", "workspace", _) => evaluator
                .configuration
                .externals
                .workspace()
                .map_or(Data::Opaque.into(), Value::from),
            ("data" | "ephemeral", _, Some(label)) => {
                return (evaluator.block(module, &format_compact!("{root}.{name}.{label}")), 3);
            }
            _ => evaluator.block(module, &format_compact!("{root}.{name}")),
        };
        (value, 2)
    }

    fn document(&self, path: &str, form: Document) -> Result<Arc<Expr>, Value> {
        self.evaluator.configuration.tree.commits.document(path, form)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let marked = arguments.iter().filter(|_| name == "sensitive");
        marked.for_each(|value| self.evaluator.configuration.externals.observe("", true, value));
        None
    }

    fn short_circuits(&self) -> bool {
        self.evaluator.configuration.externals.short_circuits()
    }

    fn files_below(&self, dir: &str) -> Value {
        evaluate(&self.evaluator.configuration.tree.commits.files_below(dir), self)
    }
}
