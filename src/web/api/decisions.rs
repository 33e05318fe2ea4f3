//! Approving through the API. It takes a person's GitHub token, never a pipeline's.

use axum::Json;
use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::ToSchema;

use super::errors::ErrorResponses;
use crate::ids::{DecisionId, PlanId, PullNumber};
use crate::service::{Command, DecisionTarget, Error, Person, Request, Seen};
use crate::web::{AppState, Problem};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DecisionRequest {
    /// `OWNER/NAME`.
    #[schema(pattern = "^[A-Za-z0-9_.-]{1,100}/[A-Za-z0-9_.-]{1,100}$", example = "acme/infra")]
    repo: String,
    /// Give this or `plan`.
    pr: Option<i32>,
    /// Decides for this plan's workspace alone.
    #[schema(value_type = Option<Uuid>)]
    plan: Option<PlanId>,
    /// The `sha` of the verdict that you read. It is refused if that is no longer the commit.
    sha: Option<String>,
    action: Action,
    /// Ids from the verdict. To waive or to revoke a waiver, one workspace's name.
    #[serde(default)]
    items: Vec<String>,
    /// In place of `items`, to revoke or withdraw: the `ids` of an item's `decisions`.
    #[serde(default)]
    decisions: Vec<DecisionId>,
    #[serde(default)]
    #[schema(max_length = 1000)]
    reason: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = DecisionAction)]
enum Action {
    Approve,
    Reject,
    Revoke,
    Withdraw,
    Waive,
}

/// Approve, reject, revoke, withdraw or waive
///
/// The rules are those of the page and the comment command. All of it is done, or none.
#[utoipa::path(
    post, path = "/api/v1/approvals", operation_id = "decide", tag = "approvals", security(("github_user" = [])),
    request_body = DecisionRequest,
    responses((status = 204, description = "Done, and in the audit log"), ErrorResponses),
)]
pub async fn decide(
    State(app): State<AppState>,
    person: Person,
    request: Result<Json<DecisionRequest>, JsonRejection>,
) -> Result<StatusCode, Problem> {
    let Json(DecisionRequest { repo, pr, plan, sha, action, items, decisions, reason }) = request?;
    let target = match (pr, plan) {
        (Some(number), None) => DecisionTarget::PullRequest(PullNumber(number.into())),
        (None, Some(id)) => DecisionTarget::Plan(id),
        _ => return Err(Error::Invalid("give either pr or plan".into()).into()),
    };
    let invalid = |why: &str| Err(Error::Invalid(why.into()).into());
    let command = match (action, &items[..]) {
        (Action::Revoke | Action::Withdraw, []) if !decisions.is_empty() => Command::End(decisions),
        _ if !decisions.is_empty() => {
            return invalid("decisions take the place of items, to revoke or withdraw");
        }
        (Action::Approve, _) => Command::Approve(items),
        (Action::Reject, _) => Command::Reject(items),
        (Action::Revoke, _) => Command::Revoke(items),
        (Action::Withdraw, _) => Command::Withdraw(items),
        (Action::Waive, [workspace]) => Command::Waive(workspace.clone()),
        (Action::Waive, _) => return invalid("waive one workspace at a time"),
    };
    let repository = app.people.repository_seen_by(&person, &repo).await?;
    let seen = sha.map_or(Seen::Now, Seen::Commit);
    let request =
        Request { target, actor: &person.actor, command: &command, reason: &reason, seen };
    app.decisions.decide(&repository, request).await?;
    Ok(StatusCode::NO_CONTENT)
}
