//! Unpacked reviews, kept in memory.

use std::collections::VecDeque;
use std::sync::Mutex;

use crate::ids::PlanId;
use crate::verdict::Reviewed;

/// A plan, and the revision of its review.
pub(super) type Key = (PlanId, i32);

/// The large reviews that were last used. Each verdict needs its reviews whole, and one of
/// 50,000 replacements takes longer to unpack than a page may.
#[derive(Default)]
pub(super) struct ReviewCache(Mutex<VecDeque<(Key, Reviewed, usize)>>);

impl ReviewCache {
    const MIN_BYTES: usize = 64 << 10;
    const MAX_TOTAL_BYTES: usize = 96 << 20;

    pub fn get(&self, key: Key) -> Option<Reviewed> {
        let mut entries = self.0.lock().expect("no holder panics");
        let place = entries.iter().position(|entry| entry.0 == key)?;
        let entry = entries.remove(place)?;
        let reviewed = entry.1.clone();
        entries.push_back(entry);
        Some(reviewed)
    }

    pub fn keep(&self, key: Key, reviewed: &Reviewed, size: usize) {
        if size < Self::MIN_BYTES {
            return;
        }
        let mut entries = self.0.lock().expect("no holder panics");
        entries.retain(|entry| entry.0.0 != key.0);
        entries.push_back((key, reviewed.clone(), size));
        let mut total: usize = entries.iter().map(|entry| entry.2).sum();
        while total > Self::MAX_TOTAL_BYTES {
            total -= entries.pop_front().map_or(0, |entry| entry.2);
        }
    }
}
