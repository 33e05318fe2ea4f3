//! What a review is told of the other workspaces.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use foldhash::{HashMap, HashSet};

use super::pairing::{self, Relocation};
use super::summary::Summary;
use super::usage::Use;
use crate::review::fingerprint::Fingerprint;
use crate::review::prose::{code, count, names};

/// The plans of one commit, made ready once for the review of each.
#[derive(Default)]
pub struct Commit<'a> {
    uses: HashMap<&'a str, Vec<(&'a str, &'a Use)>>,
    /// The workspaces whose plans show all that they use.
    whole: HashSet<&'a str>,
    relocations: Vec<Relocation>,
}

impl<'a> Commit<'a> {
    /// Each summary with its workspace, that of the reviewed plan among them. Their order is of no account.
    pub fn new(summaries: impl IntoIterator<Item = (&'a str, &'a Summary)>) -> Self {
        let mut summaries = Vec::from_iter(summaries);
        summaries.sort_by_key(|(workspace, _)| *workspace);
        let mut commit = Self { relocations: pairing::pair(&summaries), ..Self::default() };
        for (workspace, summary) in summaries {
            commit.whole.extend(summary.is_whole.then_some(workspace));
            for it in summary.uses.iter().chain(&summary.managed) {
                commit.uses.entry(&it.key).or_default().push((workspace, it));
            }
        }
        commit
    }
}

/// A use in the latest known state of a workspace. It counts whatever its tense.
#[derive(Debug, Clone)]
pub struct Known {
    pub workspace: String,
    /// None for the repository under review.
    pub repository: Option<String>,
    /// When the plan that showed it was made.
    pub as_of: DateTime<Utc>,
    /// The review's readers may not see it, so it is counted and weighed, but not named.
    pub is_hidden: bool,
    pub used: Use,
}

#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// That of the plan under review.
    pub workspace: &'a str,
    pub commit: &'a Commit<'a>,
    /// The uses that have one of the plan's [`super::Outline::lookups`] as their key. More do no harm. Those
    /// of a workspace that the commit has a whole plan of are passed over.
    pub known: &'a [Known],
}

/// A use by another workspace.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub workspace: &'a str,
    pub used: &'a Use,
    /// None if a plan of the commit shows it.
    pub known: Option<&'a Known>,
}

impl<'a> Seen<'a> {
    pub fn repository(&self) -> Option<&'a str> {
        self.known?.repository.as_deref()
    }

    pub fn is_hidden(&self) -> bool {
        self.known.is_some_and(|known| known.is_hidden)
    }

    /// Equal for all uses by one resource.
    pub fn user(&self) -> (Option<&'a str>, &'a str, &'a str) {
        (self.repository(), self.workspace, &self.used.address)
    }
}

impl<'a> Surroundings<'a> {
    /// Changes with anything here that could change the review of a plan with these
    /// [`super::Outline::lookups`]. None if the review is that of the plan by itself.
    pub fn digest(self, lookups: &BTreeSet<String>) -> Option<u64> {
        let find = self.finder();
        let uses = lookups.iter().flat_map(|key| find(key)).map(|seen| {
            let known = seen.known.map(|it| (&it.repository, it.as_of.date_naive(), it.is_hidden));
            format!("{:?}", (seen.workspace, known, seen.used))
        });
        let moves = self.commit.relocations.iter();
        let moves = moves.filter(|it| it.source == self.workspace || it.target == self.workspace);
        let facts = BTreeSet::from_iter(uses.chain(moves.map(|it| format!("{it:?}"))));
        let mut fingerprint = Fingerprint::of("surroundings");
        facts.iter().for_each(|fact| _ = fingerprint.add(fact));
        (!facts.is_empty()).then(|| fingerprint.number())
    }

    /// Returns a way to find the uses that have a key.
    pub(super) fn finder(self) -> impl Fn(&str) -> Vec<Seen<'a>> {
        let is_news = |known: &&Known| {
            known.repository.is_some()
                || known.workspace != self.workspace
                    && !self.commit.whole.contains(&*known.workspace)
        };
        let mut by_key: HashMap<&str, Vec<Seen<'a>>> = HashMap::default();
        for known in self.known.iter().filter(is_news) {
            let seen = Seen { workspace: &known.workspace, used: &known.used, known: Some(known) };
            by_key.entry(&known.used.key).or_default().push(seen);
        }
        move |key| {
            let planned = self.commit.uses.get(key).into_iter().flatten();
            let others = planned.filter(|(workspace, _)| *workspace != self.workspace);
            let others = others.map(|&(workspace, used)| Seen { workspace, used, known: None });
            others.chain(by_key.get(key).into_iter().flatten().copied()).collect()
        }
    }

    pub(in crate::review) fn leaving(self) -> Vec<&'a Relocation> {
        self.commit.relocations.iter().filter(|it| it.source == self.workspace).collect()
    }

    /// A note for each workspace that objects come from. The cause is told there.
    pub(in crate::review) fn arrival_notes(self) -> Vec<String> {
        let arriving = self.commit.relocations.iter().filter(|it| it.target == self.workspace);
        let note = |(source, all): (&String, Vec<&String>)| {
            format!(
                "This plan takes over {} that {} deletes: {}. Do not apply either plan as it is.",
                count(all.len(), "object", "objects"),
                code(source),
                names(all, 3)
            )
        };
        crate::plan::bucket(arriving.map(|it| (&it.source, &it.to))).into_iter().map(note).collect()
    }
}
