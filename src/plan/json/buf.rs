//! An owned JSON value.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::scan::{MAX_DEPTH, is_too_deep};
use super::view::{Index, Json};

/// Null takes no room, since most of a change's values are null.
#[derive(Debug, Clone, Default)]
pub struct JsonBuf(Option<Box<(Box<RawValue>, Index)>>);

impl JsonBuf {
    fn new(raw: Option<Box<RawValue>>) -> Self {
        Self(raw.map(|raw| Box::new((raw, Index::new()))))
    }

    /// Null unless `text` is valid JSON.
    pub fn parse(text: String) -> Self {
        Self::new(RawValue::from_string(text).ok().filter(|raw| raw.get() != "null"))
    }

    pub(in crate::plan) fn copy_of(raw: Option<&RawValue>) -> Self {
        Self::new(raw.map(ToOwned::to_owned))
    }

    pub fn view(&self) -> Json<'_> {
        self.0.as_deref().map_or(Json::NULL, |(raw, index)| Json::with_index(raw, index))
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }
}

impl Serialize for JsonBuf {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.as_deref().map(|(raw, _)| raw).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for JsonBuf {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Option::<Box<RawValue>>::deserialize(deserializer)?;
        check_depth(raw.as_deref())?;
        Ok(Self::new(raw))
    }
}

/// Borrows a value of the input, unless it is nested too deeply.
pub fn shallow<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    Option::deserialize(deserializer).and_then(check_depth)
}

fn check_depth<E: Error>(raw: Option<&RawValue>) -> Result<Option<&RawValue>, E> {
    if raw.is_some_and(|raw| is_too_deep(raw.get())) {
        return Err(E::custom(format_args!("nested more than {MAX_DEPTH} levels deep")));
    }
    Ok(raw)
}
