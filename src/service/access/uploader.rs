//! Who is calling the API: a token's holder, or a GitHub Actions job.

use std::sync::Arc;

use governor::clock::{Clock, DefaultClock};
use governor::{DefaultKeyedRateLimiter, Quota};

use super::administration::TOKEN_PREFIX;
use crate::github::{Claims, OidcVerifier};
use crate::ids::{GitHubRepositoryId, TokenId};
use crate::service::error::{Error, Result};
use crate::service::installations::Installations;
use crate::service::links::Links;
use crate::service::settings::Settings;
use crate::service::vault::digest;
use crate::store::{PlanContext, Repository, Store};
use crate::verdict::PlanOrigin;

/// These run the default branch's workflow, which is trusted to say what it has checked out.
const EVENTS_ON_DEFAULT_BRANCH: [&str; 3] =
    ["pull_request_target", "workflow_run", "issue_comment"];

/// May send and read one repository's plans, and can never approve.
#[derive(Debug, Clone)]
pub struct Uploader {
    pub repository: Repository,
    job: Option<Claims>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Identity {
    Token(TokenId),
    Actions(GitHubRepositoryId),
}

impl Uploader {
    /// Refuses the name of any other repository.
    pub fn check_repository(&self, name: &str) -> Result<()> {
        if name.eq_ignore_ascii_case(&self.repository.name) {
            return Ok(());
        }
        Err(Error::Forbidden(format!("this token is for {}", self.repository.name)))
    }
}

#[derive(Clone)]
pub struct Uploaders {
    store: Store,
    settings: Arc<Settings>,
    links: Links,
    installations: Installations,
    oidc: Arc<OidcVerifier>,
    rate: Arc<DefaultKeyedRateLimiter<Identity>>,
}

impl Uploaders {
    pub fn new(
        store: Store,
        settings: Arc<Settings>,
        links: Links,
        installations: Installations,
    ) -> Self {
        let issuer = settings.hosts().oidc_issuer;
        let oidc = OidcVerifier::new(&issuer, links.public_url(), settings.github_timeout());
        let rate = DefaultKeyedRateLimiter::keyed(Quota::per_minute(settings.uploads_a_minute));
        Self { store, settings, links, installations, oidc: Arc::new(oidc), rate: Arc::new(rate) }
    }

    /// Drops the request counts of callers who have gone quiet.
    pub fn forget_idle(&self) {
        self.rate.retain_recent();
    }

    pub async fn authenticate(&self, bearer: &str) -> Result<Uploader> {
        if !bearer.starts_with(TOKEN_PREFIX) && bearer.split('.').count() == 3 {
            return self.authenticate_job(bearer).await;
        }
        let holder = self.store.use_token(&digest(bearer)).await?;
        let (id, repository) =
            holder.ok_or_else(|| Error::Unauthorized("this token is unknown or revoked".into()))?;
        self.count_request(Identity::Token(id))?;
        Ok(Uploader { repository, job: None })
    }

    /// Checks the OIDC token of a GitHub Actions job. Every repository on GitHub can get one for
    /// our audience, so only those count on which the App is installed.
    async fn authenticate_job(&self, jwt: &str) -> Result<Uploader> {
        let refuse = |why: &str| Error::Unauthorized(format!("the OIDC token is refused: {why}"));
        if self.installations.github().await?.is_none() {
            return Err(refuse("this server has no GitHub App"));
        }
        let claims = self.oidc.verify(jwt).await?.map_err(|why| {
            let (issuer, audience) = (self.settings.hosts().oidc_issuer, self.links.public_url());
            refuse(&format!("{why} (the issuer must be {issuer}, and the audience {audience})"))
        })?;
        let github_id =
            claims.repository_id.parse().map_err(|_| refuse("it names no repository"))?;
        self.count_request(Identity::Actions(github_id))?;
        let repository =
            self.installations.installed_repository(github_id, &claims.repository).await?;
        let not_installed = || {
            Error::Forbidden(format!("the GitHub App is not installed on {}", claims.repository))
        };
        Ok(Uploader { repository: repository.ok_or_else(not_installed)?, job: Some(claims) })
    }

    fn count_request(&self, identity: Identity) -> Result<()> {
        self.rate.check_key(&identity).map_err(|limited| Error::Busy {
            message: format!(
                "a token may make {} requests a minute",
                self.settings.uploads_a_minute
            ),
            retry_after: limited.wait_time_from(DefaultClock::default().now()),
        })
    }

    /// Replaces what the uploader claims about its run with what its OIDC token proves.
    pub async fn verify_context(
        &self,
        uploader: &Uploader,
        claimed: PlanContext,
    ) -> Result<PlanContext> {
        let repository_id = uploader.repository.id;
        let Some(job) = &uploader.job else {
            return Ok(PlanContext { repository_id, origin: PlanOrigin::Token, ..claimed });
        };
        if job.pull_request().zip(claimed.pull_request).is_some_and(|(own, named)| own != named) {
            return Err(Error::Forbidden("this job runs for another pull request".into()));
        }
        if !self.is_commit_of_job(&uploader.repository, job, &claimed.sha).await? {
            return Err(Error::Forbidden("this job runs for another commit".into()));
        }
        Ok(PlanContext {
            repository_id,
            origin: PlanOrigin::Oidc,
            pull_request: job.pull_request().or(claimed.pull_request),
            workflow: Some(job.workflow()),
            run_id: job.run_id.parse().ok(),
            run_attempt: job.run_attempt.parse().ok(),
            run_base: job.base().map(Into::into),
            on_default_branch: match &uploader.repository.default_branch {
                Some(name) if job.git_ref != format!("refs/heads/{name}") => Some(false),
                _ => claimed.on_default_branch,
            },
            ..claimed
        })
    }

    async fn is_commit_of_job(
        &self,
        repository: &Repository,
        job: &Claims,
        sha: &str,
    ) -> Result<bool> {
        if job.sha == sha || EVENTS_ON_DEFAULT_BRANCH.contains(&job.event_name.as_str()) {
            return Ok(true);
        }
        let Ok(run_id) = job.run_id.parse() else { return Ok(false) };
        match self.installations.connect(repository.id).await?.repo.run(run_id).await {
            Ok(run) => Ok(run.head_sha == sha),
            Err(error) if error.is_out_of_reach() => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}
