//! Where a GitHub lives: github.com, a data residency region, or an Enterprise Server.

use url::{Host, Url};

/// Base URLs, without a slash at the end.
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

    /// False if the address alone shows that webhooks cannot arrive. An Enterprise Server may
    /// share a private network with us.
    pub fn can_deliver_to(&self, url: &str) -> bool {
        let is_cloud = self.web == "https://github.com" || self.web.ends_with(".ghe.com");
        match exposure(url) {
            Exposure::Machine => exposure(&self.web) == Exposure::Machine,
            Exposure::Network => !is_cloud,
            Exposure::Internet => true,
        }
    }
}

/// From how far away an address can be reached, at best.
#[derive(PartialEq)]
enum Exposure {
    Machine,
    Network,
    Internet,
}

fn exposure(url: &str) -> Exposure {
    let url = Url::parse(url).ok();
    let (is_machine, is_network) = match url.as_ref().and_then(Url::host) {
        Some(Host::Ipv4(ip)) => {
            (ip.is_loopback() || ip.is_unspecified(), ip.is_private() || ip.is_link_local())
        }
        Some(Host::Ipv6(ip)) => (
            ip.is_loopback() || ip.is_unspecified(),
            ip.is_unique_local() || ip.is_unicast_link_local(),
        ),
        Some(Host::Domain(name)) => {
            let top = name.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
            (top == "localhost", top == name || matches!(top, "local" | "internal"))
        }
        None => (false, false),
    };
    match (is_machine, is_network) {
        (true, _) => Exposure::Machine,
        (_, true) => Exposure::Network,
        _ => Exposure::Internet,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn webhooks_need_an_address_that_github_can_reach() {
        let githubs = ["https://api.github.com", "https://git.example/api/v3", "http://[::1]:81"];
        let githubs = githubs.map(|api| Hosts::from_api_url(&api.parse().unwrap()));
        let cases = [
            ("http://localhost:8080", [false, false, true]),
            ("http://127.0.0.1:8080", [false, false, true]),
            ("http://[::1]:8080", [false, false, true]),
            ("http://10.1.2.3", [false, true, true]),
            ("http://plancause:8080", [false, true, true]),
            ("https://plancause.corp.internal", [false, true, true]),
            ("https://plancause.example.com", [true, true, true]),
        ];
        for (url, expected) in cases {
            assert_eq!(githubs.each_ref().map(|it| it.can_deliver_to(url)), expected, "{url}");
        }
    }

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
