//! The HTTP client for every request that plancause makes. It obeys `HTTPS_PROXY` and its kin.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest::header::LOCATION;
use reqwest::redirect::Policy;
use reqwest::{Client, Response};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REDIRECTS: usize = 10;

/// Each request sets its own deadline, and none follows a redirect: one may tell of a renamed
/// repository, lead away from a token's host, or lead to a proxy's sign-in page, which is no answer.
/// The client is made on first use, since that reads the system's certificates.
pub fn client() -> reqwest::Result<&'static Client> {
    static CLIENT: OnceLock<Client> = OnceLock::new();
    if let Some(client) = CLIENT.get() {
        return Ok(client);
    }
    let client = Client::builder()
        .user_agent(concat!("plancause/", env!("CARGO_PKG_VERSION")))
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .build()?;
    Ok(CLIENT.get_or_init(|| client))
}

/// Gets what needs no token, and so may be followed wherever it leads. `timeout` holds for each
/// request, with its body. Errors leave out the URL, which may hold a credential.
pub async fn fetch(url: &str, timeout: Duration) -> anyhow::Result<Response> {
    let mut url = Url::parse(url)?;
    for _ in 0..=MAX_REDIRECTS {
        let sent = client()?.get(url.clone()).timeout(timeout).send().await;
        let response = sent.and_then(Response::error_for_status).map_err(|it| it.without_url())?;
        let Some(location) = location(&response) else { return Ok(response) };
        let mut next = url.join(location)?;
        // A mirror's password goes along within its own host.
        if next.origin() == url.origin() && next.username().is_empty() {
            _ = (next.set_username(url.username()), next.set_password(url.password()));
        }
        url = next;
    }
    anyhow::bail!("it redirects over {MAX_REDIRECTS} times")
}

/// Where a redirect leads.
pub fn location(response: &Response) -> Option<&str> {
    response.headers().get(LOCATION).filter(|_| response.status().is_redirection())?.to_str().ok()
}
