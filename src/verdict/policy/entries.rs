//! The entries of the policy's tables, as they are written.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Deserialize;

use super::paths::Paths;
use super::pattern::Patterns;
use crate::review::{CauseKind, Risk, rules};

pub type WorkspaceMap = BTreeMap<String, Paths>;

/// Files that several workspaces use, such as a module.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shared {
    pub path: Paths,
    /// All of them, unless it says which.
    pub workspace: Option<Patterns>,
}

impl Shared {
    /// What is wrong with it, if it reaches none of the mapped workspaces.
    pub fn fault(&self, workspaces: &WorkspaceMap) -> Option<String> {
        match &self.workspace {
            Some(patterns) => {
                let unmatched = patterns.first_unmatched(workspaces.keys())?;
                Some(format!("{unmatched:?} matches no name under [workspaces]"))
            }
            None => workspaces.is_empty().then(|| "[[shared]] needs [workspaces]".into()),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RiskRule {
    #[serde(rename = "type")]
    pub resource_type: Option<Patterns>,
    pub address: Option<Patterns>,
    pub workspace: Option<Patterns>,
    pub risk: Risk,
}

impl RiskRule {
    /// What is wrong with it, if it would set the risk of everything.
    pub fn fault(&self) -> Option<String> {
        let matches_all = self.resource_type.is_none() && self.address.is_none();
        matches_all.then(|| "[[risk]] needs a type or an address".into())
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Protect {
    pub address: Patterns,
    pub workspace: Option<Patterns>,
    pub reason: Option<Reason>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mute {
    pub rule: RuleName,
    pub address: Option<Patterns>,
    pub workspace: Option<Patterns>,
    pub reason: Reason,
    pub expires: LastDay,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    pub kind: CauseKind,
    pub address: Patterns,
    pub workspace: Option<Patterns>,
    pub reason: Reason,
    pub expires: LastDay,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct RuleName(pub String);

impl TryFrom<String> for RuleName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let rule = rules::find(&name).map(|rule| Self(rule.id.into()));
        rule.ok_or_else(|| format!("there is no rule {name:?}; `plancause explain` lists them"))
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Reason(pub String);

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
pub struct LastDay(pub NaiveDate);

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
