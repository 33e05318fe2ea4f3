//! `/plancause` commands in comments.

use chrono::{DateTime, TimeDelta, Utc};

use super::{Actor, Command, DecisionTarget, Decisions, Request, Seen, parse_command};
use crate::github::{Permission, User};
use crate::ids::{PullNumber, RepositoryId};
use crate::review::prose::code;
use crate::service::error::{Error, Result};
use crate::service::queue::Job;
use crate::store::CommandComment;

/// GitHub cuts its times to the second, and its clock is not ours.
const CLOCK_SLACK: TimeDelta = TimeDelta::seconds(3);

impl Decisions {
    /// Carries the command out once, and answers with a reaction. Why it was refused goes into
    /// our comment.
    pub async fn run_command(
        &self,
        repository_id: RepositoryId,
        number: PullNumber,
        comment_id: i64,
        author: &User,
        text: &str,
        at: DateTime<Utc>,
    ) -> Result<()> {
        let earlier = self.store.commands(repository_id, number).await?;
        if earlier.iter().any(|command| command.id == comment_id) {
            return Ok(());
        }
        let connection = self.installations.connect(repository_id).await?;
        let mut comment = CommandComment { id: comment_id, revoked: Vec::new(), notice: None };
        let carry_out = async {
            let (command, reason) = parse_command(text)?;
            match &command {
                Command::Revoke(names) => comment.revoked = names.clone(),
                Command::Approve(names) => check_not_overtaken(names, comment_id, &earlier)?,
                Command::Waive(name) => {
                    check_not_overtaken(std::slice::from_ref(name), comment_id, &earlier)?
                }
                _ => {}
            }
            let request = Request {
                target: DecisionTarget::PullRequest(number),
                actor: &Actor::GitHub { id: author.id, login: author.login.clone() },
                command: &command,
                reason,
                seen: Seen::Comment(comment.clone(), at + CLOCK_SLACK),
            };
            self.decide(&connection.repository, request).await
        };
        let outcome = carry_out.await;
        match &outcome {
            Ok(()) => {}
            Err(error) if error.is_refusal() => {
                // Without write access, nobody gets text into our comment or cancels a late approval.
                if connection.repo.permission(&author.login, author.id).await? >= Permission::Write
                {
                    comment.notice = Some(format!(
                        "The command by {} was refused. {error}",
                        code(&author.login)
                    ));
                } else {
                    comment.revoked.clear();
                }
                self.note_refusal(repository_id, number, &comment).await?;
            }
            Err(_) => return outcome,
        }
        if let Err(error) = connection.repo.react(comment_id, outcome.is_ok()).await {
            tracing::warn!(%error, "cannot react to a command");
        }
        Ok(())
    }

    async fn note_refusal(
        &self,
        repository: RepositoryId,
        number: PullNumber,
        comment: &CommandComment,
    ) -> Result<()> {
        let job = comment.notice.is_some().then_some(Job::PullRequest { repository, number });
        Ok(self
            .store
            .refuse_command(repository, number, comment, &self.installations.rows(job).await?)
            .await?)
    }
}

/// Refuses a command that a later comment has revoked, since deliveries can overtake each other.
fn check_not_overtaken(names: &[String], comment_id: i64, others: &[CommandComment]) -> Result<()> {
    let mut later = others.iter().filter(|other| other.id > comment_id);
    if later.any(|other| other.revoked.iter().any(|name| names.contains(name))) {
        return Err(Error::Conflict("A later comment has revoked it.".into()));
    }
    Ok(())
}
