//! Joins each object of a plan to its block and its module instance.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;

use super::routes::Routes;
use super::{ModuleId, ModuleInstance, Object, ObjectId, ROOT, WorkBudget, join};
use crate::plan::{Change, Module, Plan};

/// About what a module instance takes, with its entries in the indexes.
const BYTES_PER_MODULE_INSTANCE: usize = 400;

pub(super) type ByBlock<'p> = HashMap<(ModuleId, &'p str), Vec<ObjectId>>;

/// `K` is what the caller knows of a resource type.
pub struct Graph<'p, K = ()> {
    pub plan: &'p Plan,
    /// The plan's changes, then its unlisted objects.
    pub objects: Vec<Object<'p, K>>,
    pub scopes: Vec<ModuleInstance<'p>>,
    pub budget: Arc<WorkBudget>,
    pub(super) children: HashMap<(ModuleId, &'p str), Vec<ModuleId>>,
    pub(super) by_path: HashMap<&'p str, ModuleId>,
    pub(super) by_config_address: HashMap<String, ModuleId>,
    pub(super) by_block: ByBlock<'p>,
    pub(super) by_first_instance: OnceLock<ByBlock<'p>>,
    pub(super) pending: OnceLock<ByBlock<'p>>,
    pub(super) uses_of_code: OnceLock<HashMap<String, usize>>,
    pub(super) orphans: OnceLock<HashMap<ModuleId, Vec<(ModuleId, &'p str)>>>,
    pub(super) max_awaited: OnceLock<usize>,
    pub(super) routes: Mutex<Routes<'p>>,
}

impl<'p, K: Copy> Graph<'p, K> {
    pub fn new(plan: &'p Plan, lookup: fn(&str) -> Option<K>) -> Self {
        let budget = WorkBudget::for_plan(plan).into();
        Self::build(plan, plan.configuration.root.as_ref(), lookup, budget)
    }

    /// The same objects and budget, with another configuration that has the same module calls.
    pub fn with_root<'r>(&self, root: &'r Module) -> Graph<'r>
    where
        'p: 'r,
    {
        Graph::build(self.plan, Some(root), |_| None, self.budget.clone())
    }

    fn build(
        plan: &'p Plan,
        root: Option<&'p Module>,
        lookup: fn(&str) -> Option<K>,
        budget: Arc<WorkBudget>,
    ) -> Self {
        let root = ModuleInstance {
            path: "".into(),
            name: "",
            key: None,
            parent: None,
            call: None,
            module: root,
            first_instance: ROOT,
            config_address: String::new(),
            remains: true,
        };
        let mut graph = Self {
            plan,
            objects: Vec::with_capacity(plan.changes.len() + plan.unlisted.len()),
            scopes: vec![root],
            children: HashMap::default(),
            by_path: [("", ROOT)].into_iter().collect(),
            by_config_address: [(String::new(), ROOT)].into_iter().collect(),
            by_block: HashMap::with_capacity_and_hasher(plan.changes.len(), Default::default()),
            by_first_instance: OnceLock::new(),
            uses_of_code: OnceLock::new(),
            orphans: OnceLock::new(),
            pending: OnceLock::new(),
            max_awaited: OnceLock::new(),
            routes: Mutex::default(),
            budget,
        };
        let modules =
            plan.changes.chunk_by(|a, b| a.address.module() == b.address.module()).count();
        graph.scopes.reserve(modules);
        graph.children.reserve(modules);
        graph.by_path.reserve(modules);
        let mut kinds = HashMap::default();
        for change in plan.changes.iter().chain(&plan.unlisted) {
            let kind = *kinds.entry(&*change.resource_type).or_insert_with_key(|name| lookup(name));
            graph.add_object(change, kind.filter(|_| !change.address.is_data()));
        }
        graph.add_modules_without_objects();
        graph
    }

    fn add_object(&mut self, change: &'p Change, kind: Option<K>) {
        let scope = self.by_path.get(change.address.module()).copied().unwrap_or_else(|| {
            change.address.calls().fold(ROOT, |parent, call| {
                self.by_path.get(call.path).copied().unwrap_or_else(|| {
                    let scope = self.add_scope(parent, call.name, call.path.into());
                    self.scopes[scope].key = call.key();
                    self.by_path.insert(call.path, scope);
                    scope
                })
            })
        });
        let local_block = change.address.local_block();
        let object = Object {
            change,
            scope,
            block: self.scopes[scope].module.and_then(|module| module.block(local_block)),
            kind,
        };
        if object.remains() {
            let mut outer = Some(scope);
            while let Some(scope) =
                outer.map(|id| &mut self.scopes[id]).filter(|scope| !scope.remains)
            {
                (scope.remains, outer) = (true, scope.parent);
            }
        }
        if change.deposed.is_none() {
            self.by_block.entry((scope, local_block)).or_default().push(self.objects.len());
        }
        self.objects.push(object);
    }

    fn add_scope(&mut self, parent: ModuleId, name: &'p str, path: Cow<'p, str>) -> ModuleId {
        let id = self.scopes.len();
        let call = self.scopes[parent]
            .module
            .and_then(|module| module.calls.get(name))
            .map(|call| &**call);
        let config_address = join(&self.scopes[parent].config_address, &["module.", name].concat());
        let first_instance = *self.by_config_address.entry(config_address.clone()).or_insert(id);
        let module = call.map(|call| &call.module);
        self.scopes.push(ModuleInstance {
            path,
            name,
            key: None,
            parent: Some(parent),
            call,
            module,
            first_instance,
            config_address,
            remains: false,
        });
        self.children.entry((parent, name)).or_default().push(id);
        id
    }

    /// Values also pass through modules that only compute outputs.
    fn add_modules_without_objects(&mut self) {
        let mut parent = ROOT;
        while let Some(scope) = self.scopes.get(parent).filter(|_| !self.budget.is_exceeded()) {
            for name in scope.module.into_iter().flat_map(|module| module.calls.keys()) {
                if !self.children.contains_key(&(parent, name)) {
                    let path = self.scopes[parent].absolute(&format!("module.{name}"));
                    self.budget.keep(BYTES_PER_MODULE_INSTANCE + 2 * path.len());
                    self.add_scope(parent, name, path.into());
                }
            }
            parent += 1;
        }
    }
}
