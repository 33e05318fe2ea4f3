//! Collects a plan's secrets, so that their unmarked copies can be found.

use super::forms::Secret;
use super::mask::Mask;
use super::names::Hint;
use super::search::{Place, Search, is_too_short};
use super::text::{self, Decoded};
use super::yaml;
use crate::plan::wanted::Paths;
use crate::plan::{Action, Change, Json};

/// A shorter part of a secret document is a setting, unless its name says otherwise.
const MIN_PART: usize = 8;
/// What a secret may unpack to.
const MAX_UNPACKED: usize = 1 << 16;

/// With repeats.
#[derive(Default, Clone)]
pub struct Found(pub(super) Vec<Secret>);

impl Found {
    pub fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    pub fn add(&mut self, secret: &str) {
        self.0.push(Secret { text: secret.into(), is_name: false });
    }

    /// For a change of which the plan keeps no values.
    pub fn add_change(&mut self, change: &Change) {
        self.add_object(change, &Paths::NONE);
    }

    /// True if all of the object was searched, and only a plain copy of a secret can be in it.
    pub(super) fn add_object(&mut self, change: &Change, names: &Paths) -> bool {
        let mask = Mask::of([change]);
        // Most of a large plan is unchanged. That is not sent, and only tells of copies elsewhere.
        let is_unchanged = change.action == Action::NoOp && change.after.is_null();
        if is_unchanged && mask.is_nothing() && !text::mentions_secret(change.before().raw()) {
            return false;
        }
        let place = Place { mask: &mask, names, is_block: true, ..Place::PLAIN };
        let [before, after] = [&change.before, &change.after].map(|value| value.view().indexed());
        let mut is_plain = mask.is_nothing();
        self.collect(|search| {
            let is_clean = search.json(before, place).is_empty();
            let searched = if is_clean { before } else { Json::NULL };
            is_plain &=
                search.is_clean_too(after, searched, place) && is_clean && !search.has_decoded;
        });
        is_plain
    }

    pub fn add_marked(&mut self, value: Json<'_>, marks: Json<'_>) {
        self.add_at(value, Place { mask: &Mask::read(marks), ..Place::PLAIN });
    }

    /// Every part of a sensitive value.
    pub fn add_all(&mut self, value: Json<'_>) {
        self.add_marked(value, Json::TRUE);
    }

    /// Whatever is plainly a secret in the value of the attribute or variable `name`.
    pub fn add_named(&mut self, name: &str, value: Json<'_>) {
        // Most defaults are like this, and reading the name takes longer than the search.
        if !value.is_empty() && !is_too_short(value) {
            self.add_at(value, Place { hint: Hint::of(name), ..Place::PLAIN });
        }
    }

    pub fn add_from_text(&mut self, text: &str) {
        self.collect(|search| _ = search.text(text, Place::PLAIN));
    }

    fn add_at(&mut self, value: Json<'_>, place: Place<'_>) {
        self.collect(|search| _ = search.json(value, place));
    }

    fn collect(&mut self, run: impl FnOnce(&mut Search<'_>)) {
        let mut search = Search::new(None, &|_| false);
        run(&mut search);
        self.0.append(&mut search.met);
    }

    /// Each secret once, with those of its parts that may travel alone.
    pub(super) fn with_parts(mut self) -> Vec<Secret> {
        self.0.sort_unstable();
        self.0.dedup();
        let mut parts = Self::default();
        for secret in self.0.iter().filter(|secret| secret.text.len() >= MIN_PART) {
            parts.add_parts(&secret.text);
            if text::base64_runs(&secret.text).next() == Some(secret.text.trim_end())
                && let Some(Decoded::Text(inner)) =
                    text::decode(&secret.text, &mut (32 * secret.text.len()).min(MAX_UNPACKED))
            {
                parts.add(&inner);
                parts.add_parts(&inner);
            }
        }
        self.extend(parts);
        self.0.sort_unstable();
        self.0.dedup();
        self.0
    }

    /// A password in a URL, a field of a document, the value of a line of settings.
    fn add_parts(&mut self, secret: &str) {
        self.add_from_text(secret);
        let mut add = |part: &str| {
            let part = part.trim().trim_matches(['"', '\'']);
            if part.len() >= MIN_PART && part.len() < secret.len() {
                self.add(part);
            }
        };
        match Json::embedded_in(secret) {
            Some(document) => document.scalars().into_iter().for_each(|field| add(&field.text())),
            None => {
                add(secret);
                yaml::scalars(secret).iter().for_each(|scalar| add(&scalar.value));
                let settings = secret.lines().filter_map(|line| line.split_once('='));
                settings.for_each(|(_, value)| add(value));
            }
        }
    }
}
