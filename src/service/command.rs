//! `/plancause` commands in comments.

use chrono::{DateTime, TimeDelta, Utc};

use super::decide::Said;
use super::{Actor, App, Decision, Error, Job, Result, Subject};
use crate::github::{Permission, User};
use crate::review::prose::code;
use crate::store::Comment;

const USAGE: &str = "Write one of `/plancause approve ID... [reason]`, `/plancause reject ID... \
                     [reason]`, `/plancause revoke ID...` and `/plancause waive WORKSPACE reason`.";

/// GitHub cuts its times to the second, and its clock is not ours.
const CLOCK_SLACK: TimeDelta = TimeDelta::seconds(3);

/// The decision and its reason, from a comment's first line.
fn parse(text: &str) -> Result<(Decision, &str)> {
    let usage = || Error::Invalid(USAGE.into());
    let mut lines = text.lines();
    let (_, rest) = word(lines.next().unwrap_or_default());
    if lines.any(|line| line.trim_start().starts_with("/plancause")) {
        return Err(Error::Invalid(
            "Write one command in a comment. It may name several ids.".into(),
        ));
    }
    let (verb, after_verb) = word(rest);
    let (mut ids, mut reason) = (Vec::new(), after_verb);
    while let (id, rest) = word(reason)
        && id.len() == 16
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        ids.push(id.to_ascii_lowercase());
        reason = rest;
    }
    let (name, after_name) = word(after_verb);
    Ok(match verb {
        _ if name.is_empty() => return Err(usage()),
        "waive" => (Decision::Waive(name.into()), after_name),
        "revoke" if ids.is_empty() => (Decision::Revoke(vec![name.into()]), after_name),
        _ if ids.is_empty() => return Err(usage()),
        "approve" => (Decision::Approve(ids), reason),
        "reject" => (Decision::Reject(ids), reason),
        "revoke" => (Decision::Revoke(ids), reason),
        _ => return Err(usage()),
    })
}

/// The first word and the rest. People paste ids with their backticks, which also hold a name
/// with spaces together, and put commas between them.
fn word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let quoted = text.strip_prefix('`').and_then(|rest| rest.split_once('`'));
    let (word, rest) = quoted.or_else(|| text.split_once([' ', '\t', ','])).unwrap_or((text, ""));
    (word, rest.trim_start_matches(',').trim())
}

impl App {
    /// Carries the command out once, and answers with a reaction. Why it was refused goes into
    /// our comment.
    pub(super) async fn obey(
        &self,
        repository_id: i64,
        number: i64,
        comment_id: i64,
        author: &User,
        text: &str,
        at: DateTime<Utc>,
    ) -> Result<()> {
        let earlier = self.store.commands(repository_id, number).await?;
        if earlier.iter().any(|command| command.id == comment_id) {
            return Ok(());
        }
        let connection = self.connect(repository_id).await?;
        let mut comment = Comment { id: comment_id, revoked: Vec::new(), notice: None };
        let carry_out = async {
            let (decision, reason) = parse(text)?;
            match &decision {
                Decision::Revoke(names) => comment.revoked = names.clone(),
                Decision::Approve(names) => check_not_overtaken(names, comment_id, &earlier)?,
                Decision::Waive(name) => {
                    check_not_overtaken(std::slice::from_ref(name), comment_id, &earlier)?
                }
                Decision::Reject(_) => {}
            }
            let actor = Actor::GitHub { id: author.id, login: author.login.clone() };
            let said = Said { comment: comment.clone(), at: at + CLOCK_SLACK };
            let subject = Subject::PullRequest(number);
            self.decide_as_said(
                &connection.repository,
                subject,
                &actor,
                &decision,
                reason,
                Some(&said),
            )
            .await
        };
        let outcome = carry_out.await;
        match &outcome {
            Ok(()) => {}
            Err(error) if error.is_refusal() => {
                // A stranger gets no say in our comment, or over a command that is still to come.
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

    async fn note_refusal(&self, repository: i64, number: i64, comment: &Comment) -> Result<()> {
        let job = comment.notice.is_some().then_some(Job::PullRequest { repository, number });
        Ok(self
            .store
            .refuse_command(repository, number, comment, &self.publishing(job).await?)
            .await?)
    }
}

/// Deliveries overtake each other, and an approval must not outlive the revocation written after it.
fn check_not_overtaken(names: &[String], comment_id: i64, others: &[Comment]) -> Result<()> {
    let mut later = others.iter().filter(|other| other.id > comment_id);
    if later.any(|other| other.revoked.iter().any(|name| names.contains(name))) {
        return Err(Error::Conflict("A later comment has revoked it.".into()));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const ID: &str = "3f9c2a71d0b4e685";

    #[test]
    fn commands_are_read_as_people_write_them() {
        let ids = |count| vec![ID.to_string(); count];
        let cases = [
            (format!("/plancause approve {ID}"), Decision::Approve(ids(1)), ""),
            (
                format!("/plancause approve `{ID}`, {ID} it is empty\r\nThanks"),
                Decision::Approve(ids(2)),
                "it is empty",
            ),
            (
                format!("/plancause\treject {}  no", ID.to_uppercase()),
                Decision::Reject(ids(1)),
                "no",
            ),
            (format!("/plancause revoke {ID}"), Decision::Revoke(ids(1)), ""),
            ("/plancause revoke prod".into(), Decision::Revoke(vec!["prod".into()]), ""),
            (
                "/plancause waive `eu west` it is down".into(),
                Decision::Waive("eu west".into()),
                "it is down",
            ),
        ];
        for (text, decision, reason) in cases {
            assert_eq!(parse(&text).unwrap(), (decision, reason));
        }
    }

    #[test]
    fn anything_else_is_refused() {
        let twice = format!("/plancause approve {ID}\n/plancause reject {ID}");
        let unknown = format!("/plancause bless {ID}");
        for text in ["/plancause", "/plancause approve", "/plancause approve all", &twice, &unknown]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    /// `PLANCAUSE_FUZZ_ROUNDS` makes it longer.
    #[test]
    fn no_text_panics_or_approves_an_id_that_it_lacks() {
        let pieces = [
            "approve", "reject", "waive", "revoke", ID, "`", " ", ",", "\n", "\t", "é", "\u{2003}",
            "a",
        ];
        let rounds =
            std::env::var("PLANCAUSE_FUZZ_ROUNDS").map_or(20_000, |it| it.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..rounds {
            let tail: String =
                (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let text = format!("/plancause {tail}");
            if let Ok((Decision::Approve(ids), _)) = parse(&text) {
                let first_line = text.lines().next().unwrap();
                assert!(
                    first_line.contains("approve") && ids.iter().all(|id| first_line.contains(id))
                );
            }
        }
    }
}
