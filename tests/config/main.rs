//! Terraform's language: parsing, evaluation and functions.

mod bounds;
mod entries;
mod evaluation;
mod fake_scope;
mod functions;
mod generated;
mod modules;
mod reads;
mod syntax;
