//! A verdict, with what it rests on.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::counted::Counted;
use super::items::Occurrence;
use super::model::{GateState, ItemStatus, Outcome, PlanState, Verdict, Workspace};
use super::policy::{Policy, PolicyError};
use super::records::{
    Decider, Decision, DecisionKind, PlanRecord, PullHistory, PullRequestState, Waiver,
};
use crate::ids::DecisionId;

#[derive(Debug, Clone)]
pub struct Evaluation {
    pub verdict: Verdict,
    pub sha: String,
    pub policy: Result<Arc<Policy>, PolicyError>,
    /// The pull request in which a decision about it is recorded.
    pub pull: Option<PullHistory>,
    /// The pull requests that the commit belongs to.
    pub own: Vec<PullHistory>,
    /// Those that count, by workspace. A workspace may have several.
    pub plans: Vec<Counted>,
    pub occurrences: Vec<Occurrence>,
    /// Every decision that was made on this pull request, or without one on this commit, whether or
    /// not it bears on the verdict now.
    pub recorded: Vec<Arc<Decision>>,
    pub waivers: Vec<Waiver>,
    /// The commit's plans for which the gate has opened.
    pub(super) passed: Vec<PlanRecord>,
}

impl Evaluation {
    pub fn gate_state(&self) -> GateState {
        let has_failed = self.verdict.workspaces.iter().any(|it| it.state == PlanState::Failed);
        if self.policy.is_err() || has_failed {
            GateState::Failed
        } else if self.verdict.outcome == Outcome::Pass {
            GateState::Open
        } else if self.verdict.items.iter().any(|item| item.standing.is_refusal()) {
            GateState::Rejected
        } else {
            GateState::Waiting
        }
    }

    /// The approvals that cover its approved items.
    pub fn approvals_used(&self) -> Vec<DecisionId> {
        let approved = self.occurrences.iter().filter(|it| it.status == ItemStatus::Approved);
        BTreeSet::from_iter(approved.flat_map(|it| &it.decisions).map(|it| it.id))
            .into_iter()
            .collect()
    }

    /// Why nothing can be approved or waived here any more, if so.
    pub fn why_past_approving(&self) -> Option<&'static str> {
        let pull = self.pull.as_ref()?;
        match pull.pull.facts.state {
            _ if !pull.heads().contains(&&*self.sha) => {
                Some("A later push has replaced this plan.")
            }
            PullRequestState::Open => None,
            PullRequestState::Closed => Some("The pull request is closed."),
            PullRequestState::Merged => Some("The pull request is merged."),
        }
    }

    /// Whether this person opened or pushed to one of the commit's pull requests, and so may not
    /// approve.
    pub fn is_barred(&self, person: &Decider) -> bool {
        let policy = self.policy.clone().unwrap_or_default();
        self.own.iter().any(|pull| pull.is_barred(person, &policy))
    }

    /// Whether it is dismissed, or no decision would change anything any more.
    fn has_stopped_waiting(&self) -> bool {
        let is_shut =
            self.plans.iter().any(|it| it.plan.gate) && self.gate_state() != GateState::Waiting;
        let dismissed_at = self.pull.as_ref().and_then(|it| it.pull.dismissed_at);
        let is_dismissed =
            dismissed_at.is_some_and(|at| self.plans.iter().all(|it| it.plan.received_at < at));
        is_shut || is_dismissed || self.why_past_approving().is_some()
    }

    /// The workspaces with a plan past the budget of work, which a person has to read instead.
    pub fn awaiting_review(&self) -> Vec<&Workspace> {
        if self.has_stopped_waiting() {
            return Vec::new();
        }
        let workspaces = self.verdict.workspaces.iter();
        workspaces.filter(|it| it.is_unreviewed && it.is_held_by(PlanState::Failed)).collect()
    }

    /// The items that a person has to approve or reject.
    pub fn awaiting_approval(&self) -> Vec<&Occurrence> {
        if self.has_stopped_waiting() {
            return Vec::new();
        }
        // Without the App no merge is seen, so passing the gate is what ends the wait.
        let is_without_app = self.pull.as_ref().is_some_and(|it| it.pull.synced_at.is_none());
        let is_applied = |item: &Occurrence| {
            let sent_at = item.plan.map(|place| self.plans[place].plan.received_at);
            self.passed.iter().any(|it| it.workspace == item.workspace && it.passed_at > sent_at)
        };
        // An item that is rejected or protected in one workspace blocks, whatever is approved in others.
        let refused = self.verdict.items.iter().filter(|item| item.standing.is_refusal());
        let refused: HashSet<&str> = refused.map(|item| &*item.id).collect();
        (self.occurrences.iter())
            .filter(|item| item.status == ItemStatus::NeedsApproval && !refused.contains(&*item.id))
            .filter(|item| !(is_without_app && is_applied(item)))
            .collect()
    }

    /// Two hashes of what a page shows of these items: their damage, and their rejections. A form
    /// carries them, so that nobody decides on what came after the page was drawn.
    pub fn digests(&self, ids: &HashSet<&str>) -> [String; 2] {
        let (mut damage, mut rejections) = (BTreeSet::new(), BTreeSet::new());
        for item in self.occurrences.iter().filter(|item| ids.contains(&*item.id)) {
            let shown = (&item.id, &item.workspace, Vec::from_iter(item.damage()));
            damage.insert(Sha256::digest(serde_json::to_vec(&shown).expect("plain data")));
            let rejected = item.decisions.iter().filter(|it| it.kind == DecisionKind::Rejection);
            rejections.extend(rejected.map(|decision| decision.id.0.to_le_bytes()));
        }
        let damage = damage.iter().fold(Sha256::new(), Sha256::chain_update);
        let rejections = rejections.iter().fold(Sha256::new(), Sha256::chain_update);
        [damage, rejections].map(|hash| hex::encode(&hash.finalize()[..12]))
    }
}
