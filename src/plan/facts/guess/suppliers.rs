//! The objects that may supply a block's argument. They are found once for the block, so that
//! choosing for each of its instances does not compare every pair.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::pool::{Index, MAX_COMPARED, Pool, Supply};
use crate::plan::facts::Basis;
use crate::plan::graph::{Graph, ModuleId, Object, ObjectId, Read, Sources};
use crate::plan::{Action, Flow, Path, Step, Target};

/// A module instance, a block in it, and a path into its arguments.
type Place<'p> = (ModuleId, &'p str, Path);

pub struct Guesser<'g, 'p> {
    pub graph: &'g Graph<'p>,
    arguments: RefCell<HashMap<Place<'p>, Rc<Argument<'p>>>>,
    indexes: RefCell<HashMap<(Wanted, Read<'p>), Rc<Index<'p>>>>,
    pub(super) dependents: OnceCell<HashMap<Cow<'p, str>, ObjectId>>,
    /// What each module's arguments and outputs refer to, by its first instance.
    pub(super) referred: RefCell<HashMap<ModuleId, HashSet<Target<'p>>>>,
}

/// Which of the objects of a read are supplies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Wanted {
    /// Those whose attribute is unknown.
    Unknown,
    /// Those whose attribute differs, and data sources.
    Changed,
    /// Those that are deleted.
    Dropped,
    /// This and the rest are for a dependency, of which it is not known what is read.
    AnyAction,
    /// With `is_listed`, the attribute is looked up in the plan's `relevant_attributes`.
    AnyUnknown {
        is_listed: bool,
    },
    AnyChanged,
}

/// One argument of one block in one module instance.
#[derive(Default)]
pub struct Argument<'p> {
    pub sources: Sources<'p>,
    pub(super) unknown: OnceCell<Pool<'p>>,
    pub(super) changed: OnceCell<Pool<'p>>,
    pub(super) hidden: OnceCell<Pool<'p>>,
}

impl<'g, 'p> Guesser<'g, 'p> {
    /// Why the references of this object's block are all that there is to go by.
    pub(super) fn basis(&self, id: ObjectId) -> Basis {
        if self.graph.scopes[self.graph.objects[id].scope].has_source() {
            Basis::Opaque
        } else {
            Basis::References
        }
    }

    pub fn new(graph: &'g Graph<'p>) -> Self {
        let (arguments, indexes, dependents, referred) = Default::default();
        Self { graph, arguments, indexes, dependents, referred }
    }

    pub fn argument(&self, id: ObjectId, path: &[Step]) -> Rc<Argument<'p>> {
        let object = &self.graph.objects[id];
        let Some(block) = object.block else { return Rc::default() };
        // Map keys that the expression does not spell out all have the same sources.
        let depth = block.arguments.part(Path(path.to_vec()).attribute()).map_or(1, |part| {
            if part.parts.is_empty()
                && part.references.iter().all(|reference| reference.flow != Flow::Identity)
            {
                2
            } else {
                path.len()
            }
        });
        let path = Path(path.iter().take(depth).map(Step::unpositioned).collect());
        let find = |(scope, _, path): &Place<'p>| {
            let sources = self.graph.sources_of(*scope, block, path);
            self.graph
                .budget
                .keep(size_of_val(&sources.reads[..]) + size_of_val(&sources.inputs[..]));
            Argument { sources, ..Argument::default() }
        };
        self.arguments
            .borrow_mut()
            .entry((object.scope, object.local_block(), path))
            .or_insert_with_key(|key| find(key).into())
            .clone()
    }

    /// The supplies of some reads. What a wide read gives is indexed once for all its readers, and
    /// `keeps` is then asked only about the first, which stands for the other instances of its block.
    pub(super) fn pool(
        &self,
        reads: impl IntoIterator<Item = (Wanted, Read<'p>)>,
        keeps: impl Fn(Wanted, &Supply<'p>) -> bool,
    ) -> Pool<'p> {
        let (graph, mut own, mut shared) = (self.graph, Vec::new(), Vec::new());
        for (wanted, read) in reads {
            if graph.max_objects_read(&read) <= MAX_COMPARED {
                own.extend(self.supplies(wanted, &read).into_iter().filter(|it| keeps(wanted, it)));
                continue;
            }
            let mut indexes = self.indexes.borrow_mut();
            let index = indexes.entry((wanted, read)).or_insert_with_key(|(_, read)| {
                Index::new(graph, self.supplies(wanted, read)).into()
            });
            let index = index.clone();
            drop(indexes);
            if index.all.first().is_some_and(|first| keeps(wanted, first)) {
                shared.push(index);
            }
        }
        Pool::new(graph, own, shared)
    }

    fn supplies(&self, wanted: Wanted, read: &Read<'p>) -> Vec<Supply<'p>> {
        let (graph, mut supplies) = (self.graph, Vec::new());
        for read in graph.unspread(read) {
            let all = graph.instances(read.scope, read.block);
            let all = || all.iter().copied().take_while(|_| graph.budget.visit(1));
            let with_action = |test: fn(&Object<'p>) -> bool| {
                let ids = all().filter(move |&id| test(&graph.objects[id]));
                ids.map(|id| Supply::new(id, Path::default()))
            };
            let changing = || with_action(|it| it.action() != Action::NoOp);
            let changed = |supply| self.if_changed(supply);
            match wanted {
                Wanted::Unknown => {
                    supplies.extend(self.read(&read).filter_map(|it| self.if_unknown(it)))
                }
                Wanted::Changed => supplies.extend(self.read(&read).filter_map(changed)),
                Wanted::Dropped => {
                    supplies.extend(self.dropped(&read).into_iter().filter_map(changed))
                }
                Wanted::AnyAction => supplies.extend(changing()),
                Wanted::AnyUnknown { is_listed } => {
                    supplies.extend(changing().filter_map(|supply| {
                        let supply = self.if_unknown(supply)?;
                        let path = is_listed.then(|| relevant_path(graph, supply.id)).flatten();
                        Some(Supply { path: path.unwrap_or_default(), ..supply })
                    }))
                }
                Wanted::AnyChanged => supplies.extend(
                    with_action(|it| {
                        it.action().replaces() || it.is_data() && it.action() == Action::NoOp
                    })
                    .filter_map(changed),
                ),
            }
        }
        supplies
    }

    /// Each object of a read in one module instance, without its values.
    fn read<'r>(&'r self, read: &'r Read<'p>) -> impl Iterator<Item = Supply<'p>> {
        let (ids, key, path) = self.graph.objects_read(read);
        ids.into_iter().map(move |id| Supply {
            only_for: match key {
                Some(Step::InstanceKey) => self.graph.objects[id].change.address.key(),
                _ => read.only_for.clone(),
            },
            ..Supply::new(id, Path(path.to_vec()))
        })
    }
}

/// An unknown attribute of the object that `relevant_attributes` lists. That list sees into dynamic
/// blocks, though not through locals.
fn relevant_path(graph: &Graph<'_>, id: ObjectId) -> Option<Path> {
    let (all, change) = (&graph.plan.relevant_attributes, graph.objects[id].change);
    let listed = all[all.partition_point(|relevant| relevant.resource < change.address)..].iter();
    let mut paths = listed
        .take_while(|relevant| relevant.resource == change.address)
        .map(|relevant| &relevant.attribute);
    paths.find(|path| !path.is_empty() && change.is_unknown(path)).cloned()
}
