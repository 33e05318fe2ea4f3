//! The plan's objects as the configuration sees them. Each difference between an object's old and
//! new value is a switch, so that a world can take either side of it.

use std::cell::RefCell;
use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::{HashMap, HashSet};
use indexmap::IndexSet;

use super::compare::to_value;
use super::previous::PreviousState;
use crate::config::{Data, Externals, Members, Read, Reads, Repetition, Side, Value, World};
use crate::plan::facts::slight;
use crate::plan::graph::{Graph, ObjectId, join};
use crate::plan::redact::is_secret_name;
use crate::plan::{Action, Address, Json, Path, Step};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum External {
    /// A known value that differs. An empty path means that the object is created or deleted.
    Known(ObjectId, Path),
    Unknown(ObjectId, Path),
    /// This is no switch. It marks a data source whose previous result is not at hand.
    NoPreviousResult,
    /// This is no switch either. It marks a root variable that no file accounts for.
    Variable(CompactString),
}

pub struct State<'a, 'p> {
    graph: &'a Graph<'p>,
    pub previous: Option<&'a PreviousState>,
    workspace: Option<&'a str>,
    short_circuits: bool,
    /// For a created object, the deleted one whose block stood in its place.
    pub predecessors: &'a HashMap<ObjectId, ObjectId>,
    /// By the block's address. An object that this plan moves is under its previous address too.
    blocks: HashMap<String, Vec<(Option<Step>, ObjectId)>>,
    externals: RefCell<IndexSet<External>>,
    /// What the sensitive variables, locals and outputs that were evaluated have read.
    pub read_by_secrets: RefCell<HashSet<Read>>,
    /// Those with none of their switches flipped, which most worlds share.
    values: RefCell<HashMap<(ObjectId, Side), Value>>,
}

impl<'a, 'p> State<'a, 'p> {
    pub fn new(
        graph: &'a Graph<'p>,
        previous: Option<&'a PreviousState>,
        workspace: Option<&'a str>,
        predecessors: &'a HashMap<ObjectId, ObjectId>,
    ) -> Self {
        let mut blocks: HashMap<String, Vec<_>> = HashMap::default();
        for (id, object) in
            graph.objects.iter().enumerate().filter(|(_, object)| object.change.deposed.is_none())
        {
            let old = object
                .change
                .previous_address
                .clone()
                .filter(|old| graph.find(old).is_none())
                .map(Address::from);
            for address in [&object.change.address].into_iter().chain(&old) {
                blocks.entry(address.block().into()).or_default().push((address.key(), id));
            }
        }
        Self {
            graph,
            previous,
            workspace,
            short_circuits: graph.plan.short_circuits(),
            predecessors,
            blocks,
            externals: RefCell::default(),
            read_by_secrets: RefCell::default(),
            values: RefCell::default(),
        }
    }

    pub fn external(&self, read: Read) -> Option<External> {
        let Read::External(position) = read else { return None };
        self.externals.borrow().get_index(position).cloned()
    }

    fn read(&self, external: External) -> Read {
        Read::External(self.externals.borrow_mut().insert_full(external).0)
    }

    /// The object as the last apply saw it, which is before any drift. None if that is not known.
    pub fn old_value(&self, id: ObjectId) -> Option<Json<'a>> {
        let id = *self.predecessors.get(&id).unwrap_or(&id);
        let change = self.graph.objects[id].change;
        let old = match self.graph.drift_of(id) {
            _ if change.address.is_data() => self
                .previous?
                .result(change.previous_address.as_deref().unwrap_or(&change.address))?,
            Some(drift) => drift.before(),
            None => change.before(),
        };
        (!old.is_null()).then_some(old)
    }

    /// The object as the plan leaves it.
    pub fn planned(&self, id: ObjectId) -> Value {
        self.object(id, &World::HEAD, false)
    }

    fn object(&self, id: ObjectId, world: &World, is_flipped: bool) -> Value {
        if let Some(known) =
            self.values.borrow().get(&(id, world.externals)).filter(|_| !is_flipped)
        {
            return known.clone();
        }
        let (change, old) = (self.graph.objects[id].change, self.old_value(id));
        let new = if change.after().is_null() && change.unknown().is_null() {
            change.before()
        } else {
            change.after()
        };
        let mut value = self.part(
            id,
            &mut Vec::new(),
            [old.unwrap_or(new), new, change.unknown()],
            old.is_some(),
            world,
        );
        if change.address.is_data() && self.previous.is_none_or(PreviousState::has_no_results) {
            value.reads.add(&self.read(External::NoPreviousResult).into());
        }
        if !is_flipped {
            self.values.borrow_mut().insert((id, world.externals), value.clone());
        }
        value
    }

    fn part(
        &self,
        id: ObjectId,
        path: &mut Vec<Step>,
        [old, new, unknown]: [Json<'_>; 3],
        has_old: bool,
        world: &World,
    ) -> Value {
        let switch = |external: External, new: Value| {
            let read = self.read(external);
            if has_old && world.side(read) == Side::Base { to_value(old) } else { new }
                .reading(&read.into())
        };
        if unknown.is_true() {
            return switch(External::Unknown(id, Path(path.clone())), Data::Unknown.into());
        }
        let has_unknown = unknown.marks_anything();
        let is_noise = || {
            old.is_empty()
                && new.is_empty()
                && !slight::counts_at(self.graph.objects[id].change, path)
        };
        if !has_unknown && (old == new || is_noise()) {
            return to_value(new);
        }
        let mut children: BTreeMap<Step, [Option<Json<'_>>; 3]> = BTreeMap::new();
        for (side, value) in [old, new, unknown].into_iter().enumerate() {
            value
                .children()
                .for_each(|(step, child)| children.entry(step).or_default()[side] = Some(child));
        }
        let is_in_new = |[_, new, unknown]: &[Option<Json<'_>>; 3]| {
            new.is_some() || unknown.is_some_and(Json::marks_anything)
        };
        let has_same_keys = old.is_collection()
            && children.values().all(|sides| sides[0].is_some() == is_in_new(sides));
        // An object's attributes are its schema's, even where one side leaves some out.
        let is_whole_object = path.is_empty();
        let mut open = |has_old: bool| {
            let parts =
                children.iter().filter(|(_, sides)| is_in_new(sides)).map(|(step, sides)| {
                    path.push(step.clone());
                    let [old, new, unknown] = sides.map(|side| side.unwrap_or(Json::NULL));
                    let part = self.part(
                        id,
                        path,
                        [if has_old { old } else { new }, new, unknown],
                        has_old,
                        world,
                    );
                    (path.pop(), part)
                });
            Value::from(match new.is_array() || unknown.is_array() {
                true => Data::List(parts.map(|(_, part)| part).collect()),
                false => Data::Map(
                    parts
                        .filter_map(|(step, part)| Some((step?.as_key()?.into(), part)))
                        .collect::<Members>()
                        .into(),
                ),
            })
        };
        if is_whole_object || (new.is_collection() || has_unknown) && (has_same_keys || !has_old) {
            return open(has_old);
        }
        let new = if has_unknown { open(false) } else { to_value(new) };
        let path = Path(path.clone());
        switch(
            if has_unknown { External::Unknown(id, path) } else { External::Known(id, path) },
            new,
        )
    }
}

impl Externals for State<'_, '_> {
    fn block(&self, module: &str, block: &str, repetition: Repetition, world: &World) -> Value {
        let flipped = |read: &Read| match self.external(*read)? {
            External::Known(id, _) | External::Unknown(id, _) => Some(id),
            _ => None,
        };
        let flipped: HashSet<ObjectId> = world.flipped.iter().filter_map(flipped).collect();
        let (mut instances, mut reads) = (BTreeMap::new(), Vec::new());
        for (key, id) in self.blocks.get(&join(module, block)).into_iter().flatten() {
            let only_in = match (repetition, key, self.graph.objects[*id].action()) {
                (Repetition::Single, None, _) => {
                    return self.object(*id, world, flipped.contains(id));
                }
                (Repetition::Count, Some(Step::Index(_)), action)
                | (Repetition::ForEach, Some(Step::Key(_)), action) => match action {
                    Action::Create if self.old_value(*id).is_none() => Some(Side::Head),
                    // Under its old name, a renamed block keeps its objects.
                    Action::Delete | Action::Forget if self.graph.objects[*id].block.is_some() => {
                        Some(Side::Base)
                    }
                    _ => None,
                },
                _ => continue,
            };
            let presence =
                only_in.map(|side| (side, self.read(External::Known(*id, Path::default()))));
            reads.extend(presence.map(|(_, read)| read));
            if presence.is_none_or(|(side, read)| world.side(read) == side) {
                instances.insert(key.clone(), self.object(*id, world, flipped.contains(id)));
            }
        }
        let data = match repetition {
            Repetition::Single => Data::Opaque,
            Repetition::Count => Data::List(instances.into_values().collect()),
            Repetition::ForEach => {
                let members = instances
                    .into_iter()
                    .filter_map(|(key, value)| Some((key?.as_key()?.into(), value)));
                Data::Map(members.collect::<Members>().into())
            }
        };
        Value { data, reads: reads.into_iter().collect::<Reads>() }
    }

    fn variable(&self, name: &str) -> Value {
        let value = self
            .graph
            .plan
            .variables
            .get(name)
            .map_or(Data::Opaque.into(), |value| to_value(value.view()));
        value.reading(&self.read(External::Variable(name.into())).into())
    }

    fn observe(&self, name: &str, is_marked: bool, value: &Value) {
        if is_marked || is_secret_name(name) {
            self.read_by_secrets.borrow_mut().extend(value.deep_reads().iter());
        }
    }

    fn short_circuits(&self) -> bool {
        self.short_circuits
    }

    fn workspace(&self) -> Option<&str> {
        self.workspace
    }
}
