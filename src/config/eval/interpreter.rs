//! Walks an expression.

use compact_str::CompactString;

use super::outcome::{Outcome, to};
use super::{ChosenSide, Scope};
use crate::config::budget::BYTES_PER_STEP;
use crate::config::syntax::{Expr, Op};
use crate::config::{Budget, Data, Tracer, Value, convert};

/// Never fails: what goes wrong is an error or opaque as a value. What it builds has passed
/// [`Budget::spend_on`], so the caller can walk it.
pub fn evaluate(expr: &Expr, scope: &dyn Scope) -> Value {
    scope.budget().expression(|| evaluate_whole(expr, scope))
}

fn evaluate_whole(expr: &Expr, scope: &dyn Scope) -> Value {
    let mut interpreter = Interpreter::new(scope, None);
    let value = interpreter.value(expr);
    if interpreter.has_built && !interpreter.budget.spend_on(&value) {
        return Budget::exceeded().reading(&value.reads);
    }
    value
}

pub struct Interpreter<'a> {
    pub scope: &'a dyn Scope,
    pub budget: &'a Budget,
    /// The variables of the enclosing loops. A splat's item has the empty name.
    pub bindings: Vec<(CompactString, Value)>,
    /// In a template, its variables, which are all that it can see.
    pub variables: Option<Value>,
    /// Whether the result may be a new collection, and not only a part of what the scope has.
    has_built: bool,
    tracer: Option<&'a Tracer>,
}

impl<'a> Interpreter<'a> {
    pub fn new(scope: &'a dyn Scope, variables: Option<Value>) -> Self {
        let (budget, tracer) = (scope.budget(), scope.tracer());
        Self { scope, budget, bindings: Vec::new(), variables, has_built: false, tracer }
    }

    pub fn value(&mut self, expr: &Expr) -> Value {
        self.value_before(expr, None)
    }

    /// `then` is as in [`Scope::resolve`].
    pub fn value_before(&mut self, expr: &Expr, then: Option<&str>) -> Value {
        let budget = self.budget;
        let work = || match self.tracer.and_then(|tracer| tracer.visit(expr)) {
            Some((term, literal)) => {
                self.node(literal.as_ref().unwrap_or(expr), then).reading(&term.into())
            }
            None => self.node(expr, then),
        };
        let value = budget.node(work);
        if self.scope.is_by_entry() && !keeps_entries(expr, &value) { value.whole() } else { value }
    }

    pub fn side<'e>(&self, expr: &'e Expr) -> ChosenSide<'e> {
        ChosenSide::of(expr, self.scope)
    }

    pub fn value_of(&mut self, side: &ChosenSide<'_>) -> Value {
        self.value(side.expr).reading(&side.reads)
    }

    fn node(&mut self, expr: &Expr, then: Option<&str>) -> Value {
        self.has_built |= matches!(
            expr.op,
            Op::Tuple | Op::Blocks | Op::Object | Op::For { .. } | Op::Splat | Op::Call { .. }
        );
        match (&expr.op, &expr.operands[..]) {
            (Op::Null | Op::Absent, _) => Data::Null.into(),
            (Op::Bool(flag), _) => Data::Bool(*flag).into(),
            (Op::Number(number), _) => Data::Number(*number).into(),
            (Op::String(text), _) => Data::String(text.clone()).into(),
            (Op::Edited(_), [_, _]) => {
                let side = self.side(expr);
                self.value_before(side.expr, then).reading(&side.reads)
            }
            (Op::Template, parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.part(part)).collect();
                self.join(Outcome::default(), parts)
            }
            (Op::Join, [list]) => {
                let (list, mut outcome) = (self.value(list), Outcome::default());
                outcome.need(list.clone());
                self.join(outcome, list.children().cloned())
            }
            (Op::Tuple | Op::Blocks, items) => self.tuple(items),
            (Op::Object, members) => self.object(members),
            (Op::Traversal(names), _) => self.traversal(names, then),
            (Op::Attribute(name), [object]) => self.attribute(object, name),
            (Op::Index, [collection, key]) => self.index(collection, key, then),
            (Op::Splat, [collection, each]) => self.splat(collection, each),
            (Op::SplatItem, _) => self.bound("").unwrap_or(Data::Opaque.into()),
            (Op::Call { name, expands }, arguments) => self.call(name, *expands, arguments),
            (Op::Not | Op::Negate, [operand]) => self.unary(&expr.op, operand),
            (Op::Binary(op), [left, right]) => self.binary(*op, left, right),
            (Op::Conditional, [condition, then, otherwise]) => {
                self.conditional(condition, then, otherwise)
            }
            (Op::For { key, value, groups }, [collection, item, condition]) => {
                self.for_each((key.as_ref(), value), *groups, [collection, item, condition])
            }
            _ => Data::Opaque.into(),
        }
    }

    pub fn bound(&self, name: &str) -> Option<Value> {
        self.bindings.iter().rfind(|(bound, _)| bound == name).map(|(_, value)| value.clone())
    }

    fn part(&mut self, part: &Expr) -> Value {
        let side = self.side(part);
        if side.is_present() { self.value_of(&side) } else { Value::from("").reading(&side.reads) }
    }

    fn join(&self, mut outcome: Outcome, parts: impl IntoIterator<Item = Value>) -> Value {
        let texts: Vec<_> =
            parts.into_iter().filter_map(|part| outcome.need_as(part, to::text)).collect();
        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        if !(self.budget.spend(bytes / BYTES_PER_STEP) && self.budget.take(2 * bytes)) {
            return Budget::exceeded().reading(&outcome.reads);
        }
        outcome.finish(Data::String(convert::normalized(&texts.concat())))
    }
}

/// Whether the evaluation of this kind of expression sees to it that entries have their own reads.
fn keeps_entries(expr: &Expr, result: &Value) -> bool {
    let builds =
        matches!(expr.op, Op::Tuple | Op::Object | Op::For { .. } | Op::Splat | Op::Call { .. });
    let passes_on = matches!(
        expr.op,
        Op::Traversal(_) | Op::Attribute(_) | Op::Index | Op::Conditional | Op::Edited(_)
    );
    result.is_collection() && (builds || passes_on)
}
