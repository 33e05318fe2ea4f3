//! Finds copies of known secrets: whole, inside longer text, escaped or encoded.

use std::net::IpAddr;
use std::ops::Range;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;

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

pub struct Copies {
    forms: AhoCorasick,
    reaches: Vec<Reach>,
    /// A piece of each form that no JSON writer escapes, to pass over clean values undecoded.
    signs: AhoCorasick,
}

impl Copies {
    pub fn new<'a>(secrets: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut forms: Vec<(String, Reach)> = secrets.flat_map(forms_of).collect();
        forms.sort_unstable();
        forms.dedup();
        if forms.is_empty() {
            return None;
        }
        let mut signs: Vec<String> =
            forms.iter().map(|(form, reach)| sign_of(form, *reach)).collect();
        signs.sort_unstable();
        signs.dedup();
        const FITS: &str = "the secrets of a plan within the size limit fit an automaton";
        let mut exact = AhoCorasick::builder();
        exact.kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA)).prefilter(false);
        Some(Self {
            forms: exact.build(forms.iter().map(|(form, _)| form)).expect(FITS),
            reaches: forms.iter().map(|(_, reach)| *reach).collect(),
            signs: AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(signs)
                .expect(FITS),
        })
    }

    pub fn may_be_in(&self, json: &str) -> bool {
        self.signs.is_match(json)
    }

    /// Where copies of at least that reach lie. Overlapping ones are merged, so that no tail of a
    /// longer secret is left showing.
    pub fn find(&self, text: &str, least: Reach) -> Vec<Range<usize>> {
        let bytes = text.as_bytes();
        let in_word = |at: Option<usize>| {
            at.and_then(|at| bytes.get(at)).is_some_and(u8::is_ascii_alphanumeric)
        };
        let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for hit in self.forms.find_overlapping_iter(text) {
            let Range { mut start, mut end } = hit.range();
            if merged.last().is_some_and(|last| last.start <= start && end <= last.end) {
                continue;
            }
            match self.reaches[hit.pattern()] {
                reach if reach < least => continue,
                Reach::Whole if hit.len() < text.len() => continue,
                Reach::Word if in_word(start.checked_sub(1)) || in_word(Some(end)) => continue,
                Reach::Encoded => {
                    start -= bytes[..start].iter().rev().take_while(is_base64).count();
                    end += bytes[end..].iter().take_while(is_base64).count();
                }
                _ => {}
            }
            while let Some(last) = merged.pop_if(|last| last.end > start) {
                (start, end) = (start.min(last.start), end.max(last.end));
            }
            merged.push(start..end);
        }
        merged
    }
}

fn forms_of(secret: &str) -> Vec<(String, Reach)> {
    let Some(reach) = Reach::of(secret) else { return Vec::new() };
    let mut forms = vec![secret.to_owned()];
    if reach == Reach::Whole {
        return vec![(secret.into(), reach)];
    }
    // As `jsonencode` and an address write it, and once more for a document inside a document.
    let escape = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let as_go =
        escape(secret).replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
    let once = [escape(secret), as_go];
    forms.extend(once.iter().map(|form| escape(form)));
    forms.extend(once);
    forms.push(secret.replace('\'', "''"));
    forms.push(url::form_urlencoded::byte_serialize(secret.as_bytes()).collect());
    // Re-indented, as a key inside YAML is, a long secret survives only line by line.
    let lines =
        secret.lines().map(str::trim).filter(|line| line.len() >= 16 && !line.contains(' '));
    forms.extend(lines.map(String::from));
    forms.sort_unstable();
    forms.dedup();
    let encoded: Vec<_> =
        forms.iter().filter(|form| form.len() >= 6).flat_map(|form| base64_cores(form)).collect();
    forms
        .into_iter()
        .map(|form| (form, reach))
        .chain(encoded.into_iter().map(|core| (core, Reach::Encoded)))
        .collect()
}

/// The characters that depend on the secret alone, for each way in which it can sit in longer text.
fn base64_cores(secret: &str) -> [String; 3] {
    [0, 1, 2].map(|lead: usize| {
        let bytes = &secret.as_bytes()[..secret.len().min(48)];
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..lead], bytes].concat());
        encoded[(lead * 8).div_ceil(6)..(lead + bytes.len()) * 8 / 6].to_owned()
    })
}

fn sign_of(form: &str, reach: Reach) -> String {
    let runs = form.split(|c: char| !(c.is_ascii_alphanumeric() || "-_. ".contains(c)));
    let run = runs.max_by_key(|run| run.len()).unwrap_or_default();
    if reach == Reach::Whole && run == form {
        format!("\"{run}\"")
    } else {
        run[..run.len().min(32)].into()
    }
}
