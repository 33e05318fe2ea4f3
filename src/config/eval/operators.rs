//! Arithmetic, logic and comparison.

use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::arithmetic::{self, is_too_close};
use crate::config::convert::{to_bool, to_set};
use crate::config::syntax::{BinaryOp, Expr, Op};
use crate::config::{Budget, Data, Number, Value};

impl Interpreter<'_> {
    pub fn unary(&mut self, op: &Op, operand: &Expr) -> Value {
        let (operand, mut outcome) = (self.value(operand), Outcome::default());
        let result = match op {
            Op::Not => outcome.need_as(operand, to::flag).map(|flag| Data::Bool(!flag)),
            _ => outcome
                .need_as(operand, to::number)
                .map(|it| arithmetic::negate(it).map_or(Data::Opaque, Data::Number)),
        };
        outcome.finish(result.unwrap_or(Data::Error))
    }

    pub fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Value {
        if self.scope.is_by_entry()
            && let Some(answer) = self.emptiness(op, left, right)
        {
            return answer;
        }
        match op {
            BinaryOp::Or | BinaryOp::And => self.logical(op == BinaryOp::Or, left, right),
            BinaryOp::Equal | BinaryOp::NotEqual => {
                self.equality(op == BinaryOp::Equal, left, right)
            }
            _ => {
                let mut outcome = Outcome::default();
                let left = outcome.need_as(self.value(left), to::number);
                let right = outcome.need_as(self.value(right), to::number);
                let result = left.zip(right).and_then(|(left, right)| calculate(op, left, right));
                outcome.finish(result.unwrap_or(Data::Opaque))
            }
        }
    }

    /// `deciding` is the value with which one side settles the result.
    fn logical(&mut self, deciding: bool, left: &Expr, right: &Expr) -> Value {
        let decides = |side: &Value| to_bool(&side.data) == Some(deciding);
        let is_flag = |side: &Value| to_bool(&side.data).is_some();
        let short_circuits = self.scope.short_circuits();
        let left = self.value(left);
        if decides(&left) && short_circuits {
            return Data::Bool(deciding).reading(left.reads);
        }
        let right = self.value(right);
        if decides(&left) && is_flag(&right) {
            return Data::Bool(deciding).reading(left.reads);
        }
        if decides(&right) && (short_circuits || is_flag(&left)) {
            return Data::Bool(deciding).reading(right.reads).reading(&left.reads);
        }
        let mut outcome = Outcome::default();
        if short_circuits && [&left, &right].iter().any(|side| side.data == Data::Opaque) {
            // The opaque side may decide, whatever the other is.
            return Data::Opaque.reading(left.reads).reading(&right.reads);
        }
        outcome.need_as(left, to::flag);
        outcome.need_as(right, to::flag);
        outcome.finish(Data::Bool(!deciding))
    }

    fn equality(&mut self, wanted: bool, left: &Expr, right: &Expr) -> Value {
        let is_written_out = |expr| matches!(self.side(expr).expr.op, Op::Tuple | Op::Object);
        let is_mixed = is_written_out(left) != is_written_out(right);
        let (left, right) = (self.value(left), self.value(right));
        let mut outcome = Outcome::default();
        let is_equal = self.are_equal(&left, &right, &mut outcome);
        let has_set = [&left, &right].iter().any(|side| matches!(side.data, Data::Set(_)));
        if is_equal && is_mixed && !has_set {
            // A list never equals a tuple, nor a map an object, and here they look alike.
            outcome.need(Data::Opaque.into());
        }
        if outcome.is_opaque() {
            outcome.reads.add(&self.budget.deep_reads(&left));
            outcome.reads.add(&self.budget.deep_reads(&right));
        }
        outcome.finish(Data::Bool((is_equal && !(is_mixed && has_set)) == wanted))
    }

    /// Reads only as far as the first difference.
    fn are_equal(&self, left: &Value, right: &Value, outcome: &mut Outcome) -> bool {
        let known = (outcome.need(left.clone()), outcome.need(right.clone()));
        let (Some(left_data), Some(right_data)) = known else { return false };
        let mut all_equal = |left: &Value, right: &Value| {
            let mut pairs = left.children().zip(right.children());
            pairs.all(|(left, right)| {
                let compared = self.budget.nested(|| self.are_equal(left, right, outcome));
                compared.unwrap_or_else(|| outcome.need(Budget::exceeded()).is_some())
            })
        };
        match (left_data, right_data) {
            (Data::List(a), Data::List(b)) | (Data::Set(a), Data::Set(b)) => {
                a.len() == b.len() && all_equal(left, right)
            }
            (Data::Map(a), Data::Map(b)) => a.keys().eq(b.keys()) && all_equal(left, right),
            // Plan JSON writes a set as a list.
            (Data::List(items), Data::Set(other)) | (Data::Set(other), Data::List(items)) => {
                if !(self.budget.spend_on_copy(left) && self.budget.spend_on_copy(right)) {
                    return outcome.need(Budget::exceeded()).is_some();
                }
                outcome.reads.add(&Value::from(Data::List(items.clone())).deep_reads());
                let is_as_long = items.len() == other.len();
                let (set, other) = (to_set(items.to_vec()).into(), Data::Set(other).into());
                self.are_equal(&set, &other, outcome) && is_as_long
            }
            (Data::Number(a), Data::Number(b)) if is_too_close(a, b) => {
                outcome.need(Data::Opaque.into()).is_some()
            }
            (Data::String(text), _) if !self.budget.spend(text.len() / 32) => {
                outcome.need(Budget::exceeded()).is_some()
            }
            (a, b) => a == b,
        }
    }
}

/// None for what does not fit, and for the infinities that Terraform gets from dividing by zero.
fn calculate(op: BinaryOp, left: Number, right: Number) -> Option<Data> {
    let compared = |result| (!is_too_close(left, right)).then_some(Data::Bool(result));
    let number = match op {
        BinaryOp::Less => return compared(left < right),
        BinaryOp::LessOrEqual => return compared(left <= right),
        BinaryOp::Greater => return compared(left > right),
        BinaryOp::GreaterOrEqual => return compared(left >= right),
        BinaryOp::Add => arithmetic::add(left, right)?,
        BinaryOp::Subtract => arithmetic::subtract(left, right)?,
        BinaryOp::Multiply => arithmetic::multiply(left, right)?,
        BinaryOp::Divide if left.is_zero() && right.is_zero() => return Some(Data::Error),
        BinaryOp::Divide => arithmetic::divide(left, right)?,
        BinaryOp::Modulo => arithmetic::remainder(left, right)?,
        _ => return None,
    };
    Some(Data::Number(number))
}
