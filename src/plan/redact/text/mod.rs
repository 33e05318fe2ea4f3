//! Secrets that free text gives away: a script, a settings file, a command line, a URL.

mod assignments;
mod commands;
mod encoded;
mod keys;
mod scan;
mod urls;

use std::ops::Range;

use super::names::{find_stem, is_secret_name};
pub use encoded::{Decoded, base64_runs, decode};
use scan::after;
pub use scan::range_in;

/// Where they lie, in no order.
pub fn secrets(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // Most values are one word, and all but a vendor's key need something between name and secret.
    if text.len() >= 7
        && text.bytes().any(|byte| matches!(byte, b' ' | b'\t' | b'=' | b':' | b'>' | b','))
    {
        assignments::find(text, &mut found);
        commands::find(text, &mut found);
        urls::find(text, &mut found);
    }
    keys::find(text, &mut found);
    found.into_iter().map(|secret| range_in(text, secret)).collect()
}

/// A quick test of JSON text for a secret's name with a value, or a URL with a user.
pub fn mentions_secret(json: &str) -> bool {
    let is_unset = |name| {
        ["\":null", "\":\"\"", "\":false", "\":[]"]
            .iter()
            .any(|unset| after(json, name, 7).starts_with(unset))
    };
    let bytes = json.as_bytes();
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let mut at = 0;
    while let Some(stem) = find_stem(&bytes[at..]).map(|stem| at + stem) {
        let start = stem - bytes[at..stem].iter().rev().take_while(is_in_name).count();
        let end = stem + bytes[stem..].iter().take_while(is_in_name).count();
        // What looks like a stem may be a part of a character outside ASCII.
        if json.get(start..end).is_some_and(|name| !is_unset(name) && is_secret_name(name)) {
            return true;
        }
        at = end.max(stem + 1);
    }
    json.contains('@') && json.contains("://")
}

#[cfg(test)]
mod tests {
    use super::mentions_secret;

    #[test]
    fn a_secrets_name_counts_wherever_it_stands_unless_it_is_unset() {
        let named = [r#"{"é":"ÐÁÓdb_password=x"}"#, r#"{"key_id":1,"api-key":"x"}"#, r#"["PW"]"#];
        named.iter().for_each(|json| assert!(mentions_secret(json), "{json}"));
        let plain = [r#"{"password":null,"kms_key_id":"x"}"#, r#"{"a":"bypass ÐÁÓ p×"}"#, ""];
        plain.iter().for_each(|json| assert!(!mentions_secret(json), "{json}"));
    }
}
