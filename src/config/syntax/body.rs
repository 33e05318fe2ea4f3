//! Blocks as either syntax writes them, and their nested blocks as expressions.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};

use super::{Argument, Block, Expr, Op};

/// What a block and an argument take in a module, beside their expressions.
const BLOCK_BYTES: usize = 768;
const ARGUMENT_BYTES: usize = 128;

/// The content of a file that is not part of a module.
#[derive(Debug, Clone, Default)]
pub struct Body {
    pub arguments: BTreeMap<CompactString, Argument>,
    /// Each with its type and its labels.
    pub blocks: Vec<(CompactString, Vec<CompactString>, Block)>,
}

/// A block or a whole file, before its nested blocks become arguments.
#[derive(Default)]
pub struct RawBlock {
    pub kind: CompactString,
    pub labels: Vec<CompactString>,
    pub line: u32,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<RawBlock>,
}

pub struct Attribute {
    pub name: CompactString,
    pub line: u32,
    pub value: Expr,
}

impl RawBlock {
    /// About the memory that it takes once it is part of a module.
    pub fn bytes(&self) -> usize {
        let labels = self.labels.iter().map(|it| size_of_val(it) + it.len());
        let attributes =
            self.attributes.iter().map(|it| ARGUMENT_BYTES + it.name.len() + it.value.bytes());
        let blocks = self.blocks.iter().map(Self::bytes);
        BLOCK_BYTES + labels.chain(attributes).chain(blocks).sum::<usize>()
    }

    pub fn into_body(self, file: &Arc<str>) -> Body {
        let blocks = self.blocks.into_iter().map(|block| {
            let (kind, labels, line) = (block.kind.clone(), block.labels.clone(), block.line);
            (kind, labels, to_block(block.into_arguments(), file, line))
        });
        Body { blocks: blocks.collect(), arguments: to_block(self.attributes, file, 1).arguments }
    }

    /// As [`Block::arguments`] has them.
    pub fn into_arguments(mut self) -> Vec<Attribute> {
        let lifecycles: Vec<_> =
            self.blocks.extract_if(.., |block| block.kind == "lifecycle").collect();
        let settings = lifecycles.into_iter().flat_map(Self::into_attributes);
        let mut all = self.into_attributes();
        all.extend(
            settings.map(|it| Attribute { name: format_compact!("lifecycle.{}", it.name), ..it }),
        );
        all
    }

    /// The attributes, and one more for each type of nested block.
    fn into_attributes(self) -> Vec<Attribute> {
        let mut nested: BTreeMap<CompactString, Expr> = BTreeMap::new();
        for block in self.blocks {
            let (name, item) = match block.labels.first() {
                Some(name) if block.kind == "dynamic" => (name.clone(), block.into_dynamic()),
                _ => (block.kind.clone(), block.into_object()),
            };
            let list = nested.entry(name).or_insert_with(|| Expr::leaf(Op::Blocks, item.line));
            list.operands.push(item);
        }
        let lists =
            nested.into_iter().map(|(name, value)| Attribute { name, line: value.line, value });
        self.attributes.into_iter().chain(lists).collect()
    }

    fn into_object(self) -> Expr {
        let line = self.line;
        let member = |it: Attribute| Expr::member(Expr::string(&it.name, it.line), it.value);
        Expr::new(Op::Object, self.into_attributes().into_iter().map(member).collect(), line)
    }

    fn into_dynamic(mut self) -> Expr {
        let missing = Expr::leaf(Op::Opaque, self.line);
        let mut take = |name: &str| {
            self.attributes.extract_if(.., |it| it.name == name).next().map(|it| it.value)
        };
        let collection = take("for_each").unwrap_or_else(|| missing.clone());
        let iterator = take("iterator")
            .and_then(|it| it.as_str().map(Into::into).or_else(|| it.names().first().cloned()));
        let content = self.blocks.into_iter().find(|block| block.kind == "content");
        let op = Op::Dynamic(iterator.or(self.labels.into_iter().next()).unwrap_or_default());
        Expr::new(op, vec![collection, content.map_or(missing, Self::into_object)], self.line)
    }
}

pub fn to_block(attributes: Vec<Attribute>, file: &Arc<str>, line: u32) -> Block {
    let argument = |it: Attribute| {
        (it.name, Argument { file: file.clone(), line: it.line, value: it.value.into() })
    };
    Block { file: file.clone(), line, arguments: attributes.into_iter().map(argument).collect() }
}
