//! What every trial starts from: the planned files, the facts, and a bound on the work.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexSet;

use crate::config::rewrite::{Body, File};
use crate::config::{Block, Budget, Evaluator, Module, SourceFile, World, join_paths};
use crate::plan::Source;
use crate::plan::facts::reproduce::Reproducer;
use crate::plan::facts::{Facts, NodeId, Reason, Subject};
use crate::plan::graph::{Graph, ModuleId, ObjectId};
use crate::plan::wanted::Wishes;

/// The work that all trials together may take, in the steps of [`Budget`].
const BASE_STEPS: usize = 4_000_000;
const STEPS_PER_OBJECT: usize = 100;

pub struct TrialContext<'b, 'a, 'p> {
    pub(super) reproducer: &'b Reproducer<'a, 'p>,
    pub(super) graph: &'b Graph<'p>,
    pub(super) facts: &'b Facts,
    pub(super) source: &'b Source,
    pub(super) wishes: &'b Wishes,
    /// The folder of the root module's code. None where that is downloaded.
    pub(super) code: Option<String>,
    pub(super) budget: Budget,
    files: RefCell<HashMap<String, Option<Rc<File>>>>,
    nodes: HashMap<ObjectId, NodeId>,
    /// For each node, those whose reasons lead to it.
    followers: OnceCell<Vec<Vec<NodeId>>>,
}

impl<'b, 'a, 'p> TrialContext<'b, 'a, 'p> {
    pub fn new(
        reproducer: &'b Reproducer<'a, 'p>,
        facts: &'b Facts,
        source: &'b Source,
        wishes: &'b Wishes,
        code: Option<String>,
    ) -> Self {
        let graph = reproducer.subjects.graph;
        let nodes = facts.nodes.iter().zip(0..).filter_map(|(node, at)| match node.subject {
            Subject::Object(id) => Some((id, at)),
            _ => None,
        });
        Self {
            reproducer,
            graph,
            facts,
            source: source.as_planned(graph.plan),
            wishes,
            code,
            budget: Budget::new(BASE_STEPS + STEPS_PER_OBJECT * graph.objects.len())
                .with_bytes(reproducer.configuration.budget.max_bytes() / 2),
            files: RefCell::default(),
            nodes: nodes.collect(),
            followers: OnceCell::new(),
        }
    }

    /// Whether edits went untried for lack of steps.
    pub(super) fn is_out_of_steps(&self) -> bool {
        self.budget.is_spent()
            || self.graph.budget.is_exceeded()
            || self.reproducer.configuration.budget.is_spent()
    }

    /// The configuration that was planned.
    pub(super) fn planned(&self) -> Rc<Evaluator<'a>> {
        self.reproducer.world(&World::HEAD)
    }

    /// The dotted names of the calls that lead to a module.
    pub(super) fn key(&self, scope: ModuleId) -> String {
        let mut names =
            Vec::from_iter(self.graph.enclosing(scope).map(|it| self.graph.scopes[it].name));
        names.pop();
        names.reverse();
        names.join(".")
    }

    pub(super) fn folder(&self, scope: ModuleId) -> Option<(&'b Arc<Module>, &'b [SourceFile])> {
        self.source.module(&self.key(scope)).filter(|_| self.graph.scopes[scope].has_source())
    }

    pub(super) fn module(&self, scope: ModuleId) -> Option<&'b Module> {
        self.folder(scope).map(|(module, _)| &**module)
    }

    pub(super) fn is_editable(&self, scope: ModuleId) -> bool {
        let is_own = |module: &Module| module.dir.split('/').all(|name| name != ".terraform");
        self.code.is_some()
            && self.graph.is_editable(scope)
            && self.module(scope).is_some_and(is_own)
    }

    /// A resource, or a call as `module.NAME`, or an output as `output.NAME`.
    pub(super) fn block(&self, scope: ModuleId, address: &str) -> Option<&'b Block> {
        let module = self.module(scope)?;
        match address.split_once('.')? {
            ("module", name) => module.calls.get(name),
            ("output", name) => module.outputs.get(name),
            _ => module.resources.get(address),
        }
    }

    /// The module that calls another, and the address of that call.
    pub(super) fn call_of(&self, scope: ModuleId) -> Option<(ModuleId, String)> {
        let scope = &self.graph.scopes[scope];
        Some((scope.parent?, format!("module.{}", scope.name)))
    }

    /// A path of the planned source, from the root module's folder in the checkout.
    pub(super) fn path(&self, planned: &str) -> String {
        join_paths(self.code.as_deref().unwrap_or_default(), planned)
    }

    /// One of a module's files, unless the user cannot edit it.
    pub(super) fn file(&self, scope: ModuleId, planned: &str) -> Option<Rc<File>> {
        let (_, files) = self.folder(scope).filter(|_| self.is_editable(scope))?;
        let name = planned.rsplit('/').next()?;
        let file = files.iter().find(|file| file.name == name)?;
        self.opened(self.path(planned), || Some(file.bytes.clone()))
    }

    /// A file that is no part of a module, such as one of variables.
    pub(super) fn other_file(&self, path: &str) -> Option<Rc<File>> {
        let head = self.reproducer.configuration.tree.commits.head?;
        let path = Some(join_paths("", path)).filter(|path| !path.contains(".terraform/"))?;
        self.opened(path.clone(), || head.read(&path))
    }

    fn opened(&self, path: String, read: impl FnOnce() -> Option<Vec<u8>>) -> Option<Rc<File>> {
        let open = |path: &String| File::new(path.clone(), &read()?).map(Rc::new);
        self.files.borrow_mut().entry(path).or_insert_with_key(open).clone()
    }

    /// Where an argument of a block is written, or would be.
    pub(super) fn site(
        &self,
        scope: ModuleId,
        address: &str,
        name: &str,
    ) -> Option<(Rc<File>, Body)> {
        let block = self.block(scope, address)?;
        let file =
            self.file(scope, block.arguments.get(name).map_or(&block.file, |it| &it.file))?;
        file.block(address).map(|body| (file, body))
    }

    pub(super) fn reasons(&self, id: ObjectId) -> &'b [Reason] {
        self.nodes.get(&id).map_or(&[], |&node| &self.facts.nodes[node].reasons)
    }

    /// The object that a reason comes from.
    pub(super) fn supplier(&self, reason: &Reason) -> Option<ObjectId> {
        self.facts.nodes[reason.edge()?.from].subject.object()
    }

    /// These objects and those whose changes follow from theirs, with or without those that only wait.
    pub(super) fn downstream(&self, objects: &[ObjectId], past_barriers: bool) -> Vec<ObjectId> {
        let nodes = &self.facts.nodes;
        let followers = self.followers.get_or_init(|| {
            let mut followers = vec![Vec::new(); nodes.len()];
            for (at, node) in nodes.iter().enumerate() {
                let edges = node.reasons.iter().filter_map(Reason::edge);
                edges.for_each(|edge| followers[edge.from].push(at));
            }
            followers
        });
        let mut found: IndexSet<NodeId> =
            objects.iter().filter_map(|id| self.nodes.get(id)).copied().collect();
        let mut next = 0;
        while let Some(&node) = found.get_index(next).filter(|_| self.budget.spend(1)) {
            let is_passed = |at: &&NodeId| past_barriers || nodes[**at].subject.object().is_some();
            found.extend(followers[node].iter().filter(is_passed));
            next += 1;
        }
        let found = found.into_iter().filter_map(|node| nodes[node].subject.object());
        Vec::from_iter(objects.iter().copied().chain(found).collect::<IndexSet<_>>())
    }
}
