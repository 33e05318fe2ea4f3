//! What each resource of a plan uses outside its own workspace.

use foldhash::{HashSet, HashSetExt};

use super::keys;
use super::owned::{Held, held, own, project};
use super::readers::{Readers, Supply};
use super::usage::{How, Tense, Use};
use crate::plan::{Action, Change, Path};
use crate::review::Loss;
use crate::review::catalogue::across;
use crate::review::graph::{Graph, Object};
use crate::review::impact::loss;

/// The uses of what lies outside the workspace, and those by which it manages its own objects.
pub fn of<'p>(graph: &Graph<'p>, identifiers: &[Identifiers<'p>]) -> (Vec<Use>, Vec<Use>) {
    // An old state keeps a data source whose block is gone.
    let is_stale = |it: &Object<'_>| {
        it.is_data() && it.block.is_none() && graph.plan.configuration.root.is_some()
    };
    let objects = || graph.objects.iter().zip(identifiers).filter(|(object, _)| !is_stale(object));
    let own = objects().filter(|(object, _)| !object.is_data()).flat_map(|(_, it)| &it.own);
    let mut own_keys = HashSet::with_capacity(own.clone().count());
    own_keys.extend(own.map(|it| &*it.key));
    let (mut uses, mut managed) = (Vec::new(), Vec::with_capacity(own_keys.len()));
    let mut readers = Readers::new(graph);
    for (object, Identifiers { own, holds }) in objects() {
        let (uses, managed) = (&mut uses, &mut managed);
        let mut found = Found { object, loses: None, own_keys: &own_keys, uses, managed };
        found.add_own(own);
        let supplies = readers.of(object);
        holds.iter().for_each(|(held, tense)| found.add_held(held, *tense, &supplies));
        for (attribute, supply) in &supplies {
            found.add_supplied(attribute, supply, holds);
        }
    }
    uses.sort_unstable();
    uses.dedup();
    (uses, managed)
}

/// An object's own identifiers, and those that it holds of other objects.
pub struct Identifiers<'p> {
    own: Vec<Held<'p>>,
    holds: Vec<(Held<'p>, Tense)>,
}

impl<'p> Identifiers<'p> {
    pub fn of(object: &Object<'p>) -> Self {
        // What a data source only lists or passes on is used by whoever reads it.
        let known_by = object.is_data().then(|| across().known_by(&object.change.resource_type));
        let counts = |name: &str| known_by.is_none_or(|all| all.iter().any(|it| it == name));
        let before = held(object.change, object.change.before(), counts);
        let own = own(object, &before);
        let mut holds = if object.is_data() { Vec::new() } else { tenses(object.change, before) };
        holds.retain(|(held, _)| own.iter().all(|own| own.key != held.key));
        Self { own, holds }
    }

    pub fn own_keys(&self) -> impl Iterator<Item = String> {
        self.own.iter().map(|it| it.key.to_string())
    }
}

/// Each identifier on either side of a change, with what the change does to it.
fn tenses<'p>(change: &'p Change, before: Vec<Held<'p>>) -> Vec<(Held<'p>, Tense)> {
    // A forgotten object lives on, and so does what it uses.
    if matches!(change.action, Action::NoOp | Action::Forget) {
        return before.into_iter().map(|it| (it, Tense::Stays)).collect();
    }
    let after = held(change, change.after(), |_| true);
    let [old, new]: [HashSet<&str>; 2] =
        [&before, &after].map(|side| side.iter().map(|it| &*it.key).collect());
    let kept = after
        .iter()
        .map(|it| (it.clone(), if old.contains(&*it.key) { Tense::Stays } else { Tense::Begins }));
    let left = before.iter().filter(|it| !new.contains(&*it.key)).map(|it| {
        // A document is unknown as a whole, though most of its text stays.
        let is_text = change.before().get(&it.attribute).raw().contains(['\\', ' ']);
        let is_open = is_text && change.is_unknown(&Path::dotted(&it.attribute));
        (it.clone(), if is_open { Tense::MayEnd } else { Tense::Ends })
    });
    kept.chain(left).collect()
}

struct Found<'a, 'p> {
    object: &'a Object<'p>,
    loses: Option<Loss>,
    /// The keys of the workspace's own objects. What it uses of itself is left out.
    own_keys: &'a HashSet<&'a str>,
    uses: &'a mut Vec<Use>,
    managed: &'a mut Vec<Use>,
}

impl Found<'_, '_> {
    fn add(&mut self, key: &str, attribute: &str, how: How, tense: Tense) {
        let list = match how {
            How::Manages => &mut *self.managed,
            _ if self.own_keys.contains(key) => return,
            _ => &mut *self.uses,
        };
        list.push(Use {
            key: key.into(),
            address: (*self.object.change.key()).into(),
            resource_type: self.object.change.resource_type.clone(),
            attribute: attribute.into(),
            how,
            loses: *self.loses.get_or_insert_with(|| loss(self.object)),
            tense,
        });
    }

    fn add_own(&mut self, own: &[Held<'_>]) {
        let action = self.object.action();
        let tense = if action.destroys() { Tense::Ends } else { Tense::Stays };
        let inside = if action == Action::Delete { Tense::Ends } else { Tense::Stays };
        if let Some(project) = project(self.object, own).filter(|_| !self.object.is_data()) {
            self.add(&project, "project", How::LivesIn, inside);
        }
        for Held { attribute, key } in own {
            if self.object.is_data() {
                self.add(key, attribute, How::LooksUp, tense);
                continue;
            }
            self.add(
                key,
                attribute,
                How::Manages,
                if action.forgets() { Tense::Ends } else { tense },
            );
            if let Some(container) = keys::container(key) {
                self.add(container, attribute, How::LivesIn, inside);
            }
        }
    }

    fn add_held(&mut self, held: &Held<'_>, tense: Tense, supplies: &[(&str, Supply<'_>)]) {
        let mut parents = self.object.kind.into_iter().flat_map(|kind| &kind.parents);
        let given = supplies.iter().find_map(|(attribute, supply)| match supply {
            Supply::Given(variable) if *attribute == held.attribute => Some(*variable),
            _ => None,
        });
        let how = match given {
            _ if parents.any(|parent| parent.attribute == held.attribute) => How::LivesIn,
            Some(variable) => How::IsGiven(variable.into()),
            None => How::Holds,
        };
        for key in [Some(&*held.key), keys::whole(&held.key)].into_iter().flatten() {
            self.add(key, &held.attribute, how.clone(), tense);
        }
    }

    fn add_supplied(&mut self, attribute: &str, supply: &Supply<'_>, holds: &[(Held<'_>, Tense)]) {
        let tense =
            if self.object.action() == Action::Create { Tense::Begins } else { Tense::Stays };
        let mut shown = holds.iter().filter(|(held, _)| held.attribute == attribute);
        match supply {
            Supply::Given(_) => {}
            Supply::Lookup(keys) => {
                keys.iter().for_each(|key| self.add(key, attribute, How::LooksUp, tense));
            }
            Supply::Output(output, path) => {
                let shows_identifier = shown.any(|(held, _)| output.may_hold(&held.key));
                let how = How::Reads {
                    path: path.clone(),
                    state: output.clues.clone(),
                    shows_identifier,
                };
                self.add(&output.key, attribute, how, tense);
            }
        }
    }
}
