//! Reduces an expression to its references, keeping enough structure to tell which of them
//! feeds which part of the value. Nothing is evaluated.

use compact_str::{CompactString, ToCompactString, format_compact};

use super::size;
use crate::config::ParseBudget;
use crate::config::syntax::{Expr, Op};
use crate::plan::{Expression, Flow, Reference, Step};

/// Functions whose result is one of their arguments, or those merged.
const UNIONS: [&str; 7] =
    ["try", "coalesce", "coalescelist", "merge", "tomap", "sensitive", "nonsensitive"];
/// Functions whose result is a list of their arguments' items.
const LISTS: [&str; 9] =
    ["concat", "tolist", "toset", "distinct", "compact", "sort", "reverse", "values", "setunion"];
/// Functions whose result is unknown until the apply.
const VOLATILE: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

/// Structure past these is flattened, so that nested loops cannot multiply it.
const MAX_BOUND_PARTS: usize = 64;
const MAX_DEPTH: usize = 10;
/// How many times its size a value takes while it is converted, as lists grow and are copied.
const COPIES: usize = 3;

/// The variables of the enclosing `for` expressions and dynamic blocks.
#[derive(Default)]
pub struct Bindings {
    variables: Vec<(CompactString, Expression)>,
    /// The item of each enclosing splat, until it is used.
    splat_items: Vec<Expression>,
    depth: usize,
    budget: ParseBudget,
}

impl Bindings {
    pub fn within(budget: ParseBudget) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Whether references were left out, so that nothing converted may be used.
    pub fn is_over_budget(&self) -> bool {
        self.budget.is_exceeded()
    }

    /// Returns what [`Self::unbind`] needs to end the binding.
    pub fn bind(&mut self, name: &str, value: Expression) -> usize {
        let is_large = value.walk().nth(MAX_BOUND_PARTS).is_some()
            || value.all_references().nth(MAX_BOUND_PARTS).is_some();
        self.variables.push((name.into(), if is_large { value.computed() } else { value }));
        self.variables.len() - 1
    }

    pub fn unbind(&mut self, outer: usize) {
        self.variables.truncate(outer);
    }

    pub fn convert(&mut self, expr: &Expr) -> Expression {
        self.depth += 1;
        let converted = self.convert_node(expr);
        if !converted.parts.is_empty() {
            _ = self.budget.take(COPIES * size_of::<Expression>());
        }
        self.depth -= 1;
        if self.depth >= MAX_DEPTH { converted.computed() } else { converted }
    }

    fn convert_node(&mut self, expr: &Expr) -> Expression {
        match (&expr.op, &expr.operands[..]) {
            _ if self.is_over_budget() => Expression::default(),
            (Op::Traversal(names), _) if let [first, rest @ ..] = &names[..] => {
                let start = self.variable(first);
                _ = self.budget.take(COPIES * size::of_expression(&start));
                rest.iter().fold(start, |value, name| self.attribute(&value, name))
            }
            (Op::Attribute(name), [object]) => {
                let object = self.convert_node(object);
                self.attribute(&object, name)
            }
            (Op::Index, [collection, key]) => {
                let mut used = Expression::default();
                let collection = self.convert_node(collection);
                match self.index(key, &mut used) {
                    Step::Key(name) => self.attribute(&collection, &name),
                    step => collection.select(&step).union(used),
                }
            }
            (Op::Splat, [collection, each]) => {
                let item = self.convert_node(collection).select(&Step::Any);
                self.splat_items.push(item);
                self.convert(each).repeated()
            }
            (Op::SplatItem, _) => self.splat_items.pop().unwrap_or_default(),
            (Op::Conditional, [condition, then, otherwise]) => {
                let condition = self.convert(condition).computed();
                condition.union(self.convert(then)).union(self.convert(otherwise))
            }
            (Op::Tuple, items) => {
                let parts = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| (index.to_compact_string(), self.convert(item)));
                Expression::with_parts(parts.collect())
            }
            (Op::Object, _) => {
                expr.members().fold(Expression::default(), |object, (key, value)| {
                    let name = key.as_str().filter(|name| is_plain_key(name)).unwrap_or("*");
                    let member = Expression::with_parts(vec![(name.into(), self.convert(value))]);
                    object.union(self.convert(key).computed()).union(member)
                })
            }
            (Op::For { key, value, groups }, [collection, item, condition]) => {
                let result = self.loop_over(key.as_deref(), value, [collection, item, condition]);
                if *groups { result.computed() } else { result }
            }
            (Op::Call { name, expands }, arguments) => {
                self.call(if *expands { "" } else { name }, arguments)
            }
            (_, operands) => self.all(operands).computed(),
        }
    }

    /// Each of the object's references grows by the name.
    fn attribute(&self, object: &Expression, name: &str) -> Expression {
        let fits = self.budget.take(COPIES * object.references.len() * name.len()).is_ok();
        if fits { object.select(&Step::Key(name.into())) } else { Expression::default() }
    }

    fn variable(&self, name: &CompactString) -> Expression {
        match self.variables.iter().rfind(|(bound, _)| bound == name) {
            Some((_, value)) => value.clone(),
            None => Expression::of(vec![Reference::new(name.clone(), Flow::Identity)]),
        }
    }

    fn all(&mut self, operands: &[Expr]) -> Expression {
        operands.iter().fold(Expression::default(), |all, operand| all.union(self.convert(operand)))
    }

    fn index(&mut self, index: &Expr, used: &mut Expression) -> Step {
        match &index.op {
            Op::String(key) if is_plain_key(key) => return Step::Key((**key).into()),
            Op::Number(number) if let Ok(position) = usize::try_from(*number) => {
                return Step::Index(position);
            }
            _ => {}
        }
        let converted = self.convert(index);
        let is_own = match &converted.references[..] {
            [only] => {
                only.flow == Flow::Identity && matches!(only.text(), "count.index" | "each.key")
            }
            _ => false,
        };
        *used = std::mem::take(used).union(converted.computed());
        if is_own { Step::InstanceKey } else { Step::Any }
    }

    fn loop_over(
        &mut self,
        key_name: Option<&str>,
        value_name: &str,
        [collection, item, condition]: [&Expr; 3],
    ) -> Expression {
        let collection = self.convert(collection);
        let outer = self.bind(value_name, collection.select(&Step::Any));
        if let Some(name) = key_name {
            self.bind(name, collection.ordering());
        }
        let (key, value) = match (&item.op, &item.operands[..]) {
            (Op::Member, [key, value]) => (Some(key), value),
            _ => (None, item),
        };
        let mut result = self.convert(value).repeated().union(collection.ordering());
        for choice in key.into_iter().chain([condition]) {
            result = result.union(self.convert(choice).ordering());
        }
        self.unbind(outer);
        result
    }

    fn call(&mut self, name: &str, arguments: &[Expr]) -> Expression {
        if let ("element" | "lookup", [collection, index, defaults @ ..]) = (name, arguments) {
            let mut rest = Expression::default();
            // `element` wraps around, so its index may name another item.
            let step = Some(self.index(index, &mut rest))
                .filter(|_| name == "lookup")
                .unwrap_or(Step::Any);
            let chosen = self.convert(collection).select(&step).union(rest);
            return defaults
                .iter()
                .fold(chosen, |value, default| value.union(self.convert(default)));
        }
        let all = self.all(arguments);
        match name {
            "one" => all.select(&Step::Any),
            _ if UNIONS.contains(&name) => all,
            _ if LISTS.contains(&name) => all.select(&Step::Any).repeated(),
            _ => Expression {
                volatile: all.walk().any(|part| part.volatile) || VOLATILE.contains(&name),
                ..all.computed()
            },
        }
    }
}

/// Other keys count as unknown: they are source text, and could clash with the serial form's own.
pub fn is_plain_key(key: &str) -> bool {
    key.len() <= 64
        && key != "constant_value"
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// An empty list that is extended would get room for four, and most stay at one.
fn append<T>(list: &mut Vec<T>, more: Vec<T>) {
    if list.is_empty() { *list = more } else { list.extend(more) }
}

impl Expression {
    fn of(references: Vec<Reference>) -> Self {
        Self { references, ..Self::default() }
    }

    /// Parts without references say nothing, so tables of constants leave no trace.
    fn with_parts(mut parts: Vec<(CompactString, Self)>) -> Self {
        parts.retain(|(_, part)| {
            part.volatile || !part.references.is_empty() || !part.parts.is_empty()
        });
        Self { parts, ..Self::default() }
    }

    fn repeated(self) -> Self {
        Self::with_parts(vec![("*".into(), self)])
    }

    pub(super) fn union(mut self, other: Self) -> Self {
        append(&mut self.references, other.references);
        append(&mut self.parts, other.parts);
        self.volatile |= other.volatile;
        self
    }

    /// The value at `step`.
    pub(in crate::plan) fn select(&self, step: &Step) -> Self {
        let mut references = self.references.clone();
        for reference in references.iter_mut().filter(|reference| reference.flow == Flow::Identity)
        {
            *reference =
                Reference::new(format_compact!("{}{step}", reference.text()), Flow::Identity);
        }
        let own = Self { references, volatile: self.volatile, ..Self::default() };
        self.parts_at(step).map(|(_, part)| part.clone()).fold(own, Self::union)
    }

    /// Something worked out from the whole of this value.
    pub(super) fn computed(&self) -> Self {
        Self { volatile: self.walk().any(|part| part.volatile), ..self.flattened(Flow::Derived) }
    }

    pub(super) fn ordering(&self) -> Self {
        self.flattened(Flow::LoopSource)
    }

    fn flattened(&self, flow: Flow) -> Self {
        let weakened = |reference: &Reference| reference.with_flow(flow.max(reference.flow));
        let mut references: Vec<_> = self.all_references().map(weakened).collect();
        references.sort();
        references.dedup_by(|later, first| later.text() == first.text());
        Self::of(references)
    }
}
