//! Finds objects and module instances by their addresses and blocks.

use foldhash::HashMap;

use super::model::ByBlock;
use super::{Graph, ModuleId, Object, ObjectId};
use crate::plan::{Change, Step, natural_order, split_calls};

impl<'p, K: Copy> Graph<'p, K> {
    /// The entries of `resource_changes`.
    pub fn changes(&self) -> impl Iterator<Item = (ObjectId, &Object<'p, K>)> {
        self.objects[..self.plan.changes.len()].iter().enumerate()
    }

    /// A block's objects in one module instance, those to be deleted too, but not deposed ones.
    pub fn instances(&self, scope: ModuleId, block: &'p str) -> &[ObjectId] {
        self.by_block.get(&(scope, block)).map_or(&[], Vec::as_slice)
    }

    /// A block's objects in all instances of its module.
    pub fn all_instances(&self, scope: ModuleId, block: &'p str) -> &[ObjectId] {
        let all = self.by_first_instance.get_or_init(|| self.by_first_instance(|_| true));
        all.get(&(self.scopes[scope].first_instance, block)).map_or(&[], Vec::as_slice)
    }

    /// Those of [`Self::all_instances`] that are pending.
    pub fn pending_instances(&self, scope: ModuleId, block: &'p str) -> &[ObjectId] {
        let all = self.pending.get_or_init(|| self.by_first_instance(Object::is_pending));
        all.get(&(self.scopes[scope].first_instance, block)).map_or(&[], Vec::as_slice)
    }

    fn by_first_instance(&self, is_wanted: fn(&Object<'p, K>) -> bool) -> ByBlock<'p> {
        let wanted = self.objects.iter().filter(|object| is_wanted(object)).count();
        let mut all = ByBlock::with_capacity_and_hasher(wanted, Default::default());
        for (id, object) in self.objects.iter().enumerate() {
            if object.change.deposed.is_none() && is_wanted(object) {
                let block = (self.scopes[object.scope].first_instance, object.local_block());
                all.entry(block).or_default().push(id);
            }
        }
        all
    }

    /// The blocks that are gone from a module, or from module calls in it that are gone.
    pub(super) fn orphans_in(&self, scope: ModuleId) -> &[(ModuleId, &'p str)] {
        let orphans = self.orphans.get_or_init(|| {
            let mut all: HashMap<_, Vec<_>> = HashMap::default();
            for (_, object) in self.changes().filter(|(_, object)| object.block.is_none()) {
                let mut outer = self.enclosing(object.scope).map(|scope| &self.scopes[scope]);
                if let Some(configured) = outer.find(|scope| scope.module.is_some()) {
                    all.entry(configured.first_instance)
                        .or_default()
                        .push((object.scope, object.local_block()));
                }
            }
            all
        });
        orphans.get(&self.scopes[scope].first_instance).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, address: &str) -> Option<ObjectId> {
        let unlisted = || Some(self.plan.changes.len() + position(&self.plan.unlisted, address)?);
        position(&self.plan.changes, address).or_else(unlisted)
    }

    /// The change made to an object outside Terraform.
    pub fn drift_of(&self, id: ObjectId) -> Option<&'p Change> {
        self.plan.drift.get(position(&self.plan.drift, self.objects[id].address())?)
    }

    /// The changes in a module call, a module instance or a block.
    pub fn under(&self, prefix: &str) -> Vec<ObjectId> {
        let changes = &self.plan.changes;
        let first =
            changes.partition_point(|change| natural_order(&change.address, prefix).is_lt());
        let rests = changes[first..].iter().map_while(|change| change.address.strip_prefix(prefix));
        (first..)
            .zip(rests)
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
            .map(|(id, _)| id)
            .collect()
    }

    /// The instances of one module call.
    pub fn calls(&self, parent: ModuleId, name: &'p str) -> &[ModuleId] {
        self.children.get(&(parent, name)).map_or(&[], Vec::as_slice)
    }

    /// The instance of a module call that has this key.
    pub(super) fn instance_of_call(
        &self,
        parent: ModuleId,
        name: &str,
        key: &Step,
    ) -> Option<&ModuleId> {
        let call = format!("module.{name}{}", key.bracketed());
        self.by_path.get(&*self.scopes[parent].absolute(&call))
    }

    /// The module and the block that an address means, whatever its keys.
    pub fn split<'a>(&self, address: &'a str) -> Option<(ModuleId, &'a str)> {
        let names: Vec<_> =
            split_calls(address).map(|call| ["module.", call.name].concat()).collect();
        let local_start = split_calls(address).last().map_or(0, |call| call.path.len() + 1);
        let local = address.get(local_start..).unwrap_or_default();
        Some((
            *self.by_config_address.get(&names.join("."))?,
            local.split('[').next().unwrap_or(local),
        ))
    }

    /// The scope and those around it, innermost first.
    pub fn enclosing(&self, scope: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }
}

fn position(sorted: &[Change], address: &str) -> Option<usize> {
    let first = sorted.partition_point(|change| natural_order(&change.address, address).is_lt());
    sorted.get(first).is_some_and(|change| change.address.as_str() == address).then_some(first)
}
