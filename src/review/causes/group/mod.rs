//! Decides which destroyed objects share a cause.
//!
//! Deletes, renames and shifted lists are classified by comparing objects. Every other replacement
//! is traced upstream, until it meets one of those or a reason of its own.

mod deleted;
mod doubts;
mod model;
mod relocated;
mod renamed;
mod sets;
mod shift;
mod sparing;
mod successors;
mod traced;
mod unedited;

pub use deleted::what_is_gone;
pub use model::{Group, Succession};
pub use shift::Family;

use super::trace::{Reasons, Trace};
use crate::review::across::Relocation;
use crate::review::graph::ObjectId;
use model::Classified;

pub fn groups<'g, 'p>(
    reasons: &'g Reasons<'g, 'p>,
    destroyed: &[ObjectId],
    leaving: &[&Relocation],
) -> (Vec<Group<'p>>, Trace<'g, 'p>) {
    let mut classified = Classified::default();
    unedited::classify(reasons.graph, destroyed, &mut classified);
    shift::classify(reasons, &mut classified);
    let unpaired = renamed::classify(reasons, &mut classified);
    successors::classify(reasons, &mut classified);
    relocated::classify(reasons, leaving, &mut classified);
    deleted::classify(reasons, destroyed, &unpaired, &mut classified);
    let trace = Trace::new(reasons, &classified.origins);
    let mut groups = traced::gather(&trace, classified.groups, destroyed);
    doubts::weaken(reasons, &unpaired.doubtful, &mut groups);
    (groups, trace)
}
