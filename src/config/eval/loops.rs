//! `for` expressions and dynamic blocks.

use std::collections::BTreeMap;
use std::mem::{replace, take};
use std::sync::Arc;

use compact_str::CompactString;

use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::syntax::{Expr, Op};
use crate::config::{Budget, Data, Members, Read, Reads, Value};

impl Interpreter<'_> {
    pub fn for_each(
        &mut self,
        (key_name, value_name): (Option<&CompactString>, &CompactString),
        groups: bool,
        [collection, item, condition]: [&Expr; 3],
    ) -> Value {
        let item = self.side(item);
        let makes_object = item.expr.op == Op::Member;
        let mut outcome = Outcome::default();
        outcome.reads.add(&item.shape);
        let mut items = Vec::new();
        let mut members: BTreeMap<Arc<str>, Vec<Value>> = BTreeMap::new();
        let outer = self.bindings.len();
        let entries = self.entries(collection, &mut outcome);
        if entries.is_empty() && outcome.is_known() {
            // Terraform checks the condition once with unknown variables, even without an entry.
            let names = key_name.into_iter().chain([value_name]);
            self.bindings.extend(names.map(|name| (name.clone(), Data::Unknown.into())));
            outcome.hold(self.value(condition));
        }
        let is_by_entry = self.scope.is_by_entry();
        // By entry, what decides whether an item is there goes to that item, and not to the result.
        let mut shared = if is_by_entry { take(&mut outcome.reads) } else { Reads::NONE };
        let entry = |made: Value, outcome: &Outcome| match is_by_entry {
            true => made.reading(&outcome.reads.of_whole()),
            false => made,
        };
        for (key, value) in entries {
            if is_by_entry {
                shared.add(&self.shape(&replace(&mut outcome.reads, value.presence())));
            }
            self.bindings.truncate(outer);
            self.bindings.extend(key_name.map(|name| (name.clone(), key)));
            self.bindings.push((value_name.clone(), value));
            let is_kept = outcome.need_as(self.value(condition), to::flag);
            if outcome.has_failed() || self.budget.is_spent() {
                break;
            } else if is_kept.is_none() && outcome.is_opaque() {
                // The item may not be meant for this entry, so its errors do not count.
                let parts = if makes_object {
                    &item.expr.operands[..]
                } else {
                    std::slice::from_ref(item.expr)
                };
                for part in parts {
                    let value = self.value(part).reading(&item.reads);
                    outcome.reads.add(&self.budget.deep_reads(&value));
                }
            } else if is_kept != Some(true) {
                continue;
            } else if !makes_object {
                items.push(entry(outcome.hold(self.value_of(&item)), &outcome));
            } else if let Some((key, value)) = self.member(&item, &mut outcome) {
                let group = members.entry(key).or_default();
                group.push(entry(value, &outcome));
                if group.len() > 1 && !groups {
                    outcome.fail();
                }
            }
        }
        self.bindings.truncate(outer);
        outcome.reads = self.shape(&outcome.reads);
        outcome.reads.add(&shared);
        if self.budget.is_spent() {
            return Budget::exceeded().reading(&outcome.reads);
        }
        let finished = |(key, mut group): (Arc<str>, Vec<Value>)| {
            if !groups {
                return Some((key, group.pop()?));
            }
            let mut reads = Reads::NONE;
            if is_by_entry {
                reads = group.first()?.presence();
                reads.add(&outcome.reads.iter().filter(|it| *it == Read::Entries).collect());
            }
            Some((key, Data::List(group.into()).reading(reads)))
        };
        let data = if makes_object {
            Data::Map(members.into_iter().filter_map(finished).collect::<Members>().into())
        } else {
            Data::List(items.into())
        };
        outcome.finish_collection(data, self.budget)
    }

    /// The blocks that it makes. `outcome` is that of the list which they join.
    pub fn dynamic(
        &mut self,
        iterator: &CompactString,
        collection: &Expr,
        content: &Expr,
        outcome: &mut Outcome,
    ) -> Vec<Value> {
        let mut blocks = Vec::new();
        for (key, value) in self.entries(collection, outcome) {
            let entry = Members::from([("key".into(), key), ("value".into(), value)]);
            self.bindings.push((iterator.clone(), Data::Map(entry.into()).into()));
            blocks.push(outcome.hold(self.value(content)));
            self.bindings.pop();
        }
        blocks
    }

    /// The keys and values to loop over. An opaque collection gives one opaque entry, so that the
    /// result has the reads of the loop's body.
    fn entries(&mut self, collection: &Expr, outcome: &mut Outcome) -> Vec<(Value, Value)> {
        let collection = self.value(collection);
        let keys: Vec<Value> = match outcome.loop_over(&collection) {
            _ if collection.data == Data::Opaque => return vec![(collection.clone(), collection)],
            None => Vec::new(),
            Some(_) if !self.budget.spend(collection.children().count()) => {
                outcome.need(Budget::exceeded());
                Vec::new()
            }
            Some(Data::List(items)) => {
                (0..items.len()).map(|index| Data::Number(index.into()).into()).collect()
            }
            Some(Data::Set(items)) => items.to_vec(),
            Some(Data::Map(members)) => {
                members.keys().map(|key| Data::String(key.clone()).into()).collect()
            }
            Some(_) => {
                outcome.fail();
                Vec::new()
            }
        };
        let of_value = collection.presence();
        // A position depends on the items before it.
        let is_list = matches!(collection.data, Data::List(_));
        let of_key = if is_list { collection.reads.of_whole() } else { of_value.clone() };
        let entries = keys.into_iter().zip(collection.children());
        entries
            .map(|(key, value)| (key.reading(&of_key), value.clone().reading(&of_value)))
            .collect()
    }
}
