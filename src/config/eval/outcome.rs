//! What the inputs of one result decide together.

use crate::config::{Budget, Data, Reads, Value};

/// Why a result is not known. An error wins, and one unknown input makes Terraform say unknown
/// whatever the opaque ones are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    Opaque,
    Unknown,
    Error,
}

#[derive(Default)]
pub struct Outcome {
    pub reads: Reads,
    obstacle: Option<Obstacle>,
    /// Whether the inputs from here on may not be needed at all.
    is_speculative: bool,
}

impl Outcome {
    /// Notes an input that the result needs, and returns it if it is known.
    pub fn need(&mut self, input: Value) -> Option<Data> {
        self.reads.add(&input.reads);
        let obstacle = match input.data {
            Data::Opaque => Obstacle::Opaque,
            Data::Unknown => Obstacle::Unknown,
            Data::Error => Obstacle::Error,
            known => return Some(known),
        };
        self.meet(obstacle);
        None
    }

    /// As [`Self::need`], where an input that does not convert is an error.
    pub fn need_as<T>(
        &mut self,
        input: Value,
        convert: impl Fn(Data) -> Result<T, Data>,
    ) -> Option<T> {
        convert(self.need(input)?).map_err(|instead| self.need(instead.into())).ok()
    }

    /// Notes an item of a collection, which may be unknown but not an error.
    pub fn hold(&mut self, item: Value) -> Value {
        if item.data == Data::Error {
            self.need(item.clone());
        }
        item
    }

    pub fn fail(&mut self) {
        self.meet(Obstacle::Error);
    }

    /// Notes the collection of a loop. An opaque one may be empty, so the body decides nothing.
    pub fn loop_over(&mut self, collection: &Value) -> Option<Data> {
        self.is_speculative |= collection.data == Data::Opaque;
        self.need(collection.clone())
    }

    fn meet(&mut self, obstacle: Obstacle) {
        let obstacle = if self.is_speculative { Obstacle::Opaque } else { obstacle };
        self.obstacle = self.obstacle.max(Some(obstacle));
    }

    pub fn is_known(&self) -> bool {
        self.obstacle.is_none()
    }

    pub fn has_failed(&self) -> bool {
        self.obstacle == Some(Obstacle::Error)
    }

    pub fn is_opaque(&self) -> bool {
        self.obstacle == Some(Obstacle::Opaque)
    }

    /// The result, unless an input prevents it.
    pub fn finish(self, data: Data) -> Value {
        let data = match self.obstacle {
            None => data,
            Some(Obstacle::Opaque) => Data::Opaque,
            Some(Obstacle::Unknown) => Data::Unknown,
            Some(Obstacle::Error) => Data::Error,
        };
        data.reading(self.reads)
    }

    /// As [`Self::finish`]. A collection that is opaque may have read what any of its items did.
    pub fn finish_collection(mut self, data: Data, budget: &Budget) -> Value {
        if self.is_opaque() {
            self.reads.add(&budget.deep_reads(&data.clone().into()));
        }
        self.finish(data)
    }
}

/// Conversions for [`Outcome::need_as`].
pub mod to {
    use std::sync::Arc;

    use crate::config::{Data, Number, convert};

    pub fn text(data: Data) -> Result<Arc<str>, Data> {
        match convert::stringified(&data) {
            Data::String(text) => Ok(text),
            Data::Null => Err(Data::Error),
            other => Err(other),
        }
    }

    pub fn number(data: Data) -> Result<Number, Data> {
        match convert::numeric(&data) {
            Data::Number(number) => Ok(number),
            Data::Null => Err(Data::Error),
            other => Err(other),
        }
    }

    pub fn flag(data: Data) -> Result<bool, Data> {
        convert::to_bool(&data).ok_or(Data::Error)
    }
}
