//! Secrets that nothing marks, but that are plain from their name or their form.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex_lite::Regex;

/// How a secret's name ends, in lower case and without separators.
const SECRET_ENDINGS: [&str; 23] = [
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "pwd",
    "secret",
    "secretstring",
    "secretdata",
    "secretvalue",
    "secretbinary",
    "token",
    "secretkey",
    "accesskey",
    "privatekey",
    "privatekeypem",
    "apikey",
    "clientkey",
    "accountkey",
    "sharedkey",
    "licensekey",
    "credentials",
    "connectionstring",
    "secretkeybase",
];
/// Names that end the same way and identify an object.
const PUBLIC_ENDINGS: [&str; 3] = ["creationtoken", "idempotencytoken", "existingsecret"];
/// How far an assigned value is followed.
const MAX_ASSIGNED: usize = 4096;
/// Values that point at a secret instead of being one.
const POINTERS: [&str; 3] = ["arn:", "projects/", "/subscriptions/"];

/// How boot scripts start in base64: `#!`, `#cloud`, `Content`.
const SCRIPTS: [&str; 3] = ["IyEv", "I2Nsb3Vk", "Q29udGVud"];

pub fn decoded_script(text: &str) -> Option<String> {
    SCRIPTS.iter().find(|start| text.starts_with(**start))?;
    String::from_utf8(STANDARD.decode(text).ok()?).ok()
}

pub fn is_secret_name(name: &str) -> bool {
    let ends_with = |ending: &&str| {
        let mut letters = name.bytes().rev().filter(u8::is_ascii_alphanumeric);
        ending
            .bytes()
            .rev()
            .all(|expected| letters.next().map(|byte| byte.to_ascii_lowercase()) == Some(expected))
    };
    SECRET_ENDINGS.iter().any(ends_with) && !PUBLIC_ENDINGS.iter().any(ends_with)
}

pub fn is_pointer(value: &str) -> bool {
    POINTERS.iter().any(|start| value.starts_with(start))
}

/// A quick test that passes all text in which [`is_secret_name`] or [`in_text`] can find something.
pub fn may_hold_secret(text: &str) -> bool {
    #[rustfmt::skip]
    const SIGNS: [&str; 34] = [
        "assw", "ASSW", "assphr", "ASSPHR", "pwd", "Pwd", "PWD", "ecret", "ECRET", "oken", "OKEN",
        "_key", "-key", ".key", "Key", "KEY", "ikey", "skey", "ekey", "tkey", "redentials", "REDENTIALS",
        "n_string", "nString", "N_STRING", "://", "ghp_", "ghs_", "github_pat_", "xox", "earer ",
        SCRIPTS[0], SCRIPTS[1], SCRIPTS[2],
    ];
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        // The quickest kind to build. Its prefilter does the searching.
        AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostFirst)
            .build(SIGNS)
            .expect("a few short patterns")
    });
    FINDER.find_iter(text).any(|sign| {
        let rest = &text[sign.end()..];
        match SIGNS[sign.pattern()] {
            "://" => url_password(rest).is_some(),
            "ghp_" | "ghs_" | "github_pat_" | "xox" | "earer " => true,
            script if SCRIPTS.contains(&script) => true,
            _ if text[..sign.end()].ends_with("PRIVATE KEY") => true,
            _ => {
                let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
                let end = sign.end() + rest.bytes().take(16).take_while(is_name).count();
                let name = &text[text.floor_char_boundary(end.saturating_sub(32))..end];
                is_secret_name(name)
                    && !text[end..].starts_with("\":null")
                    && !text[end..].starts_with("\":\"\"")
            }
        }
    })
}

/// The password of `user:password@host`, which `rest` starts with.
fn url_password(rest: &str) -> Option<&str> {
    let end = rest.find(|c: char| c.is_whitespace() || "/\"".contains(c)).unwrap_or(rest.len());
    let (credentials, _) = rest[..end].rsplit_once('@')?;
    credentials.split_once(':').map(|(_, password)| password)
}

/// Secrets inside free text: a script's `PASSWORD=...`, a URL's password, a key block, a known token.
pub fn in_text(text: &str) -> Vec<&str> {
    static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
        let forms = r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$))|\b(gh[ps]_\w{20,}|github_pat_\w{20,}|xox[a-z]-[\w-]{10,})|[Bb]earer ([\w.~+/=-]{16,})";
        Regex::new(forms).expect("a valid pattern")
    });
    if !may_hold_secret(text) {
        return Vec::new();
    }
    let mut found: Vec<&str> = text.split("://").skip(1).filter_map(url_password).collect();
    if ["PRIVATE KEY", "ghp_", "ghs_", "github_pat_", "xox", "earer "]
        .iter()
        .any(|sign| text.contains(sign))
    {
        let forms = KNOWN_FORM.captures_iter(text);
        found.extend(
            forms
                .filter_map(|form| form.iter().skip(1).flatten().next())
                .map(|secret| secret.as_str()),
        );
    }
    let mut taken = 0;
    for (at, _) in text.match_indices(['=', ':']) {
        if let Some(secret) = (at >= taken).then(|| assigned_secret(text, at)).flatten() {
            taken = at + secret.len();
            found.push(secret);
        }
    }
    found
}

/// The value after the `=` or `:` at `at`, if the name before it is a secret's.
fn assigned_secret(text: &str, at: usize) -> Option<&str> {
    const QUOTES: [char; 2] = ['"', '\''];
    let before = &text[text.floor_char_boundary(at.saturating_sub(48))..at];
    let after = &text[at + 1..text.floor_char_boundary(at + MAX_ASSIGNED)];
    // An ARN or an action, such as `secret:name`, has no space after its colon.
    let assigns = text[at..].starts_with('=') || after.starts_with(' ') || before.ends_with(QUOTES);
    let name = before.trim_end_matches([' ', '"', '\'', '\\']);
    if !assigns || !is_secret_name(name.rsplit([' ', '\n', '"', '/']).next()?) {
        return None;
    }
    let value = after.trim_start_matches([' ', '\\']);
    let value = match value.strip_prefix(QUOTES) {
        Some(quoted) => quoted.split([value.chars().next()?, '\n']).next()?.trim_end_matches('\\'),
        // In a sentence such as "reading token: access denied", more words follow.
        None if text[at..].starts_with(':') => {
            value.lines().next().filter(|line| !line.trim_end().contains(' '))?.trim_end()
        }
        None => until_next_assignment(
            value.split(|c: char| c.is_whitespace() || ";&\"'".contains(c)).next()?,
        ),
    };
    (value.len() >= 4 && !value.starts_with(['$', '{', '[', '(']) && !is_pointer(value))
        .then_some(value)
}

/// A comma may be a part of a password, but not in `a=1,b=2`.
fn until_next_assignment(value: &str) -> &str {
    let name_end = value.trim_end_matches('=').find('=');
    name_end.and_then(|end| value[..end].rsplit_once(',')).map_or(value, |(own, _)| own)
}
