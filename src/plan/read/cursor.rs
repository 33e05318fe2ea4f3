//! Steps through plan JSON. `serde_json` checks every value, but is not asked for a `RawValue`,
//! which it would read twice.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::plan::json::{TOO_DEEP, is_too_deep};
use crate::plan::{Json, ReadError};

pub type Result<T> = std::result::Result<T, ReadError>;

pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn parse<T: Deserialize<'a>>(&mut self) -> Result<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest()).into_iter();
        let value = values.next().ok_or(ReadError::CutOff)?;
        let value = value.map_err(|error| ReadError::for_json(&error, self.text, self.at))?;
        self.at += values.byte_offset();
        Ok(value)
    }

    /// Passes a value of any depth, and gives its text.
    pub fn skip(&mut self) -> Result<&'a str> {
        self.skip_space();
        let start = self.at;
        self.parse::<IgnoredAny>()?;
        Ok(&self.text[start..self.at])
    }

    pub fn json(&mut self) -> Result<Json<'a>> {
        let text = self.skip()?;
        if is_too_deep(text) { Err(self.too_deep()) } else { Ok(Json::of(text)) }
    }

    /// A value that mostly repeats an `earlier` one, and then needs no second check.
    pub fn json_like(&mut self, earlier: Json<'a>) -> Result<Json<'a>> {
        if earlier.is_collection() && self.skip_if(earlier.raw()) {
            Ok(earlier)
        } else {
            self.json()
        }
    }

    /// Calls `read` at the value of each member of an object.
    pub fn entries(
        &mut self,
        mut read: impl FnMut(Cow<'a, str>, &mut Self) -> Result<()>,
    ) -> Result<()> {
        self.expect("{", "an object")?;
        let mut is_closed = self.skip_if("}");
        while !is_closed {
            read(self.key()?, self)?;
            is_closed = self.closes_object()?;
        }
        Ok(())
    }

    /// As [`Self::entries`], for these keys alone. A second value would hide the first, and is refused.
    pub fn members<const N: usize>(
        &mut self,
        keys: [&'static str; N],
        mut read: impl FnMut(&'static str, &mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut seen = [false; N];
        self.entries(|key, cursor| match keys.iter().position(|known| *known == key) {
            None => cursor.skip().map(drop),
            Some(at) if std::mem::replace(&mut seen[at], true) => Err(cursor.repeated(&key)),
            Some(at) => read(keys[at], cursor),
        })
    }

    /// Calls `read` at each item of a list.
    pub fn items(&mut self, mut read: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.expect("[", "a list")?;
        let mut is_closed = self.skip_if("]");
        while !is_closed {
            read(self)?;
            is_closed = self.skip_if("]");
            if !is_closed {
                self.expect(",", "`,` or `]`")?;
            }
        }
        Ok(())
    }

    pub fn list<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut list = Vec::new();
        self.items(|cursor| read(cursor).map(|item| list.push(item)))?;
        Ok(list)
    }

    pub fn unless_null<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.skip_if("null") { Ok(None) } else { read(self).map(Some) }
    }

    /// A member's key, and the colon after it.
    pub fn key(&mut self) -> Result<Cow<'a, str>> {
        let key = match self.word_in_quotes() {
            Some(word) => word.into(),
            None => Json::of(self.skip()?).as_str().ok_or_else(|| self.expected("a key"))?,
        };
        self.expect(":", "`:`")?;
        Ok(key)
    }

    /// Terraform's own keys are such words, which leave nothing to check or unescape.
    fn word_in_quotes(&mut self) -> Option<&'a str> {
        let rest = self.rest().strip_prefix('"')?;
        let end = rest.bytes().position(|byte| !matches!(byte, b'_'..=b'z'))?;
        (rest.as_bytes()[end] == b'"').then(|| {
            self.at += end + 2;
            &rest[..end]
        })
    }

    /// Passes what follows a member, and says whether that was the last.
    pub fn closes_object(&mut self) -> Result<bool> {
        if self.skip_if("}") { Ok(true) } else { self.expect(",", "`,` or `}`").map(|()| false) }
    }

    #[inline]
    pub fn skip_space(&mut self) {
        while self.text.as_bytes().get(self.at).is_some_and(u8::is_ascii_whitespace) {
            self.at += 1;
        }
    }

    #[inline(always)]
    pub fn skip_if(&mut self, text: &str) -> bool {
        self.skip_space();
        let found = self.text.as_bytes()[self.at..].starts_with(text.as_bytes());
        self.at += if found { text.len() } else { 0 };
        found
    }

    #[cold]
    pub fn expected(&self, what: &str) -> ReadError {
        let ends_in_null = self.rest().len() < 4 && "null".starts_with(self.rest());
        if ends_in_null { ReadError::CutOff } else { ReadError::expected(what, self.text, self.at) }
    }

    pub fn repeated(&self, key: &str) -> ReadError {
        ReadError::expected(&format!("`{key}` only once"), self.text, self.at - 1)
    }

    pub fn too_deep(&self) -> ReadError {
        ReadError::damaged(TOO_DEEP.into(), self.text, self.at - 1)
    }

    #[inline(always)]
    fn expect(&mut self, text: &str, what: &str) -> Result<()> {
        if self.skip_if(text) { Ok(()) } else { Err(self.expected(what)) }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }
}
