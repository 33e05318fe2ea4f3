//! Webhook deliveries, cut down to what is worth keeping. They come late and out of order, so most
//! are only a hint to look at GitHub again.

use std::collections::BTreeSet;

use aws_lc_rs::hmac;
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::User;
use crate::ids::{GitHubRepositoryId, GitHubUserId, InstallationId, PullNumber};
use crate::render::comment::MARKER;

/// `signature` is the value of `X-Hub-Signature-256`.
pub fn is_signed(secret: &str, body: &[u8], signature: &str) -> bool {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
    let tag = signature.strip_prefix("sha256=").and_then(|tag| hex::decode(tag).ok());
    tag.is_some_and(|tag| hmac::verify(&key, body, &tag).is_ok())
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// It was made, removed or suspended, or its repositories or their names have changed.
    Installation {
        id: InstallationId,
    },
    Repository {
        github_id: GitHubRepositoryId,
        name: String,
        what: RepositoryEvent,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepositoryEvent {
    PullRequest {
        number: PullNumber,
        pusher: Option<GitHubUserId>,
    },
    /// `text` starts with `/plancause`.
    Command {
        number: PullNumber,
        comment_id: i64,
        author: User,
        text: String,
        at: Option<DateTime<Utc>>,
    },
    /// A workflow run of this commit was requested or has started again.
    Commit {
        sha: String,
    },
    /// Somebody pressed **Re-run** on the check of this commit.
    Rerun {
        sha: String,
    },
    RunEnded {
        run_id: i64,
    },
    MergeGroup {
        sha: String,
        parent_sha: String,
        number: PullNumber,
    },
    Push {
        branch: String,
        paths: Vec<String>,
    },
}

impl Event {
    /// `None` for what does not concern us.
    pub fn parse(name: &str, payload: &Value) -> Option<Self> {
        if matches!(name, "installation" | "installation_repositories" | "repository") {
            return Some(Self::Installation { id: id(&payload["installation"]["id"])? });
        }
        let repository = &payload["repository"];
        let (github_id, full_name) = (id(&repository["id"])?, text(&repository["full_name"])?);
        Some(Self::Repository {
            github_id,
            name: full_name,
            what: repository_event(name, payload)?,
        })
    }
}

fn id<'a, T: Deserialize<'a>>(value: &'a Value) -> Option<T> {
    T::deserialize(value).ok()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(|text| text.replace('\0', ""))
}

fn repository_event(name: &str, payload: &Value) -> Option<RepositoryEvent> {
    let subject = &payload[name];
    Some(match (name, payload["action"].as_str().unwrap_or_default()) {
        (
            "pull_request",
            action @ ("opened" | "reopened" | "synchronize" | "edited" | "closed"),
        ) => {
            let pusher = id(&payload["sender"]["id"]).filter(|_| action == "synchronize");
            RepositoryEvent::PullRequest { number: id(&subject["number"])?, pusher }
        }
        ("issue_comment", action) if payload["issue"]["pull_request"].is_object() => {
            comment(action, payload)?
        }
        ("workflow_run", "completed") => {
            RepositoryEvent::RunEnded { run_id: subject["id"].as_i64()? }
        }
        // Only a later attempt starts without having been requested.
        ("workflow_run", "in_progress") if subject["run_attempt"] == 1 => return None,
        ("workflow_run", "requested" | "in_progress") => {
            RepositoryEvent::Commit { sha: text(&subject["head_sha"])? }
        }
        ("check_run" | "check_suite", "rerequested") => {
            RepositoryEvent::Rerun { sha: text(&subject["head_sha"])? }
        }
        ("merge_group", "checks_requested") => {
            // refs/heads/gh-readonly-queue/BASE/pr-NUMBER-SHA
            let (_, last) = subject["head_ref"].as_str()?.rsplit_once("/pr-")?;
            let number = last.split('-').next()?.parse().ok()?;
            let (sha, parent_sha) = (text(&subject["head_sha"])?, text(&subject["base_sha"])?);
            RepositoryEvent::MergeGroup { sha, parent_sha, number }
        }
        ("push", _) => {
            let branch = payload["ref"].as_str()?.strip_prefix("refs/heads/")?.into();
            let commits = payload["commits"].as_array()?.iter();
            let lists = commits.flat_map(|it| [&it["added"], &it["modified"], &it["removed"]]);
            let paths = lists.filter_map(Value::as_array).flatten().filter_map(text);
            RepositoryEvent::Push {
                branch,
                paths: paths.collect::<BTreeSet<_>>().into_iter().collect(),
            }
        }
        _ => return None,
    })
}

fn comment(action: &str, payload: &Value) -> Option<RepositoryEvent> {
    let (number, comment) = (id(&payload["issue"]["number"])?, &payload["comment"]);
    if comment["user"]["type"] == "Bot" {
        // A person has deleted or edited a comment that may be ours.
        let is_tampered = action != "created" && payload["sender"]["type"] != "Bot";
        // A new one of ours may come from a request that timed out, and so be a duplicate.
        let is_marked = comment["body"].as_str().is_some_and(|body| body.starts_with(MARKER));
        let is_new = action == "created" && is_marked;
        return (is_tampered || is_new)
            .then_some(RepositoryEvent::PullRequest { number, pusher: None });
    }
    let body = text(&comment["body"])?;
    let body = body.trim_start();
    if action != "created" || body.split_whitespace().next() != Some("/plancause") {
        return None;
    }
    Some(RepositoryEvent::Command {
        number,
        comment_id: comment["id"].as_i64()?,
        author: User::deserialize(&comment["user"]).ok()?,
        text: body.into(),
        at: DateTime::deserialize(&comment["created_at"]).ok(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_signature_matches_githubs_known_answer() {
        let tag = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(super::is_signed("It's a Secret to Everybody", b"Hello, World!", tag));
        assert!(!super::is_signed("It's a Secret to Everybody", b"Hello, World?", tag));
    }
}
