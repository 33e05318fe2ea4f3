//! Which of a review's remedies are made.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, ensure};

use crate::review::prose::{names, visible};
use crate::review::{Cause, Confidence, Hunk, Remedy, Review, handover_blocks, moved_block};

const INFERRED: &str = "# Only inferred: check that these are one object before you apply.\n";

/// One remedy, for all the causes that have it.
#[derive(Default)]
pub struct Fix {
    pub ids: Vec<String>,
    pub summary: String,
    /// What an inferred rename rests on.
    pub caveat: Option<String>,
    pub spares: Vec<String>,
    pub patch: Vec<Hunk>,
    /// New blocks for the root module, each after the old address that it is about.
    pub blocks: Vec<(String, String)>,
}

/// The fixes to make for one plan.
pub struct Choice {
    pub fixes: Vec<Fix>,
    /// The hunks that an earlier run may have made, those of the fixes among them. None overlap.
    pub known: Hunks,
}

/// By file and first line.
#[derive(Default)]
pub struct Hunks(BTreeMap<(String, u32), Hunk>);

impl Hunks {
    /// Adds a whole patch, unless it has other text for a line that is taken.
    fn add(&mut self, patch: &[Hunk]) -> bool {
        let fits = |hunk: &Hunk| {
            let earlier = (hunk.file.clone(), 0)..=(hunk.file.clone(), hunk.last_line.max(1));
            let nearest = self.0.range(earlier).next_back().map(|(_, other)| other);
            nearest
                .is_none_or(|it| it == hunk || !it.is_new_file() && it.last_line < hunk.first_line)
        };
        let is_free = patch.iter().all(fits);
        let placed = patch.iter().map(|hunk| ((hunk.file.clone(), hunk.first_line), hunk.clone()));
        self.0.extend(placed.filter(|_| is_free));
        is_free
    }

    pub fn iter(&self) -> impl Iterator<Item = &Hunk> {
        self.0.values()
    }
}

impl Choice {
    /// With `ids`, only for the causes and findings whose ids start with one of them.
    pub fn of(review: &Review, ids: &[String]) -> Result<Self> {
        let all_ids =
            review.causes.iter().map(|it| &it.id).chain(review.findings.iter().map(|it| &it.id));
        for id in ids {
            let found: HashSet<_> = all_ids.clone().filter(|it| it.starts_with(id)).collect();
            let id = visible(id);
            ensure!(
                !found.is_empty(),
                "this plan has no cause {id}: `plancause review` prints their ids"
            );
            ensure!(found.len() == 1, "several ids start with {id}: give more of it");
        }
        let is_wanted = |id: &String| ids.is_empty() || ids.iter().any(|it| id.starts_with(it));
        let (mut choice, mut spared) =
            (Self { fixes: Vec::new(), known: Hunks::default() }, HashSet::new());
        for cause in review.causes.iter().filter(|cause| is_wanted(&cause.id)) {
            for remedy in cause.remedies.iter().filter(|remedy| remedy.automatic) {
                let adds =
                    remedy.patch.is_empty() || remedy.spares.iter().any(|it| !spared.contains(it));
                if adds && choice.add(Fix::of(cause, remedy)) {
                    spared.extend(&remedy.spares);
                }
            }
        }
        for finding in review.findings.iter().filter(|it| is_wanted(&it.id) && !it.patch.is_empty())
        {
            let (ids, summary) = (vec![finding.id.clone()], finding.fix.clone());
            choice.add(Fix { ids, summary, patch: finding.patch.clone(), ..Fix::default() });
        }
        let others = review.causes.iter().flat_map(|cause| &cause.remedies).map(|it| &it.patch);
        others
            .chain(review.findings.iter().map(|it| &it.patch))
            .for_each(|it| _ = choice.known.add(it));
        Ok(choice)
    }

    fn add(&mut self, fix: Fix) -> bool {
        let is_same = |other: &&mut Fix| !fix.patch.is_empty() && other.patch == fix.patch;
        if let Some(same) = self.fixes.iter_mut().find(is_same) {
            same.ids.extend(fix.ids);
            same.spares.extend(fix.spares);
            return true;
        }
        let fits = self.known.add(&fix.patch);
        self.fixes.extend(fits.then_some(fix));
        fits
    }
}

impl Fix {
    fn of(cause: &Cause, remedy: &Remedy) -> Self {
        let is_inferred = remedy.patch.is_empty() && cause.confidence != Confidence::Proven;
        let remark = if is_inferred { INFERRED } else { "" };
        let moves = remedy.moved_blocks.iter().map(|it| (&it.from, moved_block(&it.from, &it.to)));
        let handovers = remedy.handovers.iter().map(|it| (&it.from, handover_blocks(it)));
        let blocks = moves
            .chain(handovers)
            .filter_map(|(from, text)| Some((from.clone(), format!("{remark}{}", text?))));
        let old = remedy
            .moved_blocks
            .iter()
            .map(|it| &it.from)
            .chain(remedy.handovers.iter().map(|it| &it.from));
        let kept = format!("Keep what is at {} under its new address.", names(old, 3));
        Self {
            ids: vec![cause.id.clone()],
            summary: if remedy.patch.is_empty() { kept } else { remedy.in_full() },
            caveat: cause.caveat.clone().filter(|_| is_inferred),
            spares: remedy.spares.clone(),
            patch: remedy.patch.clone(),
            blocks: blocks.collect(),
        }
    }
}
