//! The plan as the rules see it: its objects by type, and what has been worked out so far.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::grant_set::GrantTarget;
use super::harmed::Harmed;
use super::transition::Transition;
use crate::plan::{Action, Block, Path};
use crate::review::graph::{Graph, ModuleId, Object, ObjectId};

pub struct RuleContext<'g, 'p> {
    pub graph: &'g Graph<'p>,
    /// The objects that the apply does something to, with the data sources that it reads.
    pub changing: Vec<&'g Object<'p>>,
    by_type: OnceCell<BTreeMap<&'p str, Vec<&'g Object<'p>>>>,
    /// These three are filled by the functions of the same names.
    pub(super) grant_targets: OnceCell<Vec<GrantTarget<'g, 'p>>>,
    pub(super) transitions: OnceCell<Vec<Transition<'g, 'p>>>,
    pub(super) harmed: OnceCell<Vec<Harmed<'g, 'p>>>,
    producers: RefCell<HashMap<(ModuleId, &'p str, &'static str), Producer>>,
}

/// Where an unknown value comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Producer {
    /// No new object, as far as the input shows, so it may well turn out as it was.
    None,
    One(ObjectId),
    Several,
}

impl<'g, 'p> RuleContext<'g, 'p> {
    pub fn new(graph: &'g Graph<'p>) -> Self {
        Self {
            graph,
            changing: graph
                .objects
                .iter()
                .filter(|object| object.action() != Action::NoOp)
                .collect(),
            by_type: OnceCell::new(),
            grant_targets: OnceCell::new(),
            transitions: OnceCell::new(),
            harmed: OnceCell::new(),
            producers: RefCell::default(),
        }
    }

    pub fn errored(&self) -> bool {
        self.graph.plan.errored
    }

    /// Resources and data sources alike, changing or not.
    pub fn by_type(&self) -> &BTreeMap<&'p str, Vec<&'g Object<'p>>> {
        self.by_type.get_or_init(|| {
            let mut all: HashMap<_, Vec<_>> = HashMap::default();
            let runs = self
                .graph
                .objects
                .chunk_by(|a, b| a.change.resource_type == b.change.resource_type);
            for run in runs {
                all.entry(run[0].change.resource_type.as_str()).or_default().extend(run);
            }
            all.into_iter().collect()
        })
    }

    pub fn of_type(&self, resource_type: &str) -> &[&'g Object<'p>] {
        self.by_type().get(resource_type).map_or(&[], Vec::as_slice)
    }

    /// The objects of all types whose name starts with `prefix`.
    pub fn of_types(&self, prefix: &str) -> impl Iterator<Item = &'g Object<'p>> {
        let types = self.by_type().iter().filter(move |(name, _)| name.starts_with(prefix));
        types.flat_map(|(_, objects)| objects).copied()
    }

    /// Every block of every module instance.
    pub fn blocks(&self) -> impl Iterator<Item = (ModuleId, &'p Block)> {
        self.graph.scopes.iter().enumerate().flat_map(|(id, scope)| {
            scope.module.into_iter().flat_map(|module| &module.blocks).map(move |block| (id, block))
        })
    }

    /// The blocks at or before which a failed plan stopped.
    pub fn unreached(&self) -> impl Iterator<Item = (ModuleId, &'p Block)> {
        let blocks = self.errored().then(|| self.blocks()).into_iter().flatten();
        blocks.filter(|&(scope, block)| {
            let mut instances = self.graph.instances(scope, &block.address).iter();
            instances.all(|&id| self.is_unreached(&self.graph.objects[id]))
        })
    }

    /// Whether a failed plan stopped before this managed object, which is then only in the state.
    pub fn is_unreached(&self, object: &Object<'p>) -> bool {
        let unlisted = self.graph.plan.unlisted.as_ptr_range();
        self.errored() && !object.is_data() && unlisted.contains(&std::ptr::from_ref(object.change))
    }

    /// The objects that are created, also as a replacement.
    pub fn created(&self) -> impl Iterator<Item = &'g Object<'p>> {
        self.changing.iter().copied().filter(|object| object.action().creates())
    }

    pub fn has_configuration(&self) -> bool {
        self.graph.plan.configuration.root.is_some()
    }

    /// The new objects that an argument is made from.
    pub fn producer(&self, object: &Object<'p>, attribute: &'static str) -> Producer {
        let Some(block) = object.block else { return Producer::None };
        let graph = self.graph;
        let trace = || {
            let reads = graph.sources_of(object.scope, block, &Path::dotted(attribute)).reads;
            let mut producers = reads.iter().filter(|read| !read.is_loop_only).flat_map(|read| {
                let (objects, _, path) = graph.objects_read(read);
                objects.into_iter().filter(move |&id| {
                    let change = graph.objects[id].change;
                    change.action.creates() && change.is_unknown(path)
                })
            });
            match producers.next() {
                None => Producer::None,
                Some(first) if producers.all(|other| other == first) => Producer::One(first),
                Some(_) => Producer::Several,
            }
        };
        let key = (object.scope, block.address.as_str(), attribute);
        *self.producers.borrow_mut().entry(key).or_insert_with(trace)
    }
}
