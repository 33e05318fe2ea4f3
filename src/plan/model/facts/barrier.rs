//! The places that make a data source's read wait until the apply.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::plan::model::ObjectId;

/// A place in the configuration that makes reads wait.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Barrier {
    pub deferral: Deferral,
    /// The read's module, without keys. For a module's `depends_on`, that module.
    pub module: String,
    /// The data block. Empty for a module's `depends_on`, which all its reads share.
    pub block: CompactString,
    /// In the read's own module, only its own instance counts, and this is one of its objects.
    /// Elsewhere every instance counts, so that part is worked out once for all reads.
    pub beside: Option<ObjectId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deferral {
    /// `depends_on` on an enclosing module call: its targets and all upstream of them.
    ModuleDependsOn,
    /// Its own `depends_on`: a resource alone, or a module and all upstream of it.
    OwnDependsOn,
    /// A resource that it refers to directly, even for a known attribute.
    Reference,
    /// A precondition or postcondition: all that it depends on, through variables and locals too.
    Condition,
    /// As `Condition`, assumed because plan JSON omits `lifecycle` and nothing else explains the wait.
    HiddenCondition,
}
