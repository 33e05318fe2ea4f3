//! The variables, locals and outputs that an expression can get its value from.

use compact_str::CompactString;
use foldhash::HashSet;

use super::TrialContext;
use crate::config::Argument;
use crate::config::syntax::{Expr, Op};
use crate::plan::graph::ModuleId;
use crate::plan::redact::is_secret_name;

#[derive(Default)]
pub struct Definitions<'b> {
    /// Nearest first, each with its module.
    pub variables: Vec<(ModuleId, CompactString)>,
    /// The locals, outputs, inputs of calls and defaults, each with the module that it is written in.
    pub definitions: Vec<(ModuleId, &'b Argument)>,
    pub reads_a_resource: bool,
    pub is_sensitive: bool,
}

impl<'b> TrialContext<'b, '_, '_> {
    /// `arguments` count among the definitions.
    pub(super) fn definitions_behind(
        &self,
        scope: ModuleId,
        arguments: impl IntoIterator<Item = &'b Argument>,
    ) -> Definitions<'b> {
        let definitions = arguments.into_iter().map(|argument| (scope, argument)).collect();
        let mut behind = Definitions { definitions, ..Definitions::default() };
        let (mut seen, mut next) = (HashSet::default(), 0);
        while let Some(&(scope, argument)) = behind.definitions.get(next) {
            next += 1;
            for expr in argument.value.walk().take_while(|_| self.budget.spend(1)) {
                behind.is_sensitive |=
                    matches!(&expr.op, Op::Call { name, .. } if name == "sensitive");
                let names = expr.names();
                let length = if names.first().is_some_and(|it| it == "module") { 3 } else { 2 };
                if names.len() > 1 && seen.insert((scope, &names[..length.min(names.len())])) {
                    self.follow(scope, expr, &mut behind);
                }
            }
        }
        behind
    }

    fn follow(&self, scope: ModuleId, expr: &Expr, behind: &mut Definitions<'b>) -> Option<()> {
        let (module, [kind, name, rest @ ..]) = (self.module(scope)?, expr.names()) else {
            return None;
        };
        match kind.as_str() {
            "local" => {
                behind.is_sensitive |= is_secret_name(name);
                behind.definitions.push((scope, module.locals.get(name)?));
            }
            "var" => {
                let declared = &module.variables.get(name)?.arguments;
                let flags = ["sensitive", "ephemeral"].map(|flag| declared.get(flag));
                behind.is_sensitive |= is_secret_name(name)
                    || flags.into_iter().flatten().any(|flag| flag.value.op != Op::Bool(false));
                behind.variables.push((scope, name.clone()));
                let given = self.call_of(scope).and_then(|(caller, call)| {
                    Some((caller, self.block(caller, &call)?.arguments.get(name)?))
                });
                behind.definitions.push(given.or_else(|| Some((scope, declared.get("default")?)))?);
            }
            "module" => {
                let (name, _) = self.graph.scopes[scope].module?.calls.get_key_value(name)?;
                let child = *self.graph.calls(scope, name).first()?;
                let outputs = self.module(child)?.outputs.iter();
                let read = outputs.filter(|(name, _)| rest.first().is_none_or(|it| it == *name));
                let values = read.filter_map(|(_, output)| output.arguments.get("value"));
                behind.definitions.extend(values.map(|value| (child, value)));
            }
            _ => {
                let is_resource = module.resources.contains_key(&*format!("{kind}.{name}"));
                behind.reads_a_resource |= is_resource || kind == "data";
            }
        }
        Some(())
    }
}
