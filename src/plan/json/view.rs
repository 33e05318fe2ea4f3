//! A borrowed JSON value, its members and its items.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde_json::value::RawValue;

use super::scan::{has_escape, is_too_deep, value_length};
use crate::config::Step;

/// The key under which an object lists the members whose values were not sent, with spaces between.
pub const WITHHELD_KEY: &str = "\"@withheld\"";

/// Room for this many spares most lists of an object's members from growing.
pub const USUAL_MEMBERS: usize = 32;

/// A shorter object is read as quickly without an index.
const MIN_INDEXED: usize = 128;

/// Where each of an object's keys and values ends. It is filled when it is first needed.
pub type Index = OnceLock<Vec<u32>>;

/// A borrowed JSON value. Whatever is absent reads as null.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a> {
    raw: &'a str,
    index: Option<&'a Index>,
}

impl<'a> From<Option<&'a RawValue>> for Json<'a> {
    fn from(raw: Option<&'a RawValue>) -> Self {
        raw.map_or(Self::NULL, |raw| Self::of(raw.get()))
    }
}

impl<'a> Json<'a> {
    pub const NULL: Self = Self::of("null");
    pub const TRUE: Self = Self::of("true");
    /// A value that stayed on the runner, and all that lies below it.
    pub const WITHHELD: Self = Self::of("\"(not sent)\"");

    const fn of(raw: &'a str) -> Self {
        Self { raw, index: None }
    }

    pub(super) fn with_index(raw: &'a RawValue, index: &'a Index) -> Self {
        Self { raw: raw.get(), index: Some(index) }
    }

    /// The same value, made quicker to go through again and again.
    pub(in crate::plan) fn indexed(self) -> Self {
        let fits = (MIN_INDEXED..u32::MAX as usize).contains(&self.raw.len());
        if let Some(index) = self.index.filter(|_| fits) {
            let end = |part: Self| part.raw.as_ptr().addr() + part.raw.len();
            let offset = |part| (end(part) - self.raw.as_ptr().addr()) as u32;
            index.get_or_init(|| {
                let mut ends = Vec::with_capacity(2 * USUAL_MEMBERS);
                ends.extend(Self::of(self.raw).parts(b'{').map(offset));
                ends
            });
        }
        self
    }

    /// The object or array that a string holds, if it holds one.
    pub fn embedded_in(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let raw: &RawValue =
            text.starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())??;
        (!is_too_deep(raw.get())).then_some(Self::of(raw.get()))
    }

    pub fn raw(self) -> &'a str {
        self.raw
    }

    pub fn is_null(self) -> bool {
        self.raw == "null"
    }

    pub fn is_true(self) -> bool {
        self.raw == "true"
    }

    pub fn is_withheld(self) -> bool {
        self.raw == Self::WITHHELD.raw
    }

    pub fn is_string(self) -> bool {
        self.raw.starts_with('"')
    }

    pub fn is_object(self) -> bool {
        self.raw.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.raw.starts_with('[')
    }

    pub fn is_collection(self) -> bool {
        self.is_object() || self.is_array()
    }

    /// Null, `""`, `[]` or `{}`, which providers use for one another.
    pub fn is_empty(self) -> bool {
        self.is_null()
            || self.raw == r#""""#
            || self.is_collection() && self.raw.as_bytes()[1..].trim_ascii_start().len() == 1
    }

    /// Neither empty, `false` nor zero.
    pub fn is_set(self) -> bool {
        !self.is_empty() && !matches!(self.raw, "false" | "0")
    }

    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.raw.strip_prefix('"')?.strip_suffix('"')?;
        if !has_escape(inner.as_bytes()) {
            return Some(inner.into());
        }
        // Half a surrogate pair is valid JSON but no string.
        Some(serde_json::from_str::<String>(self.raw).map_or(inner.into(), Cow::Owned))
    }

    /// A string's content, or any other value as JSON.
    pub fn text(self) -> Cow<'a, str> {
        self.as_str().unwrap_or_else(|| {
            if self.is_collection() { self.to_string().into() } else { self.raw.into() }
        })
    }

    pub fn entries(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let (mut members, mut withheld) = (self.members(), "");
        std::iter::from_fn(move || {
            while withheld.is_empty() {
                let (key, value) = members.next()?;
                match withheld_names(key, value) {
                    Some(names) => withheld = names,
                    None => return Some((key.as_str()?, value)),
                }
            }
            let (name, rest) = withheld.split_once(' ').unwrap_or((withheld, ""));
            withheld = rest;
            Some((name.into(), Self::WITHHELD))
        })
    }

    /// As [`Self::entries`], without those whose values were not sent.
    pub fn sent_entries(self) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let sent =
            self.members().filter(|(key, value)| !key.lists_withheld() && !value.is_withheld());
        sent.map(|(key, value)| (key.text(), value))
    }

    /// An object's keys and values as they are written.
    pub(in crate::plan) fn members(self) -> impl Iterator<Item = (Json<'a>, Json<'a>)> {
        let mut parts = self.parts(b'{');
        std::iter::from_fn(move || Some((parts.next()?, parts.next()?)))
    }

    pub(in crate::plan) fn lists_withheld(self) -> bool {
        self.raw == WITHHELD_KEY
    }

    /// Maps rising offsets in a string's content to offsets in its JSON text.
    pub(in crate::plan) fn offsets(self) -> impl FnMut(usize) -> usize {
        let (mut written, mut read) = (1, 0);
        move |offset| {
            while read < offset {
                let unit = || u32::from_str_radix(&self.raw[written + 2..written + 6], 16).ok();
                let (long, short) = match self.raw.as_bytes()[written..] {
                    [b'\\', b'u', ..] => {
                        unit().and_then(char::from_u32).map_or((12, 4), |c| (6, c.len_utf8()))
                    }
                    [b'\\', ..] => (2, 1),
                    _ => (1, 1),
                };
                (written, read) = (written + long, read + short);
            }
            written
        }
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.parts(b'[')
    }

    /// An object's members or an array's items.
    pub fn children(self) -> impl Iterator<Item = (Step, Json<'a>)> {
        let members = self.entries().map(|(key, value)| (Step::Key(key.into()), value));
        members.chain(self.items().enumerate().map(|(index, item)| (Step::Index(index), item)))
    }

    pub fn get(self, key: &str) -> Self {
        let first = key.bytes().next().unwrap_or(b'"');
        for (name, value) in self.indexed().members() {
            // The first byte rules out most keys, unless it starts an escape.
            let start = name.raw.as_bytes()[1];
            match withheld_names(name, value) {
                Some(names) if names.split_terminator(' ').any(|name| name == key) => {
                    return Self::WITHHELD;
                }
                None if (start == first || start == b'\\') && name.text() == key => return value,
                _ => {}
            }
        }
        self.absent()
    }

    pub(super) fn absent(self) -> Self {
        if self.is_withheld() { self } else { Self::NULL }
    }

    /// An array's items, or an object's keys and values in turn.
    fn parts(self, opening: u8) -> impl Iterator<Item = Json<'a>> {
        let text = self.raw.as_bytes();
        let mut at = if text[0] == opening { 1 } else { text.len() };
        let mut ends = self.index.and_then(OnceLock::get).map_or(&[][..], |ends| ends).iter();
        std::iter::from_fn(move || {
            while matches!(text.get(at)?, b',' | b':' | ..=b' ') {
                at += 1;
            }
            let start = at;
            at = match ends.next() {
                Some(&end) => end as usize,
                None => start + value_length(&text[start..])?,
            };
            Some(Json::of(&self.raw[start..at]))
        })
    }
}

/// The names that a member lists, if it is the one under [`WITHHELD_KEY`].
fn withheld_names<'a>(key: Json<'a>, value: Json<'a>) -> Option<&'a str> {
    key.lists_withheld().then(|| value.raw.strip_prefix('"')?.strip_suffix('"'))?
}
