//! A borrowed JSON value, its members and its items.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde::de::IgnoredAny;

use super::index::{Index, WITHHELD_KEY, next_part, part_start};
use super::scan::{has_escape, is_too_deep};
use crate::config::Step;

/// A shorter object is read as quickly without an index.
const MIN_INDEXED: usize = 128;

/// A borrowed JSON value. Whatever is absent reads as null.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a> {
    raw: &'a str,
    /// It is filled when it is first needed.
    index: Option<&'a OnceLock<Index>>,
}

impl Default for Json<'_> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<'a> Json<'a> {
    pub const NULL: Self = Self::of("null");
    pub const TRUE: Self = Self::of("true");
    /// A value that stayed on the runner, and all that lies below it.
    pub const WITHHELD: Self = Self::of("\"(not sent)\"");

    /// `raw` must be valid JSON, without space around it.
    pub(in crate::plan) const fn of(raw: &'a str) -> Self {
        Self { raw, index: None }
    }

    pub(super) fn with_index(raw: &'a str, index: &'a OnceLock<Index>) -> Self {
        Self { raw, index: Some(index) }
    }

    /// The same value, made quicker to go through again and again.
    pub(in crate::plan) fn indexed(self) -> Self {
        self.index();
        self
    }

    fn index(self) -> Option<&'a Index> {
        let fits = (MIN_INDEXED..u32::MAX as usize).contains(&self.raw.len()) && self.is_object();
        Some(self.index.filter(|_| fits)?.get_or_init(|| Index::of(self.raw.as_bytes())))
    }

    /// The object or array that a string holds, if it holds one.
    pub fn embedded_in(text: &'a str) -> Option<Self> {
        let text = text.trim();
        let is_json =
            text.starts_with(['{', '[']) && serde_json::from_str::<IgnoredAny>(text).is_ok();
        (is_json && !is_too_deep(text)).then_some(Self::of(text))
    }

    pub fn raw(self) -> &'a str {
        self.raw
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.raw == "null"
    }

    pub fn is_true(self) -> bool {
        self.raw == "true"
    }

    #[inline]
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
    #[inline]
    pub fn is_empty(self) -> bool {
        self.is_null()
            || self.raw == r#""""#
            || self.is_collection() && self.raw.as_bytes()[1..].trim_ascii_start().len() == 1
    }

    /// Neither empty, `false` nor zero.
    pub fn is_set(self) -> bool {
        !self.is_empty() && !matches!(self.raw, "false" | "0")
    }

    #[inline]
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        let inner = self.raw.strip_prefix('"')?.strip_suffix('"')?;
        if !has_escape(inner.as_bytes()) {
            return Some(inner.into());
        }
        Some(unescaped(self.raw).map_or(inner.into(), Cow::Owned))
    }

    /// A string's content, or any other value as JSON.
    #[inline]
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

    /// As [`Self::entries`], without those whose values were not sent or have fewer bytes than this.
    pub fn sent_entries(self, least: usize) -> impl Iterator<Item = (Cow<'a, str>, Json<'a>)> {
        let long = self.members().filter(move |(_, value)| value.raw.len() >= least);
        let sent = long.filter(|(key, value)| !key.lists_withheld() && !value.is_withheld());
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
        let is_special = |byte: u8| matches!(byte, b'"' | b'@');
        if let Some(index) = self.index().filter(|it| it.is_plain && !key.bytes().any(is_special)) {
            let find =
                |key: &str| Some(&self.raw[index.find(self.raw.as_bytes(), key.as_bytes())?]);
            let is_withheld =
                || find(WITHHELD_KEY.trim_matches('"')).is_some_and(|it| lists(it, key));
            return match find(key) {
                Some(value) => Self::of(value),
                None if is_withheld() => Self::WITHHELD,
                None => Self::NULL,
            };
        }
        let first = key.bytes().next().unwrap_or(b'"');
        for (name, value) in self.members() {
            // The first byte rules out most keys, unless it starts an escape.
            let start = name.raw.as_bytes()[1];
            match withheld_names(name, value) {
                Some(_) if lists(value.raw, key) => return Self::WITHHELD,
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
        let mut ends = self.index.and_then(OnceLock::get).map_or(&[][..], |it| &it.ends).iter();
        std::iter::from_fn(move || {
            let part = match ends.next() {
                Some(&end) => part_start(text, at)?..end as usize,
                None => next_part(text, at)?,
            };
            at = part.end;
            Some(Json::of(&self.raw[part]))
        })
    }
}

/// Whether the value under [`WITHHELD_KEY`] has this name.
fn lists(names: &str, name: &str) -> bool {
    let names = names.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    names.is_some_and(|names| names.split_terminator(' ').any(|it| it == name))
}

/// The names that a member lists, if it is the one under [`WITHHELD_KEY`].
fn withheld_names<'a>(key: Json<'a>, value: Json<'a>) -> Option<&'a str> {
    key.lists_withheld().then(|| value.raw.strip_prefix('"')?.strip_suffix('"'))?
}

/// None for half a surrogate pair, which is valid JSON but no string.
#[inline(never)]
fn unescaped(string: &str) -> Option<String> {
    serde_json::from_str(string).ok()
}
