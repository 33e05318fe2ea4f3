//! Possible suppliers of a value, indexed by their values and their keys.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashMap;

use crate::plan::graph::{Graph, ObjectId};
use crate::plan::{Path, Step};

/// Up to this many supplies are compared by substring. More are only looked up by whole values.
pub const MAX_COMPARED: usize = 64;
/// When nothing tells them apart, this many stand for the rest.
pub const MAX_CHOSEN: usize = 8;
/// About what a value takes in a supply and in the index.
const BYTES_PER_VALUE: usize = 80;

/// An attribute of an upstream object.
#[derive(Clone)]
pub struct Supply<'p> {
    pub id: ObjectId,
    /// Empty where the input does not say which attribute is read.
    pub path: Path,
    /// It feeds only the instance with this key.
    pub only_for: Option<Step>,
    /// Values by which the supply is recognised downstream: its old ones, or a data source's present ones.
    pub values: Vec<Cow<'p, str>>,
}

impl Supply<'_> {
    pub fn new(id: ObjectId, path: Path) -> Self {
        Self { id, path, only_for: None, values: Vec::new() }
    }
}

#[derive(Default)]
pub struct Index<'p> {
    pub all: Vec<Supply<'p>>,
    by_value: HashMap<Cow<'p, str>, Vec<usize>>,
    /// By the key of the instance that a supply is for, or else by its own.
    by_key: HashMap<Step, Vec<usize>>,
    /// Those that any instance may read.
    open: Vec<usize>,
}

impl<'p> Index<'p> {
    pub fn new(graph: &Graph<'p>, all: Vec<Supply<'p>>) -> Self {
        let mut index = Self::default();
        let values: usize = all.iter().map(|supply| supply.values.len()).sum();
        if !graph.budget.keep(size_of_val(&all[..]) + BYTES_PER_VALUE * values) {
            return index;
        }
        for (position, supply) in all.iter().enumerate() {
            let object = &graph.objects[supply.id];
            for value in supply.values.iter().filter(|_| all.len() > MAX_COMPARED) {
                index.by_value.entry(value.clone()).or_default().push(position);
            }
            let key = (supply.only_for.clone())
                .or_else(|| object.change.address.key())
                .or_else(|| graph.scopes[object.scope].key.clone());
            if let Some(key) = key {
                // In every instance of a module, a block that `count` switches on has the key 0.
                let alike = index.by_key.entry(key).or_default();
                if supply.only_for.is_some() || alike.len() < MAX_COMPARED {
                    alike.push(position);
                }
            }
            index.open.extend(supply.only_for.is_none().then_some(position));
        }
        Self { all, ..index }
    }

    fn at<'a>(&'a self, positions: &'a [usize]) -> impl Iterator<Item = &'a Supply<'p>> {
        positions.iter().map(|&position| &self.all[position])
    }

    fn with_key(&self, key: Option<&Step>) -> impl Iterator<Item = &Supply<'p>> {
        self.at(key.and_then(|key| self.by_key.get(key)).map_or(&[], Vec::as_slice))
    }

    fn equal_to(&self, values: &[Cow<'_, str>]) -> Vec<&Supply<'p>> {
        if self.all.len() <= MAX_COMPARED {
            let matches = |it: &&Supply<'p>| it.values.iter().any(|value| values.contains(value));
            return self.all.iter().filter(matches).collect();
        }
        let found = values.iter().filter_map(|value| self.by_value.get(&**value));
        found.flat_map(|positions| self.at(positions).take(MAX_CHOSEN)).collect()
    }
}

/// The supplies of one argument. Those of a block with many instances are shared with its other readers.
pub struct Pool<'p> {
    indexes: Vec<Rc<Index<'p>>>,
}

impl<'p> Pool<'p> {
    pub fn new(graph: &Graph<'p>, own: Vec<Supply<'p>>, mut indexes: Vec<Rc<Index<'p>>>) -> Self {
        if !own.is_empty() {
            indexes.insert(0, Index::new(graph, own).into());
        }
        Self { indexes }
    }

    pub fn is_empty(&self) -> bool {
        self.indexes.is_empty()
    }

    /// All the supplies, but of a long list only the first and those with this key.
    pub fn nearest(&self, key: Option<&Step>) -> Vec<ObjectId> {
        let nearest = self.indexes.iter().flat_map(|index| {
            let keyed = index.with_key(key.filter(|_| index.all.len() > MAX_COMPARED));
            keyed.chain(index.all.iter().take(MAX_COMPARED)).map(|supply| supply.id)
        });
        indexmap::IndexSet::<_>::from_iter(nearest).into_iter().collect()
    }

    /// The supplies meant for the instance with this key, or with the same key of their own.
    pub fn with_key(&self, key: Option<&Step>) -> impl Iterator<Item = &Supply<'p>> {
        self.indexes.iter().flat_map(move |index| index.with_key(key))
    }

    /// Those that any instance may read.
    pub fn open(&self) -> impl Iterator<Item = &Supply<'p>> {
        self.indexes.iter().flat_map(|index| index.at(&index.open))
    }

    /// The supplies that the instance may read and one of whose values is one of `values`.
    pub fn equal_to(&self, key: Option<&Step>, values: &[Cow<'_, str>]) -> Vec<&Supply<'p>> {
        let equal = self.indexes.iter().flat_map(|index| index.equal_to(values));
        equal.filter(|it| it.only_for.is_none() || it.only_for.as_ref() == key).collect()
    }

    /// The supplies that the instance may read, as far as they are few enough to compare one by one.
    pub fn comparable(&self, key: Option<&Step>) -> impl Iterator<Item = &Supply<'p>> {
        let are_few = self.indexes.iter().map(|it| it.open.len()).sum::<usize>() <= MAX_COMPARED;
        let keyed = self.with_key(key).filter(move |it| it.only_for.is_some() || !are_few);
        keyed.chain(self.open().take_while(move |_| are_few))
    }
}
