//! One module folder, and what its blocks refer to.

use std::sync::Arc;

use compact_str::{CompactString, ToCompactString};

use super::flow::{Bindings, is_plain_key};
use super::{SourceFile, size};
use crate::config::syntax::{Expr, Op};
use crate::config::{self, Argument, ParseBudget, ParseError, Problem, join_paths};
use crate::plan::redact::{Found, is_secret_name};
use crate::plan::{
    Block, Expression, JsonBuf, Location, Module, ModuleCall, Origin, Output, Provider, Reference,
    Step, Variable,
};

const META_ARGUMENTS: [&str; 5] = ["count", "for_each", "depends_on", "provider", "providers"];
const META_BLOCKS: [&str; 2] = ["provisioner", "connection"];

pub struct Folder {
    pub dir: String,
    /// Only references and lines. Its calls have no content yet.
    pub module: Module,
    pub providers: Vec<Provider>,
    pub parsed: Arc<config::Module>,
    pub files: Vec<SourceFile>,
}

impl Folder {
    pub fn parse(
        dir: &str,
        mut files: Vec<SourceFile>,
        secrets: &mut Found,
        budget: &ParseBudget,
    ) -> Result<Self, ParseError> {
        files.retain(|file| SourceFile::is_configuration(&file.name));
        files.sort_by(|a, b| a.name.cmp(&b.name));
        let parsed = config::Module::parse_within(dir, &files, budget)?;
        let mut reader = Reader { secrets, bindings: Bindings::within(budget.rest()) };
        let module = reader.module(&parsed);
        let providers =
            Vec::from_iter(parsed.providers.iter().map(|(key, it)| reader.provider(key, it)));
        // The plan gets a copy.
        let bytes = || 2 * (size::of_module(&module) + size::of_providers(&providers));
        if reader.bindings.is_over_budget() || budget.take(bytes()).is_err() {
            let largest = files.iter().max_by_key(|file| file.bytes.len());
            let file = join_paths(dir, largest.map_or("", |file| &file.name));
            return Err(ParseError { file, problem: Problem::TooLarge });
        }
        Ok(Self { dir: dir.into(), module, providers, parsed: parsed.into(), files })
    }
}

struct Reader<'a> {
    secrets: &'a mut Found,
    bindings: Bindings,
}

impl Reader<'_> {
    fn module(&mut self, parsed: &config::Module) -> Module {
        let mut module = Module { has_source: true, ..Module::default() };
        for (address, block) in &parsed.resources {
            module.blocks.push(self.resource(address, block));
        }
        let provisioned = parsed.resources.iter().chain(&parsed.redirects);
        module.destroy_provisioners = provisioned
            .filter_map(|(address, block)| Some((address.clone(), destroy_provisioner(block)?)))
            .collect();
        for (name, block) in &parsed.calls {
            module.calls.insert(name.clone(), self.call(block).into());
        }
        for (name, local) in &parsed.locals {
            module.locals.insert(name.clone(), self.named(name, local));
        }
        for (name, block) in &parsed.outputs {
            let Some(value) = block.arguments.get("value") else { continue };
            let depends_on = self.argument(block, "depends_on").map(references).unwrap_or_default();
            let output = Output { depends_on, ..self.named("value", value) };
            module.outputs.insert(name.clone(), output);
        }
        for (name, block) in &parsed.variables {
            let flag = block.arguments.get("sensitive");
            let sensitive = flag.is_some_and(|flag| flag.value.op == Op::Bool(true));
            if let Some(default) = block.arguments.get("default")
                && (sensitive || is_secret_name(name))
            {
                self.add_secrets(&default.value);
            }
            module.variables.insert(name.clone(), Variable { sensitive, ..Variable::default() });
        }
        module
    }

    fn resource(&mut self, address: &CompactString, block: &config::Block) -> Block {
        let resource_type = address.rsplit('.').nth(1).unwrap_or_default();
        let provider = match block.arguments.get("provider") {
            Some(chosen) => chosen.value.to_compact_string(),
            None => resource_type.split('_').next().unwrap_or_default().into(),
        };
        let (address, resource_type) = (address.clone(), resource_type.into());
        Block { address, resource_type, provider, ..self.common(block) }
    }

    fn call(&mut self, block: &config::Block) -> ModuleCall {
        let Block { mut arguments, count, for_each, depends_on, origin, .. } = self.common(block);
        arguments.parts.retain(|(name, _)| name != "source" && name != "version");
        let source = block.arguments.get("source").and_then(|source| source.value.as_str());
        let (source, module) = (source.unwrap_or_default().into(), Module::default());
        ModuleCall { source, arguments, count, for_each, depends_on, origin, module }
    }

    /// What resource blocks and module calls have in common.
    fn common(&mut self, block: &config::Block) -> Block {
        let mut arguments = self.arguments(block);
        let mut take = |name: &str| {
            arguments.parts.extract_if(.., |(key, _)| key == name).next().map(|(_, part)| part)
        };
        let conditions = ["lifecycle.precondition", "lifecycle.postcondition"]
            .into_iter()
            .filter_map(&mut take)
            .map(|it| Expression { line: it.line, references: references(it), ..Expression::EMPTY })
            .reduce(Expression::union);
        let depends_on = take("depends_on").unwrap_or_default();
        let origin = Origin {
            file: block.file.to_string(),
            line: block.line,
            depends_on_line: depends_on.line,
            create_first_line: (block.arguments.get("lifecycle.create_before_destroy"))
                .filter(|it| it.value.is_true())
                .map(|it| if it.file == block.file { it.line } else { 0 }),
            triggers: take("lifecycle.replace_triggered_by"),
            conditions,
            has_enabled: block.arguments.contains_key("lifecycle.enabled"),
        };
        let count = take("lifecycle.enabled").or(take("count")).map(Box::new);
        let for_each = take("for_each").map(Box::new);
        arguments.parts.retain(|(name, _)| {
            let name = name.as_str();
            !(META_ARGUMENTS.contains(&name) || META_BLOCKS.contains(&name) || name.contains('.'))
        });
        let (depends_on, origin) = (references(depends_on), Some(origin.into()));
        Block { arguments, count, for_each, depends_on, origin, ..Block::default() }
    }

    fn provider(&mut self, key: &str, block: &config::Block) -> Provider {
        let mut arguments = self.arguments(block);
        // Helm 3 has its connection in an object, whose every member counts, as in a nested block.
        for (name, setting) in &mut arguments.parts {
            let written = &block.arguments[&*name].value;
            let is_named = |(key, _): (&Expr, _)| key.as_str().is_some_and(is_plain_key);
            if written.op == Op::Object && written.members().all(is_named) {
                setting.parts = self.body(written).parts;
            }
        }
        let (name, alias) = key.split_once('.').map_or((key, None), |(a, b)| (a, Some(b.into())));
        let location = Some(Location { file: block.file.to_string(), line: block.line });
        Provider { name: name.into(), alias, arguments, location, ..Provider::default() }
    }

    fn named(&mut self, name: &str, argument: &Argument) -> Output {
        let expression = self.value(name, &argument.value, argument.line);
        let location = Some(Location { file: argument.file.to_string(), line: argument.line });
        Output { expression, location, ..Output::default() }
    }

    /// Arguments in the order of their lines, and then nested blocks.
    fn arguments(&mut self, block: &config::Block) -> Expression {
        let mut names: Vec<_> = block.arguments.iter().collect();
        names.sort_by_key(|(_, it)| if it.value.op == Op::Blocks { u32::MAX } else { it.line });
        let part =
            |(name, _): (&CompactString, _)| Some((name.clone(), self.argument(block, name)?));
        Expression { parts: names.into_iter().filter_map(part).collect(), ..Expression::EMPTY }
    }

    fn argument(&mut self, block: &config::Block, name: &str) -> Option<Expression> {
        let argument = block.arguments.get(name)?;
        let mut value = self.value(name, &argument.value, argument.line);
        if argument.file != block.file {
            // These lines are an override file's.
            value.for_each_mut(&mut |part| part.line = 0);
        }
        Some(value)
    }

    /// A literal name or credential is kept, to end up as a token: a log has no other values, and
    /// rules compare names and look for credentials written in place.
    fn value(&mut self, key: &str, value: &Expr, line: u32) -> Expression {
        let is_secret = is_secret_name(key);
        let is_name =
            matches!(key.rsplit('_').next(), Some("name" | "namespace" | "id" | "bucket"));
        let converted = match &value.op {
            Op::Blocks => self.blocks(&value.operands),
            Op::String(text) if is_secret || is_name => {
                if is_secret {
                    self.secrets.add(text);
                }
                let constant = Some(JsonBuf::parse(serde_json::Value::from(&**text).to_string()));
                Expression { constant, is_from_source: true, ..Expression::EMPTY }
            }
            _ => self.bindings.convert(value),
        };
        Expression { line, ..converted }
    }

    /// Nested blocks by position, as plan JSON has them.
    fn blocks(&mut self, blocks: &[Expr]) -> Expression {
        let mut list = Expression::default();
        for block in blocks {
            let (Op::Dynamic(iterator), [collection, content]) = (&block.op, &block.operands[..])
            else {
                list.parts.push((list.parts.len().to_compact_string(), self.body(block)));
                continue;
            };
            let collection = self.bindings.convert(collection);
            let parts = vec![
                ("value".into(), collection.select(&Step::Any)),
                ("key".into(), collection.computed()),
            ];
            let depth = self.bindings.bind(iterator, Expression { parts, ..Expression::EMPTY });
            list.parts.push(("*".into(), self.body(content)));
            self.bindings.unbind(depth);
            list.references.extend(collection.ordering().references);
        }
        list
    }

    fn body(&mut self, body: &Expr) -> Expression {
        let parts = body.members().filter_map(|(key, value)| {
            let name = key.as_str()?;
            Some((name.into(), self.value(name, value, key.line)))
        });
        Expression { parts: parts.collect(), ..Expression::EMPTY }
    }

    /// Collects every string of a sensitive value, but not its keys.
    fn add_secrets(&mut self, value: &Expr) {
        match (&value.op, &value.operands[..]) {
            (Op::String(text), _) => self.secrets.add(text),
            (Op::Template, lines) => {
                self.secrets.add(lines.iter().filter_map(Expr::as_str).collect::<String>().trim())
            }
            (Op::Member, [_, value]) => self.add_secrets(value),
            (_, operands) => operands.iter().for_each(|operand| self.add_secrets(operand)),
        }
    }
}

/// Where the first provisioner with `when = destroy` is. JSON and old modules write that in quotes.
fn destroy_provisioner(block: &config::Block) -> Option<Location> {
    let provisioners = block.arguments.get("provisioner")?;
    let says_destroy = |(key, value): (&Expr, &Expr)| {
        let is_destroy = value.as_str() == Some("destroy") || value.names() == ["destroy"];
        key.as_str() == Some("when") && is_destroy
    };
    let first = provisioners.value.operands.iter().find(|it| it.members().any(says_destroy))?;
    Some(Location { file: provisioners.file.to_string(), line: first.line })
}

fn references(expression: Expression) -> Vec<Reference> {
    expression.computed().references
}
