//! About the memory that values take. Parts are shared, so only those with one owner are new.

use std::rc::Rc;
use std::sync::Arc;

use super::{Data, Read, Reads, Value};

pub const ITEM_BYTES: usize = size_of::<Value>();
/// With a short key, in a map whose nodes are half full.
pub const MEMBER_BYTES: usize = 112;
/// The first node of a map has room for eleven members.
pub const MAP_BYTES: usize = 704;
/// The counts of a shared allocation, and what the allocator rounds it up by.
const HEADER_BYTES: usize = 24;

impl Data {
    /// Without what its items hold.
    pub(super) fn own_bytes(&self) -> usize {
        match self {
            Self::String(text) => HEADER_BYTES + text.len(),
            Self::List(items) | Self::Set(items) => HEADER_BYTES + ITEM_BYTES * items.len(),
            Self::Map(members) if members.is_empty() => 2 * HEADER_BYTES,
            Self::Map(members) => MAP_BYTES.max(MEMBER_BYTES * members.len()),
            _ => 0,
        }
    }

    /// Whether it has memory that nothing else holds.
    pub(super) fn is_unshared(&self) -> bool {
        match self {
            Self::String(text) => Arc::strong_count(text) == 1,
            Self::List(items) | Self::Set(items) => Rc::strong_count(items) == 1,
            Self::Map(members) => Rc::strong_count(members) == 1,
            _ => false,
        }
    }
}

impl Reads {
    pub(super) fn new_bytes(&self) -> usize {
        match self.unshared_len() {
            0 => 0,
            count => HEADER_BYTES + size_of::<Read>() * count,
        }
    }
}

impl Value {
    /// What it alone holds, without its items.
    pub(super) fn new_bytes(&self) -> usize {
        self.reads.new_bytes() + if self.data.is_unshared() { self.data.own_bytes() } else { 0 }
    }

    /// What its items and keys alone hold, at any depth.
    pub(super) fn new_bytes_inside(&self) -> usize {
        if !self.is_collection() || !self.data.is_unshared() {
            return 0;
        }
        let (mut bytes, mut next, mut pending) = (0, Some(self), Vec::new());
        while let Some(value) = next {
            if let Data::Map(members) = &value.data {
                let new = members.keys().filter(|key| Arc::strong_count(key) == 1);
                bytes += new.map(|key| key.len()).sum::<usize>();
            }
            for child in value.children() {
                bytes += child.new_bytes();
                pending
                    .extend((child.is_collection() && child.data.is_unshared()).then_some(child));
            }
            next = pending.pop();
        }
        bytes
    }
}
