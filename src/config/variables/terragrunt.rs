//! The `inputs` and the `source` of a Terragrunt unit, through its locals and the files that it includes.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use compact_str::CompactString;
use foldhash::HashMap;

use crate::config::eval::{Document, Scope, evaluate};
use crate::config::syntax::{Body, Expr};
use crate::config::{
    Block, Budget, Commits, Data, EditId, Members, Read, Reads, RootCode, Side, Value, World,
    is_local_source, join_paths,
};

pub const UNIT_FILE: &str = "terragrunt.hcl";

pub struct Unit {
    path: String,
    /// Its own inputs and then those that it includes, for each world that asked.
    inputs: RefCell<HashMap<World, Rc<[Value]>>>,
}

impl Unit {
    pub fn new(path: &str) -> Self {
        Self { path: path.into(), inputs: RefCell::default() }
    }

    /// The input of that name, if it is set. What decided that is added to `reads`.
    pub fn input(
        &self,
        name: &str,
        world: &World,
        commits: &Commits<'_>,
        budget: &Budget,
        reads: &mut Reads,
    ) -> Option<Value> {
        let evaluate = || self.files(world, commits, budget).iter().map(File::inputs).collect();
        let maps = self.inputs.borrow_mut().entry(world.clone()).or_insert_with(evaluate).clone();
        maps.iter().find_map(|map| {
            reads.add(&map.reads);
            match &map.data {
                Data::Map(members) => members.get(name).cloned(),
                Data::Null => None,
                _ => Some(Data::Opaque.into()),
            }
        })
    }

    /// Where the unit's Terraform code comes from.
    pub fn code(&self, commits: &Commits<'_>, budget: &Budget) -> RootCode {
        let world = World::HEAD;
        let files = self.files(&world, commits, budget);
        let source = files.iter().find_map(|file| {
            Some(evaluate(&file.blocks("terraform").next()?.1.arguments.get("source")?.value, file))
        });
        match source.as_ref().map(|source| (source.as_str(), source.deep_reads())) {
            None => RootCode::Local(dir_of(&self.path).into()),
            Some((Some(path), _)) if is_local_source(path) || path.starts_with('/') => {
                RootCode::Local(files[0].relative(path))
            }
            Some((_, reads)) => RootCode::Downloaded(reads),
        }
    }

    /// The unit's file, and those that it includes, the one that wins first.
    pub fn files<'a>(
        &'a self,
        world: &'a World,
        commits: &'a Commits<'a>,
        budget: &'a Budget,
    ) -> Vec<File<'a>> {
        let Some(body) = commits.body(&self.path, "") else { return Vec::new() };
        let (unit, path) = (dir_of(&self.path).into(), self.path.clone());
        let own = File { world, commits, budget, unit, path, body, locals: RefCell::default() };
        let mut files: Vec<_> =
            own.blocks("include").filter_map(|(_, block)| own.included(block)).collect();
        files.push(own);
        files.reverse();
        files
    }
}

fn dir_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(dir, _)| dir)
}

/// One file, read for one unit. Absolute paths start at the top of the repository.
pub struct File<'a> {
    world: &'a World,
    commits: &'a Commits<'a>,
    budget: &'a Budget,
    /// The folder that relative paths start from.
    unit: String,
    path: String,
    pub body: Rc<Body>,
    locals: RefCell<HashMap<CompactString, Value>>,
}

impl File<'_> {
    pub fn blocks(&self, kind: &'static str) -> impl Iterator<Item = (Option<&str>, &Block)> {
        let of_kind = self.body.blocks.iter().filter(move |(other, ..)| *other == kind);
        of_kind.map(|(_, labels, block)| (labels.first().map(CompactString::as_str), block))
    }

    fn open(&self, path: &str, unit: Option<&str>) -> Option<Self> {
        let path = self.relative(path);
        let (body, unit) = (self.commits.body(&path, "")?, unit.unwrap_or(dir_of(&path)).into());
        Some(Self { unit, path, body, locals: RefCell::default(), ..*self })
    }

    fn included(&self, block: &Block) -> Option<Self> {
        self.open(evaluate(&block.arguments.get("path")?.value, self).as_str()?, Some(&self.unit))
    }

    fn inputs(&self) -> Value {
        self.body
            .arguments
            .get("inputs")
            .map_or(Data::Null.into(), |inputs| evaluate(&inputs.value, self))
    }

    fn local(&self, name: &str) -> Value {
        if let Some(known) = self.locals.borrow().get(name) {
            return known.clone();
        }
        self.locals.borrow_mut().insert(name.into(), Data::Opaque.into());
        let local = self.blocks("locals").find_map(|(_, block)| block.arguments.get(name));
        let value = local.map_or(Data::Opaque.into(), |local| evaluate(&local.value, self));
        self.locals.borrow_mut().insert(name.into(), value.clone());
        value
    }

    /// What `read_terragrunt_config` and an exposed `include` give.
    fn exposed(&self) -> Value {
        let sound = |value: Value| {
            if value.data == Data::Error { Value { data: Data::Opaque, ..value } } else { value }
        };
        let names = self.blocks("locals").flat_map(|(_, block)| block.arguments.keys());
        let locals: Members =
            names.map(|name| (name.as_str().into(), sound(self.local(name)))).collect();
        let parts = [
            ("locals".into(), Data::Map(locals.into()).into()),
            ("inputs".into(), sound(self.inputs())),
        ];
        Data::Map(Members::from(parts).into()).into()
    }

    fn absolute(&self, path: &str) -> Value {
        format!("/{}", join_paths(self.commits.root, path)).as_str().into()
    }

    /// From the root module.
    pub fn relative(&self, path: &str) -> String {
        let Some(path) = path.strip_prefix('/').map(|path| join_paths("", path)) else {
            return join_paths(&self.unit, path);
        };
        let [root, path] = [self.commits.root, &path]
            .map(|path| path.split('/').filter(|part| !part.is_empty()).collect::<Vec<_>>());
        let shared = root.iter().zip(&path).take_while(|(a, b)| a == b).count();
        [vec![".."; root.len() - shared], path[shared..].to_vec()].concat().join("/")
    }

    fn find_in_parents(&self, name: &str) -> Option<Value> {
        let from_top = join_paths(self.commits.root, &self.unit);
        let parents =
            std::iter::successors(Some(&*from_top), |dir| (!dir.is_empty()).then(|| dir_of(dir)))
                .skip(1);
        let mut paths = parents.map(|dir| self.relative(&format!("/{dir}/{name}")));
        paths
            .find(|path| self.commits.head.is_some_and(|head| head.read(path).is_some()))
            .map(|path| self.absolute(&path))
    }
}

impl Scope for File<'_> {
    fn budget(&self) -> &Budget {
        self.budget
    }

    fn is_applied(&self, edit: EditId) -> bool {
        self.world.side(Read::Edit(edit)) == Side::Head
    }

    fn resolve(&self, names: &[CompactString], _: Option<&str>) -> (Value, usize) {
        let exposed = |label: Option<&str>| {
            let (_, block) = self.blocks("include").find(|(other, _)| *other == label)?;
            Some(self.included(block)?.exposed())
        };
        let found = match names {
            [root, name, ..] if root == "local" => Some((self.local(name), 2)),
            [root, name, ..] if root == "include" => {
                exposed(Some(name)).map(|value| (value, 2)).or_else(|| Some((exposed(None)?, 1)))
            }
            _ => None,
        };
        found.unwrap_or((Data::Opaque.into(), names.len()))
    }

    fn document(&self, path: &str, form: Document) -> Result<Arc<Expr>, Value> {
        self.commits.document(&self.relative(path), form)
    }

    fn files_below(&self, dir: &str) -> Value {
        evaluate(&self.commits.files_below(&self.relative(dir)), self)
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let (first, fallback) = (arguments.first().map(Value::as_str), arguments.get(1).cloned());
        let value = match name {
            "get_terragrunt_dir" | "get_original_terragrunt_dir" => self.absolute(&self.unit),
            "get_parent_terragrunt_dir" if dir_of(&self.path) != self.unit => {
                self.absolute(dir_of(&self.path))
            }
            "get_repo_root" => "/.".into(),
            "find_in_parent_folders" => {
                self.find_in_parents(first.unwrap_or(Some(UNIT_FILE))?).or(fallback)?
            }
            "read_terragrunt_config" => {
                self.open(first??, None).map(|file| file.exposed()).or(fallback)?
            }
            _ => return None,
        };
        Some(arguments.iter().fold(value, |value, argument| value.reading(&argument.reads)))
    }
}
