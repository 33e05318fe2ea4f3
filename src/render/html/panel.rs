//! The verdict on a page, and the forms that change it.

use std::collections::HashSet;

use chrono::{DateTime, Utc};
use http::Uri;
use sha2::{Digest, Sha256};
use url::form_urlencoded::byte_serialize;

use super::pages::{ITEM, with_query};
use crate::ids::PullNumber;
use crate::render::wording::short_sha;
use crate::verdict::{
    DecisionKind, Evaluation, Item, ItemDecision, ItemStatus, PlanState, Rights, Verdict, Workspace,
};

pub struct Panel {
    pub verdict: Verdict,
    /// Sentences on what a decision here holds for, or why none can be made.
    pub scope: String,
    /// Set for somebody who may at least reject.
    pub controls: Option<Controls>,
    /// The repository's name, and the pull request that the page is about.
    pub place: (String, Option<PullNumber>),
    /// The item or workspace that the address names, and that the page scrolls to after a decision.
    pub focus: Option<String>,
    /// What the age of a decision is counted from.
    pub now: DateTime<Utc>,
}

/// A reason that was typed for a decision which did not go through.
pub struct Draft {
    /// Tells which form it was typed into.
    pub form: String,
    pub reason: String,
}

impl Draft {
    pub fn form_of(path: &str, items: &str) -> String {
        hex::encode(&Sha256::digest(format!("{path} {items}"))[..8])
    }
}

pub struct Controls {
    /// Where the forms are posted.
    pub path: String,
    pub here: Uri,
    pub draft: Option<Draft>,
    pub evaluation: Evaluation,
    pub rights: Rights,
}

impl Controls {
    /// The address of a form, which also names the way back to it.
    pub fn action(&self, item: &str) -> String {
        let back = with_query(&self.here, &[(ITEM, Some(item))]) + "#decision";
        format!("{}?back={}", self.path, byte_serialize(back.as_bytes()).collect::<String>())
    }

    pub fn typed(&self, items: &str) -> &str {
        let draft = self.draft.as_ref().filter(|it| it.form == Draft::form_of(&self.path, items));
        draft.map_or("", |it| &it.reason)
    }

    fn may_approve(&self) -> bool {
        self.rights.limit.is_none() && self.evaluation.why_past_approving().is_none()
    }

    pub fn may_waive(&self, workspace: &Workspace) -> bool {
        self.may_approve() && workspace.state > PlanState::Partial && workspace.waiver.is_none()
    }

    /// Whether the waiver is this workspace's own, so that it can be revoked by that name.
    pub fn has_waiver(&self, workspace: &Workspace) -> bool {
        workspace.waiver.is_some()
            && self.evaluation.waivers.iter().any(|it| it.workspace == workspace.name)
    }

    /// The buttons that fit: value, label and class.
    pub fn buttons(&self, group: &ItemGroup) -> Vec<(&'static str, &'static str, &'static str)> {
        let status = group.first().standing;
        let approve = status == ItemStatus::NeedsApproval && self.may_approve();
        let reject = !status.is_refusal() && status != ItemStatus::Applied;
        let buttons = [
            (approve, ("approve", "Approve", "primary")),
            (reject, ("reject", "Reject", "danger")),
        ];
        buttons.into_iter().filter_map(|(fits, button)| fits.then_some(button)).collect()
    }

    /// What the form shows, so that the decision cannot reach beyond it.
    pub fn seen(&self, group: &ItemGroup) -> String {
        self.evaluation.digests(&group.0.iter().map(|item| &*item.id).collect()).join(" ")
    }

    /// The label of the button that ends the decision, if this person may press it.
    pub fn ending(&self, group: &ItemGroup, decision: &ItemDecision) -> Option<&'static str> {
        let mut rows = self.evaluation.occurrences.iter().flat_map(|it| &it.decisions);
        let row = rows.find(|row| decision.ids.contains(&row.id))?;
        let label =
            if row.kind == DecisionKind::Approval { "Revoke" } else { "Withdraw rejection" };
        (self.rights.may_end(row) && group.first().standing != ItemStatus::Applied).then_some(label)
    }
}

impl Panel {
    /// Whether the focus is on this workspace, or on one of these ids.
    pub fn is_focus(&self, items: &str) -> bool {
        self.focus.as_deref().is_some_and(|it| it == items || items.split(' ').any(|id| id == it))
    }

    /// `None` unless the verdict has every one of these ids, which spaces separate.
    pub fn group(&self, ids: &str) -> Option<ItemGroup<'_>> {
        ids.split(' ').map(|id| self.verdict.item(id)).collect::<Option<_>>().map(ItemGroup)
    }

    /// A link to where a decision was made, and its text, unless that is here.
    pub fn origin_of(&self, decision: &ItemDecision) -> Option<(String, String)> {
        let (repository, here) = &self.place;
        match decision.pull_request {
            Some(number) if Some(number) != *here => Some((
                format!("/repos/{repository}/pulls/{number}"),
                format!("pull request {number}{}", here.map_or("", |_| ", which brought it")),
            )),
            None if here.is_some() || self.verdict.sha.as_ref() != Some(&decision.sha) => {
                let sha = &decision.sha;
                Some((
                    format!("/plans?repo={repository}&sha={sha}"),
                    format!("a plan of commit {}", short_sha(sha)),
                ))
            }
            _ => None,
        }
    }

    /// How many of these groups need approval, and their ids as one group, if that saves a step.
    pub fn waiting_among(&self, groups: &[&str]) -> Option<(usize, String)> {
        let waits = |ids: &&str| {
            self.group(ids).is_some_and(|it| it.first().standing == ItemStatus::NeedsApproval)
        };
        let waiting: Vec<&str> = groups.iter().copied().filter(waits).collect();
        let may_approve = self.controls.as_ref().is_some_and(Controls::may_approve);
        (waiting.len() > 1 && may_approve).then(|| (waiting.len(), waiting.join(" ")))
    }
}

/// Items of one status that are decided together.
pub struct ItemGroup<'a>(Vec<&'a Item>);

impl<'a> ItemGroup<'a> {
    pub fn first(&self) -> &'a Item {
        self.0[0]
    }

    pub fn workspaces(&self) -> usize {
        self.0.iter().flat_map(|item| &item.workspaces).collect::<HashSet<_>>().len()
    }

    /// What one person decided in one go is one decision, whichever of the items it was about.
    pub fn decisions(&self) -> Vec<ItemDecision> {
        let mut all: Vec<ItemDecision> = Vec::new();
        for decision in self.0.iter().flat_map(|item| &item.decisions) {
            match all
                .iter_mut()
                .find(|it| (it.kind, it.at, &it.by) == (decision.kind, decision.at, &decision.by))
            {
                Some(same) => {
                    same.ids.extend(&decision.ids);
                    same.workspaces.extend(decision.workspaces.iter().cloned());
                    same.workspaces.sort();
                    same.workspaces.dedup();
                }
                None => all.push(decision.clone()),
            }
        }
        all
    }
}
