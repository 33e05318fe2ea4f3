//! A scope with a few files, in which an expression can spell out its own edits.

use std::sync::Arc;

use compact_str::CompactString;
use plancause::config::eval::{Document, Scope, evaluate};
use plancause::config::syntax::{Expr, Op, parse_document, parse_expression};
use plancause::config::{Budget, Data, EditId, Read, Value};

/// `unknown` and `opaque` are what they say, `then` is a list of one object with the attribute that
/// is said to follow, and any other name is an error.
pub struct FakeScope {
    pub budget: Budget,
    pub is_head: bool,
    pub short_circuits: bool,
    pub files: Vec<(&'static str, String)>,
}

impl Default for FakeScope {
    fn default() -> Self {
        let budget = Budget::new(1_000_000);
        Self { budget, is_head: true, short_circuits: true, files: Vec::new() }
    }
}

impl FakeScope {
    pub fn value(&self, text: &str) -> Value {
        evaluate(&parse(text), self)
    }
}

impl Scope for FakeScope {
    fn budget(&self) -> &Budget {
        &self.budget
    }

    fn is_applied(&self, _: EditId) -> bool {
        self.is_head
    }

    fn short_circuits(&self) -> bool {
        self.short_circuits
    }

    fn resolve(&self, names: &[CompactString], then: Option<&str>) -> (Value, usize) {
        let value = match names[0].as_str() {
            "unknown" => Data::Unknown.into(),
            "opaque" => Data::Opaque.into(),
            "then" => Data::List([then.map_or(Data::Null.into(), object_with)].into()).into(),
            _ => Data::Error.into(),
        };
        (value, 1)
    }

    /// In a file, a string such as `@edit(1, 2, 3)` stands for that expression.
    fn document(&self, path: &str, form: Document) -> Result<Arc<Expr>, Value> {
        fn with_edits(expr: Expr) -> Expr {
            match expr.as_str().and_then(|text| text.strip_prefix('@')) {
                Some(text) => parse(text),
                None => {
                    Expr { operands: expr.operands.into_iter().map(with_edits).collect(), ..expr }
                }
            }
        }
        let file = self.files.iter().find(|(name, _)| *name == path);
        let parsed = file.and_then(|(_, text)| parse_document(text.as_bytes(), form));
        parsed.map(with_edits).map(Arc::new).ok_or(Data::Error.into())
    }

    fn files_below(&self, dir: &str) -> Value {
        let below = |(path, _): &(&str, _)| Some(path.strip_prefix(dir)?.strip_prefix('/')?.into());
        Data::List(self.files.iter().filter_map(below).collect()).into()
    }
}

fn object_with(name: &str) -> Value {
    Data::Map(std::rc::Rc::new([(name.into(), name.into())].into())).into()
}

/// `edit(N, base, head)` becomes edit `N`, and `absent` a missing side. A member whose value is
/// `added(N, value)` is added by edit `N`.
pub fn parse(text: &str) -> Expr {
    with_edits(parse_expression(text).unwrap_or_else(|| panic!("does not parse: {text}")))
}

fn with_edits(expr: Expr) -> Expr {
    let edit = |number: &Expr, base, head| {
        let id = EditId(number.to_string().parse().unwrap());
        Expr::new(Op::Edited(id), vec![base, head], expr.line)
    };
    let is_call = |expr: &Expr, of| matches!(&expr.op, Op::Call { name, .. } if name == of);
    let operands: Vec<_> = expr.operands.iter().cloned().map(with_edits).collect();
    match &operands[..] {
        [] if expr.names() == ["absent"] => Expr::leaf(Op::Absent, expr.line),
        [number, base, head] if is_call(&expr, "edit") => edit(number, base.clone(), head.clone()),
        [key, value] if expr.op == Op::Member && is_call(value, "added") => {
            let member = Expr::member(key.clone(), value.operands[1].clone());
            edit(&value.operands[0], Expr::leaf(Op::Absent, expr.line), member)
        }
        _ => Expr { operands, ..expr },
    }
}

/// As JSON, with `"<unknown>"`, `"<opaque>"` and `"<error>"`.
pub fn json(value: &Value) -> serde_json::Value {
    match &value.data {
        Data::Null => serde_json::Value::Null,
        Data::Bool(flag) => (*flag).into(),
        Data::Number(number) => number.to_string().parse().unwrap(),
        Data::String(text) => (**text).into(),
        Data::List(items) | Data::Set(items) => items.iter().map(json).collect(),
        Data::Map(members) => members.iter().map(|(key, it)| (&**key, json(it))).collect(),
        Data::Unknown => "<unknown>".into(),
        Data::Opaque => "<opaque>".into(),
        Data::Error => "<error>".into(),
    }
}

/// The numbers of the edits that any part of it read.
pub fn edits(value: &Value) -> Vec<usize> {
    let number = |read| if let Read::Edit(EditId(number)) = read { Some(number) } else { None };
    value.deep_reads().iter().filter_map(number).collect()
}
