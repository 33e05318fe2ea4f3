//! The files of a folder to a [`Module`].

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use rayon::prelude::*;

use super::body::{RawBlock, to_block};
use super::file::decode;
use super::{Expr, Module, Op, ParseError, SourceFile, json_blocks, native};

/// Less than this is parsed sooner than threads are started.
const MIN_PARALLEL_BYTES: usize = 32 << 10;

impl Module {
    /// Fails if any file does, since half a module would mislead. Files that are not configuration
    /// are ignored. As in OpenTofu, `main.tofu` takes the place of `main.tf`.
    pub fn parse(dir: &str, files: &[SourceFile]) -> Result<Self, ParseError> {
        let shadowed: BTreeSet<_> = files.iter().filter_map(SourceFile::shadows).collect();
        let mut files: Vec<_> = files.iter().collect();
        files.retain(|it| SourceFile::is_configuration(&it.name) && !shadowed.contains(&it.name));
        files.sort_by_key(|file| (file.is_override(), &file.name));

        let read = |file: &&SourceFile| read(dir, file);
        let bytes: usize = files.iter().map(|file| file.bytes.len()).sum();
        let all: Vec<_> = if bytes < MIN_PARALLEL_BYTES {
            files.iter().map(read).collect()
        } else {
            files.par_iter().map(read).collect()
        };
        let mut module = Self { dir: dir.into(), ..Self::default() };
        for file in all {
            let (path, raw) = file?;
            raw.blocks.into_iter().for_each(|block| module.add(block, &path));
        }
        Ok(module)
    }

    /// Override files come last, and replace a block's arguments one by one.
    fn add(&mut self, raw: RawBlock, file: &Arc<str>) {
        let (kind, labels, line) = (raw.kind.clone(), raw.labels.clone(), raw.line);
        if kind == "check" {
            let sources = raw.blocks.into_iter().filter(|inner| inner.kind == "data");
            return sources.for_each(|source| self.add(source, file));
        }
        let mut arguments = raw.into_arguments();
        for argument in &mut arguments {
            if is_bare(&kind, &argument.name) {
                unquote(&mut argument.value);
            }
            drop_resource_prefix(&mut argument.value);
        }
        let mut block = to_block(arguments, file, line);
        let (blocks, name): (_, CompactString) = match (&*kind, &labels[..]) {
            ("locals", []) => return self.locals.extend(block.arguments),
            ("resource", [of_type, name]) => {
                (&mut self.resources, format_compact!("{of_type}.{name}"))
            }
            ("data" | "ephemeral", [of_type, name]) => {
                (&mut self.resources, format_compact!("{kind}.{of_type}.{name}"))
            }
            ("module", [name]) => (&mut self.calls, name.clone()),
            ("variable", [name]) => (&mut self.variables, name.clone()),
            ("output", [name]) => (&mut self.outputs, name.clone()),
            ("moved" | "removed", []) if let Some(from) = block.arguments.get("from") => {
                let from = &from.value;
                (
                    &mut self.redirects,
                    from.as_str().map_or_else(|| format_compact!("{from}"), Into::into),
                )
            }
            ("provider", [name]) => {
                let alias = block.arguments.get("alias").and_then(|alias| alias.value.as_str());
                let name = alias.map_or(name.clone(), |alias| format_compact!("{name}.{alias}"));
                (&mut self.providers, name)
            }
            _ => return,
        };
        match blocks.get_mut(&name) {
            Some(original) => {
                // Terraform takes an empty list there for one that is not set.
                block.arguments.retain(|name, it| {
                    let is_empty = it.value.op == Op::Tuple && it.value.operands.is_empty();
                    !(is_empty && matches!(&**name, "lifecycle.ignore_changes" | "depends_on"))
                });
                original.arguments.extend(block.arguments);
            }
            None => _ = blocks.insert(name, block),
        }
    }
}

fn read(dir: &str, file: &SourceFile) -> Result<(Arc<str>, RawBlock), ParseError> {
    let path = if dir.is_empty() { file.name.clone() } else { format!("{dir}/{}", file.name) };
    let parse = if path.ends_with(".json") { json_blocks::body } else { native::body };
    match decode(&file.bytes).and_then(|text| parse(&text)) {
        Ok(raw) => Ok((path.into(), raw)),
        Err(problem) => Err(ParseError { file: path, problem }),
    }
}

/// Whether an argument holds references or a type, which JSON and old modules write in quotes.
fn is_bare(kind: &str, name: &str) -> bool {
    match kind {
        "resource" | "data" | "ephemeral" => matches!(
            name,
            "depends_on"
                | "provider"
                | "lifecycle.ignore_changes"
                | "lifecycle.replace_triggered_by"
        ),
        "module" => matches!(name, "depends_on" | "providers"),
        "output" => name == "depends_on",
        "variable" => name == "type",
        _ => false,
    }
}

fn unquote(expr: &mut Expr) {
    match (&expr.op, &mut expr.operands[..]) {
        (Op::String(text), _) => {
            if let Ok(parsed) = native::expression(text) {
                *expr = parsed.on_line(expr.line);
            }
        }
        (Op::Tuple | Op::Object, items) => items.iter_mut().for_each(unquote),
        (Op::Member, [key, value]) => {
            if let Op::Traversal(names) = &key.op {
                *key = Expr::string(&names.join("."), key.line);
            }
            unquote(value);
        }
        _ => {}
    }
}

/// `resource.TYPE.NAME` means `TYPE.NAME`, unless a loop's variable is called `resource`.
fn drop_resource_prefix(expr: &mut Expr) {
    let is_rebound = match &mut expr.op {
        Op::Traversal(names) if names.len() > 2 && names[0] == "resource" => {
            names.remove(0);
            false
        }
        Op::For { key, value, .. } => *value == "resource" || key.as_deref() == Some("resource"),
        Op::Dynamic(iterator) => *iterator == "resource",
        _ => false,
    };
    let outside = if is_rebound { 1 } else { usize::MAX };
    expr.operands.iter_mut().take(outside).for_each(drop_resource_prefix);
}
