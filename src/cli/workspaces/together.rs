//! Reviews the plans of one call as those of one commit.

use rayon::prelude::*;

use super::Workspace;
use crate::review::across::{Commit, Summary, Surroundings};
use crate::review::{Review, review, review_among};

/// One for each workspace, in their order.
pub fn review_together(workspaces: &[Workspace]) -> Vec<Review> {
    if let [only] = workspaces {
        return vec![review(&only.plan)];
    }
    let summaries: Vec<Summary> =
        workspaces.par_iter().map(|workspace| Summary::of(&workspace.plan)).collect();
    let commit = Commit::new(workspaces.iter().map(|workspace| &*workspace.name).zip(&summaries));
    let among = |Workspace { name, plan, .. }: &Workspace| {
        review_among(plan, Surroundings { workspace: name, commit: &commit, known: &[] })
    };
    workspaces.par_iter().map(among).collect()
}
