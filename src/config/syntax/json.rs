//! JSON as a tree of literals with lines.

use std::fmt;

use compact_str::CompactString;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::expr::NODE_BYTES;
use super::lines::Lines;
use super::{Expr, Op, ParseBudget, Problem};

const MAX_DEPTH: usize = 100;

pub fn parse(text: &str, budget: &ParseBudget) -> Result<Expr, Problem> {
    let root = serde_json::from_str(text)
        .map_err(|error| Problem::Syntax { line: error.line().try_into().unwrap_or(u32::MAX) })?;
    Reader { text, lines: Lines::of(text), budget }.value(root, 0)
}

/// The name, line and value of each member of an object that [`parse`] made.
pub fn into_members(object: Expr) -> impl Iterator<Item = (CompactString, u32, Expr)> {
    object.operands.into_iter().filter(|member| member.op == Op::Member).filter_map(|member| {
        let [key, value] = <[Expr; 2]>::try_from(member.operands).ok()?;
        Some((key.as_str()?.into(), key.line, value))
    })
}

struct Reader<'a> {
    text: &'a str,
    lines: Lines,
    budget: &'a ParseBudget,
}

impl Reader<'_> {
    fn value(&self, raw: &RawValue, depth: usize) -> Result<Expr, Problem> {
        // A raw value is a slice of the text, which gives its position.
        let raw = raw.get();
        let line = self.lines.at(raw.as_ptr().addr() - self.text.as_ptr().addr());
        if depth > MAX_DEPTH {
            return Err(Problem::TooDeep { line });
        }
        self.budget.take(NODE_BYTES)?;
        let invalid = |_| Problem::Syntax { line };
        let inner = |raw| self.value(raw, depth + 1);
        Ok(match raw.as_bytes().first() {
            Some(b'{') => {
                let mut reader = serde_json::Deserializer::from_str(raw);
                let members = reader.deserialize_map(RawMembers).map_err(invalid)?.into_iter();
                let members =
                    members.map(|(key, value)| Ok(Expr::member(inner(key)?, inner(value)?)));
                Expr::new(Op::Object, members.collect::<Result<_, _>>()?, line)
            }
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(raw).map_err(invalid)?;
                Expr::new(Op::Tuple, items.into_iter().map(inner).collect::<Result<_, _>>()?, line)
            }
            Some(b'"') => {
                Expr::string(&serde_json::from_str::<String>(raw).map_err(invalid)?, line)
            }
            Some(b'n') => Expr::leaf(Op::Null, line),
            Some(b't' | b'f') => Expr::leaf(Op::Bool(raw == "true"), line),
            _ => Expr::number(raw, line),
        })
    }
}

/// Keeps the order of members, and those that repeat a name, as blocks do.
struct RawMembers;

impl<'de> Visitor<'de> for RawMembers {
    type Value = Vec<(&'de RawValue, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
