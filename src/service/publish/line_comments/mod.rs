//! Making the comments on a pull request's guilty lines say what is true now.
//!
//! It is a job of its own, so that its failures hold up neither the check nor the main comment.

mod marker;

use self::marker::Marker;
use super::Publisher;
use crate::github::{Repo, ReviewComment};
use crate::ids::{PullNumber, RepositoryId};
use crate::render::line_comments::{self, Blame, LineComment, MAX_COMMENTS, PullDiff, WITHDRAWN};
use crate::service::error::Result;
use crate::service::installations::Connection;
use crate::service::queue::Job;
use crate::verdict::{Evaluation, PullRequest, PullRequestState};

impl Publisher {
    /// Adds the job for line comments. Most pull requests have never had a guilty line, and need
    /// neither the job nor its calls to GitHub.
    pub(super) async fn queue_line_comments(
        &self,
        pull: &PullRequest,
        evaluation: &Evaluation,
    ) -> Result<()> {
        let (repository, number) = (pull.repository_id, pull.number);
        let mut causes = evaluation.plans.iter().flat_map(|it| &it.reviewed.review.causes);
        let are_due = are_wanted(evaluation) && causes.any(|cause| !cause.edits.is_empty());
        if are_due {
            self.store.record_line_comments(repository, number).await?;
        }
        if are_due || self.store.has_had_line_comments(repository, number).await? {
            self.queue.enqueue([Job::LineComments { repository, number }]).await?;
        }
        Ok(())
    }

    pub async fn publish_line_comments(&self, id: RepositoryId, number: PullNumber) -> Result<()> {
        let Connection { github, repository, repo } = &self.installations.connect(id).await?;
        let Some(evaluation) = self.verdicts.of_pull_request(repository, number).await? else {
            return Ok(());
        };
        let Some(pull) = evaluation.pull.as_ref().map(|it| &it.pull) else { return Ok(()) };
        // An invalid policy does not say whether they are wanted.
        if pull.facts.state != PullRequestState::Open || evaluation.policy.is_err() {
            return Ok(());
        }
        let (mut blames, mut unplanned) = (Vec::new(), Vec::new());
        if are_wanted(&evaluation) {
            let files = &pull.facts.files;
            blames =
                self.report(repository, &evaluation, |it| line_comments::blames(it, files)).await?;
            let lacking = evaluation.verdict.workspaces.iter();
            let lacking = lacking.filter(|it| it.state.lacks_plan() && it.waiver.is_none());
            unplanned.extend(lacking.map(|it| &*it.name));
        }
        let mut rest = github.own_review_comments(repo, number, marker::START).await?;
        let edition = edition(pull, &blames);
        // Comments that were placed for these very plans stay, however the base branch has moved.
        let mut current = take_whole_edition(&mut rest, &edition);
        let mut outcome = Ok(());
        if current.is_empty() && !blames.is_empty() {
            let Some(diff) = diff(repo, pull).await? else { return Ok(()) };
            let wanted = line_comments::line_comments(&blames, &diff);
            outcome = write(repo, pull, &edition, &wanted, &mut rest).await;
            current.extend(wanted.into_iter().map(|comment| comment.anchor));
        }
        // Until its workspaces have plans again, nothing says that a comment's cause is gone.
        let mut room = MAX_COMMENTS.saturating_sub(current.len());
        for comment in rest {
            let is_superseded = current.iter().any(|anchor| match comment.anchor.lines {
                Some(_) if anchor.lines.is_some() => anchor.overlaps(&comment.anchor),
                _ => anchor.path == comment.anchor.path,
            });
            let marker = Marker::of(&comment.body);
            if room > 0 && !is_superseded && unplanned.iter().any(|it| marker.is_about(it)) {
                room -= 1;
            } else if comment.has_replies {
                repo.edit_review_comment(&comment, &Marker::default().body(WITHDRAWN)).await?;
            } else {
                repo.delete_review_comment(&comment).await?;
            }
        }
        outcome
    }
}

fn are_wanted(evaluation: &Evaluation) -> bool {
    evaluation.policy.as_ref().is_ok_and(|policy| policy.comments.on_lines)
}

fn edition(pull: &PullRequest, blames: &[Blame]) -> String {
    let made_from = (&pull.facts.head_sha, &pull.facts.base_ref, blames);
    marker::digest(serde_json::to_vec(&made_from).expect("plain data"))
}

/// Takes one of each comment of the edition out of `own`, if all are there.
fn take_whole_edition(own: &mut Vec<ReviewComment>, edition: &str) -> Vec<line_comments::Anchor> {
    let found = own.iter().filter(|it| !it.is_outdated).map(|it| (it.id, Marker::of(&it.body)));
    let found = Vec::from_iter(found.filter(|(_, marker)| marker.edition == edition));
    let total = found.last().map_or(0, |(_, marker)| marker.total);
    let id_at = |position| {
        let found = found.iter().find(|(_, it)| (it.position, it.total) == (position, total));
        found.map(|(id, _)| *id)
    };
    let ids: Vec<i64> = (0..total).map(id_at).collect::<Option<_>>().unwrap_or_default();
    own.extract_if(.., |comment| ids.contains(&comment.id)).map(|it| it.anchor).collect()
}

/// The pull request's diff, or `None` if it has been pushed to since, which brings another job.
async fn diff(repo: &Repo, pull: &PullRequest) -> Result<Option<PullDiff>> {
    let (head, base) = (&pull.facts.head_sha, &pull.facts.base_ref);
    let files = repo.pull_files(pull.number).await?;
    let (on_base, is_whole) = repo.changes_on_branch(base, head).await?;
    // The list of files names no commit.
    let now = repo.pull(pull.number).await?;
    let is_same = now.is_some_and(|now| now.head.sha == *head && now.base.name == *base);
    Ok(is_same.then(|| PullDiff::new(files, &on_base, is_whole)))
}

/// Writes the wanted comments, and takes those that it reuses out of `own`. One that GitHub refuses
/// holds up no other.
async fn write(
    repo: &Repo,
    pull: &PullRequest,
    edition: &str,
    wanted: &[LineComment<'_>],
    own: &mut Vec<ReviewComment>,
) -> Result<()> {
    let head = &pull.facts.head_sha;
    let reused = wanted.iter().map(|comment| {
        // A suggestion must not go to a comment that GitHub has yet to move with the push.
        let fits = |it: &ReviewComment| {
            it.anchor == comment.anchor
                && !it.is_outdated
                && (it.commit == *head || !comment.has_suggestion)
        };
        own.iter().position(fits).map(|place| own.remove(place))
    });
    let reused = Vec::from_iter(reused);
    let mut outcome = Ok(());
    for (position, (comment, reused)) in wanted.iter().zip(reused).enumerate() {
        let marker = Marker::new(edition, position, wanted.len(), comment.workspaces);
        let body = marker.body(&comment.text);
        let written = match reused {
            Some(reused) => repo.edit_review_comment(&reused, &body).await,
            None => repo.add_review_comment(pull.number, head, &comment.anchor, &body).await,
        };
        match written {
            Err(error) if error.status().is_some_and(|status| status.as_u16() == 422) => {
                outcome = Err(error.into());
            }
            written => written?,
        }
    }
    outcome
}
