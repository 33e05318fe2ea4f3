//! Function calls, and the two functions that catch errors.

use super::files::decoder;
use super::interpreter::Interpreter;
use super::outcome::Outcome;
use crate::config::syntax::{Expr, Op};
use crate::config::{Budget, Data, Reads, Value, functions};

impl Interpreter<'_> {
    pub fn call(&mut self, name: &str, expands: bool, arguments: &[Expr]) -> Value {
        let mut edits = Reads::NONE;
        let mut present = Vec::new();
        for argument in arguments {
            let side = self.side(argument);
            edits.add(&side.shape);
            present.extend(side.is_present().then_some(argument));
        }
        let result = match (name, &present[..], expands) {
            ("try", attempts, false) => self.first_success(attempts),
            ("can", [attempt], false) => self.succeeds(attempt),
            (_, [text], false) if let Some(decoded) = self.decoded_file(name, text) => decoded,
            _ => match self.arguments(&present, expands) {
                Ok((values, shape)) if self.scope.is_by_entry() => {
                    self.by_entry(name, (&values, &shape), self.apply(name, &values))
                }
                Ok((values, shape)) => self.apply(name, &values).reading(&shape),
                Err(instead) => instead,
            },
        };
        result.reading(&edits)
    }

    fn apply(&self, name: &str, arguments: &[Value]) -> Value {
        self.file_function(name, arguments)
            .or_else(|| self.scope.call(name, arguments))
            .unwrap_or_else(|| functions::call(name, arguments, self.budget))
    }

    /// Their values, and what decided how many there are.
    fn arguments(
        &mut self,
        written: &[&Expr],
        expands: bool,
    ) -> Result<(Vec<Value>, Reads), Value> {
        let mut outcome = Outcome::default();
        let mut values: Vec<_> = written.iter().map(|it| outcome.hold(self.value(it))).collect();
        if let Some(last) = values.pop_if(|_| expands) {
            match outcome.need(last) {
                Some(Data::List(items) | Data::Set(items))
                    if self.budget.spend(items.len()) && self.budget.take(size_of_val(&*items)) =>
                {
                    values.extend(items.iter().cloned())
                }
                Some(Data::List(_) | Data::Set(_)) => _ = outcome.need(Budget::exceeded()),
                Some(_) => outcome.fail(),
                None => {}
            }
        }
        if outcome.is_known() {
            Ok((values, outcome.reads))
        } else {
            Err(outcome.finish_collection(Data::List(values.into()), self.budget))
        }
    }

    fn first_success(&mut self, attempts: &[&Expr]) -> Value {
        let mut failures = Reads::NONE;
        for (position, attempt) in attempts.iter().enumerate() {
            let value = self.attempt(attempt).reading(&failures);
            match value.data {
                Data::Error => failures = value.reads,
                // It may have failed, so any later one may be the result.
                Data::Opaque => {
                    return attempts[position + 1..].iter().fold(value, |value, later| {
                        value.reading(&self.budget.deep_reads(&self.value(later)))
                    });
                }
                _ if self.only_picks(attempt) => return value,
                // Any entry may be the one that makes it fail.
                _ => return value.whole(),
            }
        }
        Data::Error.reading(failures)
    }

    /// Whether it can fail only for want of the thing that it names.
    fn only_picks(&self, expr: &Expr) -> bool {
        let expr = self.side(expr).expr;
        match (&expr.op, &expr.operands[..]) {
            (Op::Traversal(_), _) => true,
            (Op::Attribute(_) | Op::Index, [inner, ..]) => self.only_picks(inner),
            (Op::Call { name, .. }, _) => decoder(name).is_some(),
            _ => false,
        }
    }

    fn succeeds(&mut self, attempt: &Expr) -> Value {
        let value = self.attempt(attempt);
        let data = match value.data {
            Data::Unknown | Data::Opaque => return value,
            Data::Error => Data::Bool(false),
            _ => Data::Bool(true),
        };
        data.reading(value.reads)
    }

    /// Terraform cannot tell whether an expression fails while any part of its value is unknown.
    fn attempt(&mut self, expr: &Expr) -> Value {
        let value = self.value(expr);
        if value.children().next().is_none() {
            value
        } else if !self.budget.spend_on(&value) {
            Budget::exceeded().reading(&value.reads)
        } else if value.walk().any(|part| part.data == Data::Unknown) {
            Data::Unknown.reading(value.deep_reads())
        } else {
            value
        }
    }
}
