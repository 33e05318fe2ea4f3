//! Where a policy departs from the review: risks, protected addresses, mutes and accepted causes.

use chrono::NaiveDate;

use super::Policy;
use super::entries::{Protect, RiskRule};
use super::pattern::Patterns;
use crate::review::prose::code;
use crate::review::{Cause, Finding, Impact, Risk};

/// A mute or an acceptance that matches, though it may have expired.
#[derive(Clone, Copy)]
pub struct PolicyException<'a> {
    pub reason: &'a str,
    pub last_day: NaiveDate,
}

/// Its members' addresses, and those that the same plan moves them from: a move takes nothing out
/// from under the policy.
fn addresses(cause: &Cause) -> impl Iterator<Item = &String> {
    cause.members.iter().chain(cause.impacts.iter().flat_map(|impact| &impact.moved_from))
}

fn matches_if_given(patterns: &Option<Patterns>, name: &str) -> bool {
    patterns.as_ref().is_none_or(|patterns| patterns.matches(name))
}

impl Policy {
    /// Whether it can rate anything otherwise than the review does.
    pub fn sets_risks(&self) -> bool {
        !(self.risk.is_empty() && self.protect.is_empty() && self.mute.is_empty())
    }

    /// The risk of destroying one member, where the last rule that matches it sets that. Without
    /// one it is as reviewed, and at least `floor`.
    pub fn risk_of(&self, impact: &Impact, floor: Risk, workspace: &str) -> Risk {
        let at = |address: &String| {
            self.risk_set_for(impact, address, workspace).unwrap_or(impact.risk.max(floor))
        };
        impact.moved_from.iter().map(at).fold(at(&impact.address), Risk::max)
    }

    fn risk_set_for(&self, impact: &Impact, address: &str, workspace: &str) -> Option<Risk> {
        let applies = |rule: &&RiskRule| {
            matches_if_given(&rule.workspace, workspace)
                && matches_if_given(&rule.resource_type, &impact.resource_type)
                && rule.address.as_ref().is_none_or(|patterns| patterns.covers(address))
        };
        self.risk.iter().map(toml::Spanned::get_ref).rfind(applies).map(|rule| rule.risk)
    }

    pub fn protection_of(&self, cause: &Cause, workspace: &str) -> Option<String> {
        addresses(cause).find_map(|address| self.protection(address, workspace))
    }

    /// A sentence that says the address is protected, if it is.
    pub fn protection(&self, address: &str, workspace: &str) -> Option<String> {
        let applies = |entry: &&Protect| {
            matches_if_given(&entry.workspace, workspace) && entry.address.covers(address)
        };
        let entry = self.protect.iter().find(applies)?;
        let why = entry.reason.as_ref().map(|reason| format!(": {}", code(&reason.0)));
        Some(format!("The policy protects {}{}.", code(address), why.unwrap_or_default()))
    }

    pub fn mute_of(&self, finding: &Finding, workspace: &str) -> Option<PolicyException<'_>> {
        self.mute
            .iter()
            .filter(|entry| {
                entry.rule.0 == finding.rule && matches_if_given(&entry.workspace, workspace)
            })
            .filter(|entry| entry.address.as_ref().is_none_or(|only| only.covers(&finding.address)))
            .map(|entry| PolicyException { reason: &entry.reason.0, last_day: entry.expires.0 })
            .max_by_key(|exception| exception.last_day)
    }

    /// The `[[accept]]` entry for this cause that lasts longest. It must cover every member: a
    /// cause that has grown is not the one that was accepted.
    pub fn acceptance_of(&self, cause: &Cause, workspace: &str) -> Option<PolicyException<'_>> {
        self.accept
            .iter()
            .filter(|entry| {
                entry.kind == cause.kind && matches_if_given(&entry.workspace, workspace)
            })
            .filter(|_| !cause.members.is_empty())
            .filter(|entry| addresses(cause).all(|address| entry.address.covers(address)))
            .map(|entry| PolicyException { reason: &entry.reason.0, last_day: entry.expires.0 })
            .max_by_key(|exception| exception.last_day)
    }

    /// The last day of each mute and acceptance.
    pub fn last_days(&self) -> impl Iterator<Item = NaiveDate> {
        let mutes = self.mute.iter().map(|entry| entry.expires.0);
        mutes.chain(self.accept.iter().map(|entry| entry.expires.0))
    }
}
