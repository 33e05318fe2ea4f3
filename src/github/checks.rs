//! The one check on a commit. Like the comment, it is looked up each time and never remembered.

use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Repo, Result};

/// Branch rules pick the check by this name.
pub const CHECK_NAME: &str = "plancause";

#[derive(Debug, serde::Serialize)]
pub struct CheckContent<'a> {
    /// `None` while it is pending.
    pub conclusion: Option<&'a str>,
    pub title: &'a str,
    pub summary: &'a str,
    pub url: &'a str,
    /// At most 50.
    pub annotations: Vec<Value>,
}

#[derive(Debug, Deserialize)]
pub struct CheckRun {
    id: i64,
    conclusion: Option<String>,
    /// `CONTENT-ANNOTATIONS`, each a digest of what the run shows.
    external_id: Option<String>,
}

fn digest(value: &impl serde::Serialize) -> String {
    hex::encode(&Sha256::digest(json!(value).to_string())[..8])
}

impl Repo {
    /// Our newest run on the commit, which is the one that counts.
    pub async fn own_check(&self, sha: &str) -> Result<Option<CheckRun>> {
        let query = format!("check_name={CHECK_NAME}&app_id={}&filter=all", self.app_id);
        let route = self.route(format!("commits/{sha}/check-runs?{query}"));
        let runs: Vec<CheckRun> = self.client.list(&route, Some("check_runs")).await?;
        Ok(runs.into_iter().max_by_key(|run| run.id))
    }

    /// Has the next [`Self::upsert_check`] make a new run, even if it would say the same.
    /// **Re-run** leaves our run as it is and puts its suite in the queue, until we write again.
    pub async fn retire_check(&self, sha: &str) -> Result<()> {
        let Some(run) = self.own_check(sha).await? else { return Ok(()) };
        let route = self.route(format!("check-runs/{}", run.id));
        self.client.write(Method::PATCH, &route, Some(&json!({ "external_id": "retired" }))).await
    }

    /// Edits `own` where GitHub allows it. A finished run cannot go back to pending and
    /// annotations cannot be removed, so those changes take a new run.
    pub async fn upsert_check(
        &self,
        sha: &str,
        own: Option<CheckRun>,
        content: &CheckContent<'_>,
    ) -> Result<()> {
        // While plans still arrive, each would bring new annotations and so a new run.
        let annotations = if content.conclusion.is_some() { &content.annotations[..] } else { &[] };
        let (annotations_id, no_annotations) = (digest(&annotations), digest(&[(); 0]));
        let external_id = format!("{}-{annotations_id}", digest(content));
        let mut body = json!({
            "name": CHECK_NAME,
            "external_id": external_id,
            "details_url": content.url,
            "status": if content.conclusion.is_some() { "completed" } else { "in_progress" },
            "output": { "title": content.title, "summary": content.summary },
        });
        if let Some(conclusion) = content.conclusion {
            body["conclusion"] = conclusion.into();
        }
        if let Some(run) = own {
            let shown = run.external_id.unwrap_or_default();
            if shown == external_id && run.conclusion.as_deref() == content.conclusion {
                return Ok(());
            }
            let reopens = run.conclusion.is_some() && content.conclusion.is_none();
            if !reopens && (shown.ends_with(&annotations_id) || shown.ends_with(&no_annotations)) {
                if !shown.ends_with(&annotations_id) {
                    body["output"]["annotations"] = annotations.into();
                }
                let route = self.route(format!("check-runs/{}", run.id));
                return self.client.write(Method::PATCH, &route, Some(&body)).await;
            }
        }
        body["head_sha"] = sha.into();
        body["output"]["annotations"] = annotations.into();
        self.client.write(Method::POST, &self.route("check-runs"), Some(&body)).await
    }
}
