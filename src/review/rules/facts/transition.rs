//! The old and the new value of an object that lives on.

use crate::plan::{Expression, Json, has_secret};
use crate::review::catalogue::{ResourceType, select};
use crate::review::graph::Object;
use crate::review::prose::code;

/// An update. For a type that is one setting of its parent, also a create or a delete.
pub struct Transition<'g, 'p> {
    pub object: &'g Object<'p>,
    pub kind: &'static ResourceType,
    pub before: Json<'p>,
    pub after: Json<'p>,
    /// The mask of what `after` lacks.
    pub unknown: Json<'p>,
    /// What a setting is put on, if this state has it.
    pub parent: Option<&'g Object<'p>>,
}

impl<'g, 'p> Transition<'g, 'p> {
    pub(super) fn new(
        object: &'g Object<'p>,
        kind: &'static ResourceType,
        before: Json<'p>,
    ) -> Self {
        let (after, unknown) = (object.change.after(), object.change.unknown());
        Self { object, kind, before, after, unknown, parent: None }
    }

    /// Whether the top-level attribute may differ.
    pub fn touches(&self, attribute: &str) -> bool {
        self.before.get(attribute).raw() != self.after.get(attribute).raw()
            || self.unknown.get(attribute).marks_anything()
    }

    /// "`logs`" for a setting of the bucket `logs`, and "this bucket" for the bucket itself.
    pub fn target(&self) -> String {
        let link = self.kind.parents.first().filter(|_| self.kind.setting);
        let name = link.and_then(|link| self.after.dotted(&link.attribute).as_str());
        match name.filter(|name| !has_secret(name)) {
            Some(name) => code(name.rsplit('/').next().unwrap_or_default()),
            None if self.kind.setting => "its parent".into(),
            None => format!("this {}", self.kind.noun),
        }
    }

    pub fn is_unknown(&self, path: &str) -> bool {
        select(self.unknown, path).iter().any(|mask| mask.view().is_true())
    }

    /// Whether the configuration is seen to make the value from others. Providers also leave
    /// unknown what nobody sets, and that is no change.
    pub fn is_derived(&self, path: &str) -> bool {
        let mut expression = self.object.block.map(|block| &block.arguments);
        for step in path.split('.').map(|step| if step == "*" { "0" } else { step }) {
            match expression {
                Some(whole) if whole.parts.is_empty() => break,
                _ => expression = expression.and_then(|outer| outer.dotted(step)),
            }
        }
        expression.into_iter().flat_map(Expression::walk).any(|part| !part.references.is_empty())
    }
}
