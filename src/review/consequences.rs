//! Gives each cause the findings that follow from it, so that one edit takes one decision.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::prose::{self, visible};
use super::rules::{Raised, USED_ELSEWHERE};
use super::snippets::replace_command;
use super::{Cause, CauseKind, Consequence, Finding, User};
use crate::plan::bucket;

const NAMED_USERS: usize = 3;
const HAND_OVER: &str = "Move the objects to the other state, as the fix of their cause says. What is not destroyed keeps its users.";

/// Names the cause in each finding that follows from one of its destroys, raises the cause's risk
/// to that of the finding, and puts the causes in order again.
pub fn attach(causes: &mut [Cause], mut raised: Vec<Raised>) -> Vec<Finding> {
    if raised.iter().all(|raised| raised.follows.is_none()) {
        return raised.into_iter().map(|raised| raised.finding).collect();
    }
    let members = causes.iter().enumerate().flat_map(|(position, cause)| {
        // An object that vanished is only created, and is the root of what that replaces.
        let drifted = cause.roots.iter().filter(|_| cause.kind == CauseKind::Drift);
        cause.members.iter().chain(drifted).map(move |member| (member.as_str(), position))
    });
    let members: HashMap<&str, usize> = members.collect();
    let mut attached = Vec::new();
    for it in &mut raised {
        let Some(&position) = it.follows.as_deref().and_then(|key| members.get(key)) else {
            continue;
        };
        let cause = &causes[position];
        if it.finding.rule == USED_ELSEWHERE
            && cause.kind == CauseKind::Relocated
            && cause.avoidable
        {
            it.finding.fix = HAND_OVER.into();
        }
        it.finding.cause = Some(cause.id.clone());
        let it = &*it;
        attached.push(((position, &it.finding.rule), it));
    }
    for ((position, _), alike) in bucket(attached) {
        let cause = &mut causes[position];
        let mut consequence = consequence(&alike);
        cause.risk = cause.risk.max(consequence.risk);
        // A rename's own remedy has the same `moved` blocks.
        let best = cause.remedies.first().and_then(|it| it.code.as_deref()).unwrap_or_default();
        if alike.iter().filter_map(|it| it.finding.code.as_deref()).all(|code| best.contains(code))
        {
            consequence.code = None;
        }
        cause.consequences.push(consequence);
    }
    causes.sort_by_key(|cause| (Reverse(cause.risk), Reverse(cause.members.len())));
    raised.into_iter().map(|raised| raised.finding).collect()
}

/// `alike` are of one rule, riskiest first.
fn consequence(alike: &[&Raised]) -> Consequence {
    let first = &alike[0].finding;
    let addresses = bucket(alike.iter().map(|it| (&it.finding.address, ())));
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
fn other_users(alike: &[&Raised]) -> String {
    let named_first: HashSet<_> = alike[0].finding.users.iter().map(User::place).collect();
    let users = alike[1..].iter().flat_map(|it| &it.finding.users).map(User::place);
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
fn code(alike: &[&Raised]) -> Option<String> {
    let first = &alike[0].finding;
    let has_same_fix = |it: &Finding| (&it.fix, it.language) == (&first.fix, first.language);
    let same_fix = alike.iter().filter(|it| has_same_fix(&it.finding));
    let snippets = bucket(same_fix.filter_map(|it| Some((it.finding.code.as_deref()?, *it))));
    if snippets.len() <= 1 {
        return first.code.clone();
    }
    let replaced = snippets.iter().map(|(_, raised)| raised[0].replaces.as_deref());
    if let Some(addresses) = replaced.collect::<Option<Vec<_>>>() {
        return replace_command(addresses);
    }
    let labelled = snippets.iter().map(|(code, raised)| {
        let addresses = raised.iter().map(|it| &it.finding.address);
        let unnamed = addresses.filter(|address| !code.contains(address.as_str()));
        let labels = unnamed.map(|address| format!("# {}\n", visible(address)));
        labels.collect::<String>() + code
    });
    Some(labelled.collect::<Vec<_>>().join("\n\n"))
}
