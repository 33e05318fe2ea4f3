//! The standing of each thing that can block, from the policy and people's decisions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use sha2::{Digest, Sha256};

use super::policy::Excuse;
use super::{Case, Decision, Item, POLICY_FILE, Planned, Policy, PullRequest};
use super::{Ruling, Standing, Subject};
use crate::review::prose::code;
use crate::review::{Cause, Finding, Risk};

/// The finding whose address is destroyed although the plan shows no change to it.
const HIDDEN_DESTROY: &str = "orphaned-child";

/// Every item once, with what blocks first.
pub fn merge(occurrences: Vec<Item>) -> Vec<Item> {
    let mut by_id: BTreeMap<String, Item> = BTreeMap::new();
    for item in occurrences {
        let Some(known) = by_id.get_mut(&item.id) else {
            by_id.insert(item.id.clone(), item);
            continue;
        };
        known.risk = known.risk.max(item.risk);
        known.workspaces.extend(item.workspaces);
        if item.standing > known.standing {
            (known.standing, known.detail) = (item.standing, item.detail);
        }
    }
    let mut items: Vec<Item> = by_id.into_values().collect();
    for item in &mut items {
        item.workspaces.sort();
        item.workspaces.dedup();
    }
    items.sort_by_key(|item| (!item.standing.blocks(), Reverse(item.risk), item.subject));
    items
}

/// Every item, once for each plan that has it.
pub fn occurrences(case: &Case, policy: &Policy) -> Vec<Item> {
    let judge = Judge { policy, now: case.now };
    let mut items: Vec<Item> = case.plans.iter().flat_map(|plan| judge.plan(plan)).collect();
    if let Some(pull_request) = case.pull_request {
        items.extend(of_pull_request(pull_request, !case.plans.is_empty()));
    }
    let mut decisions: HashMap<&str, Vec<&Decision>> = HashMap::new();
    for decision in case.decisions {
        decisions.entry(&decision.id).or_default().push(decision);
    }
    for item in &mut items {
        if let Some(decisions) = decisions.get(item.id.as_str()) {
            judge.apply(decisions, item);
        }
    }
    items
}

fn of_pull_request(pull_request: &PullRequest, has_plans: bool) -> impl Iterator<Item = Item> {
    let item = |subject: Subject, name: &str, version: &str, title: String| {
        let id = hex::encode(&Sha256::digest(format!("{name}\n{version}"))[..8]);
        unapproved(id, subject, title)
    };
    let fork = (pull_request.fork && has_plans).then(|| {
        let title = "These plans come from a fork, whose author could have forged them";
        item(Subject::Fork, "fork", &pull_request.head_sha, title.into())
    });
    let edit = pull_request.policy_edit.as_ref().map(|edit| {
        let title = format!("This pull request edits the policy, {}", code(POLICY_FILE));
        item(Subject::PolicyEdit, "policy", &edit.version, title)
    });
    fork.into_iter().chain(edit)
}

fn unapproved(id: String, subject: Subject, title: String) -> Item {
    let (risk, standing) = (Risk::Medium, Standing::NeedsApproval);
    Item { id, subject, title, risk, workspaces: Vec::new(), standing, detail: None }
}

struct Judge<'a> {
    policy: &'a Policy,
    now: DateTime<Utc>,
}

impl Judge<'_> {
    fn plan(&self, &Planned { workspace, review }: &Planned) -> Vec<Item> {
        let causes = review.causes.iter().map(|cause| self.cause(cause, workspace));
        let findings = review.findings.iter().map(|finding| self.finding(finding, workspace));
        let partial = review.partial.iter().map(|partial| {
            unapproved(partial.id.clone(), Subject::Partial, "The plan leaves changes out".into())
        });
        let placed = |item| Item { workspaces: vec![workspace.into()], ..item };
        causes.chain(findings).chain(partial).map(placed).collect()
    }

    fn cause(&self, cause: &Cause, workspace: &str) -> Item {
        let item = unapproved(cause.id.clone(), Subject::Cause, cause.title.clone());
        if let Some(detail) = self.policy.protection_of(cause, workspace) {
            return Item {
                risk: Risk::High,
                standing: Standing::Protected,
                detail: Some(detail),
                ..item
            };
        }
        let item = Item { risk: self.policy.risk_of(cause, workspace), ..item };
        self.excused(item, self.policy.acceptance_of(cause, workspace), Standing::Accepted)
    }

    fn finding(&self, finding: &Finding, workspace: &str) -> Item {
        let title = format!("{} on {}", code(&finding.rule), code(&finding.address));
        let item = unapproved(finding.id.clone(), Subject::Finding, title);
        if let Some(detail) = self.policy.protection(&finding.address, workspace) {
            let is_destroyed = finding.rule == HIDDEN_DESTROY;
            let standing = if is_destroyed { Standing::Protected } else { Standing::NeedsApproval };
            return Item { risk: Risk::High, standing, detail: Some(detail), ..item };
        }
        let item = Item { risk: finding.risk, ..item };
        self.excused(item, self.policy.mute_of(finding, workspace), Standing::Muted)
    }

    fn excused(&self, item: Item, excuse: Option<Excuse>, standing: Standing) -> Item {
        match excuse {
            Some(Excuse { reason, last_day }) if self.now.date_naive() <= last_day => Item {
                standing,
                detail: Some(format!("Until {last_day}: {}.", code(reason))),
                ..item
            },
            _ if item.risk < self.policy.approval.risk => {
                Item { standing: Standing::BelowThreshold, ..item }
            }
            Some(Excuse { last_day, .. }) => Item {
                detail: Some(format!("The policy's exception ended on {last_day}.")),
                ..item
            },
            None => item,
        }
    }

    /// Applies the decisions that quote the item's id to one occurrence of it.
    fn apply(&self, decisions: &[&Decision], item: &mut Item) {
        if item.standing == Standing::Protected {
            return;
        }
        if let Some(rejection) = decisions.iter().find(|decision| decision.ruling == Ruling::Reject)
        {
            (item.standing, item.detail) = (Standing::Rejected, Some(signature(rejection)));
            return;
        }
        if item.standing != Standing::NeedsApproval {
            return;
        }
        let covers = |approval: &&&Decision| {
            item.workspaces.iter().all(|workspace| approval.workspaces.contains(workspace))
        };
        let lifetime = self.policy.approval.lifetime();
        let detail = match decisions.iter().filter(covers).max_by_key(|approval| approval.at) {
            Some(approval) if self.now < approval.at + lifetime => {
                item.standing = Standing::Approved;
                signature(approval)
            }
            Some(approval) => format!("The approval by {} has expired.", code(&approval.by)),
            None => "It has reached another workspace since it was approved.".into(),
        };
        item.detail = Some(detail);
    }
}

fn signature(decision: &Decision) -> String {
    let reason = decision.reason.as_deref().filter(|reason| !reason.trim().is_empty());
    let why = reason.map(|reason| format!(": {}", code(reason)));
    format!("By {}{}.", code(&decision.by), why.unwrap_or_default())
}
