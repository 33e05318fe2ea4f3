//! The ways in which a secret can be written elsewhere: as it is, escaped, or encoded.

use std::net::IpAddr;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

/// A form is kept as this many bytes from its middle and from each end, however long it is.
const SAMPLE: usize = 24;
const MOST_LINES: usize = 8;

/// How sure we are that the same text elsewhere is a copy and not a coincidence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Under three characters: only as a whole value.
    Whole,
    /// A word such as `admin`: between word boundaries, and not in keys or addresses.
    Word,
    Anywhere,
    /// A part of a base64 text, all of which then goes.
    Encoded,
}

impl Reach {
    fn of(secret: &str) -> Option<Self> {
        let is_words =
            secret.bytes().all(|byte| byte.is_ascii_lowercase() || b" _-".contains(&byte));
        match secret.len() {
            _ if matches!(secret, "true" | "false") || secret.trim().is_empty() => None,
            ..3 => Some(Self::Whole),
            3..6 => Some(Self::Word),
            6..12 if is_words => Some(Self::Word),
            _ if is_place(secret) => Some(Self::Word),
            _ => Some(Self::Anywhere),
        }
    }
}

/// Providers mark every stored parameter, also a region or a range that is an instance's key too.
fn is_place(secret: &str) -> bool {
    const DIRECTIONS: [&str; 5] = ["-north", "-south", "-east", "-west", "-central"];
    let is_region = secret.len() <= 25
        && secret.bytes().filter(|byte| !byte.is_ascii_lowercase() && *byte != b'-').count() == 1
        && DIRECTIONS.iter().any(|direction| secret.contains(direction));
    is_region
        || secret
            .split_once('/')
            .is_some_and(|(start, bits)| start.parse::<IpAddr>().is_ok() && bits.len() <= 3)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Form {
    /// What is searched for.
    pub middle: String,
    pub reach: Reach,
    /// Where the middle starts, and where the form ends.
    offset: usize,
    length: usize,
    ends: [Vec<u8>; 2],
}

impl Form {
    fn new(text: &str, reach: Reach) -> Self {
        let offset = text.floor_char_boundary(text.len().saturating_sub(SAMPLE) / 2);
        let middle = text[offset..text.ceil_char_boundary(offset + SAMPLE)].into();
        let (bytes, sample) = (text.as_bytes(), text.len().min(SAMPLE));
        let ends = [bytes[..sample].into(), bytes[bytes.len() - sample..].into()];
        Self { middle, reach, offset, length: text.len(), ends }
    }

    /// The whole form in `text`, given that its middle is at `at`.
    pub fn around(&self, text: &str, at: usize) -> Option<Range<usize>> {
        let start = at.checked_sub(self.offset)?;
        let found = text.get(start..start + self.length)?.as_bytes();
        let is_whole = found.starts_with(&self.ends[0]) && found.ends_with(&self.ends[1]);
        is_whole.then_some(start..start + self.length)
    }

    /// A piece that no JSON writer escapes, to look for in values that are not decoded yet.
    pub fn sign(&self) -> String {
        let runs = self.middle.split(|c: char| !(c.is_ascii_alphanumeric() || "-_. ".contains(c)));
        let run = runs.max_by_key(|run| run.len()).unwrap_or_default();
        if self.reach == Reach::Whole && run == self.middle {
            format!("\"{run}\"")
        } else {
            run.into()
        }
    }

    pub fn all_of(secret: &str) -> Vec<Self> {
        let reach = match Reach::of(secret) {
            None => return Vec::new(),
            Some(Reach::Whole) => return vec![Self::new(secret, Reach::Whole)],
            Some(reach) => reach,
        };
        // As `jsonencode` and an address write it, and once more for a document inside a document.
        let escaped = escape(secret);
        let as_go = escaped.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        let in_url = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        let mut texts = vec![escape(&escaped), escape(&as_go), escaped, as_go, in_url];
        texts.extend([secret.into(), secret.replace('\'', "''")]);
        texts.sort_unstable();
        texts.dedup();

        let cores = texts.iter().filter(|text| text.len() >= 6).flat_map(|text| base64_cores(text));
        let mut forms: Vec<_> = cores.map(|core| Self::new(&core, Reach::Encoded)).collect();
        forms.extend(texts.iter().map(|text| Self::new(text, reach)));
        // Indented anew, a secret survives only line by line. A key block is known by its form.
        let lines = secret.lines().map(str::trim).filter(|_| !secret.starts_with("-----BEGIN"));
        let lines = lines.filter(|line| line.len() >= 16 && !line.contains(' ')).take(MOST_LINES);
        forms.extend(lines.map(|line| Self::new(line, reach)));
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
