//! `for` expressions and dynamic blocks.

use std::collections::BTreeMap;
use std::iter::empty;
use std::mem::{replace, take};
use std::sync::Arc;

use compact_str::CompactString;

use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::footprint::{ITEM_BYTES, MEMBER_BYTES};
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
        let (collection, budget) = (self.value(collection), self.budget);
        let mut entries = entries(&collection, &mut outcome, budget).peekable();
        if entries.peek().is_none() && outcome.is_known() {
            // Terraform checks the condition once with unknown variables, even without an entry.
            let names = key_name.into_iter().chain([value_name]);
            self.bindings.extend(names.map(|name| (name.clone(), Data::Unknown.into())));
            outcome.hold(self.value(condition));
        }
        let is_by_entry = self.scope.is_by_entry();
        // By entry, what decides whether an item is there goes to that item, and not to the result.
        let mut shared = if is_by_entry { take(&mut outcome.reads) } else { Reads::NONE };
        let entry = |made: Value, outcome: &Outcome| {
            let made = if is_by_entry { made.reading(&outcome.reads.of_whole()) } else { made };
            let place = if makes_object { MEMBER_BYTES } else { 0 };
            budget.take(place + ITEM_BYTES + made.reads.new_bytes());
            made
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
                let group = members.entry(key).or_insert_with(|| Vec::with_capacity(1));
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
        let (mut blocks, collection) = (Vec::new(), self.value(collection));
        for (key, value) in entries(&collection, outcome, self.budget) {
            let entry = Members::from([("key".into(), key), ("value".into(), value)]);
            self.bindings.push((iterator.clone(), Data::Map(entry.into()).into()));
            blocks.push(outcome.hold(self.value(content)));
            self.bindings.pop();
        }
        blocks
    }
}

/// The keys and values to loop over. An opaque collection gives one opaque entry, so that the
/// result has the reads of the loop's body.
fn entries<'a>(
    collection: &'a Value,
    outcome: &mut Outcome,
    budget: &'a Budget,
) -> impl Iterator<Item = (Value, Value)> + use<'a> {
    let keys: Box<dyn Iterator<Item = Value>> =
        match (outcome.loop_over(collection), &collection.data) {
            (None, _) => Box::new(empty()),
            _ if !budget.spend(collection.children().count()) => {
                outcome.need(Budget::exceeded());
                Box::new(empty())
            }
            (_, Data::List(items)) => {
                Box::new((0..items.len()).map(|index| Data::Number(index.into()).into()))
            }
            (_, Data::Set(items)) => Box::new(items.iter().cloned()),
            (_, Data::Map(members)) => {
                Box::new(members.keys().map(|key| Data::String(key.clone()).into()))
            }
            _ => {
                outcome.fail();
                Box::new(empty())
            }
        };
    let of_value = collection.presence();
    // A position depends on the items before it.
    let is_list = matches!(collection.data, Data::List(_));
    let of_key = if is_list { collection.reads.of_whole() } else { of_value.clone() };
    let known = keys.zip(collection.children()).map(move |(key, value)| {
        let (key, value) = (key.reading(&of_key), value.clone().reading(&of_value));
        budget.take(key.reads.new_bytes() + value.reads.new_bytes());
        (key, value)
    });
    let is_opaque = collection.data == Data::Opaque;
    known.chain(is_opaque.then(|| (collection.clone(), collection.clone())))
}
