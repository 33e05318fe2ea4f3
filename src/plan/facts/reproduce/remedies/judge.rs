//! What a new plan would do to one object, by its arguments in the edited configuration.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::TrialContext;
use super::forecast::{Fate, Forecast, Outlook, Slot};
use crate::config::{Data, Evaluator, Value};
use crate::plan::facts::Barrier;
use crate::plan::facts::reproduce::compare::{agrees, is_unset, to_value};
use crate::plan::graph::{Graph, Object, ObjectId};
use crate::plan::{Action, Json, Path, Source, Step};

/// The objects with any action behind each barrier.
#[derive(Default)]
pub struct AwaitedObjects(RefCell<HashMap<Barrier, Rc<[ObjectId]>>>);

impl AwaitedObjects {
    pub fn before(&self, graph: &Graph<'_>, read: ObjectId) -> Vec<Rc<[ObjectId]>> {
        let behind =
            |barrier: &Barrier| barrier.pending(graph, usize::MAX).iter().map(|it| it.0).collect();
        let known = |barrier| self.0.borrow_mut().entry(barrier).or_insert_with_key(behind).clone();
        let mut all =
            Vec::from_iter(Barrier::before(graph, &graph.objects[read]).into_iter().map(known));
        all.retain(|ids| !ids.is_empty());
        all
    }
}

pub struct Judge<'j, 'b, 'a, 'p> {
    pub context: &'j TrialContext<'b, 'a, 'p>,
    pub forecast: &'j Forecast<'j, 'a, 'p>,
    pub source: &'j Source,
    /// An argument of an address, in the edited configuration.
    pub argument: &'j dyn Fn(&Slot, &str) -> Value,
    pub exists: &'j dyn Fn(&Slot) -> Data,
    /// The objects that a read waits for, as planned and as edited.
    pub waits: [&'j dyn Fn(ObjectId) -> Vec<Rc<[ObjectId]>>; 2],
    pub planned: &'j Evaluator<'a>,
    /// Set when the edit changes a value that is marked sensitive.
    pub changes_a_secret: &'j Cell<bool>,
}

/// One argument, as edited and as planned.
pub struct EditedArgument<'p> {
    pub name: &'p str,
    pub edited: Value,
    pub planned: Value,
}

/// Whether a configured value leaves the stored one as it is. `planned` is the value that did not.
pub fn keeps(edited: &Value, planned: &Value, stored: &Value) -> bool {
    let is_dropped = is_unset(edited) && !is_unset(planned) && !agrees(&"".into(), stored);
    let is_default = matches!(&stored.data, Data::Bool(false)) || is_unset(stored);
    let lacks_a_key = match (&edited.data, &stored.data) {
        (Data::Map(ours), Data::Map(theirs)) => {
            theirs.iter().any(|(key, it)| !is_unset(it) && !ours.contains_key(key))
        }
        _ => false,
    };
    edited.is_wholly_known()
        && agrees(edited, stored)
        && !lacks_a_key
        && (!is_dropped || is_default)
}

/// The part of a path inside its attribute. A position in the plan may be another in the configuration.
pub fn within_attribute(path: &Path) -> Vec<Step> {
    path.below_attribute().iter().map(Step::unpositioned).collect()
}

pub fn has(value: &Value, data: &Data) -> bool {
    value.walk().any(|part| part.data == *data)
}

impl<'p> Judge<'_, '_, '_, 'p> {
    pub fn outlook(&self, slot: &Slot) -> Outlook {
        let objects = &self.context.graph.objects;
        let Some(id) = slot.new.or(slot.old) else { return Fate::Gone.into() };
        let (object, exists) = (&objects[id], (self.exists)(slot));
        if slot.new.is_none() && (exists != Data::Bool(true) || object.action() != Action::Delete) {
            return Fate::Gone.into();
        }
        let was_there = || self.planned.exists(&object.change.address).data == Data::Bool(true);
        if matches!(exists, Data::Bool(false) | Data::Error | Data::Unknown) && was_there() {
            return Fate::Harmed.into();
        }
        let arguments = self.arguments(slot, object);
        if arguments.iter().any(|it| it.edited.data == Data::Error && it.edited != it.planned) {
            return Fate::Harmed.into();
        }
        match slot.old {
            _ if object.is_data() => self.of_read(id, &arguments),
            Some(old) if slot.new.is_some() => self.of_managed(slot, [old, id], &arguments),
            Some(old) => self.of_revived(old, &arguments),
            None => self.anew(id, &arguments),
        }
    }

    pub fn arguments(&self, slot: &Slot, object: &Object<'p>) -> Vec<EditedArgument<'p>> {
        let ignored = self.ignored(object);
        let names = object.block.into_iter().flat_map(|block| &block.arguments.parts);
        let argument = |(name, _): &'p (compact_str::CompactString, _)| {
            let planned = self.planned.argument(&object.change.address, name);
            let edited = match slot
                .old
                .filter(|_| ignored.iter().any(|it| it == name || it == "all"))
            {
                Some(old) => to_value(self.context.graph.objects[old].change.before().get(name)),
                None => (self.argument)(slot, name),
            };
            let mut masks = object.change.sensitive.iter();
            if edited != planned && masks.any(|mask| mask.view().get(name).marks_anything()) {
                self.changes_a_secret.set(true);
            }
            EditedArgument { name, edited, planned }
        };
        names.map(argument).collect()
    }

    /// The whole attributes in `ignore_changes`.
    pub fn ignored(&self, object: &Object<'_>) -> Vec<String> {
        let module = self.source.module(&self.context.key(object.scope));
        let block = module.and_then(|(module, _)| module.resources.get(object.local_block()));
        let list = block.and_then(|block| block.arguments.get("lifecycle.ignore_changes"));
        let items =
            list.into_iter().flat_map(|it| [&*it.value].into_iter().chain(&it.value.operands));
        items.map(|item| item.names().join(".")).collect()
    }

    fn of_read(&self, id: ObjectId, arguments: &[EditedArgument<'_>]) -> Outlook {
        let is_held =
            |ids: &Rc<[ObjectId]>| ids.iter().any(|&id| self.forecast.fate(id) != Some(Fate::Same));
        let [waited, waits] = self.waits.map(|waits| waits(id));
        let is_unknown = arguments.iter().any(|it| has(&it.edited, &Data::Unknown));
        let is_changed = arguments.iter().any(|it| it.edited != it.planned);
        if self.context.graph.objects[id].action() != Action::Read {
            let is_harmed = is_changed || waited.is_empty() && waits.iter().any(is_held);
            return if is_harmed { Fate::Harmed } else { Fate::Same }.into();
        }
        let is_explained =
            !waited.is_empty() || arguments.iter().any(|it| !it.planned.is_wholly_known());
        if is_unknown || !is_explained || waits.iter().any(is_held) {
            return Fate::New.into();
        }
        let has_old_arguments = |old: &Json<'_>| {
            let mut changed = arguments.iter().filter(|it| it.edited != it.planned);
            self.context.reproducer.new_arguments(id).is_empty()
                && changed.all(|it| agrees(&it.edited, &to_value(old.get(it.name))))
        };
        let result = self.forecast.state.old_value(id).filter(has_old_arguments);
        Outlook { value: Some(result.map_or(Data::Opaque.into(), to_value)), ..Fate::Same.into() }
    }

    /// A deleted object that the configuration has again.
    fn of_revived(&self, id: ObjectId, arguments: &[EditedArgument<'_>]) -> Outlook {
        let before = self.context.graph.objects[id].change.before();
        let is_kept = |it: &EditedArgument<'_>| agrees(&it.edited, &to_value(before.get(it.name)));
        match arguments.iter().all(is_kept) {
            true => Outlook { value: Some(to_value(before)), ..Fate::Same.into() },
            false => Fate::Harmed.into(),
        }
    }

    pub fn anew(&self, id: ObjectId, arguments: &[EditedArgument<'_>]) -> Outlook {
        let mut value = self.forecast.state.planned(id);
        // The plan has this item in an object that was there, whose computed values it will not have.
        if !self.context.graph.objects[id].action().creates()
            && let Data::Map(members) = &mut value.data
        {
            let is_set = |name: &str| arguments.iter().any(|it| it.name == name);
            let computed = Rc::make_mut(members).iter_mut().filter(|(name, _)| !is_set(name));
            computed.for_each(|(_, member)| *member = Data::Unknown.into());
        }
        let changed =
            arguments.iter().filter(|it| it.edited != it.planned && !is_unset(&it.edited));
        Outlook { value: Some(with(value, changed)), ..Fate::New.into() }
    }
}

/// An object with the edited values of some arguments.
pub fn with<'x>(
    mut object: Value,
    arguments: impl Iterator<Item = &'x EditedArgument<'x>>,
) -> Value {
    if let Data::Map(members) = &mut object.data {
        Rc::make_mut(members).extend(arguments.map(|it| (it.name.into(), it.edited.clone())));
    }
    object
}
