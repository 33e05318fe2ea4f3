//! Follows a resource's arguments to the remote states, dependencies and data sources behind them.
//! That finds the uses which show no identifier: a name, an endpoint, a value that is marked.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;

use super::owned::own_keys;
use super::state::ReadOutput;
use crate::plan::graph::Sources;
use crate::plan::{Block, Path, Step, Target};
use crate::review::graph::{Graph, ModuleId, Object, ObjectId, ROOT, Read};

/// So many data sources in a row may pass a value on, as a policy document does.
const MAX_PASSES: usize = 2;
const MAX_ALWAYS_LISTED: usize = 32;
/// About what the use takes that a supply becomes.
const BYTES_PER_USE: usize = 300;

#[derive(Clone)]
pub enum Supply<'p> {
    /// With the output's name, and the part of it.
    Output(Rc<ReadOutput>, Path),
    /// The keys of the object that a data source finds.
    Lookup(Rc<[String]>),
    /// A root variable that was given an identifier.
    Given(&'p str),
}

type Arguments<'p> = Rc<[(&'p str, Sources<'p>)]>;

pub struct Readers<'g, 'p> {
    graph: &'g Graph<'p>,
    lookups: HashMap<ObjectId, Rc<[String]>>,
    outputs: HashMap<(&'p str, String), Option<Rc<ReadOutput>>>,
    by_block: HashMap<(ModuleId, &'p str), Arguments<'p>>,
    /// How many more instances may be listed for reads that mean many.
    room: usize,
}

impl<'g, 'p> Readers<'g, 'p> {
    pub fn new(graph: &'g Graph<'p>) -> Self {
        let data = graph.objects.iter().enumerate().filter(|(_, object)| object.is_data());
        let lookups = data.map(|(id, object)| (id, Rc::<[String]>::from(own_keys(object))));
        let lookups = lookups.filter(|(_, keys)| !keys.is_empty()).collect();
        Self {
            graph,
            lookups,
            outputs: HashMap::default(),
            by_block: HashMap::default(),
            room: graph.budget.share(1),
        }
    }

    /// Each argument with what supplies it.
    pub fn of(&mut self, object: &Object<'p>) -> Vec<(&'p str, Supply<'p>)> {
        let links = &self.graph.plan.links;
        let is_closed =
            self.lookups.is_empty() && links.states.is_empty() && links.given.is_empty();
        if is_closed || !object.remains() { Vec::new() } else { self.supplies(object, MAX_PASSES) }
    }

    fn supplies(&mut self, object: &Object<'p>, passes: usize) -> Vec<(&'p str, Supply<'p>)> {
        let Some(block) = object.block else { return Vec::new() };
        let (own_key, mut found) = (object.change.address.key(), Vec::new());
        for (argument, sources) in self.arguments(object.scope, block).iter() {
            let mut supplies = self.inputs(sources);
            let is_for_it = |read: &&Read<'p>| read.only_for.is_none() || read.only_for == own_key;
            for read in sources.reads.iter().filter(is_for_it) {
                supplies.extend(self.read(read, own_key.as_ref(), passes));
            }
            if !self.graph.budget.keep(BYTES_PER_USE * supplies.len()) {
                break;
            }
            found.extend(supplies.into_iter().map(|supply| (*argument, supply)));
        }
        found
    }

    /// Only what leads to a data source or a root variable.
    fn arguments(&mut self, scope: ModuleId, block: &'p Block) -> Arguments<'p> {
        let graph = self.graph;
        let follow = || {
            let parts = block.arguments.parts.iter();
            let referring = parts.filter(|(_, part)| part.all_references().next().is_some());
            let arguments = referring.map(|(name, _)| {
                (name.as_str(), graph.sources_of(scope, block, &[Step::Key(name.clone())]))
            });
            let repetitions = [("count", &block.count), ("for_each", &block.for_each)];
            let repetitions = (repetitions.into_iter())
                .filter_map(|(name, it)| Some((name, graph.sources(scope, it.as_deref()?))));
            let narrowed = arguments.chain(repetitions).filter_map(|(name, mut sources)| {
                sources.reads.retain(|read| read.block.starts_with("data."));
                sources.inputs.retain(|input| input.scope == ROOT);
                (sources.reads.len() + sources.inputs.len() > 0).then_some((name, sources))
            });
            narrowed.collect()
        };
        self.by_block.entry((scope, &block.address)).or_insert_with(follow).clone()
    }

    fn inputs(&mut self, sources: &Sources<'p>) -> Vec<Supply<'p>> {
        let (links, mut supplies) = (&self.graph.plan.links, Vec::new());
        for input in &sources.inputs {
            let Target::Variable(name) = input.target else { continue };
            supplies.extend(links.given.iter().any(|it| it == name).then_some(Supply::Given(name)));
            for reference in links.inputs.get(name).into_iter().flatten() {
                let Target::Block(dependency) = reference.target() else { continue };
                supplies.extend(self.output(dependency, &reference.path(), None));
            }
        }
        supplies
    }

    fn read(&mut self, read: &Read<'p>, own_key: Option<&Step>, passes: usize) -> Vec<Supply<'p>> {
        let (graph, mut supplies) = (self.graph, Vec::new());
        let narrowed = self.narrowed(read, own_key);
        let Some(read) = narrowed.as_deref() else { return supplies };
        let (ids, path) = graph.objects_read_by(read, own_key);
        for id in ids {
            let data = &graph.objects[id];
            if graph.plan.links.states.contains_key(data.address()) {
                supplies.extend(self.output(data.address(), path, own_key));
            } else if let Some(keys) = self.lookups.get(&id) {
                // A subnet's `vpc_id` is a use of the network.
                let attribute = path.first().and_then(Step::as_key).unwrap_or_default();
                let is_another = ["_id", "_ids", "_arn"].iter().any(|it| attribute.ends_with(it));
                supplies.extend((!is_another).then(|| Supply::Lookup(keys.clone())));
            } else if passes > 0 {
                supplies.extend(self.supplies(data, passes - 1).into_iter().map(|it| it.1));
            }
        }
        supplies
    }

    /// Plan JSON cuts `data.a.b[each.key].id` back to `data.a.b`, so that thousands of instances
    /// each seem to read thousands. Once there is no room for that, each reads the one with its
    /// key, if any. The others are still found, since a data source is itself a use.
    fn narrowed<'r>(
        &mut self,
        read: &'r Read<'p>,
        own_key: Option<&Step>,
    ) -> Option<Cow<'r, Read<'p>>> {
        let count = self.graph.max_objects_read(read);
        let is_any = matches!(read.path.first(), None | Some(Step::Any)) || read.spread.is_some();
        if count <= MAX_ALWAYS_LISTED || !is_any || read.is_by_key() && own_key.is_some() {
            return Some(Cow::Borrowed(read));
        }
        if let Some(room) = self.room.checked_sub(count) {
            self.room = room;
            return Some(Cow::Borrowed(read));
        }
        let key = own_key.filter(|_| read.spread.is_none())?.clone();
        let path = Path([key].into_iter().chain(read.path.iter().skip(1).cloned()).collect());
        Some(Cow::Owned(Read { path, ..read.clone() }))
    }

    /// None if that is no state, or the path does not say which output is read.
    fn output(
        &mut self,
        state: &'p str,
        path: &[Step],
        own_key: Option<&Step>,
    ) -> Option<Supply<'p>> {
        let other = self.graph.plan.links.states.get(state)?;
        let literal = |step: &Step| match step {
            Step::InstanceKey => own_key.cloned(),
            Step::Any => None,
            literal => Some(literal.clone()),
        };
        let path = Path(
            path.strip_prefix(&[Step::Key("outputs".into())])?.iter().map_while(literal).collect(),
        );
        let name = path.first()?.as_key()?;
        let entry = self.outputs.entry((state, name.into()));
        let output = entry.or_insert_with(|| ReadOutput::new(other, name).map(Rc::new)).clone()?;
        Some(Supply::Output(output, path))
    }
}
