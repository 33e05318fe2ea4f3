//! The blocks of one module folder, with its override files applied.

use std::collections::BTreeMap;
use std::sync::Arc;

use compact_str::CompactString;

use super::Expr;

#[derive(Debug, Clone, Default)]
pub struct Module {
    /// Relative to the root module, whose own is empty.
    pub dir: String,
    /// By address within the module: `aws_vpc.main`, `data.aws_ami.base`, `ephemeral.a_b.c`.
    pub resources: BTreeMap<CompactString, Block>,
    pub calls: BTreeMap<CompactString, Block>,
    pub variables: BTreeMap<CompactString, Block>,
    pub outputs: BTreeMap<CompactString, Block>,
    /// By `aws` or `aws.alias`.
    pub providers: BTreeMap<CompactString, Block>,
    /// `moved` and `removed` blocks, by their `from`.
    pub redirects: BTreeMap<CompactString, Block>,
    pub locals: BTreeMap<CompactString, Argument>,
}

#[derive(Debug, Clone, Default)]
pub struct Block {
    /// Relative to the root module.
    pub file: Arc<str>,
    pub line: u32,
    /// Meta-arguments too. The nested blocks of one type are one argument, an `Op::Blocks`. What
    /// stands in `lifecycle` is named `lifecycle.ignore_changes`, `lifecycle.precondition` and so on.
    pub arguments: BTreeMap<CompactString, Argument>,
}

#[derive(Debug, Clone)]
pub struct Argument {
    /// An override file can make it another than its block's.
    pub file: Arc<str>,
    /// Where its name stands.
    pub line: u32,
    pub value: Arc<Expr>,
}
