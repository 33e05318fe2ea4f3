//! Links that sign in the operator and named reviewers. The caller has checked that the operator asks.

use std::time::Duration;

use super::FormSeed;
use crate::review::prose::{self, code};
use crate::service::error::{Error, Result};
use crate::service::links::Links;
use crate::service::names;
use crate::service::vault::{digest, random_secret};
use crate::store::{Author, Reviewer, Store, VisibleRepos};

const OPERATOR_LINK: Duration = Duration::from_hours(1);
const REVIEWER_LINK: Duration = Duration::from_hours(7 * 24);

/// The repositories that a link is asked for.
#[derive(Debug, PartialEq, Eq)]
pub enum RepositoryChoice {
    /// Those that the reviewer has now.
    Unchanged,
    Everything,
    /// By name. One that is not here yet is added.
    Only(Vec<String>),
}

pub struct Invitation {
    pub url: String,
    pub reviewer: Reviewer,
}

/// Where a reviewer may read and approve, as prose.
pub fn repositories_in_words(reviewer: &Reviewer) -> String {
    let all = |names: &Vec<String>| prose::names(names, usize::MAX);
    reviewer.repositories.as_ref().map_or("every repository".into(), all)
}

#[derive(Clone)]
pub struct Invitations {
    store: Store,
    links: Links,
}

impl Invitations {
    pub fn new(store: Store, links: Links) -> Self {
        Self { store, links }
    }

    pub async fn operator_link(&self) -> Result<String> {
        let token = random_secret();
        self.store.insert_operator_link(&digest(&token), OPERATOR_LINK).await?;
        Ok(self.url(&token))
    }

    /// The link replaces the reviewer's earlier links, and `choice` their repositories.
    pub async fn invite(
        &self,
        name: &str,
        choice: &RepositoryChoice,
        seed: &FormSeed,
    ) -> Result<Invitation> {
        names::check_line("a reviewer's name", name)?;
        if name.eq_ignore_ascii_case(Author::OPERATOR.name) {
            return Err(Error::BadRequest("the name `operator` is taken".into()));
        }
        let token = seed.secret(&["link", name, &format!("{choice:?}")]);
        let repositories = self.resolve(name, choice).await?;
        self.store.invite_reviewer(name, &repositories, &digest(&token), REVIEWER_LINK).await?;
        let ended = || Error::Conflict("That form's link has been used or replaced.".into());
        let reviewer = self.invited_by(&token).await?.ok_or_else(ended)?;
        Ok(Invitation { url: self.url(&token), reviewer })
    }

    /// The reviewer whom this link would sign in.
    pub async fn invited_by(&self, token: &str) -> Result<Option<Reviewer>> {
        let link = self.store.link(&digest(token)).await?;
        let Some(name) = link.and_then(|link| link.reviewer) else { return Ok(None) };
        Ok(self.store.reviewers(Some(&name)).await?.pop())
    }

    pub async fn remove_reviewer(&self, name: &str) -> Result<()> {
        names::check_line("a reviewer's name", name)?;
        Ok(self.store.remove_reviewer(name).await?)
    }

    async fn resolve(&self, name: &str, choice: &RepositoryChoice) -> Result<VisibleRepos> {
        match choice {
            RepositoryChoice::Everything => Ok(VisibleRepos::Everything),
            RepositoryChoice::Unchanged => {
                self.store.repositories_of_reviewer(name).await?.ok_or_else(|| {
                    Error::BadRequest(format!(
                        "Choose the repositories that {} may see.",
                        code(name)
                    ))
                })
            }
            RepositoryChoice::Only(repositories) => {
                repositories.iter().try_for_each(|name| names::check_repository(name))?;
                let mut ids = Vec::new();
                for name in repositories {
                    ids.push(self.store.ensure_repository(name).await?.id);
                }
                ids.sort_unstable();
                ids.dedup();
                Ok(VisibleRepos::Only(ids))
            }
        }
    }

    fn url(&self, token: &str) -> String {
        format!("{}/sign-in/link?token={token}", self.links.public_url())
    }
}
