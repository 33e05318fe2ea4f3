//! Reading the value of one setting.

use secrecy::{ExposeSecret, SecretString};
use url::Url;

pub fn web_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("give a URL that starts with https:// or http://")
}

pub fn without_slash(url: &Url) -> String {
    url.as_str().trim_end_matches('/').into()
}

/// The secret, unless it is empty. Compose files and charts pass a setting that was left out as
/// empty text.
pub fn given(secret: &Option<SecretString>) -> Option<&SecretString> {
    secret.as_ref().filter(|secret| !secret.expose_secret().is_empty())
}
