//! A state's own objects in the index, in batches.

use std::hash::{BuildHasher, Hash, Hasher};
use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use compact_str::CompactString;
use foldhash::quality::FixedState;

use super::columns::hash;
use super::documents::{compress, decompress};
use crate::plan::Address;
use crate::review::Loss;
use crate::review::across::{How, Tense, Use};

/// One address in so many ends a batch, so that a new object changes no batch but its own.
const OBJECTS_IN_A_BATCH: u64 = 32;
const MAX_ENTRIES: usize = 128;

/// An address, the attribute that has the key, and what the object loses.
type Entry = (CompactString, CompactString, Loss);

pub(super) struct Batch {
    /// Should a later release hash otherwise, the rows are written once more.
    pub digest: i64,
    pub is_ending: bool,
    /// Its place among the uses that it was made of.
    range: Range<usize>,
    encoded: OnceLock<Encoded>,
}

pub(super) struct Encoded {
    entries: Vec<u8>,
    keys: Vec<i64>,
    addresses: Vec<i64>,
}

impl Batch {
    /// Most batches are stored already, so one is encoded only when it is first asked for.
    pub fn encoded(&self, managed: &[Use]) -> &Encoded {
        self.encoded.get_or_init(|| {
            let uses = &managed[self.range.clone()];
            let entries =
                Vec::from_iter(uses.iter().map(|it| (&it.address, &it.attribute, it.loses)));
            let objects = uses.chunk_by(|a, b| a.address == b.address);
            Encoded {
                entries: compress(&entries).expect("entries are plain data").0,
                keys: uses.iter().map(|it| hash(&it.key)).collect(),
                addresses: objects.map(|it| hash(&it[0].address)).collect(),
            }
        })
    }
}

pub(super) fn batches(managed: &[Use]) -> Vec<Batch> {
    let (state, mut start) = (FixedState::default(), 0);
    let is_ending = |used: &Use| used.tense == Tense::Ends;
    let runs = managed.chunk_by(|a, b| {
        a.address == b.address
            || is_ending(a) == is_ending(b)
                && !state.hash_one(&a.address).is_multiple_of(OBJECTS_IN_A_BATCH)
    });
    let batch = |uses: &[Use]| {
        let (mut hasher, is_ending) = (state.build_hasher(), is_ending(&uses[0]));
        is_ending.hash(&mut hasher);
        uses.iter()
            .for_each(|it| (&it.key, &it.address, &it.attribute, it.loses).hash(&mut hasher));
        start += uses.len();
        Batch {
            digest: hasher.finish().cast_signed(),
            is_ending,
            range: start - uses.len()..start,
            encoded: OnceLock::new(),
        }
    };
    runs.flat_map(|run| run.chunks(MAX_ENTRIES)).map(batch).collect()
}

/// Some batches, as the columns of one statement.
#[derive(Default)]
pub(super) struct Columns {
    pub digests: Vec<i64>,
    pub endings: Vec<bool>,
    pub entries: Vec<Vec<u8>>,
    pub keys: Hashes,
    pub addresses: Hashes,
}

/// A list for each batch. They are sent as one, since Postgres has no array of arrays that differ in length.
#[derive(Default)]
pub(super) struct Hashes {
    pub all: Vec<i64>,
    /// Where each list starts and ends, counted from one.
    pub firsts: Vec<i32>,
    pub lasts: Vec<i32>,
}

impl Hashes {
    fn add(&mut self, hashes: &[i64]) {
        self.firsts.push(self.all.len() as i32 + 1);
        self.all.extend(hashes);
        self.lasts.push(self.all.len() as i32);
    }
}

impl Columns {
    pub fn add(&mut self, batch: &Batch, managed: &[Use]) {
        let Encoded { entries, keys, addresses } = batch.encoded(managed);
        self.digests.push(batch.digest);
        self.endings.push(batch.is_ending);
        self.entries.push(entries.clone());
        self.keys.add(keys);
        self.addresses.add(addresses);
    }
}

/// The entries of a stored batch, each after the hash of its key.
fn decode(entries: &[u8], keys: &[i64]) -> io::Result<impl Iterator<Item = (i64, Entry)>> {
    Ok(keys.iter().copied().zip(decompress::<Vec<Entry>>(entries)?.0))
}

/// The hashes of the keys that the object at this address has in a stored batch.
pub(super) fn keys_at(entries: &[u8], keys: &[i64], address: &str) -> io::Result<Vec<i64>> {
    Ok(decode(entries, keys)?.filter(|(_, (at, ..))| at == address).map(|it| it.0).collect())
}

/// The uses in a stored batch, each after the hash of its key. Their own `key` is empty.
pub(super) fn unpack(
    entries: &[u8],
    keys: &[i64],
    is_ending: bool,
    is_wanted: impl Fn(i64) -> bool,
) -> io::Result<Vec<(i64, Use)>> {
    let used = |(key, (address, attribute, loses)): (i64, Entry)| {
        let address = Address::from(address.into_string());
        let used = Use {
            key: String::new(),
            resource_type: address.local_block().split('.').next().unwrap_or_default().into(),
            address: address.to_string(),
            attribute,
            how: How::Manages,
            loses,
            tense: if is_ending { Tense::Ends } else { Tense::Stays },
        };
        (key, used)
    };
    Ok(decode(entries, keys)?.filter(|(key, _)| is_wanted(*key)).map(used).collect())
}
