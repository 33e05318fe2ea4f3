//! How bad a thing is, and what it loses.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString, IntoStaticStr};
use utoipa::ToSchema;

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
    EnumString,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Risk {
    #[default]
    None,
    /// Rebuilt unnoticed.
    Low,
    /// An outage, an access gap, or something not understood.
    Medium,
    /// Data, keys or access lost, or a failed run.
    High,
}

/// What goes with an object when it is destroyed.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Loss {
    Data,
    Keys,
    /// All that is in a network, a DNS zone, a namespace, a resource group or a project.
    Contents,
    Address,
    Access,
    Uptime,
    /// What it did, such as a scheduled job, since nothing takes its place.
    Function,
    /// The catalogue lacks the type.
    Unknown,
    Nothing,
}
