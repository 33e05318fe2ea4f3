//! The policy file: its shape, and reading it.

mod entries;
mod exceptions;
mod map;
mod paths;
mod pattern;

use std::num::NonZeroU16;

use chrono::TimeDelta;
use serde::Deserialize;

use self::entries::{Accept, Mute, Protect, RiskRule, Shared, WorkspaceMap};
pub use self::exceptions::PolicyException;
use self::paths::Paths;
use crate::review::Risk;

/// Its path from the repository's root.
pub const POLICY_FILE: &str = ".plancause.toml";

const MAX_BYTES: usize = 256 * 1024;

/// A repository's rules. The default is what applies without a file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    pub approval: ApprovalPolicy,
    pub merge_queue: MergeQueue,
    pub comments: Comments,
    workspaces: WorkspaceMap,
    shared: Vec<toml::Spanned<Shared>>,
    /// Terraform files that no workspace uses, such as examples.
    unplanned: Paths,
    risk: Vec<toml::Spanned<RiskRule>>,
    protect: Vec<Protect>,
    mute: Vec<Mute>,
    accept: Vec<Accept>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalPolicy {
    /// Whatever is this risky, or more, needs approval.
    pub risk: Risk,
    /// Who may approve. Without it, anybody with write access.
    pub team: Option<Team>,
    /// Whether a repository admin may approve a pull request that they pushed to.
    pub admins_self_approve: bool,
    pub expires_after_days: NonZeroU16,
}

impl ApprovalPolicy {
    pub fn lifetime(&self) -> TimeDelta {
        TimeDelta::days(self.expires_after_days.get().into())
    }
}

impl Default for ApprovalPolicy {
    fn default() -> Self {
        let expires_after_days = const { NonZeroU16::new(14).unwrap() };
        Self { risk: Risk::Medium, team: None, admins_self_approve: true, expires_after_days }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MergeQueue {
    pub plans: QueuePlans,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Comments {
    /// Whether guilty lines get review comments.
    pub on_lines: bool,
}

impl Default for Comments {
    fn default() -> Self {
        Self { on_lines: true }
    }
}

/// Whose plans a merge queue's commit is judged by.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueuePlans {
    #[default]
    Own,
    /// For a pipeline that never plans the queue's commit.
    PullRequests,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Team {
    pub organization: String,
    pub slug: String,
}

impl TryFrom<String> for Team {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        match text.trim_start_matches('@').split_once('/') {
            Some((organization, slug)) if is_name(organization) && is_name(slug) => {
                Ok(Self { organization: organization.into(), slug: slug.into() })
            }
            _ => Err("write the team as \"ORGANIZATION/SLUG\", as in its mention on GitHub"),
        }
    }
}

/// Why a policy file cannot be used. The message may quote the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct PolicyError {
    pub line: usize,
    pub message: String,
}

impl Policy {
    pub fn parse(bytes: &[u8]) -> Result<Self, PolicyError> {
        let whole_file = |message: String| PolicyError { line: 1, message };
        if bytes.len() > MAX_BYTES {
            return Err(whole_file(format!("the file is over {} KiB", MAX_BYTES / 1024)));
        }
        let text = crate::plan::decode(bytes)
            .map_err(|_| whole_file("the file is not UTF-8; save it as UTF-8".into()))?;
        let error_at = |offset: usize, message: &str| PolicyError {
            line: 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count(),
            message: message.trim().into(),
        };
        let policy: Self = toml::from_str(&text).map_err(|error| {
            error_at(error.span().map_or(0, |span| span.start), error.message())
        })?;
        match policy.first_fault() {
            Some((offset, message)) => Err(error_at(offset, &message)),
            None => Ok(policy),
        }
    }

    /// The offset and the fault of an entry that is well formed but cannot be what was meant.
    fn first_fault(&self) -> Option<(usize, String)> {
        let risks = self.risk.iter().map(|it| (it.span(), it.get_ref().fault()));
        let shared = self.shared.iter().map(|it| (it.span(), it.get_ref().fault(&self.workspaces)));
        risks.chain(shared).find_map(|(span, fault)| Some((span.start, fault?)))
    }
}
