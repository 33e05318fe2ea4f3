//! The offline product, through its binary and its library: reading, redaction, causes, remedies.

mod base;
mod cases;
#[path = "../common/mod.rs"]
mod common;
mod damaged_facts;
mod diagram;
mod dialects;
mod diffs;
mod expected;
mod fix;
mod generated;
mod growth;
mod guilty_lines;
mod inputs;
mod manual;
mod memory;
mod properties;
mod refactors;
mod remedies;
mod samples;
mod scenarios;
mod secret_edits;
mod secrets;
mod small_edits;
mod snapshots;
mod support;
mod tables;
mod terraform;
mod unasked;
mod wording;
mod workspaces;
