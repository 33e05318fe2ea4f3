//! The way from the switches that a value read to its reasons.

use super::blame::{Asked, Probe, guilty};
use super::reproducer::Reproducer;
use super::shared_worlds::{MIN_EDITS_TO_SHARE, in_shared_world};
use super::state::External;
use crate::config::{EditId, Read, Reads, World};
use crate::plan::facts::{Basis, Because, Carries, Evidence, Reason};

impl Reproducer<'_, '_> {
    /// All that a value reads on either side.
    pub(super) fn reads(probe: &Probe<'_>) -> Reads {
        let mut reads = probe(&World::HEAD).deep_reads();
        reads.add(&probe(&World::BASE).deep_reads());
        reads
    }

    /// The reads that a world can take either side of.
    pub(super) fn switches(&self, reads: &Reads) -> Vec<Read> {
        let is_switch = |read: &Read| match read {
            Read::Edit(edit) => !self.configuration.tree.is_upgrade(*edit),
            _ => matches!(
                self.state.external(*read),
                Some(External::Known(..) | External::Unknown(..))
            ),
        };
        reads.iter().filter(is_switch).collect()
    }

    /// The reasons for a value that differs between the base and the head, by the switches that do it.
    pub(super) fn blamed(
        &self,
        probe: &Probe<'_>,
        attribute: &str,
        evidence: Evidence,
    ) -> Vec<Reason> {
        self.blamed_by((probe, Asked::Value), attribute, evidence)
    }

    /// As [`Self::blamed`], also for whether an object exists.
    pub(super) fn blamed_by(
        &self,
        (probe, asked): (&Probe<'_>, Asked),
        attribute: &str,
        evidence: Evidence,
    ) -> Vec<Reason> {
        // Every entry has a part in a key's absence, so only the side that has it can tell.
        let telling: &[World] = match asked {
            Asked::Value => &[World::BASE, World::HEAD],
            Asked::Deleted => &[World::BASE],
            Asked::Created => &[World::HEAD],
        };
        let all = Self::reads(probe);
        let has_choice = all.as_slice().len() > 1;
        let reads =
            has_choice.then(|| self.reads_by_entry(probe, telling)).flatten().unwrap_or(all);
        let guilty = self.guilty(probe, &World::HEAD, &reads, self.switches(&reads));
        let (guilty, is_sure) = self.through_new_code((probe, asked), &World::HEAD, guilty);
        self.reasons_from(&guilty, attribute, evidence.and(self.completeness(&reads)).and(is_sure))
    }

    pub(super) fn reasons_from(
        &self,
        guilty: &[Read],
        attribute: &str,
        evidence: Evidence,
    ) -> Vec<Reason> {
        if guilty.is_empty() {
            return vec![Reason::new(
                Because::Configuration,
                attribute,
                evidence.and(Evidence::Guessed(Basis::Opaque)),
            )];
        }
        let upstream = guilty
            .iter()
            .filter_map(|&read| self.upstream(read, Carries::KnownValue, attribute, evidence));
        self.edited(guilty, attribute, evidence).into_iter().chain(upstream).collect()
    }

    /// What a value reads, less the edits of other entries. None where those may matter.
    fn reads_by_entry(&self, probe: &Probe<'_>, worlds: &[World]) -> Option<Reads> {
        let mut reads = Reads::NONE;
        worlds.iter().for_each(|world| reads.add(&probe(&world.clone().by_entry()).deep_reads()));
        (reads.are_complete() && !self.switches(&reads).is_empty()).then_some(reads)
    }

    /// The candidates that are to blame. None of them if the budget does not cover trying them, or they are only some of the switches.
    pub(super) fn guilty(
        &self,
        probe: &Probe<'_>,
        planned: &World,
        reads: &Reads,
        candidates: Vec<Read>,
    ) -> Vec<Read> {
        let budget = self.configuration.budget;
        let is_whole = candidates.len() <= 1 || !reads.contains(Read::More);
        let can_try = is_whole && budget.spend(candidates.len() * (4 + candidates.len() / 16));
        let has_many_edits = self.configuration.tree.commits.edit_count() >= MIN_EDITS_TO_SHARE;
        let shared = |world: &World| {
            let value = has_many_edits.then(|| in_shared_world(probe, world, reads));
            value.flatten().unwrap_or_else(|| probe(world))
        };
        let found = can_try.then(|| guilty(&shared, planned, candidates));
        // A world that ran out of steps has no values, which would clear its switch.
        found.filter(|_| !budget.is_spent()).unwrap_or_else(|| {
            self.has_given_up.set(true);
            Vec::new()
        })
    }

    /// Whether evaluation saw all that there is.
    pub(super) fn completeness(&self, reads: &Reads) -> Evidence {
        Evidence::guessed_if(
            reads.contains(Read::More) || self.configuration.budget.is_spent(),
            Basis::Opaque,
        )
    }

    /// The reason that the edits among these reads give, if there are any.
    pub(super) fn edited(
        &self,
        reads: &[Read],
        attribute: &str,
        evidence: Evidence,
    ) -> Option<Reason> {
        let edits: Vec<EditId> = reads.iter().filter_map(|read| read.edit()).collect();
        let is_in_variable_file = |edit: &EditId| {
            let edit = self.configuration.tree.commits.edit(*edit);
            edit.place().is_some_and(|(location, _)| {
                location.file.contains(".tfvars") || location.file.ends_with(".hcl")
            })
        };
        let is_unsure =
            self.configuration.variables.is_ambiguous && edits.iter().any(is_in_variable_file);
        let evidence = evidence.and(Evidence::guessed_if(is_unsure, Basis::VariableFile));
        (!edits.is_empty()).then(|| {
            Reason::new(Because::Configuration, attribute, evidence).blaming(self.listed(edits))
        })
    }

    pub(super) fn upstream(
        &self,
        read: Read,
        carries: Carries,
        attribute: &str,
        evidence: Evidence,
    ) -> Option<Reason> {
        let (External::Known(from, path) | External::Unknown(from, path)) =
            self.state.external(read)?
        else {
            return None;
        };
        Some(self.subjects.read((from, &path), carries, attribute, evidence))
    }

    pub(super) fn has_external(&self, reads: &Reads, external: &External) -> bool {
        reads.iter().any(|read| self.state.external(read).as_ref() == Some(external))
    }
}
