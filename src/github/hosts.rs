//! Where a GitHub lives: github.com, a data residency region, or an Enterprise Server.

use url::Url;

/// None ends in a slash.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hosts {
    pub api: String,
    pub web: String,
    pub oidc_issuer: String,
}

impl Hosts {
    pub fn from_api_url(api: &Url) -> Self {
        let origin = api.origin().ascii_serialization();
        let cloud = api.host_str().and_then(|host| host.strip_prefix("api."));
        let (web, oidc_issuer) = match cloud {
            Some(host @ "github.com") => {
                (format!("https://{host}"), "https://token.actions.githubusercontent.com".into())
            }
            Some(host) if host.ends_with(".ghe.com") => {
                (format!("https://{host}"), format!("https://token.actions.{host}"))
            }
            _ => (origin.clone(), format!("{origin}/_services/token")),
        };
        Self { api: api.as_str().trim_end_matches('/').into(), web, oidc_issuer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_url_gives_the_other_hosts() {
        let cases = [
            [
                "https://api.github.com",
                "https://github.com",
                "https://token.actions.githubusercontent.com",
            ],
            [
                "https://api.acme.ghe.com",
                "https://acme.ghe.com",
                "https://token.actions.acme.ghe.com",
            ],
            [
                "https://git.example/api/v3",
                "https://git.example",
                "https://git.example/_services/token",
            ],
        ];
        for [api, web, issuer] in cases {
            let expected = Hosts { api: api.into(), web: web.into(), oidc_issuer: issuer.into() };
            assert_eq!(Hosts::from_api_url(&format!("{api}/").parse().unwrap()), expected);
        }
    }
}
