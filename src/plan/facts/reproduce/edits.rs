//! Edits that are found by looking at the configuration, and not by evaluating a value:
//! `depends_on`, `lifecycle`, and a module's version.

use std::sync::Arc;

use compact_str::CompactString;

use super::compare::select;
use super::reproducer::Reproducer;
use crate::config::syntax::{Expr, Op};
use crate::config::{EditId, Read, Reads, Side, SourceFile, World};
use crate::plan::facts::{Evidence, Reason};
use crate::plan::graph::ObjectId;
use crate::plan::{Address, Leaf, Path, Target};

/// A reference that an edit brings into an argument.
#[derive(Clone)]
pub struct NewReference {
    pub edit: EditId,
    /// The whole argument is new.
    pub is_whole: bool,
    names: Vec<CompactString>,
}

/// An edit that a value may have read, with its old and its new text.
pub type ReadEdit = (EditId, [Option<String>; 2]);

impl NewReference {
    pub fn is_to(&self, target: Target<'_>) -> bool {
        let names = self.names.iter().map(CompactString::as_str);
        match target {
            Target::Block(address) => address.split('.').eq(names.take(address.split('.').count())),
            Target::Module(name) => names.take(2).eq(["module", name]),
            Target::Variable(name) => names.take(2).eq(["var", name]),
            Target::Local(name) => names.take(2).eq(["local", name]),
            _ => false,
        }
    }
}

/// Each edit in an expression, with the traversals that it has on `side` and nowhere on the other.
fn only_on(side: Side, expr: &Expr) -> Vec<(EditId, &[CompactString])> {
    fn traversals<'e>(
        expr: &'e Expr,
        side: Side,
        within: Option<EditId>,
        found: &mut Vec<(Option<EditId>, &'e [CompactString])>,
    ) {
        match &expr.op {
            Op::Edited(edit) => traversals(&expr.operands[side as usize], side, Some(*edit), found),
            Op::Traversal(names) => found.push((within, names)),
            _ => expr.operands.iter().for_each(|operand| traversals(operand, side, within, found)),
        }
    }
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    traversals(expr, side, None, &mut ours);
    traversals(expr, if side == Side::Head { Side::Base } else { Side::Head }, None, &mut theirs);
    let theirs: foldhash::HashSet<_> = theirs.into_iter().map(|(_, names)| names).collect();
    ours.into_iter()
        .filter_map(|(edit, names)| Some((edit.filter(|_| !theirs.contains(names))?, names)))
        .collect()
}

impl Reproducer<'_, '_> {
    /// An argument with its edits. `block` is a resource, or a call as `module.NAME`.
    pub(super) fn written(&self, module: &str, block: &str, argument: &str) -> Option<Arc<Expr>> {
        let node = self.configuration.tree.node_of(module)?;
        Some(node.block(block)?.arguments.get(argument)?.value.clone())
    }

    fn written_on(&self, id: ObjectId, argument: &str) -> Option<Arc<Expr>> {
        let address = &self.subjects.graph.objects[id].change.address;
        self.written(address.module(), address.local_block(), argument)
    }

    /// References that only follow a rename are not new.
    pub fn new_references(&self, module: &str, block: &str, argument: &str) -> Vec<NewReference> {
        let Some((expr, node)) =
            self.written(module, block, argument).zip(self.configuration.tree.node_of(module))
        else {
            return Vec::new();
        };
        let is_whole = World::BASE.pick(&expr, &mut { Reads::NONE }).is_none();
        let gone = only_on(Side::Base, &expr);
        let follows_a_rename = |names: &[CompactString]| {
            let address = |names: &[CompactString]| names[..names.len().min(2)].join(".");
            node.merged
                .other_name
                .get(&*address(names))
                .is_some_and(|old| gone.iter().any(|(_, names)| address(names) == **old))
        };
        let new =
            only_on(Side::Head, &expr).into_iter().filter(|(_, names)| !follows_a_rename(names));
        new.map(|(edit, names)| NewReference { edit, is_whole, names: names.into() }).collect()
    }

    /// The edits that take an attribute out of `ignore_changes`.
    pub fn no_longer_ignored(&self, id: ObjectId, attribute: &str) -> Vec<usize> {
        let Some(expr) = self.written_on(id, "lifecycle.ignore_changes") else { return Vec::new() };
        let covers = |(_, names): &(EditId, &[CompactString])| {
            names.first().is_some_and(|name| name == attribute || name == "all")
        };
        self.listed(only_on(Side::Base, &expr).into_iter().filter(covers).map(|(edit, _)| edit))
    }

    /// The destroyed objects that have `prevent_destroy` in the base. Where the head still has it,
    /// the plan has failed.
    pub(super) fn unguarded(&self) -> Vec<ObjectId> {
        let graph = self.subjects.graph;
        if !self.has_base() || graph.plan.errored {
            return Vec::new();
        }
        let was_guarded = |id: &ObjectId| {
            self.written_on(*id, "lifecycle.prevent_destroy").is_some_and(|expr| {
                World::BASE.pick(&expr, &mut { Reads::NONE }).is_some_and(Expr::is_true)
            })
        };
        let destroyed =
            graph.changes().filter(|(_, it)| it.action().destroys() && it.change.deposed.is_none());
        destroyed.map(|(id, _)| id).filter(was_guarded).collect()
    }

    /// The paths that `ignore_changes` lists in the head.
    pub fn ignored(&self, id: ObjectId) -> Vec<Path> {
        let pick = |expr| World::HEAD.pick(expr, &mut { Reads::NONE });
        let list = self.written_on(id, "lifecycle.ignore_changes");
        let items = list.as_deref().and_then(pick).into_iter().flat_map(|list| &list.operands);
        items.filter_map(pick).map(|item| Path::parse(&format!(".{item}"))).collect()
    }

    /// The edits of the `moved` and `removed` blocks that spared this object in the base.
    pub(super) fn edits_of_redirects(&self, address: &Address) -> Vec<Read> {
        let modules = [""].into_iter().chain(address.calls().map(|call| call.path));
        let in_module = |module: &str| {
            let node = self.configuration.tree.node_of(module)?;
            let inner = Address::from(address[module.len()..].trim_start_matches('.').to_owned());
            let is_under = |address: &str, from: &str| {
                address
                    .strip_prefix(from)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            };
            let covering = node.merged.redirect_edits.iter().filter(|(from, _)| {
                is_under(&inner, from) || is_under(&inner.config_address(), from)
            });
            Some(covering.flat_map(|(_, edits)| edits).copied().map(Read::Edit).collect::<Vec<_>>())
        };
        modules.filter_map(in_module).flatten().collect()
    }

    pub(super) fn edits_in(&self, id: ObjectId, argument: &str) -> Vec<Read> {
        self.written_on(id, argument)
            .map(|expr| expr.edits().map(Read::Edit).collect())
            .unwrap_or_default()
    }

    /// The reason that a module's new version gives, if a value comes through one.
    pub(super) fn of_upgrade(
        &self,
        reads: &Reads,
        attribute: &str,
        evidence: Evidence,
    ) -> Option<Reason> {
        let is_upgrade =
            |read: &Read| read.edit().is_some_and(|it| self.configuration.tree.is_upgrade(it));
        self.edited(&reads.iter().filter(is_upgrade).collect::<Vec<_>>(), attribute, evidence)
    }

    /// Whether this text is an argument of one of the root module's calls, and no edit touches it.
    pub(super) fn is_in_a_call(&self, text: &str) -> bool {
        let calls = self.configuration.tree.root.merged.module.calls.values();
        calls
            .flat_map(|call| call.arguments.values())
            .any(|argument| argument.value.as_str() == Some(text))
    }

    /// Whether the change touches files that are not evaluated, such as a pipeline that passes `-var`.
    pub(super) fn changes_other_files(&self) -> bool {
        let is_understood = |path: &String| {
            let name = path.rsplit('/').next().unwrap_or(path);
            SourceFile::is_configuration(name) || name.contains(".tfvars") || name.ends_with(".md")
        };
        self.configuration
            .tree
            .commits
            .base
            .is_some_and(|base| !base.changed().iter().all(is_understood))
    }

    /// The edits that an opaque value may have read. A module's new version stands for all.
    pub fn edits_read(&self, id: ObjectId, leaf: &Leaf<'_>) -> Vec<ReadEdit> {
        let probe = |world: &World| {
            select(&self.argument(id, leaf.path.attribute(), world), leaf.path.below_attribute())
        };
        let tree = self.configuration.tree;
        let mut edits: Vec<EditId> = Self::reads(&probe).iter().filter_map(Read::edit).collect();
        if edits.iter().any(|edit| tree.is_upgrade(*edit)) {
            edits.retain(|edit| tree.is_upgrade(*edit));
        }
        edits
            .into_iter()
            .map(|id| {
                (id, [&tree.commits.edit(id).old, &tree.commits.edit(id).new].map(Clone::clone))
            })
            .collect()
    }
}
