//! A plan's objects, joined to their configuration, and how values and dependencies run between them.

mod budget;
mod code;
mod edges;
mod lookup;
mod model;
mod objects;
mod reads;
mod routes;
mod symbol;
mod upstream;
mod values;

pub use budget::WorkBudget;
pub use edges::Dependent;
pub use model::Graph;
pub use objects::{ModuleId, ModuleInstance, Object, ObjectId, ROOT, join};
pub use reads::{Input, Read, Sources, Spread};
pub use symbol::Symbol;
pub use upstream::Upstream;
