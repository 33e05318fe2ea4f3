//! Finds where the secrets stand in a value, and in the documents that are encoded in it.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;

use super::copies::Copies;
use super::forms::{Secret, Spot};
use super::looks::is_key_like;
use super::mask::Mask;
use super::names::{Hint, Siblings};
use super::text::{self, Decoded, range_in};
use super::{secret_shape, yaml};
use crate::plan::identifier::is_identifier;
use crate::plan::json::USUAL_MEMBERS;
use crate::plan::wanted::Paths;
use crate::plan::{Json, Step};

/// What is wrapped more often than this is hidden unread.
const MAX_LAYERS: usize = 10;
/// So is what unpacks to more than this many times its size.
const MAX_GROWTH: usize = 32;
/// Longer text is no name, wherever it stands.
const MAX_NAME: usize = 512;

/// A part of the searched text that must go.
pub struct Hit {
    pub range: Range<usize>,
    /// What its token stands for.
    pub secret: String,
    /// It is a number or a boolean, so its token needs quotes.
    pub is_bare: bool,
}

/// What is known of a value from where it stands.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub mask: &'a Mask,
    /// The parts that the review reads as names.
    pub names: &'a Paths,
    pub hint: Hint,
    /// It is a resource or a nested block, whose keys come from a schema.
    pub is_block: bool,
}

impl<'a> Place<'a> {
    pub const PLAIN: Place<'static> =
        Place { mask: &Mask::Nothing, names: &Paths::NONE, hint: Hint::No, is_block: false };

    pub fn at(self, step: &Step, hint: Hint) -> Self {
        let is_block = matches!(step, Step::Index(_));
        Self { mask: self.mask.at(step), names: self.names.at(step), hint, is_block }
    }
}

pub struct Search<'a> {
    copies: Option<&'a Copies>,
    /// Whether a key of a sensitive map is known from elsewhere.
    is_public_key: &'a dyn Fn(&str) -> bool,
    /// The secrets that were met, decoded. Copies of known ones are not among them.
    pub met: Vec<Secret>,
    /// For a mask, whose keys mirror those of its value.
    pub keys_only: bool,
    /// Some text was met in a form in which a copy would not show.
    pub has_decoded: bool,
    layers: usize,
    room: usize,
}

impl<'a> Search<'a> {
    pub fn new(copies: Option<&'a Copies>, is_public_key: &'a dyn Fn(&str) -> bool) -> Self {
        Self {
            copies,
            is_public_key,
            met: Vec::new(),
            keys_only: false,
            has_decoded: false,
            layers: 0,
            room: 0,
        }
    }

    /// Whether an object has no secret, given that `searched` has none. Most of its attributes are the same.
    pub fn is_clean_too(&mut self, value: Json<'_>, searched: Json<'_>, place: Place<'_>) -> bool {
        let mut hits = Vec::new();
        match value.is_object() {
            true => self.members(value.raw(), [value, searched], place, &mut hits),
            false => self.walk(value.raw(), value, place, &mut hits),
        }
        hits.is_empty()
    }

    /// In order, as ranges of the value's JSON text.
    pub fn json(&mut self, value: Json<'_>, place: Place<'_>) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.walk(value.raw(), value, place, &mut hits);
        hits
    }

    fn walk(&mut self, base: &str, value: Json<'_>, place: Place<'_>, hits: &mut Vec<Hit>) {
        if value.is_empty() {
        } else if value.is_object() {
            self.members(base, [value, Json::NULL], place, hits);
        } else if value.is_array() {
            let mut previous = "";
            for (index, item) in value.items().enumerate() {
                let hint = place.hint.in_list(previous, !item.is_collection());
                self.walk(base, item, place.at(&Step::Index(index), hint), hits);
                previous = item.raw().trim_matches('"');
            }
        } else if self.keys_only || value.is_withheld() {
        } else if let Some(text) = value.as_str() {
            lift(base, value, self.text(&text, place), hits);
        } else if place.mask.is_all()
            || !is_too_short(value) && !self.text(value.raw(), place).is_empty()
        {
            hits.push(Hit {
                range: range_in(base, value.raw()),
                secret: value.raw().into(),
                is_bare: true,
            });
            self.meet(value.raw(), place);
        }
    }

    /// Leaves out the members that `searched` has too, unless a name now gives them away.
    fn members(
        &mut self,
        base: &str,
        [value, searched]: [Json<'_>; 2],
        place: Place<'_>,
        hits: &mut Vec<Hit>,
    ) {
        // An empty member can hold a secret only in its key.
        let keys_matter = self.copies.is_some() || place.mask.is_all();
        let mut members = Vec::with_capacity(USUAL_MEMBERS);
        for (key, value) in value.members().filter(|(_, value)| keys_matter || !value.is_empty()) {
            members.push((key, key.text(), value));
        }
        let mut siblings = Siblings::new(place.hint);
        for (_, name, value) in members.iter().filter(|(.., value)| value.is_string()) {
            siblings.note(name, &value.raw()[1..value.raw().len() - 1]);
        }
        // Terraform writes keys in order.
        let mut old = searched.members().peekable();
        for (key, name, value) in members.into_iter().filter(|(key, ..)| !key.lists_withheld()) {
            lift(base, key, self.key(&name, place), hits);
            if value.is_empty() || place.mask.is_nothing() && is_too_short(value) {
                continue;
            }
            while old.next_if(|(other, _)| other.raw() < key.raw()).is_some() {}
            let is_same =
                old.peek().is_some_and(|it| (it.0.raw(), it.1.raw()) == (key.raw(), value.raw()));
            let hint = siblings.hint(&name);
            if !is_same || hint > Hint::No {
                self.walk(base, value, place.at(&Step::Key(name.into()), hint), hits);
            }
        }
    }

    /// The secrets in a key of the object at `place`.
    pub fn key(&mut self, key: &str, place: Place<'_>) -> Vec<Hit> {
        let is_words = || key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        if secret_shape(key).is_some() {
            return Vec::new();
        }
        if place.mask.is_all()
            && !(place.is_block && is_words())
            && place.names.part(key).is_none()
            && !(self.is_public_key)(key)
        {
            // The keys of a sensitive map are those of many others, such as `Name`.
            if is_key_like(key) {
                self.meet(key, Place::PLAIN);
            }
            return whole(key);
        }
        // Only a secret that looks like a key is looked for here, and that is never just words.
        if key.len() < 8 || is_words() { Vec::new() } else { self.copies_in(key, Spot::Key) }
    }

    fn copies_in(&self, text: &str, spot: Spot) -> Vec<Hit> {
        let Some(copies) = self.copies else { return Vec::new() };
        merged(text, copies.find(text, spot).into_iter().map(|range| hit(text, range)).collect())
    }

    /// In order, as ranges of `text`.
    pub fn text(&mut self, text: &str, place: Place<'_>) -> Vec<Hit> {
        if text.is_empty() || secret_shape(text).is_some() {
            return Vec::new();
        }
        let is_name = place.names.is_all();
        let hint = if is_name { place.hint.min(Hint::Maybe) } else { place.hint };
        // Google spells one name both as a path and as its last part, and the two must stay equal.
        if place.mask.is_all()
            && is_name
            && (text.starts_with("b/") || text.starts_with("projects/"))
        {
            let names: Vec<&str> =
                text.split('/').skip(1).step_by(2).filter(|name| !name.is_empty()).collect();
            names.iter().for_each(|name| self.meet(name, place));
            return names.into_iter().map(|name| hit(text, range_in(text, name))).collect();
        }
        if place.mask.is_all() || hint.fits(text) {
            self.meet(text, place);
            return whole(text);
        }
        self.has_decoded |= self.layers > 1;
        if self.layers == MAX_LAYERS {
            return whole(text);
        }
        if self.layers == 0 {
            self.room = MAX_GROWTH * text.len() + 4096;
        }
        self.layers += 1;
        let inner =
            Place { names: if is_name { place.names } else { &Paths::NONE }, ..Place::PLAIN };
        let hits = match Json::embedded_in(text) {
            Some(document) => self.document(text, document, inner),
            None => self.free_text(text, inner),
        };
        self.layers -= 1;
        hits
    }

    fn document(&mut self, text: &str, document: Json<'_>, place: Place<'_>) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.walk(text, document, place, &mut hits);
        let copies = self
            .copies
            .filter(|_| !place.names.is_all())
            .map(|copies| copies.find(text, Spot::Text));
        let is_copy = copies.is_some_and(|copies| {
            copies.iter().any(|copy| *copy == range_in(text, document.raw()))
        });
        // A token in place of a number would leave no JSON, and rules go by the shape.
        if is_copy || hits.iter().any(|hit| hit.is_bare) { whole(text) } else { hits }
    }

    fn free_text(&mut self, text: &str, place: Place<'_>) -> Vec<Hit> {
        // Identifiers are most of what a large plan sends, and hold no script or document.
        if is_identifier(text) {
            return self.copies_in(text, Spot::Name);
        }
        let mut ranges = text::secrets(text);
        ranges.iter().for_each(|range| self.meet(&text[range.clone()], Place::PLAIN));
        if let Some(copies) = self.copies {
            let is_name =
                place.names.is_all() && text.len() <= MAX_NAME && !text.contains(['\n', '=']);
            ranges.extend(copies.find(text, if is_name { Spot::Name } else { Spot::Text }));
        }
        for run in text::base64_runs(text) {
            let decoded = text::decode(run, &mut self.room);
            self.has_decoded |= decoded.is_some();
            let has_secret = match decoded {
                Some(Decoded::Text(inner)) => !self.text(&inner, Place::PLAIN).is_empty(),
                Some(Decoded::TooLarge) => true,
                None => false,
            };
            ranges.extend(has_secret.then(|| range_in(text, run)));
        }
        let scalars = yaml::scalars(text);
        if ranges.is_empty() && scalars.is_empty() {
            return Vec::new();
        }
        let seen: HashSet<&str> = ranges.iter().map(|range| &text[range.clone()]).collect();
        for yaml::Scalar { value, range, hint } in scalars {
            let written = &text[range.clone()];
            if hint.fits(&value) {
                self.meet(value.trim(), Place::PLAIN);
                let own = written.find(value.trim()).map(|at| range.start + at);
                ranges.push(
                    own.map_or_else(|| trimmed(text, written), |at| at..at + value.trim().len()),
                );
            } else if !written.contains(&*value) || value.starts_with(['{', '[']) {
                // A value that is written as it reads has been searched with the rest.
                self.has_decoded = true;
                let hits = self.text(&value, Place::PLAIN);
                ranges.extend(
                    hits.iter()
                        .any(|hit| !seen.contains(&*hit.secret))
                        .then(|| trimmed(text, written)),
                );
            }
        }
        merged(
            text,
            ranges
                .into_iter()
                .filter(|range| !range.is_empty())
                .map(|range| hit(text, range))
                .collect(),
        )
    }

    fn meet(&mut self, secret: &str, place: Place<'_>) {
        self.met.push(Secret { text: secret.into(), is_name: place.names.is_all() });
    }
}

/// Whether it is a boolean or a small number, which is a secret only where it is marked as one.
pub fn is_too_short(value: Json<'_>) -> bool {
    value.raw().len() < 6 && !value.is_string() && !value.is_collection()
}

fn hit(text: &str, range: Range<usize>) -> Hit {
    Hit { secret: text[range.clone()].into(), range, is_bare: false }
}

fn whole(text: &str) -> Vec<Hit> {
    vec![hit(text, 0..text.len())]
}

fn trimmed(text: &str, part: &str) -> Range<usize> {
    range_in(text, part.trim())
}

/// Joins hits that overlap, so that no tail of a longer secret is left showing.
fn merged(text: &str, mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| hit.range.start);
    hits.dedup_by(|next, last| {
        let overlaps = next.range.start < last.range.end;
        if overlaps && next.range.end > last.range.end {
            last.secret.push_str(&text[last.range.end..next.range.end]);
            last.range.end = next.range.end;
        }
        overlaps
    });
    hits
}

/// Turns hits in a string's content into hits in the JSON text `base`, where it is escaped.
fn lift(base: &str, string: Json<'_>, inner: Vec<Hit>, hits: &mut Vec<Hit>) {
    if inner.is_empty() {
        return;
    }
    let start = range_in(base, string.raw()).start;
    // Half a surrogate pair leaves the escapes in the content, where a hit could cut one in two.
    if string.raw().contains('\\') && matches!(string.as_str(), Some(Cow::Borrowed(_))) {
        return hits.push(hit(base, start + 1..start + string.raw().len() - 1));
    }
    let mut offsets = string.offsets();
    for hit in inner {
        let [from, to] = [hit.range.start, hit.range.end].map(&mut offsets);
        hits.push(Hit { range: start + from..start + to, ..hit });
    }
}
