//! The one comment on a pull request.
//!
//! Nothing about it is remembered. Each run looks at what is there, which also mends a comment
//! that was edited, deleted, or created by a request whose reply never came.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{GitHub, Repo, Result};
use crate::ids::PullNumber;

#[derive(Debug, Deserialize)]
pub struct Comment {
    pub(super) id: i64,
    pub(super) body: Option<String>,
    #[serde(default)]
    user: Value,
    #[serde(default)]
    performed_via_github_app: Value,
}

impl GitHub {
    /// Our comments that start with `marker`, oldest first. Anybody can paste a marker.
    pub async fn own_comments(
        &self,
        repo: &Repo,
        number: PullNumber,
        marker: &str,
    ) -> Result<Vec<Comment>> {
        let route = repo.route(format!("issues/{number}/comments"));
        let mut own = Vec::new();
        for comment in repo.client.list::<Comment>(&route, None).await? {
            if self.wrote(&comment, marker).await? {
                own.push(comment);
            }
        }
        Ok(own)
    }

    /// Whether the App wrote this comment, and it starts with `marker`.
    pub(super) async fn wrote(&self, comment: &Comment, marker: &str) -> Result<bool> {
        let is_marked = comment.body.as_ref().is_some_and(|body| body.starts_with(marker));
        // A person who signed in through the App also comments "via" it.
        if !is_marked || comment.user["type"] == "User" {
            return Ok(false);
        }
        if let Some(app_id) = comment.performed_via_github_app["id"].as_u64() {
            return Ok(app_id == self.credentials.id);
        }
        let app: Value = self.app.get("/app").await?;
        Ok(app["slug"].as_str().is_some_and(|slug| comment.user["login"] == format!("{slug}[bot]")))
    }
}

impl Repo {
    /// Leaves the oldest of `own` saying `body`, and no other.
    pub async fn upsert_comment(
        &self,
        number: PullNumber,
        own: &[Comment],
        body: &str,
    ) -> Result<()> {
        let route_of = |comment: &Comment| self.route(format!("issues/comments/{}", comment.id));
        let content = json!({ "body": body });
        let Some((oldest, duplicates)) = own.split_first() else {
            let route = self.route(format!("issues/{number}/comments"));
            return self.client.write(Method::POST, &route, Some(&content)).await;
        };
        if oldest.body.as_deref().map(str::trim_end) != Some(body.trim_end()) {
            self.client.write(Method::PATCH, &route_of(oldest), Some(&content)).await?;
        }
        for duplicate in duplicates {
            self.client.write(Method::DELETE, &route_of(duplicate), None).await?;
        }
        Ok(())
    }

    /// Answers a command without another comment.
    pub async fn react(&self, comment_id: i64, accepted: bool) -> Result<()> {
        let route = self.route(format!("issues/comments/{comment_id}/reactions"));
        let content = json!({ "content": if accepted { "+1" } else { "confused" } });
        self.client.write(Method::POST, &route, Some(&content)).await
    }
}
