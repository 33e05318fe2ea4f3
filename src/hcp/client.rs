//! Calls to the configured HCP Terraform or Terraform Enterprise host, and to no other.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::{Response, StatusCode};
use url::{Origin, Url};

use super::{Task, TaskResult};
use crate::outbound;

const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is not the configured HCP Terraform host")]
    ForeignHost(String),
    #[error("the run has no plan")]
    NoPlan,
    #[error("the request has no link to the configuration")]
    NoConfiguration,
    #[error("the download is not ready")]
    NotReady,
    #[error("the download is over {0} bytes")]
    TooLarge(usize),
    #[error("HCP Terraform answered {0}")]
    Answered(StatusCode),
    #[error("HCP Terraform could not be reached: {0}")]
    Unreachable(reqwest::Error),
}

impl Error {
    /// Whether another try may succeed.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::NotReady | Self::Unreachable(_) => true,
            Self::Answered(status) => {
                status.is_server_error() || *status == StatusCode::TOO_MANY_REQUESTS
            }
            Self::ForeignHost(_) | Self::NoPlan | Self::NoConfiguration | Self::TooLarge(_) => {
                false
            }
        }
    }
}

impl From<reqwest::Error> for Error {
    /// A download link is a credential, so it stays out of logs.
    fn from(error: reqwest::Error) -> Self {
        Self::Unreachable(error.without_url())
    }
}

pub struct Hcp {
    http: &'static reqwest::Client,
    api: Origin,
    storage: Origin,
}

impl Hcp {
    /// `storage` is the one other host to which a download may be redirected.
    pub fn new(api: &Url, storage: &Url) -> Result<Self, Error> {
        Ok(Self { http: outbound::client()?, api: api.origin(), storage: storage.origin() })
    }

    /// Refuses a task that would have us call anywhere else.
    pub fn admit(&self, task: &Task) -> Result<(), Error> {
        let mut urls = task.plan_json_api_url.iter().chain([&task.task_result_callback_url]);
        urls.find(|url| url.origin() != self.api).map_or(Ok(()), |url| Err(foreign(url)))
    }

    /// The reply whose body is the plan's JSON, secrets and all.
    pub async fn plan(&self, task: &Task) -> Result<Response, Error> {
        self.download(task, task.plan_json_api_url.clone().ok_or(Error::NoPlan)?).await
    }

    /// The reply whose body is the archive of the files that the run planned.
    pub async fn configuration(&self, task: &Task) -> Result<Response, Error> {
        let url = task.configuration_version_download_url.as_deref().and_then(|it| it.parse().ok());
        self.download(task, url.ok_or(Error::NoConfiguration)?).await
    }

    /// The token goes to the API's host alone, and never along a redirect.
    async fn download(&self, task: &Task, url: Url) -> Result<Response, Error> {
        if url.origin() != self.api {
            return Err(foreign(&url));
        }
        let mut response =
            self.http.get(url).timeout(TIMEOUT).bearer_auth(&task.access_token).send().await?;
        if let Some(link) = redirection(&response) {
            if ![&self.api, &self.storage].contains(&&link.origin()) {
                return Err(foreign(&link));
            }
            response = self.http.get(link).timeout(TIMEOUT).send().await?;
        }
        match response.status() {
            StatusCode::OK => Ok(response),
            StatusCode::NO_CONTENT => Err(Error::NotReady),
            status => Err(Error::Answered(status)),
        }
    }

    pub async fn report(&self, task: &Task, result: &TaskResult) -> Result<(), Error> {
        self.admit(task)?;
        let request = self.http.patch(task.task_result_callback_url.clone()).timeout(TIMEOUT);
        let request = request
            .bearer_auth(&task.access_token)
            .header(CONTENT_TYPE, "application/vnd.api+json");
        match request.json(&result.document(task.takes_outcomes())).send().await?.status() {
            status if status.is_success() => Ok(()),
            status => Err(Error::Answered(status)),
        }
    }
}

fn redirection(response: &Response) -> Option<Url> {
    response.url().join(outbound::location(response)?).ok()
}

fn foreign(url: &Url) -> Error {
    Error::ForeignHost(url.origin().ascii_serialization())
}
