//! The settings of HCP Terraform's run task.

use clap::Args;
use secrecy::SecretString;
use url::Url;

use super::values::{given, web_url};
use crate::hcp::{self, Hcp};

#[derive(Debug, Clone, Args)]
#[command(next_help_heading = "HCP Terraform run task")]
pub struct HcpSettings {
    /// The run task's HMAC key. Without it, every request is refused
    #[arg(long, env = "PLANCAUSE_HCP_HMAC_KEY", hide_env_values = true, value_name = "TEXT")]
    pub hcp_hmac_key: Option<SecretString>,
    /// The only host that is called: HCP Terraform, or your Terraform Enterprise
    #[arg(long, env = "PLANCAUSE_HCP_URL", value_name = "URL", value_parser = web_url)]
    #[arg(default_value = HCP_TERRAFORM)]
    hcp_url: Url,
    /// A second host, to which the first may redirect a download [default: HCP Terraform's own, or none]
    #[arg(long, env = "PLANCAUSE_HCP_STORAGE_URL", value_name = "URL", value_parser = web_url)]
    hcp_storage_url: Option<Url>,
}

const HCP_TERRAFORM: &str = "https://app.terraform.io/";
const HCP_TERRAFORM_STORAGE: &str = "https://archivist.terraform.io/";

impl HcpSettings {
    pub fn is_on(&self) -> bool {
        given(&self.hcp_hmac_key).is_some()
    }

    pub(in crate::service) fn client(&self) -> Result<Hcp, hcp::Error> {
        let storage = match &self.hcp_storage_url {
            Some(url) => url.clone(),
            None if self.hcp_url.as_str() == HCP_TERRAFORM => {
                HCP_TERRAFORM_STORAGE.parse().expect("a URL")
            }
            None => self.hcp_url.clone(),
        };
        Hcp::new(&self.hcp_url, &storage)
    }
}
