//! The kinds of cause. Each has its detection, its wording and its remedies in one place.

pub mod data_changed;
pub mod deferred_read;
pub mod drift;
pub mod forced_attribute;
pub mod index_shift;
pub mod leftover;
mod marked;
pub mod removed;
pub mod renamed;
pub mod scaled_down;
pub mod triggered;
mod unexplained;
mod unknown_value;

use super::chain::{Chain, Link};
use super::group::Group;
use super::trace::{Node, Trace};
use crate::plan::{Leaf, Location};
use crate::review::graph::{Graph, Object, ObjectId};
use crate::review::prose::{code, names};
use crate::review::{CauseKind, Hop, Remedy, stakes};

/// All that is known of one cause.
pub struct Scene<'a, 'p> {
    pub graph: &'a Graph<'p>,
    pub trace: &'a Trace<'p>,
    pub group: &'a Group,
    pub chain: &'a Chain<'a, 'p>,
}

#[derive(Default)]
pub struct Story {
    /// What was edited and how it travels. What is lost is added to it.
    pub summary: String,
    pub location: Option<Location>,
    pub remedies: Vec<Remedy>,
    /// Hops that tracing does not give, such as from a variable or an old address.
    pub first_hops: Vec<Hop>,
    /// For an unexplained cause, the input that would explain it.
    pub caveat: Option<String>,
}

pub fn tell(scene: &Scene<'_, '_>) -> Story {
    match scene.group.kind {
        CauseKind::DeferredRead => deferred_read::tell(scene),
        CauseKind::UnknownValue => unknown_value::tell(scene),
        CauseKind::ForcedAttribute | CauseKind::IamReplacement => forced_attribute::tell(scene),
        CauseKind::DataChanged => data_changed::tell(scene),
        CauseKind::Drift => drift::tell(scene),
        CauseKind::Triggered => triggered::tell(scene),
        CauseKind::Tainted | CauseKind::Requested => marked::tell(scene),
        CauseKind::Renamed => renamed::tell(scene),
        CauseKind::IndexShift => index_shift::tell(scene),
        CauseKind::Removed => removed::tell(scene),
        CauseKind::ScaledDown => scaled_down::tell(scene),
        CauseKind::DestroyPlan | CauseKind::Deposed => leftover::tell(scene),
        CauseKind::Unexplained => unexplained::tell(scene),
    }
}

impl<'a, 'p> Scene<'a, 'p> {
    fn root_id(&self) -> ObjectId {
        self.group.roots.first().copied().unwrap_or(self.group.members[0])
    }

    /// The first root.
    fn root(&self) -> &'a Object<'p> {
        &self.graph.objects[self.root_id()]
    }

    /// The differences that the event at an object explains.
    fn leaves_of(&self, id: ObjectId) -> &'a [Leaf<'p>] {
        self.trace.get(Node::Object(id)).map_or(&[], |traced| &traced.leaves)
    }

    fn names(&self, ids: &[ObjectId]) -> String {
        names(ids.iter().map(|&id| self.graph.objects[id].address()), 2)
    }

    /// The links by which the effect first reaches destroyed objects, the worst loss first.
    fn first_hits(&self) -> Vec<&'a Link<'a, 'p>> {
        let destroys = |id: ObjectId| self.graph.objects[id].action().destroys();
        let mut hits: Vec<_> =
            self.chain.0.iter().filter(|link| destroys(link.to) && !destroys(link.from)).collect();
        hits.sort_by_cached_key(|link| stakes::loss(&self.graph.objects[link.to]));
        hits
    }

    /// "`name` on 1 bucket and 1 topic", for the links that run as the first one does.
    fn targets(&self, links: &[&Link<'_, 'p>]) -> String {
        let Some(first) = links.first() else { return "the replacement".into() };
        let alike = links.iter().filter(|link| link.edge.attribute == first.edge.attribute);
        let mut hit: Vec<ObjectId> = alike.map(|link| link.to).collect();
        hit.dedup();
        let objects = match hit[..] {
            [_] => self.names(&hit),
            _ => stakes::tally(hit.iter().map(|&id| &self.graph.objects[id])),
        };
        format!("{} on {objects}", code(&first.edge.attribute))
    }
}
