//! Finds the switches that are guilty of a difference, by trying them one at a time.

use crate::config::{Data, Read, Value, World};

/// Evaluates one value in any world.
pub type Probe<'a> = dyn Fn(&World) -> Value + 'a;

/// What a probe asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asked {
    Value,
    /// Whether an object exists that the plan deletes.
    Deleted,
    Created,
}

/// Half of a refactor is often no valid configuration, and says nothing.
pub fn is_valid(value: &Value) -> bool {
    !matches!(value.data, Data::Error | Data::Opaque)
}

/// The candidates that turn the value of `World::BASE` into that of `planned`, which must differ.
///
/// A switch is guilty if undoing it alone brings the old value back, or if it changes the value
/// both when it is made alone and when it is undone alone.
pub fn guilty(probe: &Probe<'_>, planned: &World, candidates: Vec<Read>) -> Vec<Read> {
    if candidates.len() <= 1 {
        return candidates;
    }
    let (old, new) = (probe(&World::BASE), probe(planned));
    let undone = |reads: &[Read]| probe(&planned.clone().flipping(reads));
    let changes_alone =
        |read: Read| Some(probe(&World::BASE.flipping(&[read]))).filter(|value| *value != old);
    let matters = |&read: &Read| {
        let value = undone(&[read]);
        value == old || is_valid(&value) && value != new && changes_alone(read).is_some()
    };
    let mut found: Vec<Read> = candidates.iter().copied().filter(matters).collect();
    if found.is_empty() {
        // Each of several would do alone.
        found.extend(
            candidates
                .iter()
                .filter(|&&read| changes_alone(read).is_some_and(|value| is_valid(&value))),
        );
    }
    if found.is_empty() {
        // They work only together: keep those that must be undone.
        found = candidates;
        for position in (0..found.len()).rev() {
            let read = found.remove(position);
            if undone(&found) != old {
                found.insert(position, read);
            }
        }
    }
    found
}
