//! Tests such as `length(table) > 0`, by entry. A table's length depends on all of its rows, but one
//! row that no edit can take away shows that it is never empty.

use rust_decimal::prelude::ToPrimitive;

use super::interpreter::Interpreter;
use crate::config::syntax::{BinaryOp, Expr, Op};
use crate::config::{Data, Read, Reads, Value};

impl Interpreter<'_> {
    /// None unless it is such a test, and the table has such a row.
    pub fn emptiness(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Value> {
        let (left, right) = (self.side(left), self.side(right));
        let (Op::Call { name, expands: false }, [table], Op::Number(bound)) =
            (&left.expr.op, &left.expr.operands[..], &right.expr.op)
        else {
            return None;
        };
        let answer = match (op, bound.to_u8().filter(|_| bound.is_integer())?) {
            _ if name != "length" => return None,
            (BinaryOp::Greater | BinaryOp::NotEqual, 0) => true,
            (BinaryOp::GreaterOrEqual, 1) => true,
            (BinaryOp::Equal | BinaryOp::LessOrEqual, 0) => false,
            (BinaryOp::Less, 1) => false,
            _ => return None,
        };
        let table = self.value(table);
        // A set with an unknown item has no known length.
        let has_length = !matches!(table.data, Data::Set(_))
            || self.budget.spend_on(&table) && table.is_wholly_known();
        let stays = |row: &Value| {
            let reads = row.reads.without(Read::Overridable);
            row.data.clone().reading(reads).presence() == Reads::NONE
        };
        let mut rows = table.children().take_while(|_| self.budget.spend(1));
        (has_length && table.reads.contains(Read::Entries) && rows.any(stays)).then(|| {
            Data::Bool(answer).reading(table.presence()).reading(&left.reads).reading(&right.reads)
        })
    }
}
