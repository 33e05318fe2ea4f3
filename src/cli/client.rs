//! A pipeline's side of the API: credentials, compression and retries.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use clap::Args;
use indicatif::ProgressBar;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, LOCATION, RETRY_AFTER};
use reqwest::multipart::{Form, Part};
use reqwest::{RequestBuilder, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::ci::variable;
use crate::outbound;
use crate::plan::Plan;
use crate::review::prose::visible;

const TIMEOUT: Duration = Duration::from_secs(300);
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// Escaped, this still fits the 8 KiB that proxies allow a URL.
const MAX_QUERY_VALUE_BYTES: usize = 2000;

#[derive(Debug, Args)]
#[command(next_help_heading = "Server")]
pub struct ServerOptions {
    /// Where plancause is served
    #[arg(long, env = "PLANCAUSE_URL")]
    url: Option<String>,
    /// An upload token. GitHub Actions needs none, given `id-token: write`
    #[arg(long, env = "PLANCAUSE_TOKEN", hide_env_values = true)]
    token: Option<SecretString>,
    /// How often to try again when the server is unreachable or busy
    #[arg(long, env = "PLANCAUSE_RETRIES", default_value_t = 5, value_name = "COUNT")]
    retries: u8,
}

fn web_address(text: Option<&str>) -> Result<Url> {
    let url = text.and_then(|text| Url::parse(text.trim()).ok());
    url.filter(|url| matches!(url.scheme(), "http" | "https")).context(
        "set PLANCAUSE_URL to where plancause is served, such as https://plancause.example.com",
    )
}

/// A failure after which another try may succeed.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Transient {
    message: String,
    retry_after: Option<Duration>,
}

impl From<reqwest::Error> for Transient {
    fn from(error: reqwest::Error) -> Self {
        Self { message: format!("{:#}", anyhow!(error.without_url())), retry_after: None }
    }
}

enum Credential {
    Token(SecretString),
    /// Where GitHub Actions hands out OIDC tokens. They last minutes, so each request gets its own.
    Actions {
        url: Url,
        bearer: SecretString,
    },
}

pub struct Client {
    http: &'static reqwest::Client,
    /// Without a trailing slash. It is the OIDC audience too.
    base: String,
    credential: Credential,
    retries: u8,
    /// Drawn on a terminal only.
    pub progress: ProgressBar,
}

impl ServerOptions {
    pub fn client(self) -> Result<Client> {
        let url = web_address(self.url.as_deref())?;
        let base = url.as_str().trim_end_matches('/').into();
        let token = self.token.as_ref().map(|token| token.expose_secret().trim());
        let oidc = variable("ACTIONS_ID_TOKEN_REQUEST_URL")
            .zip(variable("ACTIONS_ID_TOKEN_REQUEST_TOKEN"));
        let credential = match (token.filter(|token| !token.is_empty()), oidc) {
            (Some(token), _) => {
                let is_plain = token.bytes().all(|byte| byte.is_ascii_graphic());
                ensure!(is_plain, "PLANCAUSE_TOKEN holds more than a token: copy it again");
                Credential::Token(token.into())
            }
            (None, Some((url, bearer))) => {
                Credential::Actions { url: url.parse()?, bearer: bearer.into() }
            }
            (None, None) if variable("GITHUB_ACTIONS").is_some() => bail!(
                "this job has no OIDC token: give it `permissions: id-token: write`, or set \
                 PLANCAUSE_TOKEN. A fork gets neither, so keep what --out writes as an artifact"
            ),
            (None, None) => {
                bail!(
                    "set PLANCAUSE_TOKEN; `plancause token create --repo OWNER/NAME` on the server makes one"
                )
            }
        };
        let progress = ProgressBar::new_spinner();
        progress.enable_steady_tick(Duration::from_millis(120));
        let http = outbound::client().context("cannot set up an HTTP client")?;
        Ok(Client { http, base, credential, retries: self.retries, progress })
    }
}

/// The redacted plan as it is sent.
pub fn pack(plan: &Plan) -> Result<Bytes> {
    let mut encoder = zstd::Encoder::new(Vec::new(), zstd::DEFAULT_COMPRESSION_LEVEL)?;
    plan.write(&mut encoder)?;
    Ok(encoder.finish()?.into())
}

impl Client {
    /// Safe to repeat: the server takes equal bytes for one plan. `expected` names the commit's
    /// workspaces, or is empty.
    pub async fn send<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, String)],
        packed: Bytes,
        expected: &str,
    ) -> Result<T> {
        let request = || {
            let request = self.http.post(format!("{}{path}", self.base)).query(query);
            if expected.len() > MAX_QUERY_VALUE_BYTES {
                let form = Form::new().text("expect", expected.to_owned());
                return request.multipart(form.part("plan", Part::stream(packed.clone())));
            }
            request
                .query((!expected.is_empty()).then_some(("expect", expected)).as_slice())
                .header(CONTENT_TYPE, "application/json")
                .header(CONTENT_ENCODING, "zstd")
                .body(packed.clone())
        };
        self.with_retries(request).await
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.with_retries(|| self.http.get(format!("{}{path}", self.base))).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        self.with_retries(|| self.http.post(format!("{}{path}", self.base)).json(body)).await
    }

    /// Says something on standard error without tearing the spinner.
    pub fn warn(&self, message: &str) {
        self.progress.suspend(|| eprintln!("{message}"));
    }

    async fn with_retries<T: DeserializeOwned>(
        &self,
        request: impl Fn() -> RequestBuilder,
    ) -> Result<T> {
        let mut backoff = Duration::from_secs(1);
        for _ in 0..self.retries {
            let error = match self.attempt(request()).await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            let Some(transient) = error.downcast_ref::<Transient>() else { return Err(error) };
            let pause = transient.retry_after.unwrap_or(backoff).min(MAX_PAUSE);
            self.warn(&format!("{error:#}; trying again in {} s", pause.as_secs()));
            tokio::time::sleep(pause).await;
            backoff = backoff.saturating_mul(2);
        }
        self.attempt(request()).await
    }

    async fn attempt<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let token = self.token().await.context("cannot get an OIDC token from GitHub Actions")?;
        answer(request.bearer_auth(token.expose_secret())).await.with_context(|| self.base.clone())
    }

    async fn token(&self) -> Result<SecretString> {
        #[derive(Deserialize)]
        struct Issued {
            value: SecretString,
        }
        match &self.credential {
            Credential::Token(token) => Ok(token.clone()),
            Credential::Actions { url, bearer } => {
                let request = self.http.get(url.clone()).query(&[("audience", &self.base)]);
                Ok(answer::<Issued>(request.bearer_auth(bearer.expose_secret())).await?.value)
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

async fn answer<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let response = request.timeout(TIMEOUT).send().await.map_err(Transient::from)?;
    if !response.status().is_success() {
        return Err(error_in(response).await);
    }
    let body = response.bytes().await.map_err(Transient::from)?;
    serde_json::from_slice(&body).context("the answer is not one that this release understands")
}

/// The error that a reply stands for, which is [`Transient`] if the server is busy or failing.
async fn error_in(response: Response) -> anyhow::Error {
    #[derive(Deserialize)]
    struct Problem {
        detail: String,
    }
    let status = response.status();
    let header = |name| response.headers().get(name)?.to_str().ok().map(String::from);
    let retry_after =
        header(RETRY_AFTER).and_then(|seconds| seconds.parse().ok()).map(Duration::from_secs);
    let moved = header(LOCATION).map(|place| format!("it points to {place}; check PLANCAUSE_URL"));
    let detail = response.json::<Problem>().await.ok().map(|problem| problem.detail).or(moved);
    let message = match detail {
        Some(detail) => format!("answered {status}: {}", visible(&detail)),
        None => format!("answered {status}"),
    };
    let is_busy = matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT);
    if is_busy || status.is_server_error() {
        Transient { message, retry_after }.into()
    } else {
        anyhow!(message)
    }
}
