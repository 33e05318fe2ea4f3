//! What to do about a cause.

use serde::{Deserialize, Serialize};
use strum::Display;
use utoipa::ToSchema;

use crate::config::Hunk;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Remedy {
    /// What to do, and any danger in doing it.
    pub summary: String,
    /// Why it works. Short forms leave it out, so it never holds a warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    /// Ready to paste, or the patch as a diff.
    pub code: Option<String>,
    pub language: Option<Language>,
    /// The `moved` blocks that the code holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_blocks: Vec<Move>,
    /// The `removed` and `import` blocks that the code holds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handovers: Vec<Handover>,
    /// The code of a remedy that spans workspaces, in the order of their applies.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub additions: Vec<Addition>,
    /// The whole remedy as an edit of the user's files. Empty where it is none, or would show a secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<Hunk>,
    /// The members that are no longer destroyed once it is followed, where that was worked out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spares: Vec<String>,
    /// Whether `plancause fix` makes it, since it keeps all that the author meant to change.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub automatic: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Language {
    Hcl,
    Shell,
    Diff,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Move {
    pub from: String,
    pub to: String,
    /// Where `to` is, if that is another workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
}

impl Move {
    pub fn new(from: impl Into<String>, to: impl Into<String>) -> Self {
        Self { from: from.into(), to: to.into(), workspace: None }
    }
}

/// New blocks for one workspace's root module.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Addition {
    pub workspace: String,
    pub blocks: Vec<String>,
}

/// A block whose objects pass to another type where no `moved` block can take them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Handover {
    /// The old block, without keys. Its objects leave the state and stay alive.
    pub from: String,
    pub imports: Vec<Import>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Import {
    pub to: String,
    pub id: String,
}
