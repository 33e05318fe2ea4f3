//! What a function gives: a value, or the reason why there is none.

use crate::config::{Data, Members, Number, Value, convert};

/// Why a function has no value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stop {
    /// Terraform would fail.
    Error,
    /// Terraform knows it only during the apply.
    Unknown,
    /// Terraform's result cannot be matched exactly.
    Opaque,
}

pub type Result<T = Value, E = Stop> = std::result::Result<T, E>;

impl From<Stop> for Data {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Error => Self::Error,
            Stop::Unknown => Self::Unknown,
            Stop::Opaque => Self::Opaque,
        }
    }
}

impl Stop {
    /// What follows from finding this in place of the type that is wanted.
    pub fn at(data: &Data) -> Self {
        match data {
            Data::Unknown => Self::Unknown,
            Data::Opaque => Self::Opaque,
            _ => Self::Error,
        }
    }
}

/// Fails as Terraform would, unless the condition holds.
pub fn require(condition: bool) -> Result<()> {
    if condition { Ok(()) } else { Err(Stop::Error) }
}

pub fn string(text: impl AsRef<str>) -> Value {
    Data::String(convert::normalized(text.as_ref())).into()
}

pub fn number(number: impl Into<Number>) -> Value {
    Data::Number(number.into()).into()
}

pub fn boolean(flag: bool) -> Value {
    Data::Bool(flag).into()
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    Data::List(items.into_iter().collect()).into()
}

pub fn map(members: Members) -> Value {
    Data::Map(members.into()).into()
}
