//! Approving, rejecting, revoking and waiving: the one path for comments, pages and the API.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::{App, Error, Job, Result, Standing};
use crate::github::Permission;
use crate::review::prose::code;
use crate::store::{Comment, PullRequestState, Repository, Ruled, Scope, Signature, Step};
use crate::verdict::{self, Item, PlanState};

const LONGEST_REASON: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Actor {
    /// Their rights are asked of GitHub each time.
    GitHub {
        id: i64,
        login: String,
    },
    /// Named by the operator. The caller has checked that they may see the repository.
    Reviewer(String),
    Operator,
}

#[derive(Debug, Clone, Copy)]
pub enum Subject {
    PullRequest(i64),
    /// Concerns the plan's workspace alone, in its pull request if it has one.
    Plan(Uuid),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    Approve(Vec<String>),
    Reject(Vec<String>),
    /// Items' ids, or waived workspaces. It ends the actor's own steps if there are any, and else
    /// other people's: approvals and waivers, and for an admin rejections too.
    Revoke(Vec<String>),
    /// A workspace.
    Waive(String),
}

/// The comment that a decision came in.
pub(super) struct Said {
    pub comment: Comment,
    pub at: DateTime<Utc>,
}

struct Rights {
    signature: Signature,
    /// Why they may only hold things back, if so.
    limit: Option<String>,
}

impl App {
    /// Takes all of the decision or none. A refusal's message is prose.
    pub async fn decide(
        &self,
        repository: &Repository,
        subject: Subject,
        actor: &Actor,
        decision: &Decision,
        reason: &str,
    ) -> Result<()> {
        self.decide_as_said(repository, subject, actor, decision, reason, None).await
    }

    pub(super) async fn decide_as_said(
        &self,
        repository: &Repository,
        subject: Subject,
        actor: &Actor,
        decision: &Decision,
        reason: &str,
        said: Option<&Said>,
    ) -> Result<()> {
        if reason.chars().count() > LONGEST_REASON || reason.contains('\0') {
            return Err(Error::Invalid(format!(
                "A reason is text of at most {LONGEST_REASON} characters."
            )));
        }
        let (repository, standing, related) = self.fresh_standing(repository, subject).await?;
        let rights = self.rights(&repository, &standing, &related, actor, reason.trim()).await?;
        let mut steps = steps(&standing, &rights, decision)?;
        let pull_request = standing.pull_request.as_ref().map(|pull| pull.number);
        if let Some((said, number)) = said.zip(pull_request) {
            self.keep_to_what_was_seen(repository.id, number, said.at, &mut steps).await?;
        }
        let job = pull_request.map(|number| Job::PullRequest { repository: repository.id, number });
        let scope = Scope { repository_id: repository.id, pull_request, sha: &standing.sha };
        let (comment, jobs) = (said.map(|said| &said.comment), self.publishing(job).await?);
        Ok(self.store.take_steps(scope, &rights.signature, &steps, comment, &jobs).await?)
    }

    /// Reads the policy and the pull request from GitHub first, where they are there. Also gives
    /// the pull requests whose pushers may not approve.
    async fn fresh_standing(
        &self,
        repository: &Repository,
        subject: Subject,
    ) -> Result<(Repository, Standing, Vec<i64>)> {
        let unknown = || Error::NotFound("There is no such plan or pull request.".into());
        let (plan, mut related) = match subject {
            Subject::PullRequest(number) => (None, vec![number]),
            Subject::Plan(id) => {
                let plan = self.store.plan(id).await?;
                let plan = plan
                    .filter(|it| it.context.repository_id == repository.id)
                    .ok_or_else(unknown)?;
                let mut related =
                    self.store.pull_requests_of_commit(repository.id, &plan.context.sha).await?;
                related.extend(plan.context.pull_request);
                (Some(plan), related)
            }
        };
        related.dedup();
        let mut repository = self.store.repository(repository.id).await?;
        if repository.installation_id.is_some() {
            let mut connection = self.connect(repository.id).await?;
            self.refresh_policy(&mut connection).await?;
            for number in &related {
                self.refresh_pull_request(&connection, *number).await?;
            }
            repository = connection.repository;
        }
        let standing = match plan {
            Some(plan) => self.plan_standing(&repository, &plan).await?,
            None => self.standing(&repository, related[0]).await?.ok_or_else(unknown)?,
        };
        Ok((repository, standing, related))
    }

    async fn rights(
        &self,
        repository: &Repository,
        standing: &Standing,
        related: &[i64],
        actor: &Actor,
        reason: &str,
    ) -> Result<Rights> {
        let sign = |actor: &str, github_user_id, by_admin| Signature {
            actor: actor.into(),
            github_user_id,
            by_admin,
            reason: reason.into(),
        };
        let (id, login) = match actor {
            Actor::Operator => {
                return Ok(Rights { signature: sign("operator", None, true), limit: None });
            }
            Actor::Reviewer(name) => {
                return Ok(Rights { signature: sign(name, None, false), limit: None });
            }
            Actor::GitHub { id, login } => (*id, login),
        };
        let repo = self.connect(repository.id).await?.repo;
        let permission = repo.permission(login, id).await?;
        let team = standing.policy.as_ref().ok().and_then(|policy| policy.approval.team.as_ref());
        let is_in_team = match team {
            Some(team) => repo.is_in_team(&team.organization, &team.slug, login).await?,
            None => false,
        };
        if permission < Permission::Write && !is_in_team {
            return Err(Error::Forbidden("That takes write access to the repository.".into()));
        }
        let signature = sign(login, Some(id), permission == Permission::Admin);
        let mut limit = team.filter(|_| !is_in_team).map(|team| {
            let team = code(&format!("{}/{}", team.organization, team.slug));
            format!("The policy leaves that to the team {team}.")
        });
        if standing.policy.is_err() && !signature.by_admin {
            limit = Some("While the policy is invalid, only an admin may do that.".into());
        }
        for number in related {
            if !self.signature_test(repository, *number).await?(&signature) {
                limit = Some(
                    "Whoever opened a pull request or pushed to it cannot let it through.".into(),
                );
            }
        }
        Ok(Rights { signature, limit })
    }

    /// A delivery can be late, and an approval must not reach what came after it was written.
    async fn keep_to_what_was_seen(
        &self,
        repository_id: i64,
        number: i64,
        at: DateTime<Utc>,
        steps: &mut [Step],
    ) -> Result<()> {
        for step in steps {
            let Step::Approve(item) = step else { continue };
            let mut seen = Vec::new();
            for workspace in &item.workspaces {
                let first =
                    self.store.item_first_seen(repository_id, number, &item.id, workspace).await?;
                seen.extend(first.is_some_and(|first| first <= at).then(|| workspace.clone()));
            }
            if seen.is_empty() && !item.workspaces.is_empty() {
                let id = code(&item.id);
                return Err(Error::Conflict(format!(
                    "No plan had {id} yet when that was written."
                )));
            }
            item.workspaces = seen;
        }
        Ok(())
    }
}

fn steps(standing: &Standing, rights: &Rights, decision: &Decision) -> Result<Vec<Step>> {
    if let Decision::Approve(_) | Decision::Waive(_) = decision {
        if let Some(limit) = &rights.limit {
            return Err(Error::Forbidden(limit.clone()));
        }
        if let Some(pull) = &standing.pull_request {
            if pull.facts.state != PullRequestState::Open {
                return Err(Error::Conflict("The pull request is no longer open.".into()));
            }
            if pull.facts.head_sha != standing.sha {
                return Err(Error::Conflict("This plan is not of the pull request's head.".into()));
            }
        }
    }
    let each = |ids: &[String], step: &dyn Fn(&str) -> Result<Step>| match ids {
        [] => Err(Error::Invalid("Name at least one id.".into())),
        ids => ids.iter().map(|id| step(id)).collect(),
    };
    match decision {
        Decision::Approve(ids) => each(ids, &|id| approval(item(standing, id)?)),
        Decision::Reject(ids) => each(ids, &|id| Ok(Step::Reject(ruled(item(standing, id)?)))),
        Decision::Revoke(names) => each(names, &|name| revocation(standing, rights, name)),
        Decision::Waive(workspace) => Ok(vec![waiver(standing, rights, workspace)?]),
    }
}

fn item<'a>(standing: &'a Standing, id: &str) -> Result<&'a Item> {
    let unknown = || Error::Invalid(format!("Nothing at this commit has the id {}.", code(id)));
    standing.verdict.item(id).ok_or_else(unknown)
}

fn ruled(item: &Item) -> Ruled {
    Ruled { id: item.id.clone(), workspaces: item.workspaces.clone() }
}

fn approval(item: &Item) -> Result<Step> {
    if item.standing == verdict::Standing::Protected {
        let id = code(&item.id);
        return Err(Error::Conflict(format!("The policy protects what {id} destroys.")));
    }
    Ok(Step::Approve(ruled(item)))
}

fn waiver(standing: &Standing, rights: &Rights, name: &str) -> Result<Step> {
    let workspace = standing.verdict.workspaces.iter().find(|workspace| workspace.name == name);
    if standing.pull_request.is_none() || workspace.is_none_or(|it| it.state <= PlanState::Partial)
    {
        let name = code(name);
        return Err(Error::Invalid(format!("No pull request lacks a sound plan for {name}.")));
    }
    if rights.signature.reason.is_empty() {
        return Err(Error::Invalid("A waiver needs a reason.".into()));
    }
    Ok(Step::Waive { workspace: name.into() })
}

fn revocation(standing: &Standing, rights: &Rights, name: &str) -> Result<Step> {
    let own = &rights.signature;
    let is_own = |other: &Signature| {
        other.github_user_id == own.github_user_id
            && (own.github_user_id.is_some() || other.actor == own.actor)
    };
    let rulings: Vec<_> = standing.approvals.iter().filter(|it| it.item_id == name).collect();
    let has_own = rulings.iter().any(|it| is_own(&it.signature));
    // Lifting somebody's rejection lets things through, just as approving does.
    let may_lift = own.by_admin && rights.limit.is_none();
    let ended = rulings
        .iter()
        .filter(|it| if has_own { is_own(&it.signature) } else { !it.rejected || may_lift });
    let approvals: Vec<i64> = ended.map(|it| it.id).collect();
    let waivers: Vec<i64> =
        standing.waivers.iter().filter(|it| it.workspace == name).map(|it| it.id).collect();
    match (approvals.len() + waivers.len(), rulings.len()) {
        (0, 0) => Err(Error::Invalid(format!("There is nothing to revoke for {}.", code(name)))),
        (0, _) => {
            Err(Error::Forbidden("Only its author or an admin may withdraw a rejection.".into()))
        }
        _ => Ok(Step::Revoke { subject: name.into(), approvals, waivers }),
    }
}
