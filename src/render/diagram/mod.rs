//! A cause's chain, or a repository's workspaces, as a small drawing: folded to a few boxes, then
//! laid out left to right.

mod fold;
mod graph;
mod label;
mod layout;
mod map;
mod model;
mod shorten;

pub use self::label::AddressParts;
pub use self::map::{Map, MapEntry, Mark};
pub use self::model::{Arrow, Diagram, Label, Node};
pub use self::shorten::shorten;
use crate::review::Cause;

impl Diagram {
    /// The drawing of a cause's chain. `None` if that has no hop between two addresses.
    pub fn of(cause: &Cause) -> Option<Self> {
        cause.chain.iter().any(|hop| hop.from != hop.to).then(|| layout::arrange(fold::fold(cause)))
    }
}
