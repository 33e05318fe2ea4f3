//! What a guess is.

use super::pool::Supply;
use crate::plan::Path;
use crate::plan::facts::Basis;
use crate::plan::graph::ObjectId;

pub struct Guess {
    pub origin: Origin,
    pub basis: Basis,
}

pub enum Origin {
    Configuration,
    Function,
    /// The path is empty where the input does not say which attribute is read.
    Object(ObjectId, Path),
}

impl Supply<'_> {
    pub fn guess(&self, basis: Basis) -> Guess {
        Guess { origin: Origin::Object(self.id, self.path.clone()), basis }
    }
}
