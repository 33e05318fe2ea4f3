//! What an edit must not do to the configuration, apart from its objects.

use super::TrialContext;
use super::trial::Edited;
use crate::config::syntax::{Expr, Op};
use crate::config::{Data, Evaluator, Value};
use crate::plan::graph::{ModuleId, ROOT};

impl TrialContext<'_, '_, '_> {
    /// Whether no edited local, output or input is an error, or fails its variable's validation.
    pub(super) fn is_valid(&self, edited: &Edited, evaluator: &Evaluator<'_>) -> bool {
        let scopes = &self.graph.scopes;
        let is_valid_in = |scope: ModuleId| {
            let (new, old) = (edited.source.module(&self.key(scope))?.0, self.module(scope)?);
            let locals = new.locals.iter().map(|(name, it)| (Some(it), old.locals.get(name)));
            let outputs = new.outputs.iter().map(|(name, it)| {
                (
                    it.arguments.get("value"),
                    old.outputs.get(name).and_then(|it| it.arguments.get("value")),
                )
            });
            let mut changed = locals.chain(outputs).filter_map(|(new, old)| {
                new.filter(|new| old.is_none_or(|old| old.value != new.value))
            });
            Some(changed.all(|it| {
                evaluator.evaluate_in(&scopes[scope].path, &it.value).data != Data::Error
            }))
        };
        let has_valid_inputs = |scope: ModuleId| {
            let (caller, name) = (scopes[scope].parent?, scopes[scope].name);
            let new = &edited.source.module(&self.key(caller))?.0.calls.get(name)?.arguments;
            let old = &self.module(caller)?.calls.get(name)?.arguments;
            let declared = &edited.source.module(&self.key(scope))?.0.variables;
            let is_rekeyed = old.contains_key("count") != new.contains_key("count");
            let changed = new
                .iter()
                .filter(|(name, it)| old.get(*name).is_none_or(|old| old.value != it.value));
            let mut inputs = changed.filter_map(|(name, _)| Some((name, declared.get(name)?)));
            let value = |expr: &Expr| evaluator.evaluate_in(&scopes[scope].path, expr).data;
            Some(
                is_rekeyed
                    || inputs.all(|(name, variable)| {
                        let rules = variable
                            .arguments
                            .get("validation")
                            .into_iter()
                            .flat_map(|it| &it.value.operands);
                        let mut conditions = rules
                            .flat_map(Expr::members)
                            .filter(|(key, _)| key.as_str() == Some("condition"));
                        value(&Expr::leaf(Op::Traversal(vec!["var".into(), name.clone()]), 0))
                            != Data::Error
                            && conditions.all(|(_, it)| {
                                !matches!(value(it), Data::Bool(false) | Data::Error)
                            })
                    }),
            )
        };
        let is_edited = |scope: ModuleId| self.is_edited(&edited.source, scope);
        (0..scopes.len()).filter(|&scope| scopes[scope].remains).all(|scope| {
            (!is_edited(scope) || is_valid_in(scope) != Some(false))
                && (!scopes[scope].parent.is_some_and(is_edited)
                    || has_valid_inputs(scope) != Some(false))
        })
    }

    /// How many instances the edit adds. None if a `count` or `for_each` is no longer known.
    pub(super) fn gained(&self, evaluator: &Evaluator<'_>) -> Option<usize> {
        let (planned, mut gained) = (self.planned(), 0);
        for (id, scope) in self.graph.scopes.iter().enumerate() {
            let Some(module) = scope.module.filter(|_| scope.remains || id == ROOT) else {
                continue;
            };
            let calls = module.calls.keys().map(|name| format!("module.{name}"));
            for block in module.blocks.iter().map(|block| block.address.to_string()).chain(calls) {
                let [was, is] =
                    [planned.keys(&scope.path, &block), evaluator.keys(&scope.path, &block)];
                if was != is {
                    gained += Some(is)
                        .filter(Value::is_wholly_known)?
                        .walk()
                        .count()
                        .checked_sub(was.walk().count())?
                        .max(1);
                }
            }
        }
        Some(gained)
    }
}
