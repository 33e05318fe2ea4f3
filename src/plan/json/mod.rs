//! Attribute values, kept as the JSON text that they came in.
//!
//! Most values of a large plan are never looked at, and Terraform's numbers do not fit an `f64`,
//! so no tree is built: a [`Json`] steps through text that `serde_json` has already validated.

mod buf;
mod canonical;
mod index;
mod paths;
mod scan;
mod view;

pub use buf::JsonBuf;
pub(super) use index::{USUAL_MEMBERS, WITHHELD_KEY};
pub(super) use scan::{MAX_DEPTH, TOO_DEEP, is_too_deep};
pub use view::Json;
