//! Creating the App from a manifest.

use std::time::Duration;

use bytes::Bytes;
use http::Method;
use serde_json::{Value, json};

use super::{Client, Error, Hosts, Result, escape};

/// GitHub ties comments on pull requests to `issues`, and team membership to `members`. No status is
/// ever written, but a ruleset takes an App as a check's source only if it may write `statuses`.
pub const PERMISSIONS: [(&str, &str); 9] = [
    ("actions", "read"),
    ("checks", "write"),
    ("contents", "read"),
    ("issues", "read"),
    ("members", "read"),
    ("merge_queues", "read"),
    ("metadata", "read"),
    ("pull_requests", "write"),
    ("statuses", "write"),
];

pub const EVENTS: [&str; 8] = [
    "check_run",
    "check_suite",
    "issue_comment",
    "merge_group",
    "pull_request",
    "push",
    "repository",
    "workflow_run",
];

/// GitHub sends the browser to `redirect_url` once the App is made, and to `callback_url` after
/// each sign-in.
pub fn manifest(public_url: &str, redirect_url: &str, callback_url: &str) -> Value {
    let permissions = PERMISSIONS.map(|(name, level)| (name.to_string(), Value::from(level)));
    json!({
        "url": public_url,
        "description": "Explains why a Terraform plan destroys things, and holds the merge until that is approved.",
        "public": false,
        "hook_attributes": { "url": format!("{public_url}/webhooks/github"), "active": true },
        "redirect_url": redirect_url,
        "callback_urls": [callback_url],
        "default_permissions": serde_json::Map::from_iter(permissions),
        "default_events": EVENTS,
    })
}

/// Trades the code for the new App's [`super::Credentials`], as JSON.
pub async fn convert_manifest(hosts: &Hosts, code: &str, timeout: Duration) -> Result<Bytes> {
    let client =
        Client::open(hosts, None, timeout).map_err(|error| Error::unreached("set-up", error))?;
    let route = format!("/app-manifests/{}/conversions", escape(code));
    Ok(client.send(Method::POST, &route, None).await?.body)
}
