//! The stored form of a damage, and when one covers another.

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::hash::{FactHash, hash};
use crate::plan::Action;
use crate::review::prose::code;

/// The subject of a partial plan.
pub(super) const PARTIAL: &str = "partial plan";

/// One destroy, one finding, or whatever else can be approved.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Damage {
    /// The address of a destroy, or the rule and the address of a finding.
    pub subject: String,
    /// `None` for what is no destroy.
    pub(super) action: Option<Action>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_deposed: bool,
    /// The attributes that say which object this is.
    pub(super) identity: Vec<FactHash>,
    /// Whether the object's name is sensitive, so that another object would look the same.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_hidden: bool,
    /// What stands in the way of the delete, or softens it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) guards: Vec<FactHash>,
    /// Each forcing path with its old and new value, or `None` if the new one is unknown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) forcing: Vec<(String, Option<FactHash>)>,
    /// Whether a plan could show the same again after this one has been applied, as when the new
    /// object has the name of the old one and no generated id.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub can_recur: bool,
    /// Changes that Terraform applies before it creates the new object. While one of them is still
    /// planned, the object is the old one. Kept only where nothing else tells.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) upstream: Vec<FactHash>,
}

impl Damage {
    /// For what has no object, such as an edit of the policy. Only the same version covers it.
    pub fn named(subject: impl Into<String>, version: &str) -> Self {
        let forcing = vec![(String::new(), Some(hash(&[version])))];
        Self { subject: subject.into(), forcing, can_recur: true, ..Self::default() }
    }

    /// The subject as a sentence names it.
    pub fn label(&self) -> String {
        match self.subject.split_once(" on ").filter(|_| self.action.is_none()) {
            Some((rule, address)) => format!("the finding {} on {}", code(rule), code(address)),
            None if self.subject == PARTIAL => "a plan that leaves changes out".into(),
            None => code(&self.subject),
        }
    }

    /// Whether only a review among other workspaces can show it.
    pub fn is_elsewhere(&self) -> bool {
        self.action.is_none() && self.subject.starts_with("used-elsewhere on ")
    }

    /// Whether `later` is this damage or less, to the same object.
    pub fn covers(&self, later: &Self) -> bool {
        // An apply that creates first and then stops leaves the old object deposed.
        let is_rest = later.is_deposed && self.action.is_some_and(Action::replaces);
        self.has_object_of(later)
            && (self.action == later.action || is_rest)
            && self.guards.iter().all(|guard| later.guards.contains(guard))
            && self.covers_forcing(later)
    }

    /// Whether this replacement may have been applied before `later` was planned: none of its
    /// upstream changes is still planned, and nothing else shows that the object is the old one.
    pub fn may_precede(&self, later: &Self) -> bool {
        later.may_be_the_new_object()
            && !self.upstream.is_empty()
            && !self.upstream.iter().any(|change| later.upstream.contains(change))
    }

    /// Whether both are about one object. A later release may know more of what identifies it.
    pub fn has_object_of(&self, later: &Self) -> bool {
        self.subject == later.subject && self.identity.iter().all(|it| later.identity.contains(it))
    }

    /// Whether nothing in a later plan could show that this replacement is still to come.
    pub fn is_untraceable(&self) -> bool {
        self.may_be_the_new_object() && self.upstream.is_empty()
    }

    /// Whether the plan could be one that was made after this replacement was applied.
    pub(super) fn may_be_the_new_object(&self) -> bool {
        self.can_recur && self.forcing.iter().all(|(_, values)| values.is_none())
    }

    /// A value that was shown as unknown covers whatever it turns out to be.
    fn covers_forcing(&self, later: &Self) -> bool {
        if self.forcing == later.forcing {
            return true;
        }
        let shown: HashSet<(&str, Option<FactHash>)> =
            self.forcing.iter().map(|(path, values)| (path.as_str(), *values)).collect();
        later.forcing.iter().all(|(path, values)| {
            let parents = path.match_indices(['.', '[']).map(|(end, _)| &path[..end]);
            shown.contains(&(path, *values))
                || parents.chain([path.as_str()]).any(|path| shown.contains(&(path, None)))
        })
    }
}
