//! The edits that move a dependency from data sources to the blocks that really need it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::TrialContext;
use crate::config::rewrite::Editor;
use crate::config::syntax::Expr;
use crate::config::{Argument, Block, Module, join_paths, quote};
use crate::plan::facts::Rewired;
use crate::plan::graph::{ModuleId, ObjectId};

const VARIABLE: &str = "wait_for";
const DESCRIPTION: &str = "What the resources wait for. Unlike depends_on on the call, it does not defer every data source.";

/// What happens to one block's dependencies.
#[derive(Clone, Default)]
struct Site {
    scope: ModuleId,
    loses_depends_on: bool,
    /// By the argument that lists them, which is `depends_on` or a call's variable.
    gains: BTreeMap<String, IndexSet<String>>,
}

#[derive(Clone)]
pub struct Wiring<'w, 'b, 'a, 'p> {
    context: &'w TrialContext<'b, 'a, 'p>,
    /// The data blocks that must not wait, by their module's folder.
    released: BTreeSet<(&'b str, &'p str)>,
    /// The modules that they are in, at any depth.
    holders: BTreeSet<ModuleId>,
    /// By the module's folder and the block's address, since several calls may share the code.
    sites: BTreeMap<(&'b str, String), Site>,
    editor: Editor,
}

impl<'w, 'b, 'a, 'p> Wiring<'w, 'b, 'a, 'p> {
    pub fn new(context: &'w TrialContext<'b, 'a, 'p>, reads: &[ObjectId]) -> Self {
        let (graph, reads) = (context.graph, reads.iter().map(|&id| &context.graph.objects[id]));
        let released = reads
            .clone()
            .filter_map(|it| Some((&*context.module(it.scope)?.dir, it.local_block())));
        let holders = reads
            .flat_map(|it| graph.enclosing(it.scope))
            .map(|it| graph.scopes[it].first_instance);
        let (sites, editor) = Default::default();
        Self { context, released: released.collect(), holders: holders.collect(), sites, editor }
    }

    pub fn releases(&self, read: ObjectId) -> bool {
        let read = &self.context.graph.objects[read];
        self.context
            .module(read.scope)
            .is_some_and(|it| self.released.contains(&(&*it.dir, read.local_block())))
    }

    /// A copy with one more step, if that can be made.
    pub fn with(&self, step: impl FnOnce(&mut Self) -> Option<Rewired>) -> Option<(Self, Rewired)> {
        let mut next = Some(self)
            .filter(|_| self.context.budget.spend(self.sites.len() + self.released.len()))?
            .clone();
        step(&mut next).map(|rewired| (next, rewired))
    }

    fn site(&mut self, scope: ModuleId, address: &str) -> Option<&mut Site> {
        let module = self.context.module(scope).filter(|_| self.context.is_editable(scope))?;
        Some(
            self.sites
                .entry((&module.dir, address.into()))
                .or_insert(Site { scope, ..Site::default() }),
        )
    }

    /// Removes a block's `depends_on`, and returns its targets.
    pub fn drop_depends_on(&mut self, scope: ModuleId, address: &str) -> Option<Vec<String>> {
        self.site(scope, address)?.loses_depends_on = true;
        let targets = listed(self.context.block(scope, address)?, "depends_on");
        targets.iter().all(|target| !target.starts_with("ephemeral.")).then_some(targets)
    }

    pub fn through_variable(&mut self, module: ModuleId) -> Option<Rewired> {
        let (caller, call) = self.context.call_of(module)?;
        let targets = self.drop_depends_on(caller, &call)?;
        self.pass(module, targets).map(Rewired::Variable)
    }

    /// Gives a module what to wait for as a variable, whose name is returned.
    fn pass(&mut self, scope: ModuleId, targets: Vec<String>) -> Option<String> {
        let (context, (caller, call)) = (self.context, self.context.call_of(scope)?);
        let (module, files) = context.folder(scope).filter(|_| context.is_editable(scope))?;
        let numbered =
            |number| if number == 1 { VARIABLE.into() } else { format!("{VARIABLE}_{number}") };
        let name = (1..).map(numbered).find(|name| only_orders(module, name))?;
        self.site(caller, &call)?.gains.entry(name.clone()).or_default().extend(targets);
        if !module.variables.contains_key(&*name) {
            let mut names = (1..).map(|number| numbered(number) + ".tf");
            let file = names.find(|name| files.iter().all(|file| !file.name.starts_with(name)))?;
            let text = format!(
                "variable \"{name}\" {{\n  description = \"{DESCRIPTION}\"\n  type        = any\n  default     = null\n}}\n"
            );
            self.editor.create(context.path(&join_paths(&module.dir, &file)), text);
        }
        let calls = module.calls.keys().map(|name| format!("module.{name}"));
        for address in module.resources.keys().map(|it| it.to_string()).chain(calls) {
            self.make_wait(scope, &address, vec![format!("var.{name}")])?;
        }
        Some(name)
    }

    fn make_wait(&mut self, scope: ModuleId, address: &str, targets: Vec<String>) -> Option<()> {
        let (graph, dir) = (self.context.graph, &*self.context.module(scope)?.dir);
        let calls = &graph.scopes[scope].module?.calls;
        let name = address.strip_prefix("module.").and_then(|name| calls.get_key_value(name));
        let child = name.and_then(|(name, _)| graph.calls(scope, name).first());
        if let Some(&child) =
            child.filter(|it| self.holders.contains(&graph.scopes[**it].first_instance))
        {
            return self.pass(child, targets).map(drop);
        }
        // The data source of a `check` block is not at the top of its file, and nothing reads it.
        let is_checked =
            address.starts_with("data.") && self.context.site(scope, address, "").is_none();
        if !is_checked && !self.released.iter().any(|it| *it == (dir, address)) {
            self.site(scope, address)?
                .gains
                .entry("depends_on".into())
                .or_default()
                .extend(targets);
        }
        Some(())
    }

    /// Picking the first item of a list gives the input its old value, and a dependency on the rest.
    pub fn through_input(&mut self, module: ModuleId, input: &str) -> Option<Rewired> {
        let (caller, call) = self.context.call_of(module)?;
        let targets = self.drop_depends_on(caller, &call)?.join(", ");
        let (file, body) =
            self.context.site(caller, &call, input).filter(|(file, _)| !file.is_json)?;
        let value = file.entry(body, input)?.value;
        let text = Some(file.source(&value)).filter(|text| !text.starts_with("<<"))?;
        self.editor.replace(&file, &value, format!("element([{text}, {targets}], 0)"));
        Some(Rewired::Input(input.into()))
    }

    pub fn move_to_users(&mut self, scope: ModuleId, data_source: &str) -> Option<Rewired> {
        let (targets, module) =
            (self.drop_depends_on(scope, data_source)?, self.context.module(scope)?);
        let mut carriers = IndexSet::from([data_source.to_owned()]);
        let mut next = 0;
        while let Some(carrier) = carriers.get_index(next).cloned() {
            next += 1;
            let is_read = |argument: &Argument| {
                argument
                    .value
                    .walk()
                    .any(|expr| self.context.budget.spend(1) && refers_to(expr, &carrier))
            };
            let locals = module.locals.iter().filter(|(_, local)| is_read(local));
            carriers.extend(locals.map(|(name, _)| format!("local.{name}")));
            let kinds =
                [("", &module.resources), ("module.", &module.calls), ("output.", &module.outputs)];
            let users = kinds.into_iter().flat_map(|(prefix, blocks)| {
                let users =
                    blocks.iter().filter(|(_, block)| block.arguments.values().any(is_read));
                users.map(move |(name, _)| format!("{prefix}{name}"))
            });
            for user in Vec::from_iter(users) {
                match user.starts_with("data.") {
                    true => _ = carriers.insert(user),
                    false => self.make_wait(scope, &user, targets.clone())?,
                }
            }
        }
        Some(Rewired::Users)
    }

    /// Through a local, a data source waits for a resource only while the value is unknown.
    pub fn through_locals(&mut self, scope: ModuleId, data_source: &str) -> Option<Rewired> {
        let module = self.context.module(scope)?;
        let (file, body) =
            self.context.site(scope, data_source, "").filter(|(file, _)| !file.is_json)?;
        let mut locals = BTreeMap::new();
        let entries = file.entries(body).into_iter();
        let values =
            entries.filter(|it| !matches!(file.name(it), "depends_on" | "lifecycle" | "provider"));
        for at in values.flat_map(|entry| entry.value) {
            let address = format!("{}.{}", file.word(at), file.word(at + 2));
            let found = file.reads(at, &[file.word(at), ".", file.word(at + 2)]);
            let Some(mut tokens) = found.filter(|_| module.resources.contains_key(&*address))
            else {
                continue;
            };
            if file.word(tokens.end) == "."
                && file.word(tokens.end + 1).starts_with(char::is_alphabetic)
            {
                tokens.end += 2;
            }
            let mut name = file.words(tokens.clone()).concat().replace('.', "_");
            while module.locals.contains_key(&*name) {
                name += "_value";
            }
            self.editor.replace(&file, &tokens, format!("local.{name}"));
            locals.insert(name, file.source(&tokens));
        }
        let width = locals.keys().map(String::len).max()?;
        let lines: String =
            locals.iter().map(|(name, it)| format!("  {name:width$} = {it}\n")).collect();
        let remark =
            "# A data source that refers to a resource directly waits for any change of it.";
        self.editor.add_after(
            &file,
            file.partner(body.0),
            &format!("{remark}\nlocals {{\n{lines}}}"),
        );
        Some(Rewired::Local)
    }

    pub fn editor(&self) -> Option<Editor> {
        let mut editor = self.editor.clone();
        for ((_, address), site) in &self.sites {
            let block = self.context.block(site.scope, address)?;
            let mut to_remove =
                site.loses_depends_on.then(|| self.context.site(site.scope, address, "depends_on"));
            for (name, targets) in
                site.gains.iter().filter(|it| !site.loses_depends_on || it.0 != "depends_on")
            {
                let (file, body) = self.context.site(site.scope, address, name)?;
                let written = |target: &String| match (file.is_json, name == "depends_on") {
                    (false, _) => target.clone(),
                    (true, true) => quote(target),
                    (true, false) => serde_json::Value::from(format!("${{{target}}}")).to_string(),
                };
                let is_renamed =
                    site.loses_depends_on && !file.is_json && file.entry(body, name).is_none();
                let renamed = file.entry(body, "depends_on").filter(|_| is_renamed);
                let there = listed(block, if renamed.is_some() { "depends_on" } else { name });
                let new =
                    Vec::from_iter(targets.iter().filter(|it| !there.contains(it)).map(written));
                if let Some(entry) = &renamed {
                    editor.rename_argument(&file, body, entry, name);
                    to_remove = None;
                }
                match renamed.or_else(|| file.entry(body, name)) {
                    _ if new.is_empty() => {}
                    Some(entry) => editor.append(&file, &entry.value, &new)?,
                    None => editor.add_arguments(
                        &file,
                        body,
                        &[(name, format!("[{}]", new.join(", ")))],
                    ),
                }
            }
            if let Some(site) = to_remove {
                let (file, body) = site?;
                editor.remove_argument(&file, body, &file.entry(body, "depends_on")?);
            }
        }
        Some(editor)
    }
}

fn listed(block: &Block, name: &str) -> Vec<String> {
    block
        .arguments
        .get(name)
        .into_iter()
        .flat_map(|it| &it.value.operands)
        .map(Expr::to_string)
        .collect()
}

fn refers_to(expr: &Expr, address: &str) -> bool {
    expr.names().iter().take(address.split('.').count()).eq(address.split('.'))
}

/// Whether a module lacks the variable, or has it for nothing but ordering.
fn only_orders(module: &Module, name: &str) -> bool {
    let blocks =
        module.resources.values().chain(module.calls.values()).chain(module.outputs.values());
    let arguments = blocks.flat_map(|block| &block.arguments).chain(&module.locals);
    let mut others =
        arguments.filter(|(name, _)| *name != "depends_on" && !name.starts_with(VARIABLE));
    let variable = format!("var.{name}");
    module.variables.get(name).is_none_or(|declared| {
        declared.arguments.get("type").is_none_or(|it| it.value.to_string() == "any")
            && others.all(|(_, it)| it.value.walk().all(|expr| !refers_to(expr, &variable)))
    })
}
