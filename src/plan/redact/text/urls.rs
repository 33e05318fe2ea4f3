//! Credentials in URLs. Those in a query are assignments like any other.

use super::scan::{is_substitution, range_in};
use crate::plan::redact::looks::{is_key_like, is_random};

const MAX_URL: usize = 2048;
/// Whoever knows a URL with one of these in it may post to it.
const WEBHOOKS: [&str; 6] =
    ["hook", "events.pagerduty.", "hc-ping.", "api.telegram.", "alert.victorops.", "nosnch.in"];

pub fn find<'t>(text: &'t str, found: &mut Vec<&'t str>) {
    let ends = |c: char| c.is_whitespace() || "\"'`".contains(c);
    for rest in text.split("://").skip(1) {
        let url = rest[..rest.floor_char_boundary(MAX_URL)].split(ends).next().unwrap_or_default();
        found.extend(credential(url).into_iter().chain(webhook_path(url)));
    }
    // Go's MySQL driver takes `user:password@tcp(host)/database`.
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        if text[at..].starts_with("@tcp(") || text[at..].starts_with("@unix(") {
            let start =
                text[text.floor_char_boundary(at.saturating_sub(256))..at].rsplit(ends).next();
            let pair = start.and_then(|start| start.rsplit("://").next()?.split_once(':'));
            found
                .extend(pair.map(|(_, password)| password).filter(|password| is_literal(password)));
        }
    }
}

fn is_literal(value: &str) -> bool {
    !value.is_empty() && !is_substitution(value)
}

/// The password of `user:password@host`, or a token that stands for the user.
fn credential(url: &str) -> Option<&str> {
    let first = url.find('@')?;
    // A password may hold `@` and `/` unescaped, so the host starts at the last `@` before a path.
    let authority = first + url[first..].find(['/', '?', ',']).unwrap_or(url.len() - first);
    let whole = &url[..url[..authority].rfind('@')?];
    let (user, password) = whole.split_once(':').unwrap_or((whole, ""));
    let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    match user {
        _ if user.contains(['/', '?']) || is_port => None,
        _ if is_random(user) || password.is_empty() && user.len() >= 16 && is_key_like(user) => {
            Some(whole)
        }
        _ => Some(password).filter(|password| is_literal(password)),
    }
}

/// The path from its first random part on.
fn webhook_path(url: &str) -> Option<&str> {
    let (_, path) = url.split('?').next()?.split_once('/')?;
    let first =
        path.split('/').find(|part| is_random(part) || part.len() >= 16 && is_key_like(part))?;
    let start = range_in(url, first).start;
    let is_webhook = WEBHOOKS.iter().any(|sign| url[..start].contains(sign));
    is_webhook.then(|| &path[range_in(path, first).start..])
}
