//! Decides what of a plan may leave the runner, and replaces the secrets in that by tokens.
//!
//! `found` and `context` learn the secrets, `withhold` leaves out what is not needed, `search` says
//! where secrets stand in the rest, and `redactor` puts the tokens there.

mod constants;
mod context;
mod copies;
mod forms;
mod found;
mod looks;
mod mask;
mod names;
mod redactor;
mod search;
mod text;
mod token;
mod withhold;
mod yaml;

pub(super) use found::Found;
pub(super) use names::is_secret_name;
pub(super) use redactor::Redactor;
pub use token::{Shape, has_secret, secret_shape, without_secret_numbers};
