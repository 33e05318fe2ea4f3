//! The files of a folder to a [`Module`].

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::{CompactString, format_compact};
use rayon::prelude::*;

use super::body::{RawBlock, to_block};
use super::file::decode;
use super::{Expr, Module, Op, ParseBudget, ParseError, Problem, SourceFile, json_blocks, native};

/// Less than this is parsed sooner than threads are started.
const MIN_PARALLEL_BYTES: usize = 32 << 10;
/// No more than this is parsed at once, unless it is one file.
const MAX_PARALLEL_BYTES: usize = 512 << 10;

impl Module {
    /// Fails if any file does, since half a module would mislead. Files that are not configuration
    /// are ignored. As in OpenTofu, `main.tofu` takes the place of `main.tf`.
    pub fn parse(dir: &str, files: &[SourceFile]) -> Result<Self, ParseError> {
        Self::parse_within(dir, files, &ParseBudget::default())
    }

    /// As [`Self::parse`], for one of several modules that share a budget.
    pub fn parse_within(
        dir: &str,
        files: &[SourceFile],
        budget: &ParseBudget,
    ) -> Result<Self, ParseError> {
        let shadowed: BTreeSet<_> = files.iter().filter_map(SourceFile::shadows).collect();
        let mut files: Vec<_> = files.iter().collect();
        files.retain(|it| SourceFile::is_configuration(&it.name) && !shadowed.contains(&it.name));
        files.sort_by_key(|file| (file.is_override(), &file.name));

        let mut module = Self { dir: dir.into(), ..Self::default() };
        for batch in batches(&files) {
            module.add_files(batch, budget).unwrap_or_else(|problem| {
                // Which file is the first to find the budget spent depends on the threads.
                let largest = batch.iter().max_by_key(|file| file.bytes.len());
                let file = largest.map(|file| path(dir, file)).unwrap_or_default();
                Err(ParseError { file, problem })
            })?;
        }
        Ok(module)
    }

    /// The outer error is that of the files together, and the inner that of one.
    fn add_files(
        &mut self,
        files: &[&SourceFile],
        budget: &ParseBudget,
    ) -> Result<Result<(), ParseError>, Problem> {
        let bytes: usize = files.iter().map(|file| file.bytes.len()).sum();
        let read_all = |budget: &ParseBudget| {
            let read = |file: &&SourceFile| read(&self.dir, file, budget);
            Ok(match bytes < MIN_PARALLEL_BYTES {
                true => Vec::from_iter(files.iter().map(read)),
                false => files.par_iter().map(read).collect(),
            })
        };
        let size = |all: &Vec<Result<(_, RawBlock), _>>| {
            all.iter().flatten().map(|(_, raw)| raw.bytes()).sum()
        };
        let added = budget.parse(bytes, read_all, size)?.into_iter().try_for_each(|file| {
            let (path, raw) = file?;
            raw.blocks.into_iter().for_each(|block| self.add(block, &path, budget));
            Ok(())
        });
        budget.take(0).map(|()| added)
    }

    /// Override files come last, and replace a block's arguments one by one.
    fn add(&mut self, raw: RawBlock, file: &Arc<str>, budget: &ParseBudget) {
        let (kind, labels, line) = (raw.kind.clone(), raw.labels.clone(), raw.line);
        if kind == "check" {
            let sources = raw.blocks.into_iter().filter(|inner| inner.kind == "data");
            return sources.for_each(|source| self.add(source, file, budget));
        }
        let mut arguments = raw.into_arguments();
        for argument in &mut arguments {
            if is_bare(&kind, &argument.name) {
                unquote(&mut argument.value, budget);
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

/// The files in order, in runs that may be parsed at once.
fn batches<'a, 'f>(mut files: &'a [&'f SourceFile]) -> impl Iterator<Item = &'a [&'f SourceFile]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = files.iter().take_while(|file| {
            bytes += file.bytes.len();
            bytes <= MAX_PARALLEL_BYTES
        });
        let count = fitting.count().max(1);
        files.split_off(..count)
    })
}

fn path(dir: &str, file: &SourceFile) -> String {
    if dir.is_empty() { file.name.clone() } else { format!("{dir}/{}", file.name) }
}

fn read(
    dir: &str,
    file: &SourceFile,
    budget: &ParseBudget,
) -> Result<(Arc<str>, RawBlock), ParseError> {
    let path = path(dir, file);
    let parse = if path.ends_with(".json") { json_blocks::body } else { native::body };
    match decode(&file.bytes).and_then(|text| parse(&text, budget)) {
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

fn unquote(expr: &mut Expr, budget: &ParseBudget) {
    match (&expr.op, &mut expr.operands[..]) {
        (Op::String(text), _) => {
            if let Ok(parsed) = native::expression(text, budget) {
                *expr = parsed.on_line(expr.line);
            }
        }
        (Op::Tuple | Op::Object, items) => items.iter_mut().for_each(|item| unquote(item, budget)),
        (Op::Member, [key, value]) => {
            if let Op::Traversal(names) = &key.op {
                *key = Expr::string(&names.join("."), key.line);
            }
            unquote(value, budget);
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
