//! Whose code a module instance runs, and whether the user can edit it.

use foldhash::HashMap;

use super::{Graph, ModuleId, Symbol};
use crate::plan::{Location, ModuleCall, Target, join_paths};

impl<'p, K: Copy> Graph<'p, K> {
    /// Whether the user can edit the module's code: every call on the way to it has a local source.
    pub fn is_editable(&self, scope: ModuleId) -> bool {
        self.enclosing(scope).filter_map(|scope| self.scopes[scope].call).all(ModuleCall::is_local)
    }

    /// The outermost call of a downloaded module around a scope, which is the last that the user wrote.
    pub fn downloaded_call(&self, scope: ModuleId) -> Option<ModuleId> {
        let is_downloaded =
            |&scope: &ModuleId| self.scopes[scope].call.is_some_and(|call| !call.is_local());
        self.enclosing(scope).filter(is_downloaded).last()
    }

    /// For a place inside a downloaded module: the line of the user's call that sets the first of
    /// these inputs, or else the call's own.
    pub fn call_site(
        &self,
        scope: ModuleId,
        inputs: impl IntoIterator<Item = Symbol<'p>>,
    ) -> Option<Location> {
        let scope = &self.scopes[self.downloaded_call(scope)?];
        let call = scope.call?;
        let argument = inputs.into_iter().find_map(|input| match input.target {
            Target::Variable(name)
                if self.scopes[input.scope].first_instance == scope.first_instance =>
            {
                call.arguments.part(name)
            }
            _ => None,
        });
        Some(call.origin.as_ref()?.at(argument.map_or(0, |argument| argument.line)))
    }

    /// Whether no other module instance runs the same code.
    pub fn is_only_use(&self, scope: ModuleId) -> bool {
        let uses = self.uses_of_code.get_or_init(|| {
            let mut uses = HashMap::default();
            (0..self.scopes.len())
                .for_each(|scope| *uses.entry(self.code_of(scope)).or_default() += 1);
            uses
        });
        uses[&self.code_of(scope)] == 1
    }

    /// The same for calls of the same code, so that one edit of a module counts once.
    pub fn code_of(&self, scope: ModuleId) -> String {
        let scope = &self.scopes[scope];
        match (scope.call, scope.parent) {
            (Some(call), Some(parent)) if call.is_local() => {
                join_paths(&self.code_of(parent), &call.source)
            }
            (Some(call), _) if !call.source.is_empty() => format!("<{}>", call.source),
            _ => scope.config_address.clone(),
        }
    }
}
