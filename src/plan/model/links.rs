//! How a plan is tied to other states: the outputs that it has, and those that it reads. Of their
//! values only the identifiers are kept.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::Reference;

/// Each output's name, and the identifiers in its value.
pub type Outputs = BTreeMap<CompactString, Vec<String>>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    /// The root outputs before the apply. Only in a plan that destroys something or changes one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: Outputs,
    /// By the address of a remote state, or `dependency.NAME` for Terragrunt's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub states: BTreeMap<String, OtherState>,
    /// The root variables that Terragrunt takes from a dependency. Needs the checkout.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<CompactString, Vec<Reference>>,
    /// Without the unit's file: the root variables that were given an identifier, and so may be such.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<CompactString>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct OtherState {
    /// Its key or path, such as `../network`. Empty if it is not known.
    pub place: String,
    /// Empty for a dependency, whose outputs no plan shows.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: Outputs,
}

impl Links {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
