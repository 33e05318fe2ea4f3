//! Explains why a Terraform or OpenTofu plan destroys things, and what to do instead.
//!
//! Data flows one way: each module uses only those listed before it in `docs/architecture.md`.
//! I/O and clocks, as `clippy.toml` lists them, are denied except in the modules that allow them.

#![cfg_attr(
    not(test),
    deny(clippy::disallowed_macros, clippy::disallowed_methods, clippy::disallowed_types)
)]

pub mod config;
pub mod ids;
pub mod plan;
pub mod render;
pub mod review;
pub mod verdict;

#[allow(clippy::disallowed_macros, clippy::disallowed_methods, clippy::disallowed_types)]
pub mod cli;
#[cfg(feature = "server")]
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod github;
#[cfg(feature = "server")]
#[allow(clippy::disallowed_types)]
pub mod hcp;
#[allow(clippy::disallowed_types)]
pub mod outbound;
#[cfg(feature = "server")]
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod service;
#[cfg(feature = "server")]
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod store;
#[cfg(feature = "server")]
#[allow(clippy::disallowed_methods, clippy::disallowed_types)]
pub mod web;
