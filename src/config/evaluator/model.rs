//! What an evaluator is given, and what it remembers.

use std::cell::RefCell;
use std::rc::Rc;

use compact_str::CompactString;
use foldhash::HashMap;

use super::repetition::{Instances, Repetition};
use crate::config::ledger::Held;
use crate::config::tree::ModuleNode;
use crate::config::{Budget, RootVariables, Step, Tree, Value, World};

/// About what a module instance takes, or one of its values in a table that has room to grow.
const ENTRY_BYTES: usize = 320;

/// What the configuration reads and does not define.
pub trait Externals {
    /// A resource or data block with all its instances. `module` is the module instance's address.
    fn block(&self, module: &str, block: &str, repetition: Repetition, world: &World) -> Value;

    /// A root variable that no file accounts for.
    fn variable(&self, name: &str) -> Value;

    fn workspace(&self) -> Option<&str>;

    /// Is told of each variable, local and output that is evaluated, and of what `sensitive()` marks.
    fn observe(&self, name: &str, is_marked: bool, value: &Value);

    /// See [`crate::config::eval::Scope::short_circuits`].
    fn short_circuits(&self) -> bool;
}

/// What every world shares.
#[derive(Clone, Copy)]
pub struct Configuration<'a> {
    pub tree: &'a Tree<'a>,
    pub variables: &'a RootVariables<'a>,
    pub externals: &'a dyn Externals,
    pub budget: &'a Budget,
}

pub struct Evaluator<'a> {
    pub(super) configuration: Configuration<'a>,
    pub(super) world: World,
    pub(super) root: Rc<ModuleInstance>,
    pub(super) instances: RefCell<HashMap<String, Rc<ModuleInstance>>>,
    /// The memory of all that it remembers.
    pub(super) held: Held,
}

pub(super) struct ModuleInstance {
    pub(super) address: String,
    pub(super) node: Rc<ModuleNode>,
    /// The caller, the call's name, and this instance's key.
    pub(super) call: Option<(Rc<ModuleInstance>, CompactString, Option<Step>)>,
    pub(super) values: RefCell<HashMap<(Named, CompactString), Value>>,
    pub(super) instances: RefCell<HashMap<CompactString, Instances>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Named {
    Variable,
    Local,
    Output,
    Block,
    /// A module call's value, by its name and the one output that is wanted.
    Call,
}

impl Evaluator<'_> {
    /// The memory that dropping it frees.
    pub fn bytes(&self) -> usize {
        self.held.bytes()
    }

    /// Works out something that is then remembered under a name.
    pub(super) fn remembering<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let budget = self.configuration.budget;
        budget.caching(&self.held, || {
            budget.take(ENTRY_BYTES + 2 * name.len());
            work()
        })
    }
}

impl ModuleInstance {
    pub fn new(
        address: String,
        node: Rc<ModuleNode>,
        call: Option<(Rc<Self>, CompactString, Option<Step>)>,
    ) -> Rc<Self> {
        Self { address, node, call, values: RefCell::default(), instances: RefCell::default() }
            .into()
    }
}
