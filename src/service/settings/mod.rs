//! Everything that the operator can set. Each setting is declared once, with its option and its
//! environment variable.

mod database;
mod hcp;
mod values;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use clap::{Args, value_parser};
use secrecy::SecretString;
use url::Url;

pub use self::database::DatabaseSettings;
use self::hcp::HcpSettings;
pub(super) use self::values::given;
use self::values::{web_url, without_slash};
use crate::github::{Credentials, Hosts};

#[derive(Debug, Clone, Args)]
pub struct Settings {
    /// Address to listen on
    #[arg(long, env = "PLANCAUSE_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: String,
    /// Set by `plancause demo`, whose database other commands do not find.
    #[arg(skip)]
    pub is_demo: bool,
    /// Where people and GitHub reach this server [default: the listening address]
    #[arg(long, env = "PLANCAUSE_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    pub public_url: Option<Url>,
    /// 32 or more random characters that encrypt stored credentials [default: a file beside the private Postgres]
    #[arg(long, env = "PLANCAUSE_SECRET_KEY", hide_env_values = true, value_name = "TEXT")]
    pub secret_key: Option<SecretString>,
    /// Remove plans after this many days [default: keep them]
    #[arg(long, env = "PLANCAUSE_RETENTION_DAYS", value_name = "DAYS")]
    #[arg(value_parser = value_parser!(u32).range(1..=36_500))]
    pub retention_days: Option<u32>,
    /// Write the log as JSON lines
    #[arg(long, env = "PLANCAUSE_LOG_JSON")]
    pub log_json: bool,

    /// Largest upload, after decompression
    #[arg(long, env = "PLANCAUSE_MAX_PLAN_MIB", value_name = "MIB", default_value_t = 512)]
    #[arg(help_heading = "Limits", value_parser = value_parser!(u32).range(1..=2048))]
    pub max_plan_mib: u32,
    /// Uploads received at once, and again plans reviewed at once. A larger one runs alone
    #[arg(long, env = "PLANCAUSE_MAX_IN_FLIGHT_MIB", value_name = "MIB", default_value_t = 512)]
    #[arg(help_heading = "Limits", value_parser = value_parser!(u32).range(1..=1 << 20))]
    pub max_in_flight_mib: u32,
    /// Requests a minute for each token
    #[arg(long, env = "PLANCAUSE_UPLOADS_A_MINUTE", value_name = "N", default_value = "60000")]
    #[arg(help_heading = "Limits")]
    pub uploads_a_minute: NonZeroU32,
    /// How long a client may stay silent, and how long an upload waits for room
    #[arg(long, env = "PLANCAUSE_CLIENT_TIMEOUT", value_name = "SECONDS", default_value_t = 30)]
    #[arg(help_heading = "Limits", value_parser = value_parser!(u64).range(1..=3600))]
    pub client_timeout: u64,

    #[command(flatten)]
    pub database: DatabaseSettings,
    #[command(flatten)]
    pub github: GitHubSettings,
    #[command(flatten)]
    pub hcp: HcpSettings,
}

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "GitHub App")]
pub struct GitHubSettings {
    /// The App's id. It takes the place of an App made on the set-up page
    #[arg(
        long,
        env = "PLANCAUSE_GITHUB_APP_ID",
        value_name = "ID",
        requires = "github_private_key"
    )]
    pub github_app_id: Option<u64>,
    /// Its private key, as PEM text
    #[arg(long, env = "PLANCAUSE_GITHUB_PRIVATE_KEY", hide_env_values = true, value_name = "PEM")]
    #[arg(requires = "github_app_id", allow_hyphen_values = true)]
    pub github_private_key: Option<SecretString>,
    /// Without it, every delivery is refused
    #[arg(
        long,
        env = "PLANCAUSE_GITHUB_WEBHOOK_SECRET",
        hide_env_values = true,
        value_name = "TEXT"
    )]
    pub github_webhook_secret: Option<SecretString>,
    /// For signing in with GitHub
    #[arg(long, env = "PLANCAUSE_GITHUB_CLIENT_ID", value_name = "ID")]
    pub github_client_id: Option<String>,
    /// For signing in with GitHub
    #[arg(
        long,
        env = "PLANCAUSE_GITHUB_CLIENT_SECRET",
        hide_env_values = true,
        value_name = "TEXT"
    )]
    pub github_client_secret: Option<SecretString>,
    /// For an Enterprise Server, https://HOST/api/v3
    #[arg(long, env = "PLANCAUSE_GITHUB_API_URL", value_name = "URL", value_parser = web_url)]
    #[arg(default_value = "https://api.github.com")]
    pub github_api_url: Url,
    /// GitHub's pages [default: follows from the API's URL]
    #[arg(long, env = "PLANCAUSE_GITHUB_WEB_URL", value_name = "URL", value_parser = web_url)]
    pub github_web_url: Option<Url>,
    /// Issuer of GitHub Actions' OIDC tokens [default: follows from the API's URL]
    #[arg(long, env = "PLANCAUSE_GITHUB_OIDC_ISSUER", value_name = "URL", value_parser = web_url)]
    pub github_oidc_issuer: Option<Url>,
    /// How long one call to GitHub may take
    #[arg(long, env = "PLANCAUSE_GITHUB_TIMEOUT", value_name = "SECONDS", default_value_t = 20)]
    #[arg(value_parser = value_parser!(u64).range(1..=600))]
    pub github_timeout: u64,
}

impl Settings {
    pub fn max_plan_bytes(&self) -> usize {
        (self.max_plan_mib as usize) << 20
    }

    pub fn client_timeout(&self) -> Duration {
        Duration::from_secs(self.client_timeout)
    }

    pub fn github_timeout(&self) -> Duration {
        Duration::from_secs(self.github.github_timeout)
    }

    pub(super) fn max_bytes_in_flight(&self) -> usize {
        (self.max_in_flight_mib as usize) << 20
    }

    pub fn public_url(&self, listening: SocketAddr) -> String {
        match &self.public_url {
            Some(url) => without_slash(url),
            None if listening.ip().is_unspecified() => {
                format!("http://localhost:{}", listening.port())
            }
            None => format!("http://{listening}"),
        }
    }

    pub fn hosts(&self) -> Hosts {
        let Hosts { api, web, oidc_issuer } = Hosts::from_api_url(&self.github.github_api_url);
        let web = self.github.github_web_url.as_ref().map_or(web, without_slash);
        let oidc_issuer =
            self.github.github_oidc_issuer.as_ref().map_or(oidc_issuer, without_slash);
        Hosts { api, web, oidc_issuer }
    }

    pub(super) fn credentials(&self) -> Option<Credentials> {
        let github = &self.github;
        Some(Credentials {
            id: github.github_app_id?,
            slug: None,
            pem: github.github_private_key.clone()?,
            webhook_secret: given(&github.github_webhook_secret).cloned(),
            client_id: github.github_client_id.clone().filter(|id| !id.is_empty()),
            client_secret: given(&github.github_client_secret).cloned(),
        })
    }
}
