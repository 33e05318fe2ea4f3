//! The modules of a configuration, each merged with its base when it is first needed.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use foldhash::HashMap;

use super::diff::{Merged, note_unshared};
use super::syntax::Op;
use super::{
    Address, Block, Commits, EditId, Module, Read, Reads, RootCode, Side, SourceFile, World,
    is_local_source, join_paths,
};

/// A module as it was planned.
pub struct PlannedModule<'a> {
    pub module: Arc<Module>,
    /// None where only plan JSON describes it, which omits its locals.
    pub files: Option<&'a [SourceFile]>,
}

/// Gives a module by the dotted names of the calls that lead to it. The root's key is empty.
pub type Modules<'a> = dyn Fn(&str) -> Option<PlannedModule<'a>> + 'a;

/// One module call, for all its instances.
pub struct ModuleNode {
    pub merged: Rc<Merged>,
    /// The edits of `source` and `version` above it. They replace code of which only the new
    /// version is at hand, so they may have changed any value in it.
    pub upgrades: Reads,
    pub has_source: bool,
    key: String,
    /// Its folder in the base and in the head, if it is the repository's own.
    dirs: Option<[String; 2]>,
    /// Set below a call that now names another local module.
    only: Option<EditId>,
    children: RefCell<HashMap<CompactString, Option<Rc<ModuleNode>>>>,
}

/// A module's folder on each commit, and the one edit that all their differences are put down to.
type MergeKey = ([String; 2], Option<EditId>);

pub struct Tree<'a> {
    pub commits: &'a Commits<'a>,
    pub root: Rc<ModuleNode>,
    modules: &'a Modules<'a>,
    merged: RefCell<HashMap<MergeKey, Rc<Merged>>>,
    upgrades: RefCell<Reads>,
}

impl<'a> Tree<'a> {
    pub fn new(commits: &'a Commits<'a>, modules: &'a Modules<'a>, code: RootCode) -> Self {
        let (dirs, upgrades) = match code {
            RootCode::Local(dir) => (Some([dir.clone(), dir]), Reads::NONE),
            RootCode::Downloaded(upgrades) => (None, upgrades),
        };
        let empty = || {
            Rc::new(ModuleNode::new(Rc::default(), false, String::new(), None, None, Reads::NONE))
        };
        let mut tree = Self {
            commits,
            root: empty(),
            modules,
            merged: RefCell::default(),
            upgrades: RefCell::default(),
        };
        tree.root = tree.node(String::new(), dirs, None, upgrades).unwrap_or_else(empty);
        tree
    }

    pub fn child(&self, parent: &ModuleNode, name: &str) -> Option<Rc<ModuleNode>> {
        if let Some(known) = parent.children.borrow().get(name) {
            return known.clone();
        }
        let child = parent
            .merged
            .module
            .calls
            .get(name)
            .and_then(|call| self.load_child(parent, name, call));
        parent.children.borrow_mut().insert(name.into(), child.clone());
        child
    }

    fn load_child(&self, parent: &ModuleNode, name: &str, call: &Block) -> Option<Rc<ModuleNode>> {
        let address = format_compact!("module.{name}");
        let is_old =
            parent.merged.only_in.get(&address).is_some_and(|(side, _)| *side == Side::Base);
        if let Some(new) = parent.merged.other_name.get(&address).filter(|_| is_old) {
            return self.child(parent, new.strip_prefix("module.")?);
        }
        let source = &call.arguments.get("source")?.value;
        let [old, new] = [World::BASE, World::HEAD]
            .map(|world| world.pick(source, &mut { Reads::NONE })?.as_str());
        let edit_of = |name: &str| match call.arguments.get(name)?.value.op {
            Op::Edited(edit) => Some(edit),
            _ => None,
        };
        let edit = edit_of("source").or_else(|| edit_of("version"));
        let key =
            if parent.key.is_empty() { name.into() } else { format!("{}.{name}", parent.key) };
        let dirs = match (&parent.dirs, old, new) {
            (Some([old_dir, new_dir]), Some(old), Some(new))
                if is_local_source(old) && is_local_source(new) =>
            {
                [join_paths(old_dir, old), join_paths(new_dir, new)]
            }
            _ => {
                let upgrades = parent.upgrades.iter().chain(edit.map(Read::Edit)).collect();
                return self.node(key, None, None, upgrades);
            }
        };
        // A folder that only moved keeps its own edits. Naming another module is one edit.
        let is_other_module =
            |_: &EditId| self.commits.head.is_some_and(|head| !head.names_in(&dirs[0]).is_empty());
        let only = parent.only.or(edit.filter(is_other_module));
        let is_new =
            |_: &EditId| self.commits.base.is_some_and(|it| it.names_in(&dirs[1]).is_empty());
        let to_new_module = edit.filter(|_| edit == only).filter(is_new);
        self.commits.edits().forwarding.extend(to_new_module);
        self.node(key, Some(dirs), only, parent.upgrades.clone())
    }

    fn node(
        &self,
        key: String,
        dirs: Option<[String; 2]>,
        only: Option<EditId>,
        upgrades: Reads,
    ) -> Option<Rc<ModuleNode>> {
        self.upgrades.borrow_mut().add(&upgrades);
        let planned = (self.modules)(&key);
        let has_source = planned.as_ref().is_none_or(|planned| planned.files.is_some());
        let merged = match (dirs.as_ref().filter(|_| has_source), planned) {
            (Some(dirs), Some(planned)) => {
                let mut cache = self.merged.borrow_mut();
                cache
                    .entry((dirs.clone(), only))
                    .or_insert_with(|| self.merge(dirs, planned, only).into())
                    .clone()
            }
            // Only the base calls it.
            (Some([dir, _]), None) => {
                self.unshared(self.commits.base_module(dir, &[])?.into(), Side::Base).into()
            }
            (None, planned) => Merged::unedited(planned?.module).into(),
        };
        Some(ModuleNode::new(merged, has_source, key, dirs, only, upgrades).into())
    }

    fn merge(
        &self,
        [old_dir, new_dir]: &[String; 2],
        planned: PlannedModule<'_>,
        only: Option<EditId>,
    ) -> Merged {
        let files = planned.files.unwrap_or_default();
        // Terragrunt plans a copy, and lines are wanted in the original.
        let relocated = (planned.module.dir != *new_dir)
            .then(|| Module::parse_within(new_dir, files, &self.commits.budget).ok())
            .flatten();
        let head = relocated.map_or(planned.module, Arc::new);
        let is_in_folder =
            |path: &String| path.rsplit_once('/').map_or("", |(dir, _)| dir) == new_dir;
        let is_changed = self
            .commits
            .base
            .is_some_and(|base| old_dir != new_dir || base.changed().iter().any(is_in_folder));
        match is_changed.then(|| self.commits.base_module(old_dir, files)) {
            Some(Some(base)) => Merged::of(&base, &head, &mut self.commits.edits(), only),
            Some(None) => self.unshared(head, Side::Head),
            None => Merged::unedited(head),
        }
    }

    /// A module that only one commit calls.
    fn unshared(&self, module: Arc<Module>, side: Side) -> Merged {
        note_unshared([&module, &Module::default()], side, |_| false, &mut self.commits.edits());
        Merged::unedited(module)
    }

    /// Whether the edit is among some module's [`ModuleNode::upgrades`]. No world can undo such an edit.
    pub fn is_upgrade(&self, edit: EditId) -> bool {
        self.upgrades.borrow().contains(Read::Edit(edit))
    }

    /// The module that an address lies in.
    pub fn node_of(&self, calls: &str) -> Option<Rc<ModuleNode>> {
        super::split_calls(calls)
            .try_fold(self.root.clone(), |node, call| self.child(&node, call.name))
    }

    /// The edit of the `moved` block that takes an object from this address.
    pub fn edit_of_move(&self, old: &Address) -> Option<EditId> {
        let mut modules = [""].into_iter().chain(old.calls().map(|call| call.path));
        let edit = modules.find_map(|module| {
            let node = self.node_of(module).filter(|node| node.only.is_none())?;
            node.merged.new_moves.edit_for(old[module.len()..].trim_start_matches('.'))
        })?;
        Some(self.commits.edits().add(edit))
    }

    /// The address that an object had in the base, if a block or a call on its way is renamed.
    pub fn address_in_base(&self, address: &Address) -> Option<String> {
        let old_name = |node: &ModuleNode, name: CompactString| {
            let is_new =
                node.merged.only_in.get(&name).is_some_and(|(side, _)| *side == Side::Head);
            node.merged.other_name.get(&name).filter(|_| is_new).cloned().unwrap_or(name)
        };
        let (mut node, mut old) = (self.root.clone(), String::new());
        for call in address.calls() {
            old.extend([
                &*old_name(&node, format_compact!("module.{}", call.name)),
                call.key_text,
                ".",
            ]);
            node = self.child(&node, call.name)?;
        }
        old.extend([&*old_name(&node, address.local_block().into()), address.key_text()]);
        (old != address.as_str()).then_some(old)
    }
}

impl ModuleNode {
    fn new(
        merged: Rc<Merged>,
        has_source: bool,
        key: String,
        dirs: Option<[String; 2]>,
        only: Option<EditId>,
        upgrades: Reads,
    ) -> Self {
        Self { merged, upgrades, has_source, key, dirs, only, children: RefCell::default() }
    }

    /// A resource, or a module call as `module.NAME`.
    pub fn block(&self, address: &str) -> Option<&Block> {
        let module = &self.merged.module;
        address
            .strip_prefix("module.")
            .map_or_else(|| module.resources.get(address), |name| module.calls.get(name))
    }

    /// What `path.module` is on one side.
    pub fn dir(&self, side: Side) -> &str {
        self.dirs.as_ref().map_or(&self.merged.module.dir, |dirs| &dirs[side as usize])
    }
}
