//! Groups the occurrences of each id into one item, and says who decided what about it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::items::Occurrence;
use super::model::{Item, ItemDecision, ItemStatus, MAX_NAMES};
use super::records::DecisionKind;
use crate::ids::PullNumber;
use crate::review::prose::{code, names};

/// One item for each id, with those that block first. `own` is the pull request that the reader is
/// on, so its number is left out.
pub fn items(occurrences: &[Occurrence], own: Option<PullNumber>) -> Vec<Item> {
    let mut sorted: Vec<&Occurrence> = occurrences.iter().collect();
    sorted.sort_by_key(|it| (&it.id, &it.workspace));
    let mut items: Vec<Item> =
        sorted.chunk_by(|a, b| a.id == b.id).map(|it| item(it, own)).collect();
    items.sort_by_key(|item| (!item.standing.blocks(), Reverse(item.risk), item.subject));
    items
}

fn workspaces<'a>(occurrences: impl Iterator<Item = &'a &'a Occurrence>) -> Vec<String> {
    let names: BTreeSet<&String> = occurrences.map(|it| &it.workspace).collect();
    names.into_iter().filter(|name| !name.is_empty()).cloned().collect()
}

fn item(occurrences: &[&Occurrence], own: Option<PullNumber>) -> Item {
    let worst = occurrences.iter().max_by_key(|it| (it.status, it.note.is_some()));
    let worst = worst.expect("a chunk is not empty");
    let (all, decisions) = (workspaces(occurrences.iter()), decisions(occurrences));
    let waiting =
        workspaces(occurrences.iter().filter(|it| it.status == ItemStatus::NeedsApproval));
    let rest = (!waiting.is_empty() && waiting.len() < all.len() && !decisions.is_empty())
        .then(|| format!("It still needs approval in {}.", names(&waiting, MAX_NAMES)));
    let note = join(worst.note.iter().cloned().chain(shared_name_note(occurrences)).chain(rest));
    let attributions = decisions.iter().map(|it| attribution(it, worst.status, &all, own));
    Item {
        id: worst.id.clone(),
        subject: worst.subject,
        title: worst.title.clone(),
        risk: occurrences.iter().map(|it| it.risk).max().unwrap_or_default(),
        standing: worst.status,
        detail: join(attributions.chain(note.clone())),
        note,
        workspaces: all,
        decisions,
    }
}

/// Says so where several plans under one name have the item, and their damage differs.
fn shared_name_note(occurrences: &[&Occurrence]) -> Option<String> {
    let differ = |plans: &&[&Occurrence]| plans.iter().any(|it| it.damage().ne(plans[0].damage()));
    let shared = occurrences.chunk_by(|a, b| a.workspace == b.workspace).filter(differ);
    let shared = names(shared.map(|plans| &plans[0].workspace), MAX_NAMES);
    (!shared.is_empty()).then(|| {
        format!("It stands for different objects or values in several plans named {shared}, and a decision covers them all. Read each plan.")
    })
}

fn join(sentences: impl Iterator<Item = String>) -> Option<String> {
    sentences.reduce(|text, next| format!("{text} {next}"))
}

/// The item's decisions, rejections first. What one person decided for several workspaces in one go
/// is listed once.
fn decisions(occurrences: &[&Occurrence]) -> Vec<ItemDecision> {
    let mut rows: Vec<_> = occurrences.iter().flat_map(|it| &it.decisions).collect();
    rows.sort_by_key(|row| (row.kind == DecisionKind::Approval, row.id));
    rows.dedup_by_key(|row| row.id);
    let mut grouped: IndexMap<_, ItemDecision> = IndexMap::new();
    for row in rows {
        let key = (row.kind, &row.by.name, row.by.github_user_id, row.at);
        let decision = grouped.entry(key).or_insert_with(|| ItemDecision {
            ids: Vec::new(),
            kind: row.kind,
            by: row.by.name.clone(),
            by_named_reviewer: row.by.github_user_id.is_none() && !row.by.is_admin,
            reason: row.reason.clone(),
            at: row.at,
            pull_request: row.pull_request,
            sha: row.sha.clone(),
            workspaces: Vec::new(),
        });
        decision.ids.push(row.id);
        decision.workspaces.extend((!row.workspace.is_empty()).then(|| row.workspace.clone()));
    }
    for decision in grouped.values_mut() {
        decision.workspaces.sort();
        decision.workspaces.dedup();
    }
    grouped.into_values().collect()
}

/// The sentence that says who decided, where and why. It follows the label of the item's status, so
/// it does not repeat that verb.
fn attribution(
    decision: &ItemDecision,
    status: ItemStatus,
    workspaces: &[String],
    own: Option<PullNumber>,
) -> String {
    let mut sentence = String::from(match (decision.kind, status) {
        (DecisionKind::Rejection, ItemStatus::Rejected)
        | (DecisionKind::Approval, ItemStatus::Approved | ItemStatus::Applied) => "By",
        (DecisionKind::Approval, _) => "Approved by",
        (DecisionKind::Rejection, _) => "Rejected by",
    });
    sentence += &format!(" {}", code(&decision.by));
    if decision.by_named_reviewer {
        sentence += " (named reviewer)";
    }
    if decision.workspaces != workspaces {
        sentence += &format!(" for {}", names(&decision.workspaces, MAX_NAMES));
    }
    match decision.pull_request {
        Some(number) if Some(number) != own => {
            sentence += &format!(" in #{number}");
            sentence.extend(own.map(|_| ", which brought it"));
        }
        None if own.is_some() => {
            sentence += &format!(" at commit {}", code(&format!("{:.7}", decision.sha)))
        }
        _ => {}
    }
    if !decision.reason.trim().is_empty() {
        sentence += &format!(": {}", code(&decision.reason));
    }
    sentence + "."
}
