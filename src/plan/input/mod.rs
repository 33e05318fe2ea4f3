//! What a file is, however a pipeline saved it: its packing, its encoding, its kind, its errors.

mod error;
mod kind;
pub(super) mod log;
mod packed;
mod text;
mod wrapper;

pub use error::ReadError;
pub(super) use error::line_at;
pub use kind::{Kind, is_saved_plan, is_sealed};
pub use packed::decompressor;
pub use text::decode;
pub(super) use wrapper::{reports_failure, skip_wrapper_lines};
