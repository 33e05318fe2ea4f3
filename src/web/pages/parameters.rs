//! The parameters of paths and forms that several pages take.

use serde::Deserialize;

use crate::ids::PullNumber;

#[derive(Deserialize)]
pub struct PullPath {
    pub number: PullNumber,
}

/// A form about something that has a name.
#[derive(Deserialize)]
pub struct Named {
    pub name: String,
}

/// A form about something that has an id.
#[derive(Deserialize)]
pub struct Numbered<Id> {
    pub id: Id,
}
