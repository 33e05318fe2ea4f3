//! An owned JSON value.

use std::sync::OnceLock;

use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::index::Index;
use super::scan::{TOO_DEEP, is_too_deep};
use super::view::Json;

/// Null takes no room, since most of a change's values are null.
#[derive(Debug, Clone, Default)]
pub struct JsonBuf(Option<Box<(Text, OnceLock<Index>)>>);

/// Making a `RawValue` reads all of the text again, so that waits until the value is written.
#[derive(Debug, Clone)]
enum Text {
    Plain(Box<str>),
    Raw(Box<RawValue>),
}

impl JsonBuf {
    fn new(text: Text) -> Self {
        Self(Some(Box::new((text, OnceLock::new()))))
    }

    /// Null unless `text` is valid JSON.
    pub fn parse(text: String) -> Self {
        let is_valid = serde_json::from_str::<IgnoredAny>(&text).is_ok();
        if is_valid { Json::of(text.trim()).into() } else { Self::default() }
    }

    pub fn view(&self) -> Json<'_> {
        match self.0.as_deref() {
            None => Json::NULL,
            Some((Text::Plain(text), index)) => Json::with_index(text, index),
            Some((Text::Raw(raw), index)) => Json::with_index(raw.get(), index),
        }
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }
}

impl From<Json<'_>> for JsonBuf {
    fn from(value: Json<'_>) -> Self {
        if value.is_null() { Self::default() } else { Self::new(Text::Plain(value.raw().into())) }
    }
}

impl Serialize for JsonBuf {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_deref() {
            None => serializer.serialize_none(),
            Some((Text::Raw(raw), _)) => raw.serialize(serializer),
            Some((Text::Plain(text), _)) => {
                let raw: &RawValue =
                    serde_json::from_str(text).map_err(serde::ser::Error::custom)?;
                raw.serialize(serializer)
            }
        }
    }
}

impl<'de> Deserialize<'de> for JsonBuf {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Option::<Box<RawValue>>::deserialize(deserializer)? {
            Some(raw) if is_too_deep(raw.get()) => Err(D::Error::custom(TOO_DEEP)),
            raw => Ok(raw.map(Text::Raw).map(Self::new).unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    use super::JsonBuf;

    #[test]
    fn an_object_reads_the_same_before_and_after_it_is_indexed() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..600 {
            let mut text = || -> String {
                // Without the first three, no key has an escape.
                let signs = &['"', '\\', '\n', 'a', 'b', '_', '}', ',', ':', ' ', 'é', '@']
                    [round % 2 * 3..];
                (0..random.usize(..20)).map(|_| signs[random.usize(..signs.len())]).collect()
            };
            let mut object = Map::new();
            for number in 0..text().len() {
                let values =
                    [json!(text()), json!([{text(): text()}, 1]), json!(number), json!({})];
                object.insert(text(), values[text().len() % 4].clone());
            }
            let whole = Value::from(object.clone());
            for written in [whole.to_string(), format!("{whole:#}")] {
                let buffer = JsonBuf::parse(written);
                let entries = || Vec::from_iter(buffer.view().entries());
                let unindexed = entries();
                for (key, value) in &object {
                    let found = buffer.view().get(key).raw();
                    assert_eq!(&serde_json::from_str::<Value>(found).unwrap(), value, "{key:?}");
                }
                assert!(buffer.view().get("absent").is_null());
                assert_eq!(unindexed.len(), object.len());
                assert_eq!(entries(), unindexed);
            }
        }
    }
}
