//! The facts as they are stored and sent.

mod barrier;
mod evidence;
mod reasons;
mod record;
mod tried;

pub use barrier::{Barrier, Deferral};
pub use evidence::{Basis, Evidence};
pub use reasons::{Because, Carries, Edge, Node, NodeId, Reason, Subject};
pub use record::{BaseCommit, Facts, Remedies, Repetition, Suspect};
pub use tried::{Rewired, Rewiring, Trap, Tried, Way};
