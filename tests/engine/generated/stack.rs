//! A configuration before and after an edit, and the causes that the edit must have.

use std::collections::BTreeMap;

use fastrand::Rng;
use plancause::review::Move;

use super::commits::Mark;
use crate::expected::Answer;

pub const ROOT: usize = 0;

/// Text before and after the edit.
pub type Edit = [String; 2];

pub fn same(text: impl Into<String>) -> Edit {
    let text = text.into();
    [text.clone(), text]
}

pub struct Module {
    pub parent: usize,
    /// The call's name. An empty one means no call.
    pub name: Edit,
    /// Stands on the call's first line, on both sides.
    pub mark: Mark,
    pub arguments: Edit,
    pub blocks: Vec<Edit>,
}

#[derive(Default)]
pub struct Stack {
    pub rng: Rng,
    pub modules: Vec<Module>,
    /// All but the `.tf` files, by their path from the root module.
    pub files: BTreeMap<String, Edit>,
    names: usize,
    /// Each cause with its guilty lines. One without any is not introduced by the edit.
    pub expected: Vec<(Answer, Vec<Mark>)>,
    pub moves: Vec<Move>,
    /// To run before the plan.
    pub commands: Vec<String>,
    /// For the apply and for the plan.
    pub flags: Edit,
}

impl Stack {
    pub fn new(seed: u64) -> Self {
        let mut stack = Self { rng: Rng::with_seed(seed), ..Self::default() };
        stack.module(ROOT);
        stack.modules[ROOT].name = same("");
        stack
    }

    /// Names are shuffled by a letter, so that address order gives nothing away.
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("{}{}", self.rng.lowercase(), self.names)
    }

    pub fn mark(&mut self) -> Mark {
        self.names += 1;
        Mark(self.names)
    }

    /// A word that the edit changes, and the mark of its new line.
    pub fn edited_word(&mut self) -> (Edit, Mark) {
        let (stem, mark) = (self.name(), self.mark());
        ([format!("{stem}-old"), format!("{stem}-new{mark}")], mark)
    }

    /// The same, in quotes.
    pub fn edited_string(&mut self) -> (Edit, Mark) {
        let (word, mark) = self.edited_word();
        (word.map(|word| format!("\"{word}\"")), mark)
    }

    pub fn module(&mut self, parent: usize) -> usize {
        let (name, mark) = (same(self.name()), self.mark());
        self.modules.push(Module { parent, name, mark, arguments: same(""), blocks: Vec::new() });
        self.modules.len() - 1
    }

    pub fn add(&mut self, module: usize, text: Edit) {
        self.modules[module].blocks.push(text);
    }

    pub fn add_to_file(&mut self, path: &str, text: Edit) {
        append(self.files.entry(path.into()).or_default(), text);
    }

    pub fn add_flag(&mut self, flag: Edit) {
        self.flags.iter_mut().zip(flag).for_each(|(flags, flag)| flags.extend([" ", &flag]));
    }

    /// Adds a local and returns the reference to it.
    pub fn local(&mut self, module: usize, value: Edit) -> String {
        let name = self.name();
        self.add(module, value.map(|value| format!("locals {{\n {name} = {value}\n}}")));
        format!("local.{name}")
    }

    /// Adds a variable and returns its name.
    pub fn variable(&mut self, module: usize, default: Edit) -> String {
        let name = self.name();
        self.add(
            module,
            default.map(|value| format!("variable \"{name}\" {{\n default = {value}\n}}")),
        );
        name
    }

    /// Keeps a constant in a local or in a variable's default, and returns the reference to it.
    pub fn setting(&mut self, module: usize, value: Edit) -> String {
        if self.rng.bool() {
            self.local(module, value)
        } else {
            format!("var.{}", self.variable(module, value))
        }
    }

    pub fn add_argument(&mut self, module: usize, text: Edit) {
        append(&mut self.modules[module].arguments, text);
    }

    /// Adds a `terraform_data` block and returns its address within the module.
    pub fn resource(&mut self, module: usize, body: Edit) -> String {
        let name = self.name();
        self.add(
            module,
            body.map(|body| format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}")),
        );
        format!("terraform_data.{name}")
    }

    /// A resource that is updated in place, so that its `output` is unknown.
    pub fn updated(&mut self, module: usize) -> (String, Mark) {
        let (mut value, mark) = self.edited_string();
        if self.rng.usize(..4) == 0 {
            value = same(self.setting(module, value));
        }
        (self.resource(module, value.map(|value| format!("input = {value}"))), mark)
    }

    pub fn data_source(&mut self, module: usize, body: &str) -> String {
        let name = self.name();
        self.add(
            module,
            same(format!("data \"terraform_remote_state\" \"{name}\" {{\n{body}\n}}")),
        );
        format!("data.terraform_remote_state.{name}")
    }

    /// The module's address before or after the edit, with a dot at its end.
    pub fn prefix(&self, module: usize, after: bool) -> String {
        let calls = self.path(module).into_iter().skip(1);
        calls
            .map(|module| format!("module.{}.", self.modules[module].name[usize::from(after)]))
            .collect()
    }

    pub fn path(&self, module: usize) -> Vec<usize> {
        if module == ROOT {
            vec![ROOT]
        } else {
            [self.path(self.modules[module].parent), vec![module]].concat()
        }
    }
}

/// The module's folder, from the root module and with a slash at its end.
pub fn folder(module: usize) -> String {
    if module == ROOT { String::new() } else { format!("modules/m{module}/") }
}

/// Makes each side of a text from that side of two others.
pub fn both(one: &Edit, other: &Edit, join: impl Fn(&str, &str) -> String) -> Edit {
    [0, 1].map(|side| join(&one[side], &other[side]))
}

fn append(target: &mut Edit, text: Edit) {
    target.iter_mut().zip(text).for_each(|(target, text)| target.extend([&*text, "\n"]));
}
