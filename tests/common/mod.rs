//! What the `engine` and `pipelines` tests share.

#![allow(dead_code, reason = "each binary uses a part")]

mod reviews;
mod scene;

pub use reviews::*;
pub use scene::*;
