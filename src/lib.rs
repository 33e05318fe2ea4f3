//! Explains why a Terraform or OpenTofu plan destroys things, and what to do instead.
//!
//! Data flows one way: each module uses only those listed before it in `docs/architecture.md`.

pub mod cli;
pub mod config;
#[cfg(feature = "server")]
pub mod github;
#[cfg(feature = "server")]
pub mod hcp;
pub mod ids;
pub mod plan;
pub mod render;
pub mod review;
#[cfg(feature = "server")]
pub mod service;
#[cfg(feature = "server")]
pub mod store;
pub mod verdict;
#[cfg(feature = "server")]
pub mod web;
