//! Whether an object that is in the state would still be replaced, or only updated.

use std::rc::Rc;

use super::forecast::{Fate, Outlook, Slot};
use super::judge::{EditedArgument, Judge, has, keeps, with, within_attribute};
use crate::config::Data;
use crate::plan::facts::Carries;
use crate::plan::facts::differences::{forcing_leaves, is_default_noise};
use crate::plan::facts::reproduce::compare::{select, to_value};
use crate::plan::graph::ObjectId;
use crate::plan::{Action, Change, Leaf, Path, PathFinder, Reason, differing_leaves};

impl<'p> Judge<'_, '_, '_, 'p> {
    pub fn of_managed(
        &self,
        slot: &Slot,
        [old, new]: [ObjectId; 2],
        arguments: &[EditedArgument<'_>],
    ) -> Outlook {
        let [was, is] = [old, new].map(|id| &self.context.graph.objects[id]);
        let (before, ignored) = (was.change.before(), self.ignored(is));
        let mut leaves = differing_leaves(&[], before, is.change.after(), is.change.unknown());
        leaves.retain(|leaf| {
            !is_default_noise(leaf) && !ignored.iter().any(|it| it == leaf.path.attribute())
        });
        let differs = |name: &str, if_known: bool| {
            leaves.iter().any(|it| it.path.attribute() == name && (it.after.is_some() || !if_known))
        };
        let is_updated = |it: &&EditedArgument<'_>| match it.edited == it.planned {
            true => differs(it.name, it.edited.is_wholly_known()),
            false => !keeps(&it.edited, &it.planned, &to_value(before.get(it.name))),
        };
        let updated = Vec::from_iter(arguments.iter().filter(is_updated));
        // The plan says what forces a replacement only of what differs at one address.
        let may_force = |it: &&EditedArgument<'_>| {
            let path = Path::dotted(it.name);
            let is_shown_in_place = |change: &Change| {
                change.action != Action::Create
                    && change.action != Action::Delete
                    && change.leaves_at(&path).iter().any(|leaf| leaf.after.is_some())
                    && change.replace_paths.iter().all(|forcing| !forcing.overlaps(&path))
            };
            let listed = &self.context.wishes.of(&is.change.resource_type).may_force;
            listed.as_ref().is_none_or(|listed| listed.contains(&it.name))
                && ![was.change, is.change].into_iter().any(is_shown_in_place)
        };
        let spared = self.is_spared(slot, [old, new], arguments, &ignored);
        let is_doubtful = |it: &&EditedArgument<'_>| may_force(it) && differs(it.name, true);
        let spared = spared.filter(|_| !slot.is_moved() || !updated.iter().any(is_doubtful));
        if spared.is_none() && was.action().destroys() {
            return self.anew(new, arguments);
        }
        if spared.is_none() || updated.iter().any(|it| !differs(it.name, false)) {
            return Fate::Harmed.into();
        }
        let is_certain = spared == Some(true);
        // A value that is opaque is taken for the old one, as the forcing ones were.
        let is_opaque =
            |it: &EditedArgument<'_>| has(&it.edited, &Data::Opaque) && !differs(it.name, true);
        let updated = Vec::from_iter(updated.into_iter().filter(|it| is_certain || !is_opaque(it)));
        let is_unset_now = |leaf: &Leaf<'_>| {
            leaf.after.is_some() && arguments.iter().all(|it| it.name != leaf.path.attribute())
        };
        if updated.is_empty() && (slot.is_moved() || !leaves.iter().any(is_unset_now)) {
            let value = (is.action() != Action::NoOp || slot.is_moved()).then(|| to_value(before));
            return Outlook { fate: Fate::Same, is_certain, value };
        }
        let is_as_planned = is.action() == Action::Update && !slot.is_moved();
        let mut value =
            if is_as_planned { self.forecast.state.planned(new) } else { to_value(before) };
        // Of the computed attributes, only this one is known to follow an argument.
        if is.change.resource_type == "terraform_data"
            && let Data::Map(members) = &mut value.data
        {
            Rc::make_mut(members).insert("output".into(), Data::Unknown.into());
        }
        let changed = arguments.iter().filter(|it| is_as_planned && it.edited != it.planned);
        Outlook {
            fate: Fate::Updated,
            is_certain,
            value: Some(with(value, changed.chain(updated))),
        }
    }

    /// None if it is replaced, and else whether it is certain that it is not.
    fn is_spared(
        &self,
        slot: &Slot,
        [old, new]: [ObjectId; 2],
        arguments: &[EditedArgument<'_>],
        ignored: &[String],
    ) -> Option<bool> {
        let (was, reasons) = (&self.context.graph.objects[old].change, self.context.reasons(new));
        let is_trigger = |it: &&crate::plan::facts::Reason| {
            it.edge().is_some_and(|edge| edge.carries == Carries::Trigger)
        };
        let fate = |reason| self.forecast.fate(self.context.supplier(reason)?);
        let triggers = Vec::from_iter(reasons.iter().filter(is_trigger).map(fate));
        let is_unexplained = was.reason == Some(Reason::ReplaceByTriggers) && triggers.is_empty();
        if was.tainted
            || was.action.is_unknown()
            || matches!(was.reason, Some(Reason::ReplaceBecauseTainted | Reason::ReplaceByRequest))
            || is_unexplained && !slot.is_moved()
            || triggers.iter().any(|fate| *fate != Some(Fate::Same))
        {
            return None;
        }
        let only_follows = !reasons.is_empty()
            && reasons.iter().all(|it| matches!(fate(it), Some(Fate::Same | Fate::Updated)));
        let is_upgrade = |edit| self.context.reproducer.configuration.tree.is_upgrade(edit);
        let (mut is_certain, mut is_fixed) = (true, !triggers.is_empty());
        for leaf in self.forcing(slot, [old, new]) {
            let (name, path) = (leaf.path.attribute(), within_attribute(&leaf.path));
            let argument = arguments.iter().find(|it| it.name == name);
            let [edited, planned] = argument
                .map(|it| [&it.edited, &it.planned].map(|value| select(value, &path)))
                .unwrap_or([Data::Null.into(), Data::Null.into()]);
            let stored = select(&to_value(was.before().get(name)), &path);
            if ignored.iter().any(|it| it == name)
                || edited != planned && keeps(&edited, &planned, &stored)
            {
                is_fixed = true;
            } else if leaf.after.is_none() && edited == planned && edited.is_wholly_known() {
                // The provider computes it for the new object, so it forces only along with another.
            } else if leaf.after.is_none()
                && only_follows
                && !has(&edited, &Data::Unknown)
                && !edited.is_wholly_known()
                && planned.deep_reads().iter().all(|read| read.edit().is_none_or(is_upgrade))
            {
                (is_certain, is_fixed) = (false, true);
            } else {
                return None;
            }
        }
        (is_fixed || slot.is_moved() || !was.action.replaces()).then_some(is_certain)
    }

    fn forcing(&self, slot: &Slot, [old, new]: [ObjectId; 2]) -> Vec<Leaf<'p>> {
        let [was, is] = [old, new].map(|id| &self.context.graph.objects[id]);
        if !slot.is_moved() {
            return if is.action().replaces() { forcing_leaves(is).0 } else { Vec::new() };
        }
        let sides = [was.change.before(), is.change.after(), is.change.unknown()];
        let mut finder =
            PathFinder::new(was.change.replace_paths.len() + is.change.replace_paths.len());
        let at = |path: &Path| finder.leaves(sides, path);
        let paths = was.change.replace_paths.iter().chain(&is.change.replace_paths);
        paths.flat_map(at).filter(|leaf| !is_default_noise(leaf)).collect()
    }
}
