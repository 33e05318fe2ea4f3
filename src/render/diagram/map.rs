//! Workspaces and which of them uses which. Arrows go the way that damage does, to the user.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;

use indexmap::IndexMap;

use super::fold::Folded;
use super::{Diagram, Label, label, layout};
use crate::render::wording;
use crate::review::Risk;
use crate::review::prose::count;

const MAX_BOXES: usize = 24;
const MAX_COLUMNS: usize = 5;
const MAX_LETTERS: usize = 28;

#[derive(Default)]
pub struct Map {
    places: IndexMap<Key, MapEntry>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Named(Option<String>, String),
    /// All that the viewer may not see: with `true` the users, and else those that are used.
    Hidden(bool),
}

/// A workspace, or all those on one side that the viewer may not see.
#[derive(Default)]
pub struct MapEntry {
    /// `None` for the repository that the map is of.
    pub repository: Option<String>,
    pub workspace: String,
    pub mark: Option<Mark>,
    hidden: BTreeSet<i64>,
    suppliers: BTreeSet<usize>,
    users: BTreeSet<usize>,
}

/// What a pull request does to a workspace.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Planned(Risk),
    /// It creates what another workspace deletes.
    TakesOver,
    /// It uses what the pull request destroys.
    Reached(Risk),
}

impl Mark {
    pub fn risk(self) -> Risk {
        match self {
            Self::Planned(risk) | Self::Reached(risk) => risk,
            Self::TakesOver => Risk::Low,
        }
    }

    pub fn label(self) -> String {
        match self {
            Self::Planned(Risk::None) => "planned, harmless".into(),
            Self::Planned(risk) => format!("planned, {}", wording::risk(risk).to_lowercase()),
            Self::TakesOver => "takes objects over".into(),
            Self::Reached(_) => "uses what is lost".into(),
        }
    }
}

impl MapEntry {
    pub fn is_own(&self) -> bool {
        self.repository.is_none() && self.hidden.is_empty()
    }

    pub fn is_hidden(&self) -> bool {
        !self.hidden.is_empty()
    }

    /// Higher for what a pull request does more to.
    pub fn weight(&self) -> Option<Risk> {
        self.mark.map(Mark::risk)
    }

    fn label(&self) -> Label {
        let kind = match &self.repository {
            _ if self.is_hidden() => "closed to you",
            Some(repository) => repository,
            None => "workspace",
        };
        let note = match (self.mark, self.users.len()) {
            (Some(mark), _) => mark.label(),
            (None, 0) => "used by no other".into(),
            (None, users) => format!("used by {users}"),
        };
        let tone = match self.weight() {
            Some(Risk::None) => "edit",
            Some(risk) => risk.into(),
            None => "plain",
        };
        let (kind, name) = (kind.to_owned(), self.workspace.clone());
        Label { kind, name, note, full: self.workspace.clone(), tone: tone.into() }
    }
}

impl Index<usize> for Map {
    type Output = MapEntry;

    fn index(&self, place: usize) -> &MapEntry {
        &self.places[place]
    }
}

impl Map {
    pub fn find(&self, workspace: &str) -> Option<usize> {
        self.places.get_index_of(&Key::Named(None, workspace.into()))
    }

    /// Adds it, unless it is there.
    pub fn place(&mut self, repository: Option<&str>, workspace: &str) -> usize {
        let (repository, workspace) = (repository.map(String::from), workspace.to_owned());
        let entry = self.places.entry(Key::Named(repository.clone(), workspace.clone()));
        let position = entry.index();
        entry.or_insert(MapEntry { repository, workspace, ..MapEntry::default() });
        position
    }

    /// Counts a workspace that has no name here.
    pub fn hidden(&mut self, is_user: bool, id: i64) -> usize {
        let entry = self.places.entry(Key::Hidden(is_user));
        let position = entry.index();
        let place = entry.or_default();
        place.hidden.insert(id);
        place.workspace = count(place.hidden.len(), "other workspace", "other workspaces");
        position
    }

    pub fn tie(&mut self, user: usize, supplier: usize) {
        self.places[user].suppliers.insert(supplier);
        self.places[supplier].users.insert(user);
    }

    /// The worst mark stays.
    pub fn mark(&mut self, place: usize, mark: Mark) {
        if self[place].weight() < Some(mark.risk()) {
            self.places[place].mark = Some(mark);
        }
    }

    pub fn own(&self) -> impl Iterator<Item = usize> {
        (0..self.places.len()).filter(|&place| self[place].is_own())
    }

    pub fn suppliers(&self, place: usize) -> impl Iterator<Item = usize> {
        self[place].suppliers.iter().copied()
    }

    pub fn users(&self, place: usize) -> impl Iterator<Item = usize> {
        self[place].users.iter().copied()
    }

    /// Draws the workspaces that have ties or a mark, or else `focus` and its neighbours. Also returns
    /// how many there was no room for.
    pub fn draw(&self, focus: Option<usize>) -> (Option<Diagram>, usize) {
        let ties = |place: usize| self.suppliers(place).chain(self.users(place));
        let mut drawn: Vec<usize> = match focus {
            Some(focus) => BTreeSet::from_iter(ties(focus).chain([focus])).into_iter().collect(),
            None => (0..self.places.len())
                .filter(|&it| self[it].mark.is_some() || ties(it).next().is_some())
                .collect(),
        };
        drawn.sort_by_key(|&it| {
            Reverse((Some(it) == focus, self[it].weight(), self[it].users.len()))
        });
        let undrawn = drawn.len().saturating_sub(MAX_BOXES);
        drawn.truncate(MAX_BOXES);
        let mut placed = Vec::from_iter(self.columns(&drawn).into_iter().map(|(it, at)| (at, it)));
        placed.sort_unstable();
        let mut links = BTreeMap::new();
        for (from, &(left, supplier)) in placed.iter().enumerate() {
            let is_user = |&(_, &(right, user)): &(usize, &(usize, usize))| {
                left < right && self[supplier].users.contains(&user)
            };
            links.extend(
                placed.iter().enumerate().filter(is_user).map(|(to, _)| ((from, to), false)),
            );
        }
        let mut boxes =
            Vec::from_iter(placed.iter().map(|&(column, it)| (column, self[it].label())));
        label::fit(&mut boxes, [MAX_LETTERS; 2]);
        ((boxes.len() > 1).then(|| layout::arrange(Folded { boxes, links })), undrawn)
    }

    /// Each one goes right of those that it uses. A cycle is broken at the first of `drawn` in it.
    fn columns(&self, drawn: &[usize]) -> BTreeMap<usize, usize> {
        let (mut columns, mut left) = (BTreeMap::<usize, usize>::new(), drawn.to_vec());
        while !left.is_empty() {
            let is_ready =
                |&place: &usize| left.iter().all(|it| !self[place].suppliers.contains(it));
            let place = left.remove(left.iter().position(is_ready).unwrap_or(0));
            let after = self.suppliers(place).filter_map(|it| columns.get(&it)).max();
            columns.insert(place, after.map_or(0, |column| (column + 1).min(MAX_COLUMNS - 1)));
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_ties_are_drawn_within_bounds_with_every_marked_workspace() {
        for seed in 0..200 {
            let (mut random, mut map) = (fastrand::Rng::with_seed(seed), Map::default());
            let size = random.usize(2..60);
            (0..size).for_each(|number| _ = map.place(None, &number.to_string()));
            map.tie(0, 1);
            for _ in 0..random.usize(..size * 2) {
                let (user, step) = (random.usize(..size), random.usize(1..size));
                map.tie(user, (user + step) % size);
            }
            map.mark(0, Mark::Reached(Risk::High));
            let diagram = map.draw(None).0.unwrap();
            assert!(diagram.nodes.len() <= MAX_BOXES, "seed {seed}");
            assert!(diagram.nodes.iter().any(|node| node.label.tone == "high"), "seed {seed}");
        }
    }
}
