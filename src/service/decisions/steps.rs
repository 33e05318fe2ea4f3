//! Turns a command into the steps to store, or refuses it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Command;
use crate::ids::DecisionId;
use crate::review::prose::{and, code, names};
use crate::service::error::{Error, Result};
use crate::store::{DecisionStep, Effect};
use crate::verdict::{Decision, DecisionKind, Evaluation, ItemStatus, Occurrence, Rights};

const MAX_NAMES: usize = 5;

pub fn steps(
    evaluation: &Evaluation,
    rights: &Rights,
    command: &Command,
    reason: &str,
) -> Result<Vec<DecisionStep>> {
    if let Command::Approve(_) | Command::Waive(_) = command {
        if let Some(limit) = &rights.limit {
            return Err(Error::Forbidden(limit.clone()));
        }
        if let Some(why) = evaluation.why_past_approving() {
            return Err(Error::Conflict(why.into()));
        }
    }
    let mut items: HashMap<&str, Vec<&Occurrence>> = HashMap::new();
    evaluation.occurrences.iter().for_each(|it| items.entry(&it.id).or_default().push(it));
    let context = Context { evaluation, rights, items };
    let each = |names: &[String], step: &dyn Fn(&str) -> Result<DecisionStep>| {
        context.distinct_names(names)?.into_iter().map(step).collect()
    };
    match command {
        Command::Approve(ids) => each(ids, &|id| context.decision(DecisionKind::Approval, id)),
        Command::Reject(ids) => each(ids, &|id| context.decision(DecisionKind::Rejection, id)),
        Command::Revoke(names) => each(names, &|name| context.revocation(name, None)),
        Command::Withdraw(ids) => {
            each(ids, &|id| context.revocation(id, Some(DecisionKind::Rejection)))
        }
        Command::End(ids) => context.ending(ids),
        Command::EndWaiver(workspace) => Ok(context.end_waiver(workspace).into_iter().collect()),
        Command::Waive(workspace) => Ok(vec![context.waiver(workspace, reason)?]),
    }
}

struct Context<'a> {
    evaluation: &'a Evaluation,
    rights: &'a Rights,
    items: HashMap<&'a str, Vec<&'a Occurrence>>,
}

impl Context<'_> {
    /// Each name once. A finding that follows from a cause is decided with it, so it is dropped if
    /// its cause is named too, and refused otherwise.
    fn distinct_names<'n>(&self, names: &'n [String]) -> Result<Vec<&'n str>> {
        let named: BTreeSet<&str> = names.iter().map(String::as_str).collect();
        let findings = self.evaluation.plans.iter().flat_map(|it| &it.reviewed.review.findings);
        let causes: HashMap<&str, &str> =
            findings.filter_map(|it| Some((&*it.id, it.cause.as_deref()?))).collect();
        let mut kept = Vec::new();
        for &name in &named {
            match causes.get(name).filter(|_| !self.items.contains_key(name)) {
                Some(cause) if named.contains(cause) => {}
                Some(cause) => {
                    let (name, cause) = (code(name), code(cause));
                    return Err(Error::Invalid(format!(
                        "{name} follows from the cause {cause}, and is decided with it."
                    )));
                }
                None => kept.push(name),
            }
        }
        if kept.is_empty() { Err(Error::Invalid("Name at least one id.".into())) } else { Ok(kept) }
    }

    fn decision(&self, kind: DecisionKind, id: &str) -> Result<DecisionStep> {
        let unknown = || Error::Invalid(format!("Nothing at this commit has the id {}.", code(id)));
        let occurrences = self.items.get(id).ok_or_else(unknown)?;
        if kind == DecisionKind::Approval
            && occurrences.iter().any(|it| it.status == ItemStatus::Protected)
        {
            return Err(Error::Conflict(format!(
                "The policy protects what {} destroys.",
                code(id)
            )));
        }
        let shown =
            occurrences.iter().map(|it| (it.workspace.clone(), it.damage().cloned().collect()));
        let mut shown: Vec<_> = shown.collect();
        shown.dedup();
        let subjects: BTreeSet<&str> =
            occurrences.iter().flat_map(|it| it.damage()).map(|it| &*it.subject).collect();
        Ok(DecisionStep {
            subject: id.into(),
            workspaces: workspaces(occurrences.iter().map(|it| &it.workspace)),
            detail: format!("{}: {}.", occurrences[0].title, names(subjects, MAX_NAMES)),
            effect: Effect::Decide(kind, shown),
        })
    }

    fn waiver(&self, name: &str, reason: &str) -> Result<DecisionStep> {
        let workspace = self.evaluation.verdict.workspaces.iter().find(|it| it.name == name);
        let Some(workspace) =
            workspace.filter(|it| self.evaluation.pull.is_some() && it.state.lacks_plan())
        else {
            return Err(Error::Invalid(format!(
                "No pull request lacks a sound plan for {}.",
                code(name)
            )));
        };
        if reason.is_empty() {
            return Err(Error::Invalid("A waiver needs a reason.".into()));
        }
        let detail = format!("Its plan was {}.", workspace.label().to_lowercase());
        Ok(DecisionStep {
            subject: name.into(),
            workspaces: vec![name.into()],
            detail,
            effect: Effect::Waive,
        })
    }

    /// Ends the decisions that bear on the item now, and those that were made under its id and
    /// could bear on it again.
    fn revocation(&self, name: &str, only: Option<DecisionKind>) -> Result<DecisionStep> {
        let bearing = self.items.get(name).into_iter().flatten().flat_map(|it| &it.decisions);
        let all = bearing.chain(self.evaluation.recorded.iter().filter(|it| it.item_id == name));
        let all = all.filter(|it| only.is_none_or(|kind| it.kind == kind));
        let all: BTreeMap<DecisionId, &Decision> = all.map(|it| (it.id, &**it)).collect();
        let is_own = |decision: &Decision| decision.by.is(&self.rights.person);
        let has_own = all.values().any(|it| is_own(it));
        let ended =
            all.values().filter(|it| if has_own { is_own(it) } else { self.rights.may_end(it) });
        let ended: Vec<&Decision> = ended.copied().collect();
        if !ended.is_empty() {
            return Ok(end(name, &ended));
        }
        if !all.is_empty() {
            return Err(not_theirs());
        }
        let verb = if only.is_some() { "withdraw" } else { "revoke" };
        let nothing = || Error::Invalid(format!("There is nothing to {verb} for {}.", code(name)));
        self.end_waiver(name).filter(|_| only.is_none()).ok_or_else(nothing)
    }

    fn end_waiver(&self, name: &str) -> Option<DecisionStep> {
        let waivers = self.evaluation.waivers.iter().filter(|it| it.workspace == name);
        let (ids, people): (Vec<_>, Vec<_>) = waivers.map(|it| (it.id, &it.by.name)).unzip();
        (!ids.is_empty()).then(|| DecisionStep {
            subject: name.into(),
            workspaces: vec![name.into()],
            detail: format!("Ends the waiver by {}.", names(people, MAX_NAMES)),
            effect: Effect::End(Vec::new(), ids),
        })
    }

    fn ending(&self, ids: &[DecisionId]) -> Result<Vec<DecisionStep>> {
        let bearing = self.evaluation.occurrences.iter().flat_map(|it| &it.decisions);
        let known: HashMap<DecisionId, &Decision> =
            bearing.chain(&self.evaluation.recorded).map(|it| (it.id, &**it)).collect();
        let mut by_item: BTreeMap<&str, Vec<&Decision>> = BTreeMap::new();
        for id in BTreeSet::from_iter(ids) {
            let elsewhere = || {
                Error::Conflict(format!(
                    "Decision {id} has ended, or does not bear on this. Reload it."
                ))
            };
            let decision = known.get(id).ok_or_else(elsewhere)?;
            if !self.rights.may_end(decision) {
                return Err(not_theirs());
            }
            by_item.entry(&decision.item_id).or_default().push(decision);
        }
        Ok(by_item.into_iter().map(|(item, decisions)| end(item, &decisions)).collect())
    }
}

fn not_theirs() -> Error {
    Error::Forbidden("Only its author or an admin may withdraw a rejection.".into())
}

fn workspaces<'a>(names: impl Iterator<Item = &'a String>) -> Vec<String> {
    BTreeSet::from_iter(names.filter(|name| !name.is_empty())).into_iter().cloned().collect()
}

fn end(item: &str, decisions: &[&Decision]) -> DecisionStep {
    let whose = |decision: &&Decision| {
        let kind = if decision.kind == DecisionKind::Approval { "approval" } else { "rejection" };
        format!("the {kind} by {}", code(&decision.by.name))
    };
    let whose = Vec::from_iter(BTreeSet::from_iter(decisions.iter().map(whose)));
    let subjects = decisions.iter().flat_map(|it| &it.damage).map(|damage| &damage.subject);
    DecisionStep {
        subject: item.into(),
        workspaces: workspaces(decisions.iter().map(|it| &it.workspace)),
        detail: format!(
            "Ends {} of {}.",
            and(&whose),
            names(BTreeSet::from_iter(subjects), MAX_NAMES)
        ),
        effect: Effect::End(decisions.iter().map(|it| it.id).collect(), Vec::new()),
    }
}
