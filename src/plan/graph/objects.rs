//! The objects and the module instances of a plan.

use std::borrow::Cow;

use crate::plan::{Action, Block, Change, Location, Module, ModuleCall, Step};

pub use crate::plan::model::ObjectId;
/// Position in [`super::Graph::scopes`].
pub type ModuleId = usize;

pub const ROOT: ModuleId = 0;

pub struct Object<'p, K = ()> {
    pub change: &'p Change,
    pub scope: ModuleId,
    /// None when the block is gone, or the plan has no configuration.
    pub block: Option<&'p Block>,
    /// None for a data source, and for a type that the caller does not know.
    pub kind: Option<K>,
}

impl<'p, K> Object<'p, K> {
    pub fn address(&self) -> &'p str {
        &self.change.address
    }

    pub fn action(&self) -> Action {
        self.change.action
    }

    pub fn is_data(&self) -> bool {
        self.change.address.is_data()
    }

    /// Whether it is a managed object with any action, which a read may have to wait for.
    pub fn is_pending(&self) -> bool {
        !self.is_data() && self.action() != Action::NoOp
    }

    pub fn local_block(&self) -> &'p str {
        self.change.address.local_block()
    }

    /// Whether an object will be at this address after the apply.
    pub fn remains(&self) -> bool {
        self.change.deposed.is_none() && !matches!(self.action(), Action::Delete | Action::Forget)
    }

    /// Where the argument is set, or else where the block starts.
    pub fn location(&self, argument: &str) -> Option<Location> {
        self.block?.location(argument)
    }
}

/// One instance of a module. A module without objects gets one instance without a key.
pub struct ModuleInstance<'p> {
    /// Empty at the root.
    pub path: Cow<'p, str>,
    pub name: &'p str,
    pub key: Option<Step>,
    pub parent: Option<ModuleId>,
    /// None at the root, and when the call is gone.
    pub call: Option<&'p ModuleCall>,
    pub module: Option<&'p Module>,
    /// The first instance of the same call, which stands for all of them.
    pub first_instance: ModuleId,
    /// The path without keys.
    pub config_address: String,
    /// Whether an object in or below it will be there after the apply.
    pub remains: bool,
}

impl ModuleInstance<'_> {
    /// The absolute form of an address within this instance.
    pub fn absolute(&self, local: &str) -> String {
        join(&self.path, local)
    }

    pub fn has_source(&self) -> bool {
        self.module.is_some_and(|module| module.has_source)
    }
}

pub fn join(module: &str, local: &str) -> String {
    if module.is_empty() { local.into() } else { [module, ".", local].concat() }
}
