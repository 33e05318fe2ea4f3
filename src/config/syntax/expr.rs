//! Expressions. Every node has one shape, so that two commits' trees are compared by one function.

use std::sync::Arc;

use compact_str::CompactString;

use super::{ParseBudget, Problem};
use crate::config::convert::{normalized, to_number};
use crate::config::{Data, EditId, Number};

/// The most that a node takes while a list of them grows, or in the shortest list.
pub(super) const NODE_BYTES: usize = 4 * size_of::<Expr>();

#[derive(Debug, Clone)]
pub struct Expr {
    pub op: Op,
    pub operands: Vec<Expr>,
    /// Where it starts.
    pub line: u32,
}

/// What a node does. Its operands are listed in brackets.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Op {
    Null,
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    /// `[part...]`, each made a string and joined. Text that spans source lines is one part for each.
    Template,
    /// `[list]`, whose items are made strings and joined: the result of `%{ for }`.
    Join,
    /// `[item...]`
    Tuple,
    /// `[Member...]`, also the body of a nested block.
    Object,
    /// `[key, value]`
    Member,
    /// `[(Object | Dynamic)...]`: the nested blocks of one type, as a list.
    Blocks,
    /// `[for_each, Object]`, with the iterator's name.
    Dynamic(CompactString),
    /// A name and the `.names` that follow it, such as `data.aws_ami.base.id`. Never `resource.`.
    Traversal(Vec<CompactString>),
    /// `[object]`
    Attribute(CompactString),
    /// `[collection, key]`
    Index,
    /// `[collection, each]`, where `each` is built around an [`Op::SplatItem`].
    Splat,
    SplatItem,
    /// `[argument...]`. With `expands`, the last is followed by `...`.
    Call {
        name: CompactString,
        expands: bool,
    },
    /// `[operand]`
    Not,
    /// `[operand]`
    Negate,
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[condition, then, else]`
    Conditional,
    /// `[collection, item, condition]`, where a missing condition is `true`. An `item` that is an
    /// [`Op::Member`] makes an object.
    For {
        key: Option<CompactString>,
        value: CompactString,
        groups: bool,
    },
    /// `[base, head]`. It may stand for any operand, also a member, a block or a part of a type.
    Edited(EditId),
    /// The side of an edit on which an item, a member, a block, a part of a template or a call's
    /// argument is not there.
    Absent,
    /// What is valid but cannot be represented, such as a number out of range.
    Opaque,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

/// Equal in meaning: lines do not count.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        self.op == other.op && self.operands == other.operands
    }
}

impl Eq for Expr {}

impl std::hash::Hash for Expr {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (&self.op, &self.operands).hash(state);
    }
}

impl Expr {
    pub fn leaf(op: Op, line: u32) -> Self {
        Self { op, operands: Vec::new(), line }
    }

    pub fn new(op: Op, operands: Vec<Self>, line: u32) -> Self {
        Self { op, operands, line }
    }

    pub fn string(text: &str, line: u32) -> Self {
        Self::leaf(Op::String(normalized(text)), line)
    }

    pub fn member(key: Self, value: Self) -> Self {
        Self { op: Op::Member, line: key.line, operands: vec![key, value] }
    }

    /// A text with each line as a part of its own, so that an edit in it has its line.
    pub(super) fn of_lines(text: &str, first: u32, budget: &ParseBudget) -> Result<Self, Problem> {
        let lines = text.split_inclusive('\n');
        budget.take(lines.clone().count() * NODE_BYTES)?;
        let parts = lines.zip(first..).map(|(text, line)| Self::string(text, line));
        Ok(Self::new(Op::Template, parts.collect(), first))
    }

    /// A number in decimal notation, which is opaque if it does not fit.
    pub(super) fn number(text: &str, line: u32) -> Self {
        let number = to_number(&Data::String(text.into()));
        Self::leaf(number.map_or(Op::Opaque, Op::Number), line)
    }

    /// Puts every node on one line, as suits what was parsed from a string.
    pub(super) fn on_line(self, line: u32) -> Self {
        Self::new(self.op, self.operands.into_iter().map(|it| it.on_line(line)).collect(), line)
    }

    /// The keys and values of an object.
    pub fn members(&self) -> impl Iterator<Item = (&Self, &Self)> {
        self.operands.iter().filter_map(|member| match (&member.op, &member.operands[..]) {
            (Op::Member, [key, value]) => Some((key, value)),
            _ => None,
        })
    }

    /// The names of a traversal, and none for anything else.
    pub fn names(&self) -> &[CompactString] {
        match &self.op {
            Op::Traversal(names) => names,
            _ => &[],
        }
    }

    /// How many levels it has.
    pub(super) fn depth(&self) -> usize {
        let (mut deepest, mut pending) = (1, Vec::new());
        let mut next = Some((self, 1));
        while let Some((node, depth)) = next {
            deepest = deepest.max(depth);
            pending.extend(node.operands.iter().map(|operand| (operand, depth + 1)));
            next = pending.pop();
        }
        deepest
    }

    /// About the memory that it and all below it take.
    pub(in crate::config) fn bytes(&self) -> usize {
        let own = match &self.op {
            Op::String(text) => text.len() + size_of::<String>(),
            Op::Traversal(names) => names.iter().map(|it| it.len() + 2 * size_of_val(it)).sum(),
            Op::Attribute(name) | Op::Call { name, .. } => name.len(),
            _ => 0,
        };
        let spare = self.operands.capacity() - self.operands.len();
        let operands: usize = self.operands.iter().map(Self::bytes).sum();
        own + (1 + spare) * size_of::<Self>() + operands
    }

    /// This node and all below it.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let current = pending.pop()?;
            pending.extend(current.operands.iter().rev());
            Some(current)
        })
    }

    /// The edits in it.
    pub fn edits(&self) -> impl Iterator<Item = EditId> {
        self.walk()
            .filter_map(|node| if let Op::Edited(edit) = node.op { Some(edit) } else { None })
    }

    /// Whether it is the literal, which old modules write in quotes.
    pub fn is_true(&self) -> bool {
        self.op == Op::Bool(true) || self.as_str() == Some("true")
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.op {
            Op::String(text) => Some(text),
            _ => None,
        }
    }
}
