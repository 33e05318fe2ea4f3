//! Tuples, objects and nested blocks.

use std::sync::Arc;

use super::ChosenSide;
use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::syntax::{Expr, Op};
use crate::config::{Budget, Data, Members, Value};

impl Interpreter<'_> {
    pub fn tuple(&mut self, items: &[Expr]) -> Value {
        let (mut outcome, mut values) = (Outcome::default(), Vec::new());
        for item in items {
            if self.budget.is_spent() {
                return Budget::exceeded().reading(&outcome.reads);
            }
            let side = self.side(item);
            // An item with another value is another entry, once the list is a set.
            let edits = if self.scope.is_by_entry() { &side.reads } else { &side.shape };
            outcome.reads.add(&self.shape(edits));
            match (&side.expr.op, &side.expr.operands[..]) {
                (Op::Absent, _) => {}
                (Op::Dynamic(iterator), [collection, content]) => {
                    values.extend(self.dynamic(iterator, collection, content, &mut outcome));
                }
                _ => values.push(outcome.hold(self.value_of(&side))),
            }
        }
        outcome.finish_collection(Data::List(values.into()), self.budget)
    }

    pub fn object(&mut self, members: &[Expr]) -> Value {
        let (mut outcome, mut values) = (Outcome::default(), Members::new());
        for member in members {
            if self.budget.is_spent() {
                return Budget::exceeded().reading(&outcome.reads);
            }
            let side = self.side(member);
            outcome.reads.add(&self.shape(&side.shape));
            if side.is_present() {
                values.extend(self.member(&side, &mut outcome));
            }
        }
        outcome.finish_collection(Data::Map(values.into()), self.budget)
    }

    /// The key and value of an [`Op::Member`], if the key is known.
    pub fn member(
        &mut self,
        side: &ChosenSide<'_>,
        outcome: &mut Outcome,
    ) -> Option<(Arc<str>, Value)> {
        let (Op::Member, [key, value]) = (&side.expr.op, &side.expr.operands[..]) else {
            return outcome.need(Data::Opaque.reading(side.reads.clone())).and(None);
        };
        let key = outcome.need_as(self.value(key), to::text);
        let value = outcome.hold(self.value(value).reading(&side.reads));
        if key.is_none() && outcome.is_opaque() {
            outcome.reads.add(&self.budget.deep_reads(&value));
        }
        Some((key?, value))
    }
}
