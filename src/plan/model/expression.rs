//! What an expression refers to. Plan JSON and source both end up in this one form.

use std::fmt;

use compact_str::{CompactString, ToCompactString, format_compact};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::config::split_name;
use crate::plan::{JsonBuf, Path, Step};

/// The value at a key comes from the parts of that name, the parts named `*`, and `references`.
#[derive(Debug, Clone, Default)]
pub struct Expression {
    pub references: Vec<Reference>,
    /// Once the plan has been read, null stands for any constant, except in a provider block.
    pub constant: Option<JsonBuf>,
    /// The constant is the source's own text, so redaction makes it a token.
    pub is_from_source: bool,
    /// Arguments, nested blocks, an object's members or a list's items.
    pub parts: Vec<(CompactString, Expression)>,
    /// Calls `timestamp()`, `uuid()` or the like. Needs the source.
    pub volatile: bool,
    /// Zero without the source.
    pub line: u32,
}

impl Expression {
    pub const EMPTY: Self = Self {
        is_from_source: false,
        references: Vec::new(),
        constant: None,
        parts: Vec::new(),
        volatile: false,
        line: 0,
    };

    pub fn part(&self, name: &str) -> Option<&Self> {
        self.parts.iter().find(|(key, _)| key == name).map(|(_, part)| part)
    }

    /// Follows a dotted path such as `metadata.0.name`.
    pub fn dotted(&self, path: &str) -> Option<&Self> {
        path.split('.').try_fold(self, |outer, name| outer.part(name).or_else(|| outer.part("*")))
    }

    /// The parts that may supply the value at `step`.
    pub fn parts_at<'a>(&'a self, step: &Step) -> impl Iterator<Item = &'a (CompactString, Self)> {
        self.parts.iter().filter(move |(name, _)| match step {
            Step::Key(key) => name == key || name == "*",
            Step::Index(index) => {
                name.parse().ok().is_none_or(|position: usize| position == *index)
            }
            Step::Any | Step::InstanceKey => true,
        })
    }

    /// This expression and its parts at any depth.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let (mut next, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let current = next.take().or_else(|| pending.pop())?;
            pending.extend(current.parts.iter().rev().map(|(_, part)| part));
            Some(current)
        })
    }

    pub fn all_references(&self) -> impl Iterator<Item = &Reference> {
        self.walk().flat_map(|part| &part.references)
    }

    pub(in crate::plan) fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.parts.iter_mut().for_each(|(_, part)| part.for_each_mut(visit));
    }
}

/// A traversal such as `aws_subnet.private[*].id`, relative to its module.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "CompactString")]
pub struct Reference {
    text: CompactString,
    pub flow: Flow,
    root: Root,
    /// Where the target ends in `text`, and the path begins.
    target_end: usize,
}

/// How a referenced value reaches the expression's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    /// Unchanged, so a part of the result is the same part of the reference.
    Identity,
    /// Somehow. Plan JSON never says more.
    Derived,
    /// Only as the collection of a loop, whose items are referred to apart.
    LoopSource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target<'a> {
    Variable(&'a str),
    Local(&'a str),
    Module(&'a str),
    /// A resource or data block, by its address within the module.
    Block(&'a str),
    EachValue,
    EachKey,
    CountIndex,
    /// `path.module`, `terraform.workspace`, `self` and the like.
    Other,
}

/// A [`Target`] without its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Variable,
    Local,
    Module,
    Block,
    EachValue,
    EachKey,
    CountIndex,
    Other,
}

impl Reference {
    pub(in crate::plan) fn new(text: CompactString, flow: Flow) -> Self {
        let (first, rest) = split_name(&text);
        let (name, rest) = rest.strip_prefix('.').map(split_name).unwrap_or_default();
        let (root, rest) = match (first, name) {
            (_, "") | ("path" | "terraform" | "tofu" | "self", _) => (Root::Other, ""),
            ("var", _) => (Root::Variable, rest),
            ("local", _) => (Root::Local, rest),
            ("module", _) => (Root::Module, rest),
            ("each", "value") => (Root::EachValue, rest),
            ("each", _) => (Root::EachKey, rest),
            ("count", _) => (Root::CountIndex, rest),
            ("data" | "ephemeral", _) => {
                (Root::Block, rest.strip_prefix('.').map_or(rest, |rest| split_name(rest).1))
            }
            _ => (Root::Block, rest),
        };
        Self { target_end: text.len() - rest.len(), text, flow, root }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn target(&self) -> Target<'_> {
        let after = |prefix: &str| &self.text[prefix.len()..self.target_end];
        match self.root {
            Root::Variable => Target::Variable(after("var.")),
            Root::Local => Target::Local(after("local.")),
            Root::Module => Target::Module(after("module.")),
            Root::Block => Target::Block(after("")),
            Root::EachValue => Target::EachValue,
            Root::EachKey => Target::EachKey,
            Root::CountIndex => Target::CountIndex,
            Root::Other => Target::Other,
        }
    }

    /// The steps after the target: an instance key, attributes, indexes.
    pub fn path(&self) -> Path {
        Path::parse(&self.text[self.target_end..])
    }

    pub(in crate::plan) fn with_flow(&self, flow: Flow) -> Self {
        Self { flow, ..self.clone() }
    }
}

impl From<CompactString> for Reference {
    fn from(text: CompactString) -> Self {
        match text.as_bytes().first() {
            Some(b'=') => Self::new(text[1..].into(), Flow::Identity),
            Some(b'~') => Self::new(text[1..].into(), Flow::LoopSource),
            _ => Self::new(text, Flow::Derived),
        }
    }
}

impl Serialize for Reference {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.flow {
            Flow::Identity => format_compact!("={}", self.text).serialize(serializer),
            Flow::LoopSource => format_compact!("~{}", self.text).serialize(serializer),
            Flow::Derived => self.text.serialize(serializer),
        }
    }
}

/// Plan JSON's own shape, with what the source adds under keys that no attribute can have.
impl Serialize for Expression {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        if !self.references.is_empty() {
            map.serialize_entry("@references", &self.references)?;
        }
        if let Some(constant) = &self.constant {
            map.serialize_entry("constant_value", constant)?;
        }
        if self.volatile {
            map.serialize_entry("@volatile", &true)?;
        }
        if self.line > 0 {
            map.serialize_entry("@line", &self.line)?;
        }
        self.parts.iter().try_for_each(|(name, part)| map.serialize_entry(name, part))?;
        map.end()
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Node::deserialize(deserializer)?.into_expression())
    }
}

/// Whatever stands where an expression may. An attribute can itself be named `references`, so only
/// a list of strings counts as that.
enum Node {
    Text(CompactString),
    References(Vec<Reference>),
    Expression(Expression),
}

impl Node {
    fn into_expression(self) -> Expression {
        match self {
            Self::Expression(expression) => expression,
            Self::Text(_) | Self::References(_) => Expression::default(),
        }
    }
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an expression")
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Expression(Expression::default()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        Ok(Node::Text(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let (mut references, mut parts) = (Vec::new(), Vec::new());
        let mut previous = CompactString::default();
        while let Some(item) = items.next_element()? {
            let Node::Text(text) = item else {
                parts.push((parts.len().to_compact_string(), item.into_expression()));
                continue;
            };
            // Terraform follows each reference with its prefixes.
            if !previous
                .strip_prefix(text.as_str())
                .is_some_and(|rest| rest.starts_with(['.', '[']))
            {
                references.push(text.clone().into());
            }
            previous = text;
        }
        Ok(if references.is_empty() {
            Node::Expression(Expression { parts, ..Expression::default() })
        } else {
            Node::References(references)
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Node, A::Error> {
        let mut expression = Expression::default();
        while let Some(key) = map.next_key::<CompactString>()? {
            match key.as_str() {
                "constant_value" => expression.constant = Some(map.next_value()?),
                "@references" => expression.references = map.next_value()?,
                "@volatile" => expression.volatile = map.next_value()?,
                "@line" => expression.line = map.next_value()?,
                _ => match map.next_value()? {
                    Node::References(references) if key == "references" => {
                        expression.references = references
                    }
                    node => expression.parts.push((key, node.into_expression())),
                },
            }
        }
        Ok(Node::Expression(expression))
    }
}
