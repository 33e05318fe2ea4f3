//! Takes things out of values. An item reads what it read itself, its key, and its collection's
//! shape, but never its siblings.

use compact_str::CompactString;

use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::arithmetic::is_exact;
use crate::config::footprint::ITEM_BYTES;
use crate::config::syntax::{Expr, Op};
use crate::config::{Budget, Data, Read, Value};

impl Interpreter<'_> {
    pub fn traversal(&self, names: &[CompactString], then: Option<&str>) -> Value {
        let Some(first) = names.first() else { return Data::Opaque.into() };
        let (start, taken) = match (self.bound(first), &self.variables) {
            (Some(bound), _) => (bound, 1),
            (None, Some(variables)) => (variables.clone(), 0),
            (None, None) => self.scope.resolve(names, then),
        };
        names.iter().skip(taken).fold(start, |object, name| member(&object, name))
    }

    pub fn attribute(&mut self, object: &Expr, name: &str) -> Value {
        let then = (object.op == Op::Index).then_some(name);
        member(&self.value_before(object, then), name)
    }

    pub fn index(&mut self, collection: &Expr, key: &Expr, then: Option<&str>) -> Value {
        // `then` follows this index, so it says nothing of what an earlier index picks.
        let then = then.filter(|_| self.side(collection).expr.op != Op::Index);
        let (collection, key) = (self.value_before(collection, then), self.value(key));
        let mut outcome = Outcome::default();
        let item = match outcome.need(collection.clone()) {
            Some(Data::Map(members)) => {
                outcome.need_as(key, to::text).map(|key| members.get(&key).cloned())
            }
            Some(Data::List(_)) if matches!(key.data, Data::Number(index) if !is_exact(index)) => {
                outcome.need(Data::Opaque.reading(key.reads)).and(None)
            }
            Some(Data::List(items)) => outcome.need_as(key, to::number).map(|index| {
                let index = usize::try_from(index).ok().filter(|_| index.is_integer());
                items.get(index?).cloned()
            }),
            Some(_) => Some(None),
            None => outcome.need(key).and(None),
        };
        match item {
            Some(Some(item)) if matches!(collection.data, Data::Map(_)) => {
                item.reading(&outcome.reads.without(Read::Entries).of_whole())
            }
            Some(Some(item)) => item.reading(&outcome.reads.of_whole()),
            Some(None) => Data::Error.reading(outcome.reads),
            None => outcome.finish_collection(collection.data, self.budget),
        }
    }

    pub fn splat(&mut self, collection: &Expr, each: &Expr) -> Value {
        let then = first_attribute(each).filter(|_| self.side(collection).expr.op != Op::Index);
        let collection = self.value_before(collection, then);
        let mut outcome = Outcome::default();
        if collection.data == Data::Unknown && each.op == Op::SplatItem {
            // An unknown list stays unknown, but a string that cannot be null becomes a list of one.
            return Data::Opaque.reading(collection.reads);
        }
        let items = match outcome.loop_over(&collection) {
            Some(Data::List(items) | Data::Set(items)) => items,
            Some(Data::Null) => [].into(),
            None if !outcome.is_opaque() => [].into(),
            _ => [collection.clone()].into(),
        };
        let mut results = Vec::new();
        for item in items.iter() {
            if !(self.budget.spend(1) && self.budget.take(ITEM_BYTES)) {
                return Budget::exceeded().reading(&outcome.reads);
            }
            self.bindings.push((CompactString::default(), item.clone()));
            let result = outcome.hold(self.value(each));
            let is_by_entry = self.scope.is_by_entry();
            results.push(if is_by_entry { result.reading(&item.presence()) } else { result });
            self.bindings.pop();
        }
        outcome.finish_collection(Data::List(results.into()), self.budget)
    }
}

fn member(object: &Value, name: &str) -> Value {
    match &object.data {
        Data::Map(members) if let Some(found) = members.get(name) => {
            found.clone().reading(&object.presence())
        }
        Data::Unknown | Data::Opaque => object.clone(),
        _ => Data::Error.reading(object.reads.clone()),
    }
}

/// The attribute that a splat takes of each item.
fn first_attribute(mut each: &Expr) -> Option<&str> {
    loop {
        let inner = each.operands.first()?;
        match (&each.op, &inner.op) {
            (Op::Edited(_), _) => return None,
            (Op::Attribute(name), Op::SplatItem) => return Some(name),
            _ => each = inner,
        }
    }
}
