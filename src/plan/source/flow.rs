//! Reduces an HCL expression to its references, keeping enough structure to tell which of them
//! feeds which part of the value. Nothing is evaluated.

use std::fmt::Write;

use compact_str::{CompactString, ToCompactString};
use hcl_edit::expr::{
    Expression as Hcl, ForExpr, FuncCall, ObjectKey, Traversal, TraversalOperator,
};
use hcl_edit::template::ForDirective;
use hcl_edit::visit::{self, Visit};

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
/// A chain of operators nests without brackets, so the parser's own limit does not cover it.
const MAX_RECURSION: usize = 400;

/// The variables of the enclosing `for` expressions and dynamic blocks.
#[derive(Default)]
pub struct Scope {
    bindings: Vec<(CompactString, Expression)>,
    depth: usize,
}

impl Scope {
    /// Returns what [`Self::unbind`] needs to end the binding.
    pub fn bind(&mut self, name: &str, value: Expression) -> usize {
        let is_large = value.walk().nth(MAX_BOUND_PARTS).is_some()
            || value.all_references().nth(MAX_BOUND_PARTS).is_some();
        self.bindings.push((name.into(), if is_large { value.computed() } else { value }));
        self.bindings.len() - 1
    }

    pub fn unbind(&mut self, outer: usize) {
        self.bindings.truncate(outer);
    }

    pub fn convert(&mut self, hcl: &Hcl) -> Expression {
        if self.depth >= MAX_RECURSION {
            return Expression::default();
        }
        self.depth += 1;
        let converted = self.convert_node(hcl);
        self.depth -= 1;
        if self.depth >= MAX_DEPTH { converted.computed() } else { converted }
    }

    fn convert_node(&mut self, hcl: &Hcl) -> Expression {
        match hcl {
            Hcl::Variable(name) => {
                match self.bindings.iter().rfind(|(bound, _)| bound == name.as_str()) {
                    Some((_, value)) => value.clone(),
                    None => Expression::of(vec![Reference {
                        text: name.as_str().into(),
                        flow: Flow::Passes,
                    }]),
                }
            }
            Hcl::Traversal(traversal) => self.traversal(traversal),
            Hcl::Parenthesis(inner) => self.convert(inner.inner()),
            Hcl::Conditional(choice) => {
                let condition = self.convert(&choice.cond_expr).computed();
                condition
                    .union(self.convert(&choice.true_expr))
                    .union(self.convert(&choice.false_expr))
            }
            Hcl::Array(items) => {
                let parts = items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| (index.to_compact_string(), self.convert(item)));
                Expression::with_parts(parts.collect())
            }
            Hcl::Object(members) => {
                members.iter().fold(Expression::default(), |object, (key, value)| {
                    let (name, key) = match key {
                        ObjectKey::Ident(name) => (name.as_str(), Expression::default()),
                        ObjectKey::Expression(key) => {
                            (key.as_str().unwrap_or("*"), self.convert(key).computed())
                        }
                    };
                    let name = if is_plain_key(name) { name } else { "*" };
                    object.union(key).union(Expression::with_parts(vec![(
                        name.into(),
                        self.convert(value.expr()),
                    )]))
                })
            }
            Hcl::ForExpr(each) => self.loop_over(each),
            Hcl::FuncCall(call) => self.call(call),
            _ => {
                let mut operands = Operands { scope: self, all: Expression::default() };
                visit::visit_expr(&mut operands, hcl);
                operands.all.computed()
            }
        }
    }

    fn traversal(&mut self, traversal: &Traversal) -> Expression {
        let mut value = self.convert(&traversal.expr);
        let (mut indexes, mut splats) = (Expression::default(), 0);
        for operator in &traversal.operators {
            let step = match operator.value() {
                TraversalOperator::GetAttr(name) => Step::Key(name.as_str().into()),
                TraversalOperator::LegacyIndex(index) => {
                    (*index.value()).try_into().map_or(Step::Any, Step::Index)
                }
                TraversalOperator::Index(index) => self.index(index, &mut indexes),
                TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => {
                    splats += 1;
                    Step::Any
                }
            };
            value = value.select(&step);
        }
        (0..splats.min(2)).fold(value, |item, _| item.repeated()).union(indexes)
    }

    fn index(&mut self, index: &Hcl, used: &mut Expression) -> Step {
        if let Some(key) = index.as_str() {
            return if is_plain_key(key) { Step::Key(key.into()) } else { Step::Any };
        }
        if let Some(number) = index.as_number().and_then(|number| number.as_u64()?.try_into().ok())
        {
            return Step::Index(number);
        }
        let converted = self.convert(index);
        let is_own = matches!(&converted.references[..], [only] if only.flow == Flow::Passes && matches!(&*only.text, "count.index" | "each.key"));
        *used = std::mem::take(used).union(converted.computed());
        if is_own { Step::Own } else { Step::Any }
    }

    fn loop_over(&mut self, each: &ForExpr) -> Expression {
        let collection = self.convert(&each.intro.collection_expr);
        let outer = self.bind(each.intro.value_var.as_str(), collection.select(&Step::Any));
        if let Some(key) = &each.intro.key_var {
            self.bind(key.as_str(), collection.ordering());
        }
        let mut result = self.convert(&each.value_expr).repeated().union(collection.ordering());
        for choice in
            each.key_expr.iter().chain(each.cond.as_ref().map(|condition| &condition.expr))
        {
            result = result.union(self.convert(choice).ordering());
        }
        self.unbind(outer);
        if each.grouping { result.computed() } else { result }
    }

    fn call(&mut self, call: &FuncCall) -> Expression {
        let name = if call.name.namespace.is_empty() && !call.args.expand_final() {
            call.name.name.as_str()
        } else {
            ""
        };
        let arguments: Vec<&Hcl> = call.args.iter().collect();
        if let ("element" | "lookup", [collection, index, defaults @ ..]) = (name, &arguments[..]) {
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
        let all = arguments
            .iter()
            .fold(Expression::default(), |all, argument| all.union(self.convert(argument)));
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
fn is_plain_key(key: &str) -> bool {
    key.len() <= 64
        && key != "constant_value"
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Gathers the expressions directly inside an operation or a template.
struct Operands<'a> {
    scope: &'a mut Scope,
    all: Expression,
}

impl Visit for Operands<'_> {
    fn visit_expr(&mut self, operand: &Hcl) {
        self.all = std::mem::take(&mut self.all).union(self.scope.convert(operand));
    }

    fn visit_for_directive(&mut self, each: &ForDirective) {
        let outer = self.scope.bind(each.for_expr.value_var.as_str(), Expression::default());
        if let Some(key) = &each.for_expr.key_var {
            self.scope.bind(key.as_str(), Expression::default());
        }
        visit::visit_for_directive(self, each);
        self.scope.unbind(outer);
    }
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

    fn union(mut self, other: Self) -> Self {
        self.references.extend(other.references);
        self.parts.extend(other.parts);
        self.volatile |= other.volatile;
        self
    }

    /// The value at `step`.
    pub(super) fn select(&self, step: &Step) -> Self {
        let mut references = self.references.clone();
        for reference in references.iter_mut().filter(|reference| reference.flow == Flow::Passes) {
            write!(reference.text, "{step}").expect("a string grows");
        }
        let own = Self { references, volatile: self.volatile, ..Self::default() };
        self.parts_at(step).map(|(_, part)| part.clone()).fold(own, Self::union)
    }

    /// Something worked out from the whole of this value.
    pub(super) fn computed(&self) -> Self {
        Self { volatile: self.walk().any(|part| part.volatile), ..self.flattened(Flow::Computes) }
    }

    pub(super) fn ordering(&self) -> Self {
        self.flattened(Flow::Orders)
    }

    fn flattened(&self, flow: Flow) -> Self {
        let weakened = |reference: &Reference| Reference {
            flow: flow.max(reference.flow),
            ..reference.clone()
        };
        let mut references: Vec<_> = self.all_references().map(weakened).collect();
        references.sort();
        references.dedup_by(|later, first| later.text == first.text);
        Self::of(references)
    }
}
