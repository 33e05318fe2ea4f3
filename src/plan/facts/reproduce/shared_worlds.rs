//! Tries the edits of many rows in one world. Each world evaluates a table anew, so a world for each
//! edit would take the square of the table's size.

use super::blame::Probe;
use crate::config::{Data, Read, Reads, Stripe, Value, World};

/// With fewer edits, a world for each costs little.
pub const MIN_EDITS_TO_SHARE: usize = 32;
const MAX_PERIOD: usize = 16;

/// The value in a world that flips one edit, from a world that flips many. A value depends only on
/// what it reads, so the two are the same if it has read none of the others. None if that is not so.
///
/// `expected` is what it is likely to read, and only guides the choice of the world.
pub fn in_shared_world(probe: &Probe<'_>, world: &World, expected: &Reads) -> Option<Value> {
    let &[Read::Edit(edit)] = &world.flipped[..] else { return None };
    let is_alone = |stripe: Stripe, reads: &Reads| {
        reads.iter().filter_map(Read::edit).all(|other| other == edit || !stripe.has(other))
    };
    let mut stripes = (2..=MAX_PERIOD).map(|period| Stripe::through(edit, period));
    let stripe = stripes.find(|stripe| is_alone(*stripe, expected))?;
    let value = probe(&World { stripe: Some(stripe), ..world.clone().flipping(&[]).by_entry() });
    // An error may be another row's, and what is opaque may have read more than it says.
    let is_valid = value.walk().all(|part| !matches!(part.data, Data::Error | Data::Opaque));
    let reads = value.deep_reads();
    (is_valid && reads.are_complete() && is_alone(stripe, &reads)).then_some(value)
}
