//! Finds somebody's [`Rights`] from their role, their team and the policy.

use super::{Actor, Decisions};
use crate::github::Permission;
use crate::review::prose::code;
use crate::service::error::{Error, Result};
use crate::store::{Author, Repository, Role};
use crate::verdict::{Decider, Evaluation, Rights};

impl Decisions {
    /// The actor's rights, with their role as GitHub gives it now. It refuses those who may only
    /// read.
    pub(super) async fn rights(
        &self,
        repository: &Repository,
        evaluation: &Evaluation,
        actor: &Actor,
    ) -> Result<Rights> {
        let role = match actor {
            Actor::GitHub { id, login } => {
                let repo = self.installations.connect(repository.id).await?.repo;
                match repo.permission(login, *id).await? {
                    Permission::Admin => Role::Admin,
                    Permission::Write => Role::Write,
                    Permission::Read => Role::Read,
                }
            }
            _ => Role::Write,
        };
        let rights = self.rights_in_role(repository, evaluation, actor, role).await?;
        rights.ok_or_else(|| Error::Forbidden("That takes write access to the repository.".into()))
    }

    /// For a page, which knows the role already. `None` for somebody who may only read.
    pub async fn rights_in_role(
        &self,
        repository: &Repository,
        evaluation: &Evaluation,
        actor: &Actor,
        role: Role,
    ) -> Result<Option<Rights>> {
        let unlimited = |name: &str, is_admin| {
            Ok(Some(Rights {
                person: Decider { name: name.into(), github_user_id: None, is_admin },
                limit: None,
            }))
        };
        let (id, login) = match actor {
            Actor::Operator => return unlimited(Author::OPERATOR.name, true),
            Actor::Reviewer(name) => return unlimited(name, false),
            Actor::GitHub { id, login } => (*id, login),
        };
        let team = evaluation.policy.as_ref().ok().and_then(|policy| policy.approval.team.as_ref());
        let is_in_team = match team {
            Some(team) => {
                let repo = self.installations.connect(repository.id).await?.repo;
                repo.is_in_team(&team.organization, &team.slug, login).await?
            }
            None => false,
        };
        if role < Role::Write && !is_in_team {
            return Ok(None);
        }
        let person = Decider {
            name: login.clone(),
            github_user_id: Some(id),
            is_admin: role == Role::Admin,
        };
        let limit = if evaluation.is_barred(&person) {
            Some("Whoever opened a pull request or pushed to it cannot let it through.".into())
        } else if evaluation.policy.is_err() && !person.is_admin {
            Some("While the policy is invalid, only an admin may approve.".into())
        } else {
            team.filter(|_| !is_in_team).map(|team| {
                let team = code(&format!("{}/{}", team.organization, team.slug));
                format!("The policy leaves approving to the team {team}.")
            })
        };
        Ok(Some(Rights { person, limit }))
    }
}
