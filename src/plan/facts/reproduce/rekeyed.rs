//! A block whose `count` becomes `for_each`. That edit alone deletes every index. An edit that takes an
//! item out of the list is to blame only for that item's object, and not for the list's last index.

use std::rc::Rc;

use foldhash::HashMap;

use super::blame::Probe;
use super::memory::Rekeyed;
use super::reproducer::Reproducer;
use super::state::External;
use crate::config::syntax::{Expr, Op};
use crate::config::{Data, Read, Reads, Value, World};
use crate::plan::facts::Reason;
use crate::plan::{Address, Step};

impl Reproducer<'_, '_> {
    /// Why an object is deleted, if its block or a call on its way changes from indexes to keys.
    pub(super) fn of_rekeyed(&self, address: &Address, exists: &Probe<'_>) -> Option<Vec<Reason>> {
        let (block, index) = self.rekeyed_on_the_way(address)?;
        let reads = Self::reads(exists);
        // A block that counts another's objects loses the item that the other does.
        let of_counted_object = |read: &Read| {
            let External::Known(id, _) = self.state.external(*read)? else { return None };
            let (other, its_index) =
                self.rekeyed_on_the_way(&self.subjects.graph.objects[id].change.address)?;
            Some((its_index, other.leaving.get(&its_index)?.clone()))
        };
        let followed: HashMap<Read, _> =
            block.counted.iter().filter_map(|it| Some((*it, of_counted_object(it)?))).collect();
        let leaving = block.leaving.get(&index).or_else(|| {
            followed.values().find(|(its_index, _)| *its_index == index).map(|(_, edits)| edits)
        });
        let guilty = leaving.cloned().unwrap_or_else(|| {
            let mut candidates = self.switches(&reads);
            candidates.retain(|read| match read {
                Read::Edit(_) => !block.counted.contains(read),
                _ => !followed.contains_key(read),
            });
            self.guilty(exists, &World::HEAD, &reads, candidates)
        });
        Some(self.reasons_from(&guilty, "", self.completeness(&reads)))
    }

    /// The outermost such block, and the object's index in it.
    fn rekeyed_on_the_way(&self, address: &Address) -> Option<(Rc<Rekeyed>, usize)> {
        let mut module = "";
        for call in address.calls() {
            if let Some(Step::Index(index)) = call.key()
                && let Some(block) = self.rekeyed(module, &format!("module.{}", call.name))
            {
                return Some((block, index));
            }
            module = call.path;
        }
        let Step::Index(index) = address.key()? else { return None };
        Some((self.rekeyed(module, address.local_block())?, index))
    }

    fn rekeyed(&self, module: &str, block: &str) -> Option<Rc<Rekeyed>> {
        let count = self.written(module, block, "count")?;
        let Op::Edited(conversion) = count.op else { return None };
        self.written(module, block, "for_each")?;
        let [count, new_count] =
            [World::BASE, World::HEAD].map(|it| it.pick(&count, &mut { Reads::NONE }));
        let count = count.filter(|_| new_count.is_none())?;
        let mut known = self.memory.rekeyed.borrow_mut();
        let find = || self.find_leaving(module, block, count, Read::Edit(conversion)).into();
        Some(known.entry((module.into(), block.into())).or_insert_with(find).clone())
    }

    fn find_leaving(&self, module: &str, block: &str, count: &Expr, conversion: Read) -> Rekeyed {
        let evaluate = |world: &World, expr| self.world(world).evaluate_in(module, expr);
        let keys = |world: &World| self.world(world).keys(module, block);
        let mut reads = evaluate(&World::BASE, count).deep_reads();
        reads.add(&keys(&World::HEAD).reads);
        let lists = count.walk().filter_map(|node| match &node.op {
            Op::Call { name, .. } if name == "length" => node.operands.first(),
            _ => None,
        });
        let mut leaving = HashMap::<usize, Vec<Read>>::default();
        let mut counted = self.switches(&reads);
        counted.retain(|read| *read != conversion);
        for list in lists {
            let old = evaluate(&World::BASE, list);
            for &edit in counted.iter().filter(|read| read.edit().is_some()) {
                let new = evaluate(&World::BASE.flipping(&[edit]), list);
                let Some((indexes, has_others)) = self.missing_items(&old, &new) else { continue };
                let (Data::Map(with), Data::Map(without)) =
                    (keys(&World::HEAD).data, keys(&World::HEAD.flipping(&[edit])).data)
                else {
                    continue;
                };
                if without.keys().all(|key| with.contains_key(key)) {
                    continue;
                }
                // If other items come in their place, they may be the same objects under new keys.
                let edits = [edit].into_iter().chain(has_others.then_some(conversion));
                indexes.iter().for_each(|it| leaving.entry(*it).or_default().extend(edits.clone()));
            }
        }
        Rekeyed { counted, leaving }
    }

    /// The indexes of the old list's items that the new one lacks, and whether that has others. None if it lacks none.
    fn missing_items(&self, old: &Value, new: &Value) -> Option<(Vec<usize>, bool)> {
        let (Data::List(old), Data::List(new)) = (&old.data, &new.data) else { return None };
        let start = old.iter().zip(new.iter()).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[start..], &new[start..]);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);
        self.configuration.budget.spend(start + end + old.len() * new.len()).then_some(())?;
        let missing = (start..).zip(old).filter(|(_, item)| !new.contains(item));
        let indexes = Vec::from_iter(missing.map(|(index, _)| index));
        (!indexes.is_empty()).then(|| (indexes, new.iter().any(|item| !old.contains(item))))
    }
}
