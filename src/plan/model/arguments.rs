//! The arguments of blocks that a failed run never evaluated.

use std::collections::BTreeMap;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::plan::JsonBuf;

/// By the block's absolute address, and then by the argument's dotted path.
pub type Arguments = BTreeMap<String, BTreeMap<CompactString, Argument>>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Argument {
    /// Its value, where that is written in place or is a variable whose value is.
    #[serde(skip_serializing_if = "JsonBuf::is_null")]
    pub spelt_out: JsonBuf,
    /// For a data source, the nearest known value that it is made from, if a new object has the same.
    #[serde(skip_serializing_if = "JsonBuf::is_null")]
    pub traced: JsonBuf,
    /// It is the source's own text, or passes through a sensitive variable.
    #[serde(skip)]
    pub(in crate::plan) is_secret: bool,
}
