//! Explains why a Terraform or OpenTofu plan destroys things, and what to do instead.
//!
//! Data flows one way: each module uses only those listed before it in `docs/architecture.md`.
//! The engine's modules may use nothing that `clippy.toml` lists.

pub mod cli;
#[cfg_attr(
    not(test),
    deny(clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)
)]
pub mod config;
#[cfg(feature = "server")]
pub mod github;
#[cfg(feature = "server")]
pub mod hcp;
pub mod ids;
pub mod outbound;
#[cfg_attr(
    not(test),
    deny(clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)
)]
pub mod plan;
#[cfg_attr(
    not(test),
    deny(clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)
)]
pub mod render;
#[cfg_attr(
    not(test),
    deny(clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)
)]
pub mod review;
#[cfg(feature = "server")]
pub mod service;
#[cfg(feature = "server")]
pub mod store;
#[cfg_attr(
    not(test),
    deny(clippy::disallowed_methods, clippy::disallowed_types, clippy::disallowed_macros)
)]
pub mod verdict;
#[cfg(feature = "server")]
pub mod web;
