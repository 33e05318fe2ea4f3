//! Calls through octocrab, each under a deadline and none repeated: the job queue does that.

use std::sync::Arc;
use std::time::Duration;

use http::{Method, StatusCode, header};
use http_body_util::BodyExt;
use octocrab::models::AppId;
use octocrab::{EncodingKey, Octocrab};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::single_sign_on;
use super::reply::{Reply, ReplyCache};
use super::{Error, Hosts, Result};
use crate::outbound;

const PAGE_SIZE: usize = 100;

/// Makes any text one segment of a path or one value of a query.
pub fn escape(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

pub struct Listing<T> {
    pub entries: Vec<T>,
    /// GitHub has left out an organisation that wants its single sign-on first.
    pub needs_single_sign_on: bool,
}

#[derive(Clone)]
pub struct Client {
    octocrab: Arc<Octocrab>,
    timeout: Duration,
    cache: Arc<ReplyCache>,
}

impl Client {
    /// The API, signed as the App if one is given.
    pub(super) fn open(
        hosts: &Hosts,
        app: Option<(AppId, EncodingKey)>,
        timeout: Duration,
    ) -> anyhow::Result<Self> {
        let mut builder = Octocrab::builder().base_uri(hosts.api.as_str())?;
        if let Some((id, key)) = app {
            builder = builder.app(id, key);
        }
        Ok(Self::new(builder.build_with_reqwest(outbound::client()?.clone())?, timeout))
    }

    fn new(octocrab: Octocrab, timeout: Duration) -> Self {
        Self { octocrab: Arc::new(octocrab), timeout, cache: Arc::default() }
    }

    pub(super) fn derive(
        &self,
        make: impl FnOnce(&Octocrab) -> octocrab::Result<Octocrab>,
    ) -> Result<Self> {
        let octocrab = make(&self.octocrab).map_err(|error| Error::unanswered("sign-in", error))?;
        Ok(Self::new(octocrab, self.timeout))
    }

    pub(super) async fn renew_token(&self) -> Result<()> {
        let call = "the request for an installation token";
        self.in_time(call, self.octocrab.installation_token()).await.map(drop)
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        let reply = self.send(Method::GET, route, None).await?;
        self.cache.keep(&reply);
        reply.parse()
    }

    /// `None` for 404.
    pub async fn find<T: DeserializeOwned>(&self, route: &str) -> Result<Option<T>> {
        match self.get(route).await {
            Err(error) if error.status() == Some(StatusCode::NOT_FOUND) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Every page of a list. Some routes wrap the list in an object, under `key`.
    pub async fn list<T: DeserializeOwned>(
        &self,
        route: &str,
        key: Option<&str>,
    ) -> Result<Vec<T>> {
        Ok(self.list_until(route, key, |_| false).await?.entries)
    }

    /// As [`Self::list`], up to the page whose last entry `is_enough`.
    pub async fn list_until<T: DeserializeOwned>(
        &self,
        route: &str,
        key: Option<&str>,
        is_enough: impl Fn(&T) -> bool,
    ) -> Result<Listing<T>> {
        let (mut all, mut needs_single_sign_on) = (Vec::<T>::new(), false);
        let joint = if route.contains('?') { '&' } else { '?' };
        let mut next = Some(format!("{route}{joint}per_page={PAGE_SIZE}"));
        while let Some(route) = next.take() {
            let reply = self.send(Method::GET, &route, None).await?;
            let page: Value = reply.parse()?;
            let entries = Vec::deserialize(key.map_or(&page, |key| &page[key]));
            let entries = entries.map_err(|error| Error::unanswered(&reply.call, error))?;
            // A full page can stay the same while another appears behind it.
            if entries.len() < PAGE_SIZE {
                self.cache.keep(&reply);
            }
            all.extend(entries);
            needs_single_sign_on |= single_sign_on(&reply.headers, "partial-results").is_some();
            next = reply.next_page().filter(|_| !all.last().is_none_or(&is_enough));
        }
        Ok(Listing { entries: all, needs_single_sign_on })
    }

    pub async fn write(&self, method: Method, route: &str, body: Option<&Value>) -> Result<()> {
        self.send(method, route, body).await.map(drop)
    }

    /// 302 counts as an answer, because that is how a download is offered.
    pub(super) async fn send(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
    ) -> Result<Reply> {
        let call = format!("{method} {route}");
        let known = self.cache.get(&call);
        let exchange = async {
            let mut request = http::Request::builder().method(method).uri(route);
            request = request.header(header::ACCEPT, "application/vnd.github+json");
            if let Some(known) = &known {
                request = request.header(header::IF_NONE_MATCH, &known.headers[header::ETAG]);
            }
            let response =
                self.octocrab.execute(self.octocrab.build_request(request, body)?).await?;
            let response = match (response.status(), known) {
                (StatusCode::NOT_MODIFIED, Some(known)) => return Ok(known),
                (StatusCode::FOUND, _) => response,
                _ => octocrab::map_github_error(response).await?,
            };
            let (parts, body) = response.into_parts();
            Ok(Reply {
                call: call.clone(),
                headers: parts.headers,
                body: body.collect().await?.to_bytes(),
            })
        };
        self.in_time(&call, exchange).await
    }

    async fn in_time<T>(
        &self,
        call: &str,
        work: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<T> {
        metrics::counter!("plancause_github_requests_total").increment(1);
        match tokio::time::timeout(self.timeout, work).await {
            Ok(outcome) => outcome.map_err(|error| Error::from_octocrab(call, error)),
            Err(_) => Err(Error::unanswered(call, format!("none in {} s", self.timeout.as_secs()))),
        }
    }
}
