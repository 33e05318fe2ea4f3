//! Comments on the lines and files of a pull request's diff.

use std::collections::HashSet;

use http::Method;
use serde::Deserialize;
use serde_json::json;

use super::comments::Comment;
use super::{GitHub, Repo, Result};
use crate::config::Side;
use crate::ids::PullNumber;
use crate::render::line_comments::{Anchor, Lines};

/// A review comment that the App wrote. Each starts a thread.
#[derive(Debug)]
pub struct ReviewComment {
    pub id: i64,
    pub body: String,
    pub anchor: Anchor,
    /// The commit whose lines `anchor` counts. GitHub moves a comment along with each push.
    pub commit: String,
    /// A push has changed its lines, so `anchor` has none.
    pub is_outdated: bool,
    pub has_replies: bool,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(flatten)]
    comment: Comment,
    path: String,
    commit_id: String,
    in_reply_to_id: Option<i64>,
    subject_type: Option<String>,
    side: Option<String>,
    start_line: Option<u32>,
    line: Option<u32>,
}

impl GitHub {
    /// Our review comments that start with `marker`, oldest first.
    pub async fn own_review_comments(
        &self,
        repo: &Repo,
        number: PullNumber,
        marker: &str,
    ) -> Result<Vec<ReviewComment>> {
        let route = repo.route(format!("pulls/{number}/comments"));
        let listed: Vec<Listed> = repo.client.list(&route, None).await?;
        let answered: HashSet<i64> = listed.iter().filter_map(|it| it.in_reply_to_id).collect();
        let mut own = Vec::new();
        for it in listed {
            if !self.wrote(&it.comment, marker).await? {
                continue;
            }
            // A comment on a whole file can be listed with line 1.
            let is_on_file = it.subject_type.as_deref() == Some("file");
            let side = if it.side.as_deref() == Some("LEFT") { Side::Base } else { Side::Head };
            let last = it.line.filter(|_| !is_on_file);
            let lines = last.map(|last| Lines { side, first: it.start_line.unwrap_or(last), last });
            own.push(ReviewComment {
                id: it.comment.id,
                body: it.comment.body.unwrap_or_default(),
                anchor: Anchor { path: it.path, lines },
                commit: it.commit_id,
                is_outdated: lines.is_none() && !is_on_file,
                has_replies: answered.contains(&it.comment.id),
            });
        }
        own.sort_by_key(|comment| comment.id);
        Ok(own)
    }
}

impl Repo {
    pub async fn add_review_comment(
        &self,
        number: PullNumber,
        sha: &str,
        anchor: &Anchor,
        body: &str,
    ) -> Result<()> {
        let mut content = json!({ "body": body, "commit_id": sha, "path": anchor.path });
        match anchor.lines {
            None => content["subject_type"] = json!("file"),
            Some(Lines { side, first, last }) => {
                let side = if side == Side::Base { "LEFT" } else { "RIGHT" };
                (content["side"], content["line"]) = (json!(side), json!(last));
                // GitHub refuses a range of one line.
                if first < last {
                    (content["start_side"], content["start_line"]) = (json!(side), json!(first));
                }
            }
        }
        let route = self.route(format!("pulls/{number}/comments"));
        self.client.write(Method::POST, &route, Some(&content)).await
    }

    pub async fn edit_review_comment(&self, comment: &ReviewComment, body: &str) -> Result<()> {
        if comment.body.trim_end() == body.trim_end() {
            return Ok(());
        }
        let route = self.route(format!("pulls/comments/{}", comment.id));
        self.client.write(Method::PATCH, &route, Some(&json!({ "body": body }))).await
    }

    pub async fn delete_review_comment(&self, comment: &ReviewComment) -> Result<()> {
        let route = self.route(format!("pulls/comments/{}", comment.id));
        self.client.write(Method::DELETE, &route, None).await
    }
}
