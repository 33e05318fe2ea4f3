//! Gives each cause the findings that follow from it, so that one edit takes one decision.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::prose::{self, visible};
use super::rules::{Raised, USED_ELSEWHERE};
use super::{Cause, CauseKind, Consequence, Finding, User};
use crate::plan::bucket;

const PLAN: &str = "terraform plan";
const NAMED_USERS: usize = 3;
const HAND_OVER: &str = "Move the objects to the other state, as the fix of their cause says. What is not destroyed keeps its users.";

/// Names the cause in each finding that follows from one of its destroys, raises the cause's risk
/// to that of the finding, and puts the causes in order again.
pub fn attach(causes: &mut [Cause], raised: Vec<Raised>) -> Vec<Finding> {
    if raised.iter().all(|raised| raised.follows.is_none()) {
        return raised.into_iter().map(|raised| raised.finding).collect();
    }
    let members = causes.iter().enumerate().flat_map(|(position, cause)| {
        // An object that vanished is only created, and is the root of what that replaces.
        let drifted = cause.roots.iter().filter(|_| cause.kind == CauseKind::Drift);
        cause.members.iter().chain(drifted).map(move |member| (member.as_str(), position))
    });
    let members: HashMap<&str, usize> = members.collect();
    let with_cause = |Raised { mut finding, follows }: Raised| {
        let position = follows.and_then(|destroyed| members.get(&*destroyed).copied());
        let is_relocated = position
            .is_some_and(|it| causes[it].kind == CauseKind::Relocated && causes[it].avoidable);
        if finding.rule == USED_ELSEWHERE && is_relocated {
            finding.fix = HAND_OVER.into();
        }
        (Finding { cause: position.map(|it| causes[it].id.clone()), ..finding }, position)
    };
    let (findings, positions): (Vec<_>, Vec<_>) = raised.into_iter().map(with_cause).unzip();
    let attached = findings
        .iter()
        .zip(positions)
        .filter_map(|(finding, position)| Some(((position?, &finding.rule), finding)));
    for ((position, _), alike) in bucket(attached) {
        let cause = &mut causes[position];
        cause.risk = cause.risk.max(alike[0].risk);
        let mut consequence = consequence(&alike);
        // A rename's own remedy has the same `moved` blocks.
        let best = cause.remedies.first().and_then(|it| it.code.as_deref()).unwrap_or_default();
        if alike.iter().filter_map(|it| it.code.as_deref()).all(|code| best.contains(code)) {
            consequence.code = None;
        }
        cause.consequences.push(consequence);
    }
    causes.sort_by_key(|cause| (Reverse(cause.risk), Reverse(cause.members.len())));
    findings
}

/// `alike` are of one rule, riskiest first.
fn consequence(alike: &[&Finding]) -> Consequence {
    let first = alike[0];
    let addresses = bucket(alike.iter().map(|finding| (&finding.address, ())));
    Consequence {
        rule: first.rule.clone(),
        risk: first.risk,
        addresses: addresses.into_iter().map(|(address, _)| address.clone()).collect(),
        summary: first.summary.clone() + &other_users(alike),
        fix: first.fix.clone(),
        code: code(alike),
        language: first.language,
    }
}

/// For `used-elsewhere`: a sentence on the users that the first finding's summary does not name.
fn other_users(alike: &[&Finding]) -> String {
    let named_first: HashSet<_> = alike[0].users.iter().map(User::place).collect();
    let users = alike[1..].iter().flat_map(|it| &it.users).map(User::place);
    let users = bucket(users.filter(|user| !named_first.contains(user)).map(|user| (user, ())));
    if users.is_empty() {
        return String::new();
    }
    let named = prose::listed(users, NAMED_USERS, |((repository, workspace, address), _)| {
        let repository =
            repository.map(|it| format!(" of {}", prose::code(it))).unwrap_or_default();
        format!("{} in {}{repository}", prose::code(address), prose::code(workspace))
    });
    format!(" The other objects are used by {named}.")
}

impl User {
    fn place(&self) -> (Option<&str>, &str, &str) {
        (self.repository.as_deref(), &self.workspace, &self.address)
    }
}

/// The code of every finding that has the first one's fix. Where the code differs and does not
/// name its object, a comment does.
fn code(alike: &[&Finding]) -> Option<String> {
    let first = alike[0];
    let same_fix = alike.iter().filter(|it| (&it.fix, it.language) == (&first.fix, first.language));
    let snippets = bucket(same_fix.filter_map(|it| Some((it.code.as_deref()?, &it.address))));
    if snippets.len() <= 1 {
        return first.code.clone();
    }
    // Each plan replaces only what it names, so all belong in one command.
    let replaced = snippets
        .iter()
        .map(|(code, _)| code.strip_prefix(PLAN).filter(|it| it.starts_with(" -replace ")));
    if let Some(flags) = replaced.collect::<Option<Vec<_>>>() {
        return Some(format!("{PLAN}{}", flags.join(" \\\n ")));
    }
    let labelled = snippets.iter().map(|(code, addresses)| {
        let unnamed = addresses.iter().filter(|address| !code.contains(address.as_str()));
        let labels = unnamed.map(|address| format!("# {}\n", visible(address)));
        labels.collect::<String>() + code
    });
    Some(labelled.collect::<Vec<_>>().join("\n\n"))
}
