//! The ways in which a secret can be written elsewhere: as it is, escaped, or encoded.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

use super::looks::{is_common, is_key_like, reads_as_name};

/// A form is kept as this many bytes from its middle and from each end, however long it is.
const SAMPLE: usize = 24;
const MAX_LINES: usize = 8;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Secret {
    pub text: String,
    /// It stands where the review reads a name. Other names that equal it must get the same token,
    /// or rules could not tell that they are equal.
    pub is_name: bool,
}

/// What kind of text is searched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spot {
    Text,
    /// A name or a setting that rules compare, or an identifier.
    Name,
    /// A key of an object.
    Key,
}

/// How a form must stand in other text to be a copy and not a coincidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// As a whole name, or between its slashes.
    Segment,
    /// Between word boundaries.
    Word,
    Anywhere,
    /// A part of a base64 text, all of which then goes.
    Encoded,
}

/// None where no copy is looked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reaches([Option<Reach>; 3]);

impl Reaches {
    fn of(Secret { text, is_name }: &Secret) -> Self {
        let is_words = text.len() < 12
            && text.bytes().all(|byte| byte.is_ascii_alphabetic() || b" _-".contains(&byte));
        let in_names =
            |reach| Some(reach).filter(|_| *is_name && !matches!(&**text, "" | "true" | "false"));
        Self(match () {
            _ if is_common(text) => [None, in_names(Reach::Segment), None],
            _ if is_key_like(text) && !reads_as_name(text) => [Some(Reach::Anywhere); 3],
            _ if is_key_like(text) => {
                [Some(Reach::Anywhere), in_names(Reach::Word), Some(Reach::Anywhere)]
            }
            _ if is_words => [Some(Reach::Word), in_names(Reach::Word), None],
            _ => [Some(Reach::Anywhere), in_names(Reach::Word), None],
        })
    }

    pub fn at(self, spot: Spot) -> Option<Reach> {
        self.0[spot as usize]
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    /// What is searched for.
    pub middle: String,
    pub reaches: Reaches,
    /// Where the middle starts, and where the form ends.
    offset: usize,
    length: usize,
    ends: [Vec<u8>; 2],
}

impl Form {
    fn new(text: &str, reaches: Reaches) -> Self {
        let offset = text.floor_char_boundary(text.len().saturating_sub(SAMPLE) / 2);
        let middle = text[offset..text.ceil_char_boundary(offset + SAMPLE)].into();
        let (bytes, sample) = (text.as_bytes(), text.len().min(SAMPLE));
        let ends = [bytes[..sample].into(), bytes[bytes.len() - sample..].into()];
        Self { middle, reaches, offset, length: text.len(), ends }
    }

    /// Equal for the forms that only their ends tell apart.
    pub fn layout(&self) -> (&str, Reaches, usize, usize) {
        (&self.middle, self.reaches, self.offset, self.length)
    }

    /// Where one of these forms is in `text`, given that their middle is at `at`. They have one
    /// layout, and are in order.
    pub fn around(alike: &[Self], text: &str, at: usize) -> Option<Range<usize>> {
        let start = at.checked_sub(alike[0].offset)?;
        let range = start..start + alike[0].length;
        let found = text.get(range.clone())?.as_bytes();
        let sample = found.len().min(SAMPLE);
        let ends = [&found[..sample], &found[found.len() - sample..]];
        let order = |form: &Self| form.ends.each_ref().map(Vec::as_slice).cmp(&ends);
        alike.binary_search_by(order).is_ok().then_some(range)
    }

    pub fn all_of(secret: &Secret) -> Vec<Self> {
        let (reach, secret) = (Reaches::of(secret), secret.text.as_str());
        if reach.at(Spot::Text).is_none() {
            return reach.at(Spot::Name).map(|_| Self::new(secret, reach)).into_iter().collect();
        }
        // As `jsonencode` and an address write it, and once more for a document inside a document.
        let escaped = escape(secret);
        let as_go = escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        let in_url = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let mut texts = vec![escape(&escaped), escape(&as_go), escaped, as_go, in_url];
        texts.extend([secret.into(), secret.replace('\'', "''")]);
        texts.sort_unstable();
        texts.dedup();

        let cores = texts.iter().filter(|text| text.len() >= 6).flat_map(|text| base64_cores(text));
        let mut forms: Vec<_> = cores
            .map(|core| Self::new(&core, Reaches([Some(Reach::Encoded), None, None])))
            .collect();
        forms.extend(texts.iter().map(|text| Self::new(text, reach)));
        // Indented anew, a secret survives only line by line. A key block is known by its form.
        let lines = secret.lines().map(str::trim).filter(|_| !secret.starts_with("-----BEGIN"));
        let lines = lines.filter(|line| line.len() >= 16 && !line.contains(' ')).take(MAX_LINES);
        let reach = |line: &str| Reaches::of(&Secret { text: line.into(), is_name: false });
        forms.extend(lines.map(|line| Self::new(line, reach(line))));
        forms
    }
}

fn escape(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// The characters that depend on the secret alone, for each way in which it can sit in longer text.
fn base64_cores(secret: &str) -> [String; 3] {
    [0, 1, 2].map(|lead: usize| {
        let bytes = &secret.as_bytes()[..secret.len().min(48)];
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..lead], bytes].concat());
        encoded[(lead * 8).div_ceil(6)..(lead + bytes.len()) * 8 / 6].to_owned()
    })
}
