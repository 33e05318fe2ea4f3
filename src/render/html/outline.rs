//! A review cut into pieces of bounded size, so that a page costs the same for any plan.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::render::answers::{self, Answer};
use crate::render::diagram::Diagram;
use crate::render::wording;
use crate::review::{Cause, CauseKind, Counts, Failure, Hop, Loss, Partial, Review, Risk};

const NAMED_LOSSES: usize = 3;

/// What stands above the causes.
#[derive(Debug, Clone)]
pub struct Outline {
    pub headline: String,
    pub risk: Risk,
    pub counts: Counts,
    pub causes: usize,
    /// How many causes there are of each kind, commonest first.
    pub kinds: Vec<(CauseKind, usize)>,
    /// Without those that follow from a cause.
    pub findings: usize,
    /// Gravest first.
    pub losses: Vec<Losses>,
    pub failure: Option<Failure>,
    pub partial: Option<Partial>,
    pub notes: Vec<String>,
}

/// The objects that lose the same kind of thing.
#[derive(Debug, Clone)]
pub struct Losses {
    pub loses: Loss,
    pub risk: Risk,
    pub count: usize,
    pub first: Vec<String>,
}

impl Outline {
    pub fn of(review: &Review) -> Self {
        let mut losses = BTreeMap::new();
        for impact in review.causes.iter().flat_map(Cause::gravest_first) {
            let (loses, risk) = (impact.loses, impact.risk);
            let group =
                losses.entry(loses).or_insert(Losses { loses, risk, count: 0, first: Vec::new() });
            group.risk = group.risk.max(risk);
            group.count += 1;
            if group.first.len() < NAMED_LOSSES {
                group.first.push(impact.address.clone());
            }
        }
        // Beside other losses, the harmless ones make the counts add up.
        if losses.len() == 1 {
            losses.remove(&Loss::Nothing);
        }
        let mut kinds = BTreeMap::new();
        review.causes.iter().for_each(|cause| *kinds.entry(cause.kind).or_default() += 1);
        let mut kinds = Vec::from_iter(kinds);
        kinds.sort_by_key(|(_, causes)| Reverse(*causes));
        Self {
            headline: wording::headline(review),
            risk: review.risk,
            counts: review.counts,
            causes: review.causes.len(),
            kinds,
            findings: review.separate_findings().count(),
            losses: losses.into_values().collect(),
            failure: review.failure.clone(),
            partial: review.partial.clone(),
            notes: review.notes.clone(),
        }
    }
}

/// One cause, with its chain drawn and its lists cut short.
#[derive(Debug, Clone)]
pub struct Card {
    /// Holds only the first hops and root, the impacts that were asked for, and no members.
    pub cause: Cause,
    /// Those above the remedy, worked out from all members.
    pub answers: Vec<Answer>,
    pub members: usize,
    pub hops: usize,
    pub diagram: Option<Diagram>,
}

impl Card {
    /// `listed` picks members, counted from the gravest. The first `hops` hops are kept.
    pub fn of(cause: &Cause, listed: Range<usize>, hops: usize) -> Self {
        let chain: Vec<Hop> = cause.chain.iter().take(hops).cloned().collect();
        let impacts = cause
            .gravest_first()
            .into_iter()
            .take(listed.end)
            .skip(listed.start)
            .cloned()
            .collect();
        Self {
            cause: Cause { chain, impacts, ..without_lists(cause) },
            answers: answers::warnings(cause).chain(answers::reasons(cause)).collect(),
            members: cause.members.len(),
            hops: cause.chain.len(),
            diagram: Diagram::of(cause),
        }
    }
}

fn without_lists(cause: &Cause) -> Cause {
    Cause {
        id: cause.id.clone(),
        caveat: cause.caveat.clone(),
        edits: cause.edits.clone(),
        title: cause.title.clone(),
        summary: cause.summary.clone(),
        account: cause.account.clone(),
        location: cause.location.clone(),
        remedies: cause.remedies.clone(),
        consequences: cause.consequences.clone(),
        roots: cause.roots.iter().take(1).cloned().collect(),
        members: Vec::new(),
        chain: Vec::new(),
        impacts: Vec::new(),
        ..*cause
    }
}
