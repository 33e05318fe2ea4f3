//! Reviews the plans of one call as those of one commit.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::Workspace;
use crate::review::across::{Commit, Outline, Surroundings};
use crate::review::prose::visible;
use crate::review::{Failure, Review, review, review_among};

/// One for each workspace, in their order.
pub fn review_together(workspaces: &[Workspace]) -> Vec<Review> {
    if let [only] = workspaces {
        return vec![review(&only.plan)];
    }
    let outlines: Vec<Outline> =
        workspaces.par_iter().map(|workspace| Outline::of(&workspace.plan)).collect();
    let names = workspaces.iter().map(|workspace| &*workspace.name);
    let commit = Commit::new(names.zip(outlines.iter().map(|outline| &outline.summary)));
    let among = |(Workspace { name, plan, .. }, outline): (&Workspace, &Outline)| {
        review_among(plan, outline, Surroundings { workspace: name, commit: &commit, known: &[] })
    };
    workspaces.par_iter().zip(&outlines).map(among).collect()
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
