//! Values of Terraform's language, each with what it read.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::{Read, Reads};

/// A number that does not fit is opaque.
pub type Number = rust_decimal::Decimal;
pub type Members = BTreeMap<Arc<str>, Value>;

#[derive(Debug, Clone)]
pub struct Value {
    pub data: Data,
    /// Of a collection, only what decided its keys or its length: each item has its own reads, and
    /// whoever takes an item out adds these to them.
    pub reads: Reads,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Data {
    Null,
    Bool(bool),
    Number(Number),
    String(Arc<str>),
    /// A list or a tuple.
    List(Rc<[Value]>),
    /// In Terraform's order, without repeats.
    Set(Rc<[Value]>),
    /// A map or an object.
    Map(Rc<Members>),
    /// Terraform knows it only after the apply.
    Unknown,
    /// Terraform may know it, but it cannot be worked out here.
    Opaque,
    /// Terraform would report an error, which `try` and `can` catch. Never inside a collection.
    Error,
}

/// Reads do not count.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, reads: Reads::NONE }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::String(text.into()).into()
    }
}

impl Data {
    pub fn reading(self, reads: Reads) -> Value {
        Value { data: self, reads }
    }
}

impl Value {
    /// The same value, having read these too.
    pub fn reading(mut self, reads: &Reads) -> Self {
        self.reads.add(reads);
        self
    }

    /// The same value, for a use to which all of its entries matter.
    pub(super) fn whole(self) -> Self {
        Self { reads: self.reads.of_whole(), ..self }
    }

    pub(super) fn is_collection(&self) -> bool {
        matches!(self.data, Data::List(_) | Data::Set(_) | Data::Map(_))
    }

    /// What it takes for this value to be there, whichever entries it has.
    pub(super) fn presence(&self) -> Reads {
        match self.is_collection() {
            true => self.reads.without(Read::Entries).of_whole(),
            false => self.reads.of_whole(),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    /// The items of a list or a set, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, members) = match &self.data {
            Data::List(items) | Data::Set(items) => (&items[..], None),
            Data::Map(members) => (&[][..], Some(members.values())),
            _ => (&[][..], None),
        };
        items.iter().chain(members.into_iter().flatten())
    }

    /// This value and all inside it.
    pub fn walk(&self) -> impl Iterator<Item = &Value> {
        let (mut next, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let current = next.take().or_else(|| pending.pop())?;
            pending.extend(current.children());
            Some(current)
        })
    }

    /// What this value and all inside it read.
    pub fn deep_reads(&self) -> Reads {
        match self.children().next() {
            None => self.reads.clone(),
            Some(_) => self.walk().flat_map(|part| part.reads.iter()).collect(),
        }
    }

    /// Whether no part of it is unknown, opaque or an error.
    pub fn is_wholly_known(&self) -> bool {
        !self.walk().any(|part| matches!(part.data, Data::Unknown | Data::Opaque | Data::Error))
    }
}
