//! Where a policy departs from the review: risks, protected addresses, mutes and accepted causes.

use chrono::NaiveDate;
use serde::Deserialize;

use super::Policy;
use super::pattern::Patterns;
use crate::review::prose::code;
use crate::review::{Cause, CauseKind, Finding, Impact, Risk, rules};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RiskRule {
    #[serde(rename = "type")]
    resource_type: Option<Patterns>,
    address: Option<Patterns>,
    workspace: Option<Patterns>,
    risk: Risk,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Protect {
    address: Patterns,
    workspace: Option<Patterns>,
    reason: Option<Reason>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mute {
    rule: RuleName,
    address: Option<Patterns>,
    workspace: Option<Patterns>,
    reason: Reason,
    expires: LastDay,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    kind: CauseKind,
    address: Patterns,
    workspace: Option<Patterns>,
    reason: Reason,
    expires: LastDay,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct RuleName(String);

impl TryFrom<String> for RuleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let rule = rules::find(&name).map(|rule| Self(rule.id.into()));
        rule.ok_or_else(|| format!("there is no rule {name:?}; `plancause explain` lists them"))
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
struct Reason(String);

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("give a reason, for whoever reads this later"),
            reason => Ok(Self(reason.into())),
        }
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "toml::Value")]
struct LastDay(NaiveDate);

impl TryFrom<toml::Value> for LastDay {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let text = match value {
            toml::Value::Datetime(day) => day.to_string(),
            toml::Value::String(text) => text,
            _ => String::new(),
        };
        let day = text.parse().ok().filter(|_| text.len() == "YYYY-MM-DD".len());
        day.map(Self).ok_or("write the date as YYYY-MM-DD")
    }
}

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

    /// The offset and fault of a `[[risk]]` entry that would set the risk of everything.
    pub(super) fn invalid_risk_rule(&self) -> Option<(usize, String)> {
        let is_open = |rule: &RiskRule| rule.resource_type.is_none() && rule.address.is_none();
        let rule = self.risk.iter().find(|rule| is_open(rule.get_ref()))?;
        Some((rule.span().start, "[[risk]] needs a type or an address".into()))
    }
}
