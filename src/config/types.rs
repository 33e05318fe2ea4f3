//! The types of variables, and the conversion of values to them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::convert::{numeric, set_of, stringified, to_bool, unify};
use super::eval::{ChosenSide, Scope, evaluate};
use super::syntax::{Expr, Op};
use super::{Budget, Data, Members, Read, Reads, Value};

/// The default is `any`.
#[derive(Debug, Clone, Default)]
pub struct Type {
    kind: Kind,
    /// The edits that replace this very type.
    reads: Reads,
}

#[derive(Debug, Clone, Default)]
enum Kind {
    #[default]
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<Arc<str>, Attribute>),
    /// An attribute that an edit has removed or not yet added.
    Dropped,
}

#[derive(Debug, Clone)]
struct Attribute {
    of_type: Type,
    /// What stands in if it is missing or null. An error, where it is required.
    default: Value,
}

impl Type {
    /// What is not a valid type counts as `any`.
    pub fn of(expr: &Expr, scope: &dyn Scope) -> Self {
        let ChosenSide { expr, mut reads, .. } = ChosenSide::of(expr, scope);
        let kind = match (&expr.op, &expr.operands[..]) {
            (Op::Traversal(names), _) => match names.first().map(|name| &**name) {
                Some("string") => Kind::String,
                Some("number") => Kind::Number,
                Some("bool") => Kind::Bool,
                Some("list") => Kind::List(Box::default()),
                Some("map") => Kind::Map(Box::default()),
                _ => Kind::Any,
            },
            (Op::Call { name, .. }, [inner]) => match &**name {
                "list" => Kind::List(Self::of(inner, scope).into()),
                "set" => Kind::Set(Self::of(inner, scope).into()),
                "map" => Kind::Map(Self::of(inner, scope).into()),
                "tuple" | "object" => {
                    let inner = ChosenSide::of(inner, scope);
                    reads.add(&inner.reads);
                    let parts = inner.expr.operands.iter();
                    if name == "object" {
                        Kind::Object(attributes(parts, scope))
                    } else {
                        let present = parts.filter(|part| ChosenSide::of(part, scope).is_present());
                        Kind::Tuple(present.map(|part| Self::of(part, scope)).collect())
                    }
                }
                _ => Kind::Any,
            },
            _ => Kind::Any,
        };
        Self { kind, reads }
    }

    /// Fills in defaults and drops attributes that are not declared. What does not fit is an error.
    pub fn convert(&self, value: Value, budget: &Budget) -> Value {
        let converted = budget.nested(|| self.convert_data(&value.data, budget));
        let converted = converted.unwrap_or_else(Budget::exceeded);
        let converted = match (&self.kind, &converted.data) {
            (_, Data::Set(_)) if value.reads.contains(Read::Entries) => {
                converted.data.reading(value.reads)
            }
            // A default is there because an attribute is not.
            (Kind::Object(_), _) => converted.reading(&value.reads).whole(),
            _ => converted.reading(&value.reads),
        }
        .reading(&self.reads);
        budget.spend_on_new(&converted);
        converted
    }

    fn convert_data(&self, data: &Data, budget: &Budget) -> Value {
        let converted = match (&self.kind, data) {
            (_, Data::Opaque) => Ok(Data::Opaque.reading(self.all_reads(budget))),
            (Kind::Any, _) | (_, Data::Null | Data::Unknown | Data::Error) => {
                Ok(data.clone().into())
            }
            (Kind::String, _) => Ok(stringified(data).into()),
            (Kind::Number, _) => Ok(numeric(data).into()),
            (Kind::Bool, _) => Ok(to_bool(data).map_or(Data::Error, Data::Bool).into()),
            (Kind::List(item), Data::List(items) | Data::Set(items)) => {
                item.convert_all(items.iter(), budget).map(|items| Data::List(items.into()).into())
            }
            (Kind::Set(item), Data::List(items) | Data::Set(items)) => item
                .convert_all(items.iter(), budget)
                .and_then(|items| Ok(set_of(paid(items, budget)?))),
            (Kind::Map(item), Data::Map(members)) => {
                item.convert_all(members.values(), budget).map(|values| {
                    Data::Map(members.keys().cloned().zip(values).collect::<Members>().into())
                        .into()
                })
            }
            (Kind::Tuple(types), Data::List(items)) if types.len() == items.len() => {
                let items = types.iter().zip(items.iter());
                let items =
                    items.map(|(of_type, item)| fitting(of_type.convert(item.clone(), budget)));
                items.collect::<Result<_, _>>().map(|items| Data::List(items).into())
            }
            (Kind::Object(attributes), Data::Map(members)) => object(attributes, members, budget),
            _ => Err(Data::Error.into()),
        };
        converted.unwrap_or_else(|instead| instead)
    }

    /// The items of a collection, which must have one type also where this one leaves it open.
    fn convert_all<'a>(
        &self,
        items: impl Iterator<Item = &'a Value>,
        budget: &Budget,
    ) -> Result<Vec<Value>, Value> {
        let convert = |item: &Value| match budget.is_spent() {
            true => Err(Budget::exceeded()),
            false => fitting(self.convert(item.clone(), budget)),
        };
        let mut items = items.map(convert).collect::<Result<Vec<_>, _>>()?;
        if items.len() > 1 && self.walk().any(|part| matches!(part.kind, Kind::Any)) {
            items = paid(items, budget)?;
            // Lists and tuples look alike here, so a misfit may be ours and not the value's.
            let mut unified = items.clone();
            if unify(&mut unified) {
                items = unified;
            }
        }
        Ok(items)
    }

    /// This type and all inside it.
    fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let current = pending.pop()?;
            match &current.kind {
                Kind::List(item) | Kind::Set(item) | Kind::Map(item) => pending.push(item),
                Kind::Tuple(items) => pending.extend(items),
                Kind::Object(attributes) => {
                    pending.extend(attributes.values().map(|it| &it.of_type))
                }
                _ => {}
            }
            Some(current)
        })
    }

    /// What the conversion of an opaque value may have read.
    fn all_reads(&self, budget: &Budget) -> Reads {
        let mut reads = Reads::NONE;
        for part in self.walk() {
            reads.add(&part.reads);
            if let Kind::Object(attributes) = &part.kind {
                attributes.values().for_each(|it| reads.add(&budget.deep_reads(&it.default)));
            }
        }
        reads
    }
}

fn attributes<'a>(
    members: impl Iterator<Item = &'a Expr>,
    scope: &dyn Scope,
) -> BTreeMap<Arc<str>, Attribute> {
    let mut attributes = BTreeMap::new();
    for member in members {
        let side = ChosenSide::of(member, scope);
        if let [key, written] = &side.expr.operands[..] {
            let key = ChosenSide::of(key, scope);
            let mut attribute = Attribute::of(written, scope);
            attribute.of_type.reads.add(&side.reads);
            attribute.of_type.reads.add(&key.reads);
            attributes.extend(key.expr.as_str().map(|name| (name.into(), attribute)));
        } else if let Some(name) = member.members().next().and_then(|(key, _)| key.as_str()) {
            let of_type = Type { kind: Kind::Dropped, reads: side.reads };
            attributes
                .entry(name.into())
                .or_insert(Attribute { of_type, default: Data::Null.into() });
        }
    }
    attributes
}

impl Attribute {
    fn of(written: &Expr, scope: &dyn Scope) -> Self {
        let side = ChosenSide::of(written, scope);
        let (of_type, default) = split_optional(side.expr);
        let mut of_type = Type::of(of_type, scope);
        let default = match default {
            Some(default) => default.first().map_or(Data::Null.into(), |it| evaluate(it, scope)),
            None => Data::Error.into(),
        };
        // An edit that leaves the type alone matters only where the default is used.
        if let (Op::Edited(_), [base, head]) = (&written.op, &written.operands[..])
            && split_optional(base).0 != split_optional(head).0
        {
            of_type.reads.add(&side.reads);
        }
        Self { of_type, default: default.reading(&side.reads) }
    }
}

/// An attribute's type, and what follows that in `optional(...)`.
fn split_optional(written: &Expr) -> (&Expr, Option<&[Expr]>) {
    match (&written.op, &written.operands[..]) {
        (Op::Call { name, .. }, [of_type, rest @ ..]) if name == "optional" => {
            (of_type, Some(rest))
        }
        _ => (written, None),
    }
}

fn object(
    attributes: &BTreeMap<Arc<str>, Attribute>,
    given: &Members,
    budget: &Budget,
) -> Result<Value, Value> {
    let (mut members, mut shape) = (Members::new(), Reads::NONE);
    for (name, Attribute { of_type, default }) in attributes {
        let value = match (given.get(name), &of_type.kind) {
            (None, Kind::Dropped) => continue,
            (Some(_), Kind::Dropped) => {
                shape.add(&of_type.reads);
                continue;
            }
            (None, _) => default.clone(),
            (Some(value), _) => match (&value.data, &default.data) {
                (Data::Null, Data::Error) => value.clone().reading(&default.reads),
                (Data::Null, _) => default.clone().reading(&value.reads),
                (Data::Opaque, _) => value.clone().reading(&budget.deep_reads(default)),
                _ => value.clone(),
            },
        };
        members.insert(name.clone(), fitting(of_type.convert(value, budget))?);
    }
    Ok(Data::Map(members.into()).reading(shape))
}

fn fitting(value: Value) -> Result<Value, Value> {
    if value.data == Data::Error { Err(value) } else { Ok(value) }
}

/// The items, once a copy of all of them is paid for.
fn paid(items: Vec<Value>, budget: &Budget) -> Result<Vec<Value>, Value> {
    if items.iter().all(|item| budget.spend_on_copy(item)) {
        Ok(items)
    } else {
        Err(Budget::exceeded())
    }
}
