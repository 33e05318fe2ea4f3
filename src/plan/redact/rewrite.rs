//! Copies values and names with tokens in place of secrets.

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use serde_json::value::RawValue;

use super::copies::Copies;
use super::forms::Reach;
use super::{Found, Marked, Masks, is_attribute_name, token};
use crate::plan::{Change, Json, JsonBuf, Path, Step};

pub struct Redactor {
    numbers: HashMap<String, usize>,
    copies: Option<Copies>,
    /// Hidden texts that are no one secret, such as a base64 script that holds one. Their tokens
    /// must differ too, or a change would vanish.
    late: Mutex<HashMap<String, usize>>,
    touched_an_address: AtomicBool,
}

impl Redactor {
    pub fn new(found: Found) -> Self {
        let mut numbers = HashMap::default();
        for secret in found.0 {
            let next = numbers.len() + 1;
            numbers.entry(secret).or_insert(next);
        }
        let copies = Copies::new(numbers.keys().map(String::as_str));
        Self { numbers, copies, late: Mutex::default(), touched_an_address: false.into() }
    }

    pub fn touched_an_address(&self) -> bool {
        self.touched_an_address.load(Ordering::Relaxed)
    }

    /// Drops the numbers given out since [`Self::keep_late_numbers`], and says whether there were any.
    pub fn forget_late_numbers(&mut self) -> bool {
        !self.take_late().is_empty()
    }

    pub fn keep_late_numbers(&mut self) {
        let late = self.take_late();
        self.numbers.extend(late);
    }

    fn take_late(&mut self) -> HashMap<String, usize> {
        std::mem::take(self.late.get_mut().expect("no holder panics"))
    }

    fn number(&self, secret: &str) -> usize {
        self.numbers.get(secret).copied().unwrap_or_else(|| {
            let mut late = self.late.lock().expect("no holder panics");
            let next = self.numbers.len() + late.len() + 1;
            *late.entry(secret.into()).or_insert(next)
        })
    }

    fn token(&self, secret: &str) -> String {
        token(self.number(secret), secret)
    }

    fn scrub<'t>(&self, text: &'t str, least: Reach) -> Cow<'t, str> {
        let ranges =
            self.copies.as_ref().map(|copies| copies.find(text, least)).unwrap_or_default();
        if ranges.is_empty() {
            return text.into();
        }
        let (mut clean, mut at) = (String::new(), 0);
        for range in ranges {
            clean.extend([&text[at..range.start], &self.token(&text[range.clone()])]);
            at = range.end;
        }
        (clean + &text[at..]).into()
    }

    pub(super) fn text(&self, text: &mut String) {
        if let Cow::Owned(clean) = self.scrub(text, Reach::Word) {
            *text = clean;
        }
    }

    /// Only the quoted keys of an address or a reference can come from a value.
    pub(super) fn address(&self, address: &str) -> Option<String> {
        if !address.contains('"') || !self.may_be_in(address) {
            return None;
        }
        let (mut clean, mut rest) = (String::new(), address);
        while let Some(open) = rest.find('[') {
            let (step, after) = Step::split_first(&rest[open..])?;
            clean.push_str(&rest[..open]);
            match step.as_key().map(|key| self.scrub(key, Reach::Anywhere)) {
                Some(Cow::Owned(key)) => clean.push_str(&Step::Key(key.into()).bracketed()),
                _ => clean.push_str(&rest[open..rest.len() - after.len()]),
            }
            rest = after;
        }
        Some(clean + rest).filter(|clean| clean != address)
    }

    pub(super) fn path(&self, path: &mut Path) {
        for step in path.0.iter_mut().skip(1) {
            if let Some(Cow::Owned(key)) = step.as_key().map(|key| self.key(key, false)) {
                *step = Step::Key(key.into());
            }
        }
    }

    pub fn redact_names(&self, change: &mut Change) {
        if let Some(clean) = self.address(&change.address) {
            change.address = clean.into();
            self.touched_an_address.store(true, Ordering::Relaxed);
        }
        change.previous_address =
            change.previous_address.take().map(|old| self.address(&old).unwrap_or(old));
        change.replace_paths.iter_mut().for_each(|path| self.path(path));
    }

    pub fn value(&self, marked: Marked<'_>) -> JsonBuf {
        self.rewritten(marked.value.into(), marked.masks)
            .unwrap_or_else(|| JsonBuf::copy_of(marked.value))
    }

    /// A mask's keys mirror those of its value.
    pub fn mask(&self, mask: Option<&RawValue>) -> JsonBuf {
        self.value(Marked::new(mask, [None, None]))
    }

    pub(super) fn constant(&self, value: &mut JsonBuf, hide_all: bool) {
        if let Some(clean) =
            self.rewritten(value.view(), if hide_all { Masks::ALL } else { Masks::NONE })
        {
            *value = clean;
        }
    }

    fn may_be_in(&self, json: &str) -> bool {
        self.copies.as_ref().is_some_and(|copies| copies.may_be_in(json))
    }

    fn is_clean(&self, value: Json<'_>, masks: Masks<'_>) -> bool {
        value.is_empty() || masks.hides_nothing() && !self.may_be_in(value.raw())
    }

    fn rewritten(&self, value: Json<'_>, masks: Masks<'_>) -> Option<JsonBuf> {
        (!self.is_clean(value, masks)).then(|| {
            let mut json = String::with_capacity(value.raw().len());
            self.write(&mut json, value, masks);
            JsonBuf::parse(json)
        })
    }

    fn key<'t>(&self, key: &'t str, hidden: bool) -> Cow<'t, str> {
        if hidden && !is_attribute_name(key) {
            self.token(key).into()
        } else {
            self.scrub(key, Reach::Anywhere)
        }
    }

    fn write(&self, json: &mut String, value: Json<'_>, masks: Masks<'_>) {
        let string = |text: &str| serde_json::Value::from(text).to_string();
        if self.is_clean(value, masks) {
            json.push_str(value.raw());
        } else if value.is_collection() {
            json.push_str(&value.raw()[..1]);
            for (position, (step, child, child_masks)) in masks.children(value).enumerate() {
                json.push_str(if position == 0 { "" } else { "," });
                if let Step::Key(key) = &step {
                    json.extend([&string(&self.key(key, masks.hides_all())), ":"]);
                }
                self.write(json, child, child_masks);
            }
            json.push(if value.is_object() { '}' } else { ']' });
        } else if masks.hides_all() {
            json.push_str(&string(&self.token(&value.text())));
        } else {
            let least = if value.as_str().is_some() { Reach::Whole } else { Reach::Word };
            match self.scrub(&value.text(), least) {
                Cow::Owned(clean) => json.push_str(&string(&clean)),
                Cow::Borrowed(_) => json.push_str(value.raw()),
            }
        }
    }
}
