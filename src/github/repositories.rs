//! Installations, their repositories, and who may do what there.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;

use super::{Client, Error, GitHub, Result, escape};
use crate::ids::{GitHubRepositoryId, GitHubUserId, InstallationId};

#[derive(Debug, Deserialize)]
pub struct RepositoryInfo {
    pub id: GitHubRepositoryId,
    pub full_name: String,
    #[serde(default)]
    pub private: bool,
    #[serde(default)]
    pub default_branch: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    /// Read access or none, which look alike on a public repository.
    Read,
    Write,
    Admin,
}

impl GitHub {
    /// The installation that covers `OWNER/NAME`.
    pub async fn installation_of(&self, name: &str) -> Result<Option<InstallationId>> {
        #[derive(Deserialize)]
        struct Installation {
            id: InstallationId,
        }
        let found = self.app.find::<Installation>(&format!("/repos/{name}/installation")).await?;
        Ok(found.map(|installation| installation.id))
    }

    /// An installation's repositories. There are none for one that is deleted or suspended.
    pub async fn repositories_of(
        &self,
        installation: InstallationId,
    ) -> Result<Vec<RepositoryInfo>> {
        match self.installation(installation).await {
            Ok(client) => client.list("/installation/repositories", Some("repositories")).await,
            Err(error) if error.is_out_of_reach() => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}

/// One repository, as its installation reaches it.
#[derive(Clone)]
pub struct Repo {
    pub client: Client,
    /// `OWNER/NAME`.
    pub name: String,
    pub app_id: u64,
}

impl Repo {
    pub fn route(&self, rest: impl std::fmt::Display) -> String {
        format!("/repos/{}/{rest}", self.name)
    }

    pub async fn info(&self) -> Result<RepositoryInfo> {
        self.client.get(&format!("/repos/{}", self.name)).await
    }

    /// A file of up to 1 MB at a commit, or else on the default branch.
    pub async fn file(&self, path: &str, sha: Option<&str>) -> Result<Option<Vec<u8>>> {
        let at = sha.map(|sha| format!("?ref={sha}")).unwrap_or_default();
        let route = self.route(format!("contents/{path}{at}"));
        let Some(entry) = self.client.find::<serde_json::Value>(&route).await? else {
            return Ok(None);
        };
        let content = entry["content"].as_str().filter(|_| entry["encoding"] == "base64");
        let bytes = content.and_then(|text| BASE64_STANDARD.decode(text.replace('\n', "")).ok());
        bytes.map(Some).ok_or_else(|| Error::Refused {
            call: route,
            status: http::StatusCode::UNPROCESSABLE_ENTITY,
            message: "it is a folder or too large".into(),
        })
    }

    /// A user's access. Logins change hands, so the answer counts only if it is about this `user_id`.
    pub async fn permission(&self, login: &str, user_id: GitHubUserId) -> Result<Permission> {
        #[derive(Deserialize)]
        struct Answer {
            permission: String,
            user: Option<super::User>,
        }
        let route = self.route(format!("collaborators/{}/permission", escape(login)));
        let answer = self.client.find::<Answer>(&route).await?;
        let answer = answer.filter(|it| it.user.as_ref().is_none_or(|user| user.id == user_id));
        Ok(match answer.as_ref().map(|answer| answer.permission.as_str()) {
            Some("admin") => Permission::Admin,
            Some("write") => Permission::Write,
            _ => Permission::Read,
        })
    }

    pub async fn is_in_team(&self, organization: &str, team: &str, login: &str) -> Result<bool> {
        let route = format!("/orgs/{organization}/teams/{team}/memberships/{}", escape(login));
        match self.client.get::<serde_json::Value>(&route).await {
            Ok(membership) => Ok(membership["state"] == "active"),
            Err(error) if error.is_out_of_reach() => Ok(false),
            Err(error) => Err(error),
        }
    }
}
