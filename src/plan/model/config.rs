//! The new configuration: plan JSON's `configuration`, and what the source adds to it.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::plan::{Expression, JsonBuf, Location, Reference, Target};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Configuration {
    /// By keys such as `aws`, `aws.alias` and `module.m:aws`.
    #[serde(rename = "provider_config")]
    pub providers: BTreeMap<CompactString, Provider>,
    /// Absent from some published plans.
    #[serde(rename = "root_module")]
    pub root: Option<Module>,
}

/// A provider block. All of its constant strings are hidden, since any may be a credential.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Provider {
    pub name: CompactString,
    pub alias: Option<CompactString>,
    /// Without instance keys. Empty at the root.
    pub module_address: CompactString,
    #[serde(rename = "expressions")]
    pub arguments: Expression,
    pub location: Option<Location>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Module {
    /// Resource and data blocks, in address order.
    #[serde(rename = "resources", skip_serializing_if = "Vec::is_empty")]
    pub blocks: Vec<Block>,
    #[serde(rename = "module_calls", skip_serializing_if = "BTreeMap::is_empty")]
    pub calls: BTreeMap<CompactString, Box<ModuleCall>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<CompactString, Output>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<CompactString, Variable>,
    /// Needs the source. A local has the same form as an output.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub locals: BTreeMap<CompactString, Output>,
    /// Needs the source. By the address of the resource block, or the `from` of the `removed` block.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub destroy_provisioners: BTreeMap<CompactString, Location>,
    /// The source was read, so locals, dynamic blocks and `lifecycle` are all here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_source: bool,
}

impl Module {
    /// By its address within the module, such as `data.aws_ami.base`.
    pub fn block(&self, address: &str) -> Option<&Block> {
        let position = self.blocks.binary_search_by(|block| block.address.as_str().cmp(address));
        position.ok().map(|position| &self.blocks[position])
    }

    /// Its blocks' and calls' arguments, and its outputs.
    pub(in crate::plan) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let arguments = self
            .blocks
            .iter()
            .map(|block| &block.arguments)
            .chain(self.calls.values().map(|call| &call.arguments));
        arguments.chain(self.outputs.values().map(|output| &output.expression))
    }

    /// What those refer to. Locals do not count.
    pub fn targets(&self) -> impl Iterator<Item = Target<'_>> {
        self.expressions().flat_map(Expression::all_references).map(Reference::target)
    }

    pub(in crate::plan) fn for_each_mut(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.calls.values_mut().for_each(|call| call.module.for_each_mut(visit));
    }

    pub(in crate::plan) fn sort_blocks(&mut self) {
        self.for_each_mut(&mut |module| module.blocks.sort_by(|a, b| a.address.cmp(&b.address)));
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Block {
    pub address: CompactString,
    #[serde(rename = "type")]
    pub resource_type: CompactString,
    #[serde(rename = "provider_config_key")]
    pub provider: CompactString,
    #[serde(rename = "expressions")]
    pub arguments: Expression,
    #[serde(rename = "count_expression", skip_serializing_if = "Option::is_none")]
    pub count: Option<Box<Expression>>,
    #[serde(rename = "for_each_expression", skip_serializing_if = "Option::is_none")]
    pub for_each: Option<Box<Expression>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Box<Origin>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ModuleCall {
    /// Without credentials or a query.
    pub source: String,
    #[serde(rename = "expressions")]
    pub arguments: Expression,
    #[serde(rename = "count_expression", skip_serializing_if = "Option::is_none")]
    pub count: Option<Box<Expression>>,
    #[serde(rename = "for_each_expression", skip_serializing_if = "Option::is_none")]
    pub for_each: Option<Box<Expression>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Reference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub origin: Option<Box<Origin>>,
    pub module: Module,
}

impl ModuleCall {
    /// Whether the module's code is in the caller's own repository.
    pub fn is_local(&self) -> bool {
        crate::config::is_local_source(&self.source)
    }
}

/// What only the source tells about a block or a module call.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub file: String,
    pub line: u32,
    pub depends_on_line: u32,
    /// Its `count` stands for OpenTofu's `enabled`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_enabled: bool,
    /// The line of `create_before_destroy = true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub create_first_line: Option<u32>,
    /// `replace_triggered_by`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggers: Option<Expression>,
    /// Preconditions and postconditions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Expression>,
}

impl Origin {
    /// The given line of the block, or its first if that is zero.
    pub fn at(&self, line: u32) -> Location {
        Location { file: self.file.clone(), line: if line == 0 { self.line } else { line } }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    pub expression: Expression,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Reference>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sensitive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Location>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Variable {
    /// Null once the plan has been read.
    #[serde(skip_serializing)]
    pub default: JsonBuf,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub sensitive: bool,
}

impl Block {
    /// Its resource type, also where the plan gives only the address.
    pub(in crate::plan) fn type_name(&self) -> &str {
        self.address.rsplit('.').nth(1).unwrap_or(&self.resource_type)
    }

    /// Where the block's argument is set, or else where the block starts. Needs the source.
    pub fn location(&self, argument: &str) -> Option<Location> {
        Some(self.origin.as_ref()?.at(self.arguments.part(argument).map_or(0, |part| part.line)))
    }
}
