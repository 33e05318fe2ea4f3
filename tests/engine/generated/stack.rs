//! A configuration before and after an edit, and random ways to carry a value through it.

use fastrand::Rng;

use crate::support::Answer;

pub const ROOT: usize = 0;

/// Text before and after the edit.
pub type Edit = [String; 2];

pub fn same(text: impl Into<String>) -> Edit {
    let text = text.into();
    [text.clone(), text]
}

pub struct Module {
    parent: usize,
    /// The call's name. An empty one means no call.
    pub name: Edit,
    pub arguments: Edit,
    body: Edit,
}

pub struct Stack {
    pub rng: Rng,
    pub modules: Vec<Module>,
    names: usize,
    pub expected: Vec<Answer>,
    pub moves: Vec<(String, String)>,
    /// To run before the plan.
    pub commands: Vec<String>,
    pub flags: Vec<String>,
}

impl Stack {
    pub fn new(seed: u64) -> Self {
        let root = Module { parent: ROOT, name: same(""), arguments: same(""), body: same("") };
        let rng = Rng::with_seed(seed);
        Self {
            rng,
            modules: vec![root],
            names: 0,
            expected: Vec::new(),
            moves: Vec::new(),
            commands: Vec::new(),
            flags: Vec::new(),
        }
    }

    /// Names are shuffled by a letter, so that address order gives nothing away.
    pub fn name(&mut self) -> String {
        self.names += 1;
        format!("{}{}", self.rng.lowercase(), self.names)
    }

    pub fn module(&mut self, parent: usize) -> usize {
        let name = same(self.name());
        self.modules.push(Module { parent, name, arguments: same(""), body: same("") });
        self.modules.len() - 1
    }

    pub fn add(&mut self, module: usize, text: Edit) {
        append(&mut self.modules[module].body, text);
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
    pub fn updated(&mut self, module: usize) -> String {
        let value = self.name();
        self.resource(module, ["old", "new"].map(|age| format!("input = \"{value}-{age}\"")))
    }

    pub fn lookup(&mut self, module: usize, body: &str) -> String {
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

    fn path(&self, module: usize) -> Vec<usize> {
        if module == ROOT {
            vec![ROOT]
        } else {
            [self.path(self.modules[module].parent), vec![module]].concat()
        }
    }

    /// An expression in `to` whose value comes from `value` in `from`, by outputs, variables and locals.
    pub fn carry(&mut self, from: usize, to: usize, value: Edit) -> Edit {
        let (up, down) = (self.path(from), self.path(to));
        let shared = up.iter().zip(&down).take_while(|(a, b)| a == b).count();
        let (mut value, mut accessor) = self.disguise(from, value, String::new());
        for &module in up[shared..].iter().rev() {
            let output = self.name();
            self.add(
                module,
                value.map(|value| format!("output \"{output}\" {{\n value = {value}\n}}")),
            );
            let outside =
                self.modules[module].name.clone().map(|name| format!("module.{name}.{output}"));
            (value, accessor) = self.disguise(self.modules[module].parent, outside, accessor);
        }
        for &module in &down[shared..] {
            let variable = self.name();
            self.add(module, same(format!("variable \"{variable}\" {{}}")));
            self.add_argument(module, value.map(|value| format!("{variable} = {value}")));
            (value, accessor) = self.disguise(module, same(format!("var.{variable}")), accessor);
        }
        value.map(|value| value + &accessor)
    }

    /// Wraps a value at random. The accessor gets it out again, perhaps some modules later.
    fn disguise(&mut self, module: usize, value: Edit, accessor: String) -> (Edit, String) {
        let plain = value.clone().map(|value| value + &accessor);
        let (wrapped, accessor) = match self.rng.usize(..11) {
            0 | 1 => {
                let noise = self.updated(module);
                (
                    plain.map(|value| format!("{{ wanted = {value}, noise = {noise}.output }}")),
                    ".wanted".into(),
                )
            }
            2 => {
                let noise = self.updated(module);
                (
                    plain.map(|value| {
                        format!("merge({{ noise = {noise}.output }}, {{ wanted = {value} }})")
                    }),
                    "[\"wanted\"]".into(),
                )
            }
            3 => (plain.map(|value| format!("\"via-${{{value}}}\"")), String::new()),
            4 => (
                plain.map(|value| format!("[for item in [{value}] : {{ name = item }}]")),
                "[0].name".into(),
            ),
            5 => (
                plain.map(|value| format!("try(coalesce({value}, \"none\"), \"\")")),
                String::new(),
            ),
            6 => (value, accessor),
            _ => return (value, accessor),
        };
        let local = self.name();
        self.add(module, wrapped.map(|value| format!("locals {{\n {local} = {value}\n}}")));
        (same(format!("local.{local}")), accessor)
    }

    pub fn files(&self, after: bool) -> Vec<(String, String)> {
        let side = usize::from(after);
        let file = |(id, module): (usize, &Module)| {
            let is_called =
                |(_, child): &(usize, &Module)| child.parent == id && !child.name[side].is_empty();
            let calls =
                self.modules.iter().enumerate().filter(is_called).map(|(child_id, child)| {
                    let source = if id == ROOT { "./modules" } else { ".." };
                    format!(
                        "module \"{}\" {{\nsource = \"{source}/m{child_id}\"\n{}}}\n",
                        child.name[side], child.arguments[side]
                    )
                });
            let name = if id == ROOT { "main.tf".into() } else { format!("modules/m{id}/main.tf") };
            (name, calls.chain([module.body[side].clone()]).collect())
        };
        self.modules.iter().enumerate().map(file).collect()
    }
}

fn append(target: &mut Edit, text: Edit) {
    target.iter_mut().zip(text).for_each(|(target, text)| target.extend([&*text, "\n"]));
}
