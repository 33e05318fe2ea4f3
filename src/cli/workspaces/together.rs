//! Reviews the plans of one call as those of one commit.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::Workspace;
use crate::review::across::{Commit, Summary, Surroundings};
use crate::review::prose::visible;
use crate::review::{Failure, Review, refusal, review, review_among};

/// One for each workspace, in their order.
pub fn review_together(workspaces: &[Workspace]) -> Vec<Review> {
    if let [only] = workspaces {
        return vec![review(&only.plan)];
    }
    let summaries: Vec<Summary> =
        workspaces.par_iter().map(|workspace| Summary::of(&workspace.plan)).collect();
    let commit = Commit::new(workspaces.iter().map(|workspace| &*workspace.name).zip(&summaries));
    let among = |(Workspace { name, plan, .. }, summary): (&Workspace, &Summary)| match summary
        .is_over_budget
    {
        true => refusal(plan),
        false => review_among(plan, Surroundings { workspace: name, commit: &commit, known: &[] }),
    };
    workspaces.par_iter().zip(&summaries).map(among).collect()
}

/// Fails for a plan that was not reviewed, since that would have taken too much work.
pub fn ensure_reviewed(workspace: &str, review: &Review) -> Result<()> {
    match review.refusal() {
        Some(Failure { summary, fix, .. }) => {
            bail!("cannot review {}. {summary} {fix}", visible(workspace))
        }
        None => Ok(()),
    }
}
