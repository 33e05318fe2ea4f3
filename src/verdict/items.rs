//! What can block, and what the policy makes of it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use super::model::{ItemStatus, Subject};
use super::policy::{POLICY_FILE, Policy, PolicyException};
use super::records::{Decision, PullRequest};
use crate::review::prose::code;
use crate::review::{Cause, Damage, Finding, Review, Risk};

/// The finding whose address is destroyed although the plan shows no change to it.
const HIDDEN_DESTROY: &str = "orphaned-child";

/// One item in one plan, or one that concerns the whole pull request.
#[derive(Debug, Clone)]
pub struct Occurrence {
    pub id: String,
    pub subject: Subject,
    /// A cause's kind or a finding's rule.
    pub kind: String,
    pub title: String,
    /// Its place among the evaluation's plans.
    pub plan: Option<usize>,
    /// Empty for what concerns the whole pull request.
    pub workspace: String,
    pub risk: Risk,
    pub status: ItemStatus,
    /// What the policy says of it, or why an approval falls short.
    pub note: Option<String>,
    /// The decisions that bear on it now.
    pub decisions: Vec<Arc<Decision>>,
    pub(super) source: Arc<[Damage]>,
    /// Its positions in `source`, each with whether that damage needs approval.
    pub(super) positions: Vec<(usize, bool)>,
}

impl Occurrence {
    pub fn damage(&self) -> impl Iterator<Item = &Damage> + Clone {
        self.positions.iter().filter_map(|(position, _)| self.source.get(*position))
    }

    /// An occurrence that needs approval whatever the policy says.
    fn new(id: &str, subject: Subject, kind: &str, title: String) -> Self {
        Self {
            id: id.into(),
            subject,
            kind: kind.into(),
            title,
            plan: None,
            workspace: String::new(),
            risk: Risk::Medium,
            status: ItemStatus::NeedsApproval,
            note: None,
            decisions: Vec::new(),
            source: Arc::default(),
            positions: Vec::new(),
        }
    }
}

/// The items of the pull request itself: that it is from a fork, and that it edits the policy.
pub fn of_pull_request(pull: &PullRequest, has_plans: bool) -> Vec<Occurrence> {
    let item = |subject: Subject, name: &str, version: &str, title: String| {
        let id = hex::encode(&Sha256::digest(format!("{name}\n{version}"))[..8]);
        let source = [pull_request_damage(&id, subject)].into();
        Occurrence {
            source,
            positions: vec![(0, true)],
            ..Occurrence::new(&id, subject, name, title)
        }
    };
    let fork = (pull.facts.fork && has_plans).then(|| {
        let title = "These plans come from a fork, whose author could have forged them";
        item(Subject::Fork, "fork", &pull.facts.head_sha, title.into())
    });
    let edit = pull.facts.proposed_policy.as_ref().map(|file| {
        let title = format!("This pull request edits the policy, {}", code(POLICY_FILE));
        item(Subject::PolicyEdit, "policy", &hex::encode(Sha256::digest(file)), title)
    });
    fork.into_iter().chain(edit).collect()
}

/// What a decision on a fork's plans or on an edit of the policy is about.
pub fn pull_request_damage(id: &str, subject: Subject) -> Damage {
    Damage::named(if subject == Subject::Fork { "fork" } else { POLICY_FILE }, id)
}

/// The risk and the status that the policy gives one destroy or one finding.
struct Rating {
    position: usize,
    risk: Risk,
    status: ItemStatus,
    note: Option<String>,
}

/// Applies the policy to the review of one workspace.
pub struct Rater<'a> {
    pub policy: &'a Policy,
    pub workspace: &'a str,
    pub now: DateTime<Utc>,
}

impl Rater<'_> {
    /// An occurrence for each cause, each separate finding, and being partial. A finding that
    /// follows from a cause is part of that cause's.
    pub fn items(&self, review: &Review, damage: &Arc<[Damage]>) -> Vec<Occurrence> {
        let destroys: usize = review.causes.iter().map(|cause| cause.impacts.len()).sum();
        let (mut following, mut separate) = (HashMap::<&str, Vec<_>>::new(), Vec::new());
        for (finding, position) in review.findings.iter().zip(destroys..) {
            match &finding.cause {
                Some(cause) => following.entry(cause).or_default().push((finding, position)),
                None => separate.push((finding, position)),
            }
        }
        let (mut items, mut start) = (Vec::new(), 0);
        for cause in &review.causes {
            let positions = start..start + cause.impacts.len();
            start = positions.end;
            let findings = following.remove(cause.id.as_str()).unwrap_or_default();
            let item =
                Occurrence::new(&cause.id, Subject::Cause, cause.kind.into(), cause.title.clone());
            items.push(rated(item, self.cause(cause, positions, &findings)));
        }
        for (finding, position) in separate.into_iter().chain(following.into_values().flatten()) {
            let title = format!("{} on {}", code(&finding.rule), code(&finding.address));
            let item = Occurrence::new(&finding.id, Subject::Finding, &finding.rule, title);
            items.push(rated(item, vec![self.finding(finding, position)]));
        }
        items.extend(review.partial.iter().map(|partial| Occurrence {
            positions: vec![(destroys + review.findings.len(), true)],
            ..Occurrence::new(
                &partial.id,
                Subject::Partial,
                "partial",
                "The plan leaves changes out".into(),
            )
        }));
        for item in &mut items {
            (item.workspace, item.source) = (self.workspace.into(), damage.clone());
        }
        items
    }

    fn cause(
        &self,
        cause: &Cause,
        positions: Range<usize>,
        findings: &[(&Finding, usize)],
    ) -> Vec<Rating> {
        let protection = self.policy.protection_of(cause, self.workspace);
        let acceptance = self.policy.acceptance_of(cause, self.workspace);
        // A cause can be riskier than any of its parts. Each member then has at least the cause's
        // risk, unless a `[[risk]]` entry matches it.
        let parts = cause.impacts.iter().map(|impact| impact.risk);
        let parts = parts.chain(findings.iter().map(|(finding, _)| finding.risk));
        let floor = if parts.max() < Some(cause.risk) { cause.risk } else { Risk::None };
        let members = cause.impacts.iter().zip(positions).map(|(impact, position)| {
            if protection.is_some() {
                let (risk, status) = (Risk::High, ItemStatus::Protected);
                return Rating { position, risk, status, note: protection.clone() };
            }
            let risk = self.policy.risk_of(impact, floor, self.workspace);
            self.excepted(position, risk, acceptance, ItemStatus::Accepted)
        });
        members.chain(findings.iter().map(|(it, position)| self.finding(it, *position))).collect()
    }

    fn finding(&self, finding: &Finding, position: usize) -> Rating {
        if let Some(note) = self.policy.protection(&finding.address, self.workspace) {
            let is_destroyed = finding.rule == HIDDEN_DESTROY;
            let status =
                if is_destroyed { ItemStatus::Protected } else { ItemStatus::NeedsApproval };
            return Rating { position, risk: Risk::High, status, note: Some(note) };
        }
        let mute = self.policy.mute_of(finding, self.workspace);
        self.excepted(position, finding.risk, mute, ItemStatus::Muted)
    }

    /// Gives `status` while the mute or acceptance lasts. Otherwise the policy's threshold decides.
    fn excepted(
        &self,
        position: usize,
        risk: Risk,
        exception: Option<PolicyException>,
        status: ItemStatus,
    ) -> Rating {
        let (status, note) = match exception {
            Some(PolicyException { reason, last_day }) if self.now.date_naive() <= last_day => {
                (status, Some(format!("Until {last_day}: {}.", code(reason))))
            }
            _ if risk < self.policy.approval.risk => (ItemStatus::BelowThreshold, None),
            ended => (
                ItemStatus::NeedsApproval,
                ended.map(|it| format!("The policy's exception ended on {}.", it.last_day)),
            ),
        };
        Rating { position, risk, status, note }
    }
}

/// Gives the item the risk and the status of its worst part. A muted finding adds nothing to its
/// cause.
fn rated(item: Occurrence, mut ratings: Vec<Rating>) -> Occurrence {
    if item.subject == Subject::Cause {
        ratings.retain(|rating| rating.status != ItemStatus::Muted);
    }
    let positions = ratings.iter().map(|it| (it.position, it.status.blocks())).collect();
    let risk = ratings.iter().map(|rating| rating.risk).max();
    match risk.zip(ratings.into_iter().max_by_key(|it| (it.status, it.note.is_some()))) {
        Some((risk, Rating { status, note, .. })) => {
            Occurrence { risk, status, note, positions, ..item }
        }
        None => item,
    }
}
