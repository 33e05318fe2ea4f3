//! The audit log. A trigger refuses every change to it but an insert.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::{Result, Store, Stretch, VisibleRepos};
use crate::ids::{GitHubUserId, PullNumber, RepositoryId};
use crate::verdict::Decider;

/// What an entry records. Its name is stored, so it must never change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
pub(super) enum AuditAction {
    #[strum(serialize = "approve")]
    Approve,
    #[strum(serialize = "reject")]
    Reject,
    #[strum(serialize = "waive")]
    Waive,
    /// Ends approvals, rejections or waivers.
    #[strum(serialize = "revoke")]
    Revoke,
    /// Takes something out of the inbox.
    #[strum(serialize = "dismiss")]
    Dismiss,
    #[strum(serialize = "pass gate")]
    PassGate,
    #[strum(serialize = "create token")]
    CreateToken,
    #[strum(serialize = "revoke token")]
    RevokeToken,
    #[strum(serialize = "invite reviewer")]
    InviteReviewer,
    #[strum(serialize = "remove reviewer")]
    RemoveReviewer,
    #[strum(serialize = "create app")]
    CreateApp,
    #[strum(serialize = "remove app")]
    RemoveApp,
    #[strum(serialize = "dismiss job")]
    DismissJob,
    #[strum(serialize = "forget workspace")]
    ForgetWorkspace,
    #[strum(serialize = "remove repository")]
    RemoveRepository,
}

impl AuditAction {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Who takes a step that is logged.
#[derive(Debug, Clone, Copy)]
pub struct Author<'a> {
    pub name: &'a str,
    pub github_user_id: Option<GitHubUserId>,
}

impl<'a> Author<'a> {
    pub const OPERATOR: Self = Self { name: "operator", github_user_id: None };
    pub(super) const PIPELINE: Self = Self { name: "pipeline", github_user_id: None };

    pub(super) fn did(
        self,
        action: AuditAction,
        subject: &'a str,
        repository_id: Option<RepositoryId>,
    ) -> Entry<'a> {
        let (Self { name: actor, github_user_id }, action) = (self, action.name());
        Entry { repository_id, actor, github_user_id, action, subject, ..Entry::default() }
    }
}

impl<'a> From<&'a Decider> for Author<'a> {
    fn from(person: &'a Decider) -> Self {
        Self { name: &person.name, github_user_id: person.github_user_id }
    }
}

/// A new entry. Start from [`Author::did`].
#[derive(Debug, Default, Serialize)]
pub(super) struct Entry<'a> {
    pub repository_id: Option<RepositoryId>,
    pub pull_request: Option<PullNumber>,
    pub sha: Option<&'a str>,
    pub actor: &'a str,
    pub github_user_id: Option<GitHubUserId>,
    pub action: &'a str,
    pub subject: &'a str,
    pub workspaces: &'a [String],
    pub reason: &'a str,
    /// What was decided, as a sentence made with [`crate::review::prose`].
    pub detail: &'a str,
}

impl Entry<'_> {
    /// Call it inside the transaction of the step that it records.
    pub async fn append(&self, transaction: &mut PgConnection) -> Result<()> {
        append_all(transaction, std::slice::from_ref(self)).await
    }
}

/// As [`Entry::append`], in one statement however many there are.
pub(super) async fn append_all(
    transaction: &mut PgConnection,
    entries: &[Entry<'_>],
) -> Result<()> {
    sqlx::query!(
        "INSERT INTO audit_log (repository_id, pull_request, sha, actor, github_user_id,
                                action, subject, workspaces, reason, detail)
         SELECT repository_id, pull_request, sha, actor, github_user_id, action, subject, workspaces, reason, detail
         FROM jsonb_to_recordset($1) new (repository_id bigint, pull_request bigint, sha text, actor text,
             github_user_id bigint, action text, subject text, workspaces text[], reason text, detail text)",
        Json(entries) as _,
    )
    .execute(transaction)
    .await
    .map(drop)
}

/// An entry as the log's page and its export show it.
#[derive(Debug)]
pub struct AuditEntry {
    pub id: i64,
    pub at: DateTime<Utc>,
    pub repository: Option<String>,
    /// The repository is no longer here.
    pub is_removed: bool,
    pub pull_request: Option<PullNumber>,
    pub sha: String,
    pub actor: String,
    pub github_user_id: Option<GitHubUserId>,
    pub action: String,
    pub subject: String,
    pub workspaces: Vec<String>,
    pub reason: String,
    pub detail: String,
}

/// What kind of caller an entry's actor is. A named reviewer and a GitHub user can share a name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ActorKind {
    GitHubUser,
    NamedReviewer,
    Operator,
    Pipeline,
}

impl AuditEntry {
    pub fn actor_kind(&self) -> ActorKind {
        let is = |action: AuditAction| self.action == action.name();
        match self.github_user_id {
            Some(_) => ActorKind::GitHubUser,
            None if self.actor == Author::OPERATOR.name => ActorKind::Operator,
            None if is(AuditAction::PassGate) => ActorKind::Pipeline,
            // Only admins change tokens. Earlier releases did not note their ids.
            None if is(AuditAction::CreateToken) || is(AuditAction::RevokeToken) => {
                ActorKind::GitHubUser
            }
            None => ActorKind::NamedReviewer,
        }
    }
}

impl Store {
    /// Newest first. A repository's log also has the entries about reviewers of every repository,
    /// which name none. A removal without `detail` is from an earlier release and may be about one
    /// other repository, so it is left out.
    pub async fn audit_entries(
        &self,
        visible: &VisibleRepos,
        stretch: Stretch<i64>,
    ) -> Result<Vec<AuditEntry>> {
        sqlx::query_as!(
            AuditEntry,
            r#"SELECT a.id, at, coalesce(r.name, gone.name) AS repository,
                      gone.id IS NOT NULL AS "is_removed!", pull_request,
                      coalesce(sha, '') AS "sha!", actor, github_user_id, action, subject,
                      workspaces, reason, detail
               FROM audit_log a LEFT JOIN repositories r ON r.id = repository_id
               LEFT JOIN removed_repositories gone ON gone.id = repository_id
               WHERE ($2::bigint IS NULL OR a.id <= $2)
                 AND ($1::bigint[] IS NULL OR repository_id = ANY($1) OR repository_id IS NULL AND
                      (action = $5 OR action = $6 AND detail <> ''))
               ORDER BY a.id DESC OFFSET $4 LIMIT $3"#,
            visible.ids() as _,
            stretch.newest,
            stretch.limit as i64,
            stretch.offset as i64,
            AuditAction::InviteReviewer.name(),
            AuditAction::RemoveReviewer.name(),
        )
        .fetch_all(&mut *self.planning_afresh().await?)
        .await
    }
}
