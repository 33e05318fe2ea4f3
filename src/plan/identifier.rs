//! Identifiers that name one object in the whole world: ARNs, self links, a cloud's ids.

use super::Json;
use super::locator::locator;

/// Attributes that are named like an id and work like a password.
pub(super) const SECRET_IDS: [&str; 2] = ["external_id", "secret_id"];
/// Every object has these, and none is what they name.
const SHARED_IDS: [&str; 2] = ["tenant_id", "subscription_id"];
pub const MIN_IDENTIFIER: usize = 10;
/// Longer text only starts like an identifier.
const MAX_IDENTIFIER: usize = 1024;
const STARTS: [&str; 9] = [
    "arn:aws",
    "/subscriptions/",
    "/providers/Microsoft.",
    "projects/",
    "organizations/",
    "folders/",
    "https://www.googleapis.com/",
    "https://compute.googleapis.com/",
    "https://container.googleapis.com/",
];

pub fn is_identifier(text: &str) -> bool {
    (MIN_IDENTIFIER..=MAX_IDENTIFIER).contains(&text.len())
        && has_known_form(text)
        && text.bytes().all(is_part)
}

fn has_known_form(word: &str) -> bool {
    // The first byte spares most of the comparisons.
    STARTS
        .iter()
        .any(|start| word.as_bytes().first() == start.as_bytes().first() && word.starts_with(start))
        || word.ends_with(".gserviceaccount.com")
        || is_aws_id(word)
}

/// Those that stand anywhere in JSON text.
pub(super) fn identifiers_in(json: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (json.as_bytes(), 0);
    let words = std::iter::from_fn(move || {
        // The letter of an escape such as `\n` is no part of the next word.
        while !is_part(*bytes.get(at)?) {
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        let start = at;
        at += bytes[at..].iter().position(|byte| !is_part(*byte)).unwrap_or(bytes.len() - at);
        Some((start, &json[start..at]))
    });
    let is_one = |start: usize, word: &str| {
        has_known_form(word)
            || is_generated(word) && name_before(&json[..start]).is_some_and(is_id_name)
    };
    // What runs into a secret's token is only the start of one.
    let long = words.filter(move |(start, word)| {
        word.len() >= MIN_IDENTIFIER && bytes.get(start + word.len()) != Some(&b'(')
    });
    long.filter(|(_, word)| word.len() <= MAX_IDENTIFIER).filter_map(move |(start, word)| {
        if is_one(start, word) { Some(word) } else { locator(word) }
    })
}

/// Those in the value of an attribute or an output with this name.
pub fn identifiers_of<'a>(name: &str, value: Json<'a>) -> Vec<&'a str> {
    if value.raw().len() < MIN_IDENTIFIER {
        return Vec::new();
    }
    let mut found: Vec<_> = identifiers_in(value.raw()).collect();
    if is_id_name(name) {
        let texts = value.items().chain([value]).map(|it| it.raw().trim_matches('"'));
        found.extend(texts.filter(|text| is_generated(text)));
    }
    found
}

/// The name of the member whose string value starts where `json` ends.
fn name_before(json: &str) -> Option<&str> {
    let key = json.strip_suffix('"')?.trim_end().strip_suffix(':')?.strip_suffix('"')?;
    key.rsplit('"').next()
}

/// Only the names of a schema: a variable such as `API_ID` may hold anything.
fn is_id_name(name: &str) -> bool {
    (name.ends_with("_id") || name.ends_with("_ids"))
        && name
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
        && !SECRET_IDS.iter().chain(&SHARED_IDS).any(|other| name.ends_with(other))
}

/// A UUID, or the id of a hosted zone or a distribution. A token can look the same, so one counts
/// only where its attribute's name says that it is an id.
fn is_generated(text: &str) -> bool {
    match text.as_bytes() {
        uuid @ [_, _, _, _, _, _, _, _, b'-', ..] if uuid.len() == 36 => {
            text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                && uuid.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
        }
        [b'Z' | b'E', rest @ ..] if (12..=31).contains(&rest.len()) => {
            rest.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
                && rest.iter().any(u8::is_ascii_digit)
        }
        _ => false,
    }
}

fn is_part(byte: u8) -> bool {
    static PARTS: [bool; 256] = {
        let (mut parts, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            parts[byte as usize] = byte.is_ascii_alphanumeric()
                || matches!(byte, b'-' | b'_' | b'.' | b':' | b'/' | b'@' | b'*' | b'+');
            byte += 1;
        }
        parts
    };
    PARTS[usize::from(byte)]
}

/// Such as `subnet-0f1e2d3c4b5a69788`. The old, shorter ids read like any name with a random
/// suffix, so only the common kinds count.
fn is_aws_id(text: &str) -> bool {
    const OLD_KINDS: [&str; 10] =
        ["ami", "eni", "fs", "i", "igw", "rtb", "sg", "subnet", "vol", "vpc"];
    let kind_before = |digits: usize| {
        let (kind, number) = text.split_at_checked(text.len().checked_sub(digits)?)?;
        let is_number = || number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        kind.strip_suffix('-').filter(|kind| !kind.is_empty() && is_number())
    };
    let is_kind = |kind: &str| kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    kind_before(17).is_some_and(is_kind) || kind_before(8).is_some_and(|it| OLD_KINDS.contains(&it))
}
