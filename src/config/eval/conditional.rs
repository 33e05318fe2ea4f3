//! Conditionals. The branch that is not taken is not evaluated, but Terraform converts the result
//! to a type that both have, so that branch's type is told from how it is written.

use super::interpreter::Interpreter;
use super::outcome::{Outcome, to};
use crate::config::convert::unify;
use crate::config::syntax::{Expr, Op};
use crate::config::{Budget, Data, Members, Reads, Value};

const STRING_FUNCTIONS: [&str; 12] = [
    "format",
    "join",
    "jsonencode",
    "lower",
    "replace",
    "substr",
    "title",
    "tostring",
    "trimprefix",
    "trimspace",
    "trimsuffix",
    "upper",
];

impl Interpreter<'_> {
    pub fn conditional(&mut self, condition: &Expr, then: &Expr, otherwise: &Expr) -> Value {
        let mut outcome = Outcome::default();
        let (taken, other) = match outcome.need_as(self.value(condition), to::flag) {
            Some(true) => (then, otherwise),
            Some(false) => (otherwise, then),
            None if outcome.is_opaque() => {
                let either = [self.value(then), self.value(otherwise)];
                return outcome.finish_collection(Data::List(either.into()), self.budget);
            }
            None if !outcome.has_failed() && self.are_one_constant(then, otherwise) => {
                return self.value(then).reading(&self.side(otherwise).reads);
            }
            None => return outcome.finish(Data::Error),
        };
        let result = self.value(taken);
        self.converted(&result, other).reading(&outcome.reads)
    }

    /// Terraform knows the result under an unknown condition if both are null or the same number.
    fn are_one_constant(&self, then: &Expr, otherwise: &Expr) -> bool {
        let then = &self.side(then).expr.op;
        matches!(then, Op::Null | Op::Number(_)) && *then == self.side(otherwise).expr.op
    }

    fn converted(&self, result: &Value, other: &Expr) -> Value {
        if !matches!(result.data, Data::Bool(_) | Data::Number(_))
            && result.children().next().is_none()
        {
            return result.clone();
        }
        let mut edits = Reads::NONE;
        let sample = self.sample(other, &mut edits);
        if sample.data == Data::Opaque {
            return result.clone();
        }
        self.budget.deriving(|| {
            if !self.budget.spend_on_copy(result) {
                return Budget::exceeded().reading(&result.reads);
            }
            let mut both = [result.clone(), sample];
            // Types that do not fit are an error, which a configuration that was planned does not have.
            let fits = unify(&mut both);
            let [converted, _] = both;
            if fits && converted != *result { converted.reading(&edits) } else { result.clone() }
        })
    }

    /// A value of the expression's type, opaque where that cannot be told.
    fn sample(&self, expr: &Expr, edits: &mut Reads) -> Value {
        let side = self.side(expr);
        edits.add(&side.reads);
        let data = self.budget.nested(|| {
            let parts = side.expr.operands.iter().map(|part| self.side(part).expr);
            let parts = parts.filter(|part| part.op != Op::Absent);
            Some(match (&side.expr.op, &side.expr.operands[..]) {
                (Op::String(_) | Op::Template | Op::Join, _) => Data::String("".into()),
                (Op::Call { name, .. }, _) if STRING_FUNCTIONS.contains(&&**name) => {
                    Data::String("".into())
                }
                (Op::Call { name, .. }, _) if name == "toset" => Data::Set([].into()),
                (Op::Tuple, _) => Data::List(parts.map(|item| self.sample(item, edits)).collect()),
                (Op::Object, _) => {
                    let members = parts.map(|member| match &member.operands[..] {
                        [key, value] => Some((key.as_str()?.into(), self.sample(value, edits))),
                        _ => None,
                    });
                    Data::Map(members.collect::<Option<Members>>()?.into())
                }
                (Op::Conditional, [_, then, otherwise]) => [then, otherwise]
                    .into_iter()
                    .map(|it| self.sample(it, edits).data)
                    .find(|it| matches!(it, Data::String(_)))?,
                _ => return None,
            })
        });
        data.flatten().unwrap_or(Data::Opaque).into()
    }
}
