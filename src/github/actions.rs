//! Workflow runs and their artifacts.

use std::time::Duration;

use chrono::{DateTime, Utc};
use http::{Method, header};
use serde::Deserialize;

use super::{Error, Repo, RepositoryInfo, Result};
use crate::outbound;

#[derive(Debug, Deserialize)]
pub struct Run {
    pub id: i64,
    #[serde(default)]
    pub run_attempt: i64,
    /// The workflow's file.
    #[serde(default)]
    pub path: String,
    pub event: String,
    pub head_sha: String,
    pub head_branch: Option<String>,
    pub head_repository: Option<RepositoryInfo>,
    pub conclusion: Option<String>,
    pub html_url: Option<String>,
    /// When its first attempt began.
    pub created_at: DateTime<Utc>,
}

impl Run {
    /// A fork's run that waits for a maintainer's consent has a conclusion, but has yet to run.
    pub fn has_ended(&self) -> bool {
        self.conclusion.as_deref().is_some_and(|conclusion| conclusion != "action_required")
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.conclusion.as_deref(), Some("success" | "skipped" | "neutral"))
    }

    /// Its workflow file and event. Of two runs that share those, the later replaces the earlier.
    pub fn workflow(&self) -> String {
        workflow(&self.path, &self.event)
    }
}

pub(super) fn workflow(path: &str, event: &str) -> String {
    format!("{} on {event}", path.split('@').next().unwrap_or_default())
}

#[derive(Debug, Deserialize)]
pub struct Artifact {
    pub id: i64,
    pub name: String,
    #[serde(default)]
    pub expired: bool,
}

impl Repo {
    pub async fn run(&self, id: i64) -> Result<Run> {
        self.client.get(&self.route(format!("actions/runs/{id}"))).await
    }

    pub async fn runs_of_commit(&self, sha: &str) -> Result<Vec<Run>> {
        let route = self.route(format!("actions/runs?head_sha={sha}"));
        self.client.list(&route, Some("workflow_runs")).await
    }

    pub async fn artifacts(&self, run_id: i64) -> Result<Vec<Artifact>> {
        let route = self.route(format!("actions/runs/{run_id}/artifacts"));
        self.client.list(&route, Some("artifacts")).await
    }

    /// The reply whose body is the artifact's zip. The link leads to another host, so it is
    /// followed without our token.
    pub async fn download(&self, artifact_id: i64) -> Result<reqwest::Response> {
        let route = self.route(format!("actions/artifacts/{artifact_id}/zip"));
        let reply = self.client.send(Method::GET, &route, None).await?;
        let link = reply.headers.get(header::LOCATION).and_then(|link| link.to_str().ok());
        let link = link.ok_or_else(|| Error::unanswered(&route, "it has no link"))?;
        let response = outbound::fetch(link, Duration::from_secs(300)).await;
        response.map_err(|error| Error::unreached(&route, error))
    }
}
