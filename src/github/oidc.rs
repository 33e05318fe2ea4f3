//! The identity tokens that GitHub Actions gives to a job.

use std::time::{Duration, Instant};

use jsonwebtoken::jwk::JwkSet;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde::Deserialize;
use tokio::sync::Mutex;

use super::{Error, Result};
use crate::ids::PullNumber;
use crate::outbound;

/// Anybody can send an unknown key id, and must not make us fetch the keys each time.
const MIN_KEY_LIFE: Duration = Duration::from_secs(10);
const MAX_KEY_LIFE: Duration = Duration::from_secs(3600);

/// What a token says about its job. GitHub writes the ids as text.
#[derive(Debug, Clone, Deserialize)]
pub struct Claims {
    pub repository: String,
    pub repository_id: String,
    pub event_name: String,
    #[serde(rename = "ref")]
    pub git_ref: String,
    /// On `pull_request`, a temporary merge commit.
    pub sha: String,
    pub run_id: String,
    pub run_attempt: String,
    /// `OWNER/NAME/PATH@REF`.
    #[serde(default)]
    workflow_ref: String,
    /// Empty outside a pull request.
    #[serde(default)]
    base_ref: String,
}

impl Claims {
    /// The same text as [`super::Run::workflow`] gives for the run.
    pub fn workflow(&self) -> String {
        let path = self.workflow_ref.splitn(3, '/').nth(2).unwrap_or_default();
        super::actions::workflow(path, &self.event_name)
    }

    /// The branch that the pull request aimed at when the run began.
    pub fn base(&self) -> Option<&str> {
        let branch = self.base_ref.strip_prefix("refs/heads/").unwrap_or(&self.base_ref);
        Some(branch).filter(|branch| !branch.is_empty())
    }

    pub fn pull_request(&self) -> Option<PullNumber> {
        self.git_ref.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok()
    }
}

pub struct OidcVerifier {
    issuer: String,
    validation: Validation,
    timeout: Duration,
    keys: Mutex<Option<(Instant, Option<JwkSet>)>>,
}

impl OidcVerifier {
    pub fn new(issuer: &str, audience: &str, timeout: Duration) -> Self {
        let mut validation = Validation::new(Algorithm::RS256);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[issuer]);
        validation.set_audience(&[audience, &format!("{audience}/")]);
        validation.validate_nbf = true;
        Self { issuer: issuer.into(), validation, timeout, keys: Mutex::default() }
    }

    /// The inner error says what is wrong with the token.
    pub async fn verify(&self, token: &str) -> Result<std::result::Result<Claims, String>> {
        let Some(key_id) = jsonwebtoken::decode_header(token).ok().and_then(|header| header.kid)
        else {
            return Ok(Err("it names no key".into()));
        };
        let Some(key) = self.key(&key_id).await? else {
            return Ok(Err(format!("{} has no such key", self.issuer)));
        };
        let decoded = jsonwebtoken::decode(token, &key, &self.validation);
        Ok(decoded.map(|decoded| decoded.claims).map_err(|error| error.to_string()))
    }

    async fn key(&self, id: &str) -> Result<Option<DecodingKey>> {
        let mut cache = self.keys.lock().await;
        let is_current = cache.as_ref().is_some_and(|(fetched, keys)| {
            let is_known = keys.as_ref().is_some_and(|keys| keys.find(id).is_some());
            fetched.elapsed() < if is_known { MAX_KEY_LIFE } else { MIN_KEY_LIFE }
        });
        if !is_current {
            let fetched = self.fetch_keys().await;
            let fetched =
                fetched.inspect_err(|error| tracing::warn!("no OIDC keys: {error:#}")).ok();
            let old = cache.take().and_then(|(_, keys)| keys);
            *cache = Some((Instant::now(), fetched.or(old)));
        }
        let keys = cache.as_ref().and_then(|(_, keys)| keys.as_ref());
        let keys =
            keys.ok_or_else(|| Error::unanswered(&self.issuer, "its keys are out of reach"))?;
        Ok(keys.find(id).and_then(|key| DecodingKey::from_jwk(key).ok()))
    }

    async fn fetch_keys(&self) -> anyhow::Result<JwkSet> {
        #[derive(Deserialize)]
        struct Discovery {
            jwks_uri: String,
        }
        let get = async |url: String| outbound::fetch(&url, self.timeout).await;
        let discovery = get(format!("{}/.well-known/openid-configuration", self.issuer)).await?;
        Ok(get(discovery.json::<Discovery>().await?.jwks_uri).await?.json().await?)
    }
}
