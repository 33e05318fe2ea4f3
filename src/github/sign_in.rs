//! Signing people in, and what they may see.

use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::{Error, GitHub, Listing, Permission, Result, User, escape};
use crate::ids::GitHubRepositoryId;
use crate::outbound;

/// The secrets of one sign-in, which stay in the browser until GitHub sends it back.
pub struct Attempt<'a> {
    pub callback_url: &'a str,
    pub state: &'a str,
    pub verifier: &'a str,
}

/// A repository that both the user and the App can reach.
pub struct Reachable {
    pub id: GitHubRepositoryId,
    pub private: bool,
    pub permission: Permission,
}

impl GitHub {
    fn oauth_client(&self) -> Option<(&str, &SecretString)> {
        self.credentials.client_id.as_deref().zip(self.credentials.client_secret.as_ref())
    }

    /// An Enterprise Server keeps Apps' pages under another path.
    pub fn install_url(&self, slug: &str) -> String {
        let apps = if self.hosts.api.ends_with("/api/v3") { "github-apps" } else { "apps" };
        format!("{}/{apps}/{}/installations/new", self.hosts.web, escape(slug))
    }

    pub fn signs_in(&self) -> bool {
        self.oauth_client().is_some()
    }

    /// `None` for an App without a client id and secret.
    pub fn authorize_url(&self, attempt: &Attempt) -> Option<String> {
        Some(format!(
            "{}/login/oauth/authorize?client_id={}&redirect_uri={}&state={}&code_challenge={}&code_challenge_method=S256",
            self.hosts.web,
            escape(self.oauth_client()?.0),
            escape(attempt.callback_url),
            escape(attempt.state),
            BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(attempt.verifier)),
        ))
    }

    /// The user's token, or `None` if GitHub refuses the code, which it does with status 200.
    pub async fn redeem(
        &self,
        attempt: &Attempt<'_>,
        code: &str,
        timeout: Duration,
    ) -> Result<Option<SecretString>> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: Option<SecretString>,
            error: Option<String>,
        }
        let Some((id, secret)) = self.oauth_client() else { return Ok(None) };
        let form = [
            ("client_id", id),
            ("client_secret", secret.expose_secret()),
            ("code", code),
            ("redirect_uri", attempt.callback_url),
            ("code_verifier", attempt.verifier),
        ];
        let exchange = async {
            let url = format!("{}/login/oauth/access_token", self.hosts.web);
            outbound::client()?
                .post(url)
                .timeout(timeout)
                .header(http::header::ACCEPT, "application/json")
                .form(&form)
                .send()
                .await?
                .error_for_status()?
                .json()
                .await
        };
        let grant: Grant =
            exchange.await.map_err(|error: reqwest::Error| Error::unreached("sign-in", error))?;
        if let Some(error) = &grant.error {
            tracing::warn!(error, "GitHub refused a sign-in");
        }
        Ok(grant.access_token.filter(|_| grant.error.is_none()))
    }

    pub async fn user(&self, token: &SecretString) -> Result<User> {
        self.as_user(token)?.get("/user").await
    }

    pub async fn repositories_of_user(&self, token: &SecretString) -> Result<Listing<Reachable>> {
        let client = self.as_user(token)?;
        let installations: Listing<serde_json::Value> =
            client.list_until("/user/installations", Some("installations"), |_| false).await?;
        let (mut entries, mut needs_single_sign_on) =
            (Vec::new(), installations.needs_single_sign_on);
        for id in installations.entries.iter().filter_map(|it| it["id"].as_i64()) {
            let route = format!("/user/installations/{id}/repositories");
            match client.list_until::<Listed>(&route, Some("repositories"), |_| false).await {
                Ok(listed) => {
                    needs_single_sign_on |= listed.needs_single_sign_on;
                    entries.extend(listed.entries.into_iter().filter_map(Listed::reachable));
                }
                Err(Error::SingleSignOn { .. }) => needs_single_sign_on = true,
                // A suspended installation.
                Err(error) if error.is_out_of_reach() => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Listing { entries, needs_single_sign_on })
    }
}

/// Whatever GitHub leaves out counts against access.
#[derive(Deserialize)]
struct Listed {
    id: GitHubRepositoryId,
    #[serde(default)]
    private: bool,
    #[serde(default)]
    permissions: Permissions,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Permissions {
    admin: bool,
    push: bool,
    pull: bool,
}

impl Listed {
    fn reachable(self) -> Option<Reachable> {
        let permission = match self.permissions {
            Permissions { admin: true, .. } => Permission::Admin,
            Permissions { push: true, .. } => Permission::Write,
            Permissions { pull: true, .. } => Permission::Read,
            _ => return None,
        };
        Some(Reachable { id: self.id, private: self.private, permission })
    }
}
