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

#[cfg(test)]
mod tests {
    use serde_json::{Map, Value, json};

    use super::JsonBuf;

    #[test]
    fn an_object_reads_the_same_before_and_after_it_is_indexed() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut text = || -> String {
                let signs = ['a', 'b', '_', '"', '\\', '\n', '}', ',', ' ', 'é', '@'];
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
