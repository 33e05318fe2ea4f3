//! YAML as a tree of literals with lines, by the rules of Terraform's `yamldecode`.

use std::sync::Arc;

use chrono::{DateTime, NaiveDate, NaiveDateTime, SecondsFormat};
use foldhash::HashMap;
use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, StrInput, Tag};
use indexmap::IndexMap;

use super::expr::NODE_BYTES;
use super::{Expr, Op, ParseBudget, Problem};

const MAX_DEPTH: usize = 100;
/// How many nodes anchors and aliases may copy, beyond one for each byte of the text.
const MAX_COPIED_NODES: usize = 100_000;

pub fn parse(text: &str, budget: &ParseBudget) -> Result<Expr, Problem> {
    // Terraform's parser descends from libyaml, which departs from the standard in these ways.
    let mut options = Options::default();
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    let events = Parser::new_from_str_with_options(text, options);
    let room = MAX_COPIED_NODES + text.len();
    let mut reader = Reader { events, anchors: HashMap::default(), room, budget };
    let mut root = None;
    loop {
        match reader.next()? {
            (
                Event::StreamStart { .. } | Event::DocumentStart { .. } | Event::DocumentEnd { .. },
                _,
            ) => {}
            (Event::StreamEnd { .. }, line) => return root.ok_or(Problem::Syntax { line }),
            (_, line) if root.is_some() => return Err(Problem::Syntax { line }),
            (event, line) => root = Some(reader.node(event, line, 0)?),
        }
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Expr>,
    /// How many more nodes may be copied.
    room: usize,
    budget: &'a ParseBudget,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<(Event<'a>, u32), Problem> {
        let line = |line: usize| line.try_into().unwrap_or(u32::MAX);
        match self.events.next_event() {
            Some(Ok((event, span))) => Ok((event, line(span.start.line()))),
            Some(Err(error)) if *error.kind() == ErrorKind::RecursionLimitExceeded => {
                Err(Problem::TooDeep { line: line(error.marker().line()) })
            }
            Some(Err(error)) => Err(Problem::Syntax { line: line(error.marker().line()) }),
            None => Err(Problem::Syntax { line: 1 }),
        }
    }

    fn node(&mut self, event: Event<'a>, line: u32, depth: usize) -> Result<Expr, Problem> {
        if depth > MAX_DEPTH {
            return Err(Problem::TooDeep { line });
        }
        self.budget.take(NODE_BYTES)?;
        let invalid = Problem::Syntax { line };
        let (node, anchor) = match event {
            Event::Alias { anchor_id: anchor, .. } => {
                let node = self.anchors.get(&anchor).ok_or(invalid)?;
                if depth + node.depth() > 2 * MAX_DEPTH {
                    return Err(Problem::TooDeep { line });
                }
                return copy(node, &mut self.room, self.budget);
            }
            Event::Scalar {
                value: text,
                style: ScalarStyle::Literal { .. },
                anchor_id,
                tag,
                ..
            } if matches!(core_name(tag.as_deref()), "" | "str")
                && text.trim_end().contains('\n') =>
            {
                (Expr::of_lines(&text, line, self.budget)?, anchor_id)
            }
            Event::Scalar { value: text, style, anchor_id: anchor, tag, .. } => {
                (scalar(&text, style, core_name(tag.as_deref()), line).ok_or(invalid)?, anchor)
            }
            Event::SequenceStart { anchor_id: anchor, tag, .. }
                if matches!(core_name(tag.as_deref()), "" | "seq") =>
            {
                (Expr::new(Op::Tuple, self.items(depth + 1)?, line), anchor)
            }
            Event::MappingStart { anchor_id: anchor, tag, .. }
                if matches!(core_name(tag.as_deref()), "" | "map") =>
            {
                (Expr::new(Op::Object, self.members(depth + 1)?, line), anchor)
            }
            _ => return Err(invalid),
        };
        if anchor != 0 {
            self.anchors.insert(anchor, copy(&node, &mut self.room, self.budget)?);
        }
        Ok(node)
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Expr>, Problem> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd { .. }, _) => return Ok(items),
                (event, line) => items.push(self.node(event, line, depth)?),
            }
        }
    }

    /// The last of a key's values counts, also where `<<` brings it.
    fn members(&mut self, depth: usize) -> Result<Vec<Expr>, Problem> {
        let mut members: IndexMap<Arc<str>, Expr> = IndexMap::new();
        loop {
            let (event, line) = self.next()?;
            let name: Arc<str> = match event {
                Event::MappingEnd { .. } => return Ok(members.into_values().collect()),
                event => match self.node(event, line, depth)?.op {
                    Op::String(name) => name,
                    Op::Bool(flag) => flag.to_string().into(),
                    Op::Number(number) => number.to_string().into(),
                    Op::Opaque => return Err(Problem::TooLarge),
                    _ => return Err(Problem::Syntax { line }),
                },
            };
            let (event, value_line) = self.next()?;
            let value = self.node(event, value_line, depth)?;
            if &*name != "<<" {
                members
                    .insert(name.clone(), Expr::member(Expr::leaf(Op::String(name), line), value));
                continue;
            }
            for merged in if value.op == Op::Tuple { value.operands } else { vec![value] } {
                if merged.op != Op::Object {
                    return Err(Problem::Syntax { line });
                }
                members.extend(merged.operands.into_iter().filter_map(|member| {
                    Some((member.operands.first()?.as_str()?.into(), member))
                }));
            }
        }
    }
}

fn copy(node: &Expr, room: &mut usize, budget: &ParseBudget) -> Result<Expr, Problem> {
    *room = room.checked_sub(node.walk().count()).ok_or(Problem::TooLarge)?;
    budget.take(node.bytes()).map(|()| node.clone())
}

/// `str` for `!!str`, nothing without a tag, and `!` for an application's own.
fn core_name(tag: Option<&Tag>) -> &str {
    tag.map_or("", |tag| if tag.handle() == "tag:yaml.org,2002:" { tag.suffix() } else { "!" })
}

fn scalar(text: &str, style: ScalarStyle, tag: &str, line: u32) -> Option<Expr> {
    let is_quoted = !matches!(style, ScalarStyle::Plain { .. });
    let op = match (tag, text) {
        ("str" | "binary", _) => return Some(Expr::string(text, line)),
        ("" | "bool" | "int" | "float" | "null" | "timestamp", _) if is_quoted => {
            return Some(Expr::string(text, line));
        }
        ("null", _) | ("", "" | "~" | "null" | "Null" | "NULL") => Op::Null,
        ("" | "bool", "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON")
        | ("" | "bool", "true" | "True" | "TRUE") => Op::Bool(true),
        ("" | "bool", "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF")
        | ("" | "bool", "false" | "False" | "FALSE") => Op::Bool(false),
        ("", ".nan" | ".NaN" | ".NAN") => return None,
        ("int" | "float", _) => return number(&text.replace('_', ""), line),
        ("timestamp", _) => Op::String(timestamp(text)?.into()),
        ("", _) => {
            let string = || Expr::string(timestamp(text).as_deref().unwrap_or(text), line);
            return Some(number(text, line).unwrap_or_else(string));
        }
        _ => return None,
    };
    Some(Expr::leaf(op, line))
}

fn number(text: &str, line: u32) -> Option<Expr> {
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix).filter(|it| !it.starts_with('+')) {
            let number = u64::from_str_radix(digits, radix).ok()?;
            return Some(Expr::leaf(Op::Number(number.into()), line));
        }
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if matches!(unsigned, ".inf" | ".Inf" | ".INF") {
        return Some(Expr::leaf(Op::Opaque, line));
    }
    let is_decimal = unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    (is_decimal && text.parse::<f64>().is_ok()).then(|| Expr::number(text, line))
}

/// Terraform rewrites dates and times as RFC 3339.
fn timestamp(text: &str) -> Option<String> {
    let (year, _) = text.split_once('-')?;
    if year.len() != 4 || !year.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let zoned = text.replace('t', "T").replace('Z', "+00:00");
    let in_utc = || {
        let midnight = || NaiveDate::parse_from_str(text, "%Y-%m-%d").map(NaiveDateTime::from);
        let time = NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f").or(midnight());
        time.map(|time| time.and_utc().fixed_offset())
    };
    let time = DateTime::parse_from_str(&zoned, "%Y-%m-%dT%H:%M:%S%.f%:z").or(in_utc()).ok()?;
    Some(time.to_rfc3339_opts(SecondsFormat::Secs, true))
}
