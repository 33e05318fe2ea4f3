//! HCL's native syntax, from hcl-edit's tree to ours.

use hcl_edit::Span;
use hcl_edit::expr::{
    Array, BinaryOperator, Expression, ForExpr, FuncCall, TraversalOperator, UnaryOperator,
};
use hcl_edit::parser::{self, Error};
use hcl_edit::structure::Body;

use super::body::{Attribute, RawBlock};
use super::respell::{Context, INDENTED_DELIMITER, Respelled, respell};
use super::template::{self, Form, Source};
use super::{BinaryOp, Expr, Op, ParseBudget, Problem};

/// Keeps every recursion over an expression, such as its `Drop`, within a thread's stack.
const MAX_DEPTH: usize = 256;
/// Indexes and attributes after one value. Each is a level, which hcl-edit's limits do not count.
const MAX_STEPS: usize = 64;

pub fn body(text: &str, budget: &ParseBudget) -> Result<RawBlock, Problem> {
    let context = Context::Body { in_value: false };
    parse(text, context, budget, parser::parse_body, |reader, body| reader.body(body))
}

pub fn expression(text: &str, budget: &ParseBudget) -> Result<Expr, Problem> {
    let parse_trimmed = |text: &str| parser::parse_expr(text.trim_end());
    parse(text.trim_start(), Context::Brackets, budget, parse_trimmed, |reader, expr| {
        reader.root(expr)
    })
}

pub fn template(text: &str, budget: &ParseBudget) -> Result<Expr, Problem> {
    parse(text, Context::Text, budget, parser::parse_template, |reader, parsed| {
        bounded(template::read(reader, parsed, Form::Plain, 1)?)
    })
}

fn parse<Tree, T>(
    text: &str,
    context: Context<'_>,
    budget: &ParseBudget,
    parser: impl FnOnce(&str) -> Result<Tree, Error>,
    read: impl FnOnce(&Reader, &Tree) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let reader = Reader(respell(text, context, budget)?);
    // The parser's own limits assume a larger stack than a worker thread has.
    stacker::maybe_grow(4 << 20, 8 << 20, || {
        let tree = parser(&reader.0.text).map_err(|error| {
            let line = reader.0.lines.at(error.location().offset());
            if error.message().contains("at most") {
                Problem::TooDeep { line }
            } else {
                Problem::Syntax { line }
            }
        })?;
        read(&reader, &tree)
    })
}

fn bounded(expr: Expr) -> Result<Expr, Problem> {
    if expr.depth() > MAX_DEPTH { Err(Problem::TooDeep { line: expr.line }) } else { Ok(expr) }
}

struct Reader(Respelled);

impl Source for Reader {
    fn line(&self, node: &dyn Span) -> u32 {
        self.0.lines.at(node.span().map_or(0, |span| span.start))
    }

    fn text(&self, node: &dyn Span) -> &str {
        node.span().and_then(|span| self.0.text.get(span)).unwrap_or_default()
    }

    fn expr(&self, hcl: &Expression) -> Result<Expr, Problem> {
        let line = self.line(hcl);
        let node = |op, operands: &[&Expression]| {
            Ok(Expr::new(op, self.all(operands.iter().copied())?, line))
        };
        match hcl {
            Expression::Null(_) => node(Op::Null, &[]),
            Expression::Bool(flag) => node(Op::Bool(*flag.value()), &[]),
            Expression::Number(_) => Ok(Expr::number(&self.text(hcl).replace(' ', ""), line)),
            Expression::String(text) => Ok(Expr::string(text, line)),
            Expression::Variable(name) => node(Op::Traversal(vec![name.as_str().into()]), &[]),
            Expression::Parenthesis(inner) => self.expr(inner.inner()),
            Expression::Array(items) => self.tuple_or_object(items, line),
            // Respelling leaves no valid object.
            Expression::Object(_) => Err(Problem::Syntax { line }),
            Expression::StringTemplate(parts) => template::read(self, parts, Form::Quoted, line),
            Expression::HeredocTemplate(heredoc) => {
                let is_indented = heredoc.delimiter.as_str() == INDENTED_DELIMITER;
                let form = if is_indented { Form::Indented } else { Form::Plain };
                template::read(self, &heredoc.template, form, line)
            }
            Expression::Conditional(it) => {
                node(Op::Conditional, &[&it.cond_expr, &it.true_expr, &it.false_expr])
            }
            Expression::UnaryOp(unary) => match unary.operator.value() {
                UnaryOperator::Neg => node(Op::Negate, &[&unary.expr]),
                UnaryOperator::Not => node(Op::Not, &[&unary.expr]),
            },
            Expression::BinaryOp(it) => {
                node(Op::Binary(binary(*it.operator.value())), &[&it.lhs_expr, &it.rhs_expr])
            }
            Expression::FuncCall(call) => self.call(call, line),
            Expression::ForExpr(each) => self.each(each, line),
            Expression::Traversal(traversal) => {
                let steps: Vec<_> = traversal.operators.iter().map(|step| step.value()).collect();
                if steps.len() > MAX_STEPS {
                    return Err(Problem::TooDeep { line });
                }
                self.steps(self.expr(&traversal.expr)?, &steps)
            }
        }
    }
}

impl Reader {
    fn body(&self, body: &Body) -> Result<RawBlock, Problem> {
        let mut raw = RawBlock::default();
        for attribute in body.attributes() {
            let (name, line) = (attribute.key.as_str().into(), self.line(&attribute.key));
            raw.attributes.push(Attribute { name, line, value: self.root(&attribute.value)? });
        }
        for block in body.blocks() {
            raw.blocks.push(RawBlock {
                kind: block.ident.as_str().into(),
                labels: block.labels.iter().map(|label| label.as_str().into()).collect(),
                line: self.line(block),
                ..self.body(&block.body)?
            });
        }
        Ok(raw)
    }

    fn root(&self, hcl: &Expression) -> Result<Expr, Problem> {
        bounded(self.expr(hcl)?)
    }

    fn all<'a>(&self, all: impl Iterator<Item = &'a Expression>) -> Result<Vec<Expr>, Problem> {
        all.map(|hcl| self.expr(hcl)).collect()
    }

    fn tuple_or_object(&self, items: &Array, line: u32) -> Result<Expr, Problem> {
        if items.span().is_none_or(|span| self.0.objects.binary_search(&span.start).is_err()) {
            return Ok(Expr::new(Op::Tuple, self.all(items.iter())?, line));
        }
        let (mut items, mut members) = (items.iter(), Vec::new());
        while let Some(key) = items.next() {
            let line = self.line(key);
            let key = match key {
                Expression::Variable(_) | Expression::Null(_) | Expression::Bool(_) => {
                    Expr::string(self.text(key), line)
                }
                _ => self.expr(key)?,
            };
            let value = self.expr(items.next().ok_or(Problem::Syntax { line })?)?;
            members.push(Expr::member(key, value));
        }
        Ok(Expr::new(Op::Object, members, line))
    }

    fn call(&self, call: &FuncCall, line: u32) -> Result<Expr, Problem> {
        let path = call.name.namespace.iter().chain([&call.name.name]);
        let name = path.map(|name| name.as_str()).collect::<Vec<_>>().join("::");
        let name = name.strip_prefix("core::").unwrap_or(&name).into();
        let op = Op::Call { name, expands: call.args.expand_final() };
        Ok(Expr::new(op, self.all(call.args.iter())?, line))
    }

    fn each(&self, each: &ForExpr, line: u32) -> Result<Expr, Problem> {
        let item = match &each.key_expr {
            Some(key) => Expr::member(self.expr(key)?, self.expr(&each.value_expr)?),
            None => self.expr(&each.value_expr)?,
        };
        let condition = match &each.cond {
            Some(condition) => self.expr(&condition.expr)?,
            None => Expr::leaf(Op::Bool(true), line),
        };
        let op = Op::For {
            key: each.intro.key_var.as_ref().map(|key| key.as_str().into()),
            value: each.intro.value_var.as_str().into(),
            groups: each.grouping,
        };
        Ok(Expr::new(op, vec![self.expr(&each.intro.collection_expr)?, item, condition], line))
    }

    fn steps(&self, mut value: Expr, mut steps: &[&TraversalOperator]) -> Result<Expr, Problem> {
        use TraversalOperator::{AttrSplat, FullSplat, GetAttr, Index, LegacyIndex};
        let line = value.line;
        while let Some(step) = steps.split_off_first() {
            value = match (step, &mut value.op) {
                (GetAttr(name), Op::Traversal(names)) => {
                    names.push(name.as_str().into());
                    value
                }
                (GetAttr(name), _) => {
                    Expr::new(Op::Attribute(name.as_str().into()), vec![value], line)
                }
                (Index(key), _) => Expr::new(Op::Index, vec![value, self.expr(key)?], line),
                (LegacyIndex(index), _) => {
                    let key = Expr::leaf(Op::Number((*index.value()).into()), line);
                    Expr::new(Op::Index, vec![value, key], line)
                }
                (FullSplat(_) | AttrSplat(_), _) => {
                    // `[*]` applies all that follows to each item, and `.*` only the dotted steps.
                    let applies = |next: &&&TraversalOperator| {
                        matches!(step, FullSplat(_)) || matches!(next, GetAttr(_) | LegacyIndex(_))
                    };
                    let inner;
                    (inner, steps) = steps.split_at(steps.iter().take_while(applies).count());
                    let each = self.steps(Expr::leaf(Op::SplatItem, line), inner)?;
                    Expr::new(Op::Splat, vec![value, each], line)
                }
            };
        }
        Ok(value)
    }
}

fn binary(operator: BinaryOperator) -> BinaryOp {
    match operator {
        BinaryOperator::Or => BinaryOp::Or,
        BinaryOperator::And => BinaryOp::And,
        BinaryOperator::Eq => BinaryOp::Equal,
        BinaryOperator::NotEq => BinaryOp::NotEqual,
        BinaryOperator::Less => BinaryOp::Less,
        BinaryOperator::LessEq => BinaryOp::LessOrEqual,
        BinaryOperator::Greater => BinaryOp::Greater,
        BinaryOperator::GreaterEq => BinaryOp::GreaterOrEqual,
        BinaryOperator::Plus => BinaryOp::Add,
        BinaryOperator::Minus => BinaryOp::Subtract,
        BinaryOperator::Mul => BinaryOp::Multiply,
        BinaryOperator::Div => BinaryOp::Divide,
        BinaryOperator::Mod => BinaryOp::Modulo,
    }
}
