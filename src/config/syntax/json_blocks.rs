//! `.tf.json` files, turned into the blocks that the native syntax would give. Only a provider's
//! schema tells its nested blocks from objects, so most of them stay objects.

use compact_str::CompactString;

use super::body::{Attribute, RawBlock};
use super::json::{self, into_members};
use super::{Expr, Op, ParseBudget, Problem, native};

pub fn body(text: &str, budget: &ParseBudget) -> Result<RawBlock, Problem> {
    let root = json::parse(text, budget)?;
    if !matches!(root.op, Op::Object | Op::Tuple) {
        return Err(Problem::Syntax { line: root.line });
    }
    let mut file = RawBlock::default();
    for (kind, line, content) in objects(root).into_iter().flat_map(into_members) {
        let labels = match &*kind {
            "resource" | "data" | "ephemeral" => 2,
            "module" | "output" | "variable" | "provider" | "check" => 1,
            "locals" | "moved" | "removed" => 0,
            _ => continue,
        };
        Header { kind: &kind, labels: Vec::new(), line, is_top: true, budget }
            .add_to(&mut file, labels, content);
    }
    Ok(file)
}

/// Wherever an object is due, an array of several may stand.
fn objects(content: Expr) -> Vec<Expr> {
    let mut all = if content.op == Op::Tuple { content.operands } else { vec![content] };
    all.retain(|item| item.op == Op::Object);
    all
}

struct Header<'a> {
    kind: &'a str,
    labels: Vec<CompactString>,
    line: u32,
    is_top: bool,
    budget: &'a ParseBudget,
}

impl Header<'_> {
    /// Each missing label is a level of objects.
    fn add_to(&self, parent: &mut RawBlock, missing_labels: usize, content: Expr) {
        let is_array = content.op == Op::Tuple;
        for object in objects(content) {
            // Each block has a copy of its type and labels.
            let header = self.labels.iter().map(|it| it.len()).sum::<usize>() + self.kind.len();
            if self.budget.take(header).is_err() {
                return;
            } else if missing_labels == 0 {
                let line = if is_array { object.line } else { self.line };
                parent.blocks.push(self.block(object, line));
                continue;
            }
            for (label, line, inner) in into_members(object).filter(|(label, ..)| label != "//") {
                let labels = self.labels.iter().cloned().chain([label]).collect();
                Header { labels, line, ..*self }.add_to(parent, missing_labels - 1, inner);
            }
        }
    }

    fn block(&self, object: Expr, line: u32) -> RawBlock {
        let (kind, labels) = (self.kind.into(), self.labels.clone());
        let mut block = RawBlock { kind, labels, line, ..RawBlock::default() };
        let generated: Vec<CompactString> = object
            .members()
            .filter(|(key, _)| key.as_str() == Some("dynamic"))
            .flat_map(|(_, types)| types.members().filter_map(|(key, _)| key.as_str()))
            .map(Into::into)
            .collect();
        for (name, line, mut value) in into_members(object).filter(|(name, ..)| name != "//") {
            if let Some(labels) = self.labels_of(&name, &value, &generated) {
                let is_top = self.is_top && self.kind == "check";
                Header { kind: &name, labels: Vec::new(), line, is_top, ..*self }
                    .add_to(&mut block, labels, value);
                continue;
            }
            if !(self.is_top && self.kind == "variable") {
                read_templates(&mut value, self.budget);
            }
            block.attributes.push(Attribute { name, line, value });
        }
        block
    }

    /// How many labels a member has, if it is known to be a nested block.
    fn labels_of(&self, name: &str, value: &Expr, generated: &[CompactString]) -> Option<usize> {
        match (self.is_top, self.kind, name) {
            (true, "check", "data") => Some(2),
            (true, "variable", "validation") | (true, "output", "precondition") => Some(0),
            (true, "locals" | "module" | "variable" | "output", _) => None,
            (true, "resource" | "removed", "provisioner") => Some(1),
            (true, "resource" | "removed", "connection") | (true, _, "lifecycle") => Some(0),
            (false, "lifecycle", "precondition" | "postcondition") => Some(0),
            (false, "dynamic", _) => (name == "content").then_some(0),
            (_, _, "dynamic") => Some(1),
            _ => (generated.iter().any(|it| it == name) || has_dynamic(value)).then_some(0),
        }
    }
}

/// Only a block can hold a dynamic block.
fn has_dynamic(value: &Expr) -> bool {
    let named = |key: &Expr, name| key.as_str() == Some(name);
    value.walk().flat_map(Expr::members).filter(|(key, _)| named(key, "dynamic")).any(
        |(_, types)| types.walk().flat_map(Expr::members).any(|(key, _)| named(key, "for_each")),
    )
}

fn read_templates(value: &mut Expr, budget: &ParseBudget) {
    match value.as_str() {
        Some(text) if text.contains("${") || text.contains("%{") => {
            let parsed = native::template(text, budget).unwrap_or(Expr::leaf(Op::Opaque, 0));
            *value = parsed.on_line(value.line);
        }
        _ => value.operands.iter_mut().for_each(|operand| read_templates(operand, budget)),
    }
}
