//! A cause's chain as a small drawing: folded to a few boxes, then laid out left to right.

mod fold;
mod label;
mod layout;

pub use self::label::{Parts, shorten};
use crate::review::Cause;

/// However long or wide the chain, this holds a few dozen boxes at most.
#[derive(Debug, Clone, PartialEq)]
pub struct Diagram {
    pub width: usize,
    pub height: usize,
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
    pub label: Label,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    /// The resource type, above the name.
    pub kind: String,
    pub name: String,
    /// What happens here, below the name.
    pub note: String,
    /// The addresses behind the box, for its tooltip.
    pub full: String,
    /// `edit`, `plain` or a risk.
    pub tone: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Arrow {
    /// SVG path data.
    pub path: String,
    pub inferred: bool,
}

impl Diagram {
    /// `None` for a cause that does not travel.
    pub fn of(cause: &Cause) -> Option<Self> {
        cause.chain.iter().any(|hop| hop.from != hop.to).then(|| layout::arrange(fold::fold(cause)))
    }

    pub fn has_inferred(&self) -> bool {
        self.arrows.iter().any(|arrow| arrow.inferred)
    }
}
