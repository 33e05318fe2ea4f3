//! Patterns for addresses and names, in which `*` stands for any text and brackets are plain.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, SeqAccess, Visitor};
use wildmatch::WildMatch;

/// A key that takes one string or a list of them, and at least one.
pub struct OneOrMore<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMoreVisitor(PhantomData))
    }
}

struct OneOrMoreVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for OneOrMoreVisitor<T> {
    type Value = OneOrMore<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string, or a list of one or more")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        T::deserialize(text.into_deserializer()).map(|one| OneOrMore(vec![one]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
        match Vec::deserialize(SeqAccessDeserializer::new(list))? {
            all if all.is_empty() => Err(de::Error::invalid_length(0, &self)),
            all => Ok(OneOrMore(all)),
        }
    }
}

#[derive(Debug, Clone, serde::Deserialize)]
#[serde(try_from = "OneOrMore<String>")]
pub struct Patterns(Vec<WildMatch>);

impl TryFrom<OneOrMore<String>> for Patterns {
    type Error = &'static str;

    fn try_from(OneOrMore(texts): OneOrMore<String>) -> Result<Self, Self::Error> {
        if texts.iter().any(|text| text.trim().is_empty()) {
            return Err("an empty pattern matches nothing; \"*\" matches everything");
        }
        Ok(Self(texts.iter().map(|text| WildMatch::new(text.trim())).collect()))
    }
}

impl Patterns {
    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }

    /// Whether a pattern names the address, the block that it is an instance of, or a module
    /// around it. A pattern without keys covers every instance of the modules that it names.
    pub fn covers(&self, address: &str) -> bool {
        let mut keyless = String::new();
        let (mut in_key, mut quoted, mut escaped) = (false, false, false);
        for (at, c) in address.char_indices() {
            if quoted {
                quoted = escaped || c != '"';
                escaped = !escaped && c == '\\';
            } else if in_key {
                (quoted, in_key) = (c == '"', c != ']');
            } else if ".[ ".contains(c) && (self.matches(&address[..at]) || self.matches(&keyless))
            {
                return true;
            } else if c == '[' {
                in_key = true;
            } else {
                keyless.push(c);
            }
        }
        self.matches(address) || self.matches(&keyless)
    }

    /// The first pattern that matches none of the names.
    pub fn first_unmatched<'a>(
        &self,
        names: impl Iterator<Item = &'a String> + Clone,
    ) -> Option<String> {
        let is_unmatched = |pattern: &&WildMatch| !names.clone().any(|name| pattern.matches(name));
        self.0.iter().find(is_unmatched).map(WildMatch::to_string)
    }
}
