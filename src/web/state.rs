//! What every handler is given.

use std::sync::Arc;

use crate::service::App;

pub type AppState = Arc<App>;
