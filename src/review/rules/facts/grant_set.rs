//! Who gets which role on which target.

use std::collections::BTreeSet;
use std::fmt;

use crate::plan::{Json, Path};
use crate::review::catalogue::{Grant, GrantScope, ResourceType};
use crate::review::graph::Object;
use crate::review::impact::Name;
use crate::review::prose::{code, listed};

/// One thing that access is granted on, with every resource that grants it.
pub struct GrantTarget<'g, 'p> {
    pub family: &'p str,
    /// Its leaf is empty for grants that have no target, such as a policy attachment.
    pub name: Name,
    /// It has one Google IAM policy, which each of its grants reads and writes whole.
    pub has_iam_policy: bool,
    /// What the changing resources grant now.
    pub before: Vec<GrantSet<'g, 'p>>,
    /// What all resources will grant, the unchanged ones too.
    pub after: Vec<GrantSet<'g, 'p>>,
}

/// What one resource grants on one side of its change.
pub struct GrantSet<'g, 'p> {
    pub object: &'g Object<'p>,
    pub grant: &'static Grant,
    /// The role and condition of a member or a binding, where they are known.
    pub role: Option<Role>,
    pub entries: BTreeSet<Entry>,
    /// False when a role or a member is known only after the apply.
    pub is_known: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Role {
    pub name: String,
    /// A condition's title. One role under two conditions is two grants.
    condition: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub role: Role,
    pub member: String,
    /// Tells an AWS role from a user of the same name.
    member_kind: &'static str,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.role.name, self.role.condition, self.member)
    }
}

/// "`role` for `member`", for the first few. Only names are quoted, never a whole block.
pub fn describe<'e>(entries: impl IntoIterator<Item = &'e Entry>) -> String {
    let short = |text: &str| !text.is_empty() && text.len() <= 200 && !text.starts_with('{');
    let one = |entry: &Entry| {
        let role = if short(&entry.role.name) { code(&entry.role.name) } else { "access".into() };
        if short(&entry.member) { format!("{role} for {}", code(&entry.member)) } else { role }
    };
    listed(entries, 3, one)
}

impl<'g, 'p> GrantSet<'g, 'p> {
    pub(super) fn of(object: &'g Object<'p>, is_after: bool) -> Option<Self> {
        let (kind, change) = (object.kind?, object.change);
        let grant = kind.grant.as_ref()?;
        let value = if is_after { change.after() } else { change.before() };
        let is_known =
            |attribute: &String| !is_after || !change.is_unknown(&Path::dotted(attribute));
        let roles =
            if grant.role.iter().all(is_known) { roles(kind, grant, value) } else { vec![] };
        let mut set = Self {
            object,
            grant,
            role: roles.first().filter(|_| grant.scope != GrantScope::Policy).cloned(),
            entries: BTreeSet::new(),
            is_known: !roles.is_empty() && grant.member.iter().all(is_known),
        };
        for attribute in &grant.member {
            let members = value.dotted(attribute);
            if attribute == "policy_data" {
                set.add_policy(&members.text());
            } else {
                roles.iter().for_each(|role| set.add(role, attribute, members));
            }
        }
        Some(set)
    }

    fn add(&mut self, role: &Role, attribute: &'static str, members: Json<'_>) {
        let member_kind = attribute.trim_end_matches('s');
        let entry = |member| Entry { role: role.clone(), member, member_kind };
        self.entries.extend(texts(members).map(entry));
    }

    fn add_policy(&mut self, document: &str) {
        let policy = Json::embedded_in(document);
        // A sensitive document is a token.
        self.is_known &= policy.is_some();
        for binding in policy.into_iter().flat_map(|policy| policy.get("bindings").items()) {
            let condition = texts(binding.dotted("condition.title")).collect();
            let role = Role { name: binding.get("role").text().into(), condition };
            self.add(&role, "members", binding.get("members"));
        }
    }

    /// Whether applying it leaves no room for grants of this role that it does not list.
    pub fn owns(&self, role: &Role) -> bool {
        match self.grant.scope {
            GrantScope::Member => false,
            GrantScope::Binding => self.role.as_ref() == Some(role),
            GrantScope::Policy => true,
        }
    }
}

/// A role outside the identity, such as a collaborator's permission, is a setting of one grant.
fn roles(kind: &ResourceType, grant: &Grant, value: Json<'_>) -> Vec<Role> {
    let identifies =
        |attribute: &&String| kind.identity.is_empty() || kind.identity.contains(attribute);
    let names = grant.role.iter().filter(identifies).flat_map(|role| texts(value.dotted(role)));
    let mut names: Vec<_> = names.collect();
    names.resize(names.len().max(1), String::new());
    let condition: String = texts(value.dotted("condition.0.title")).collect();
    names.into_iter().map(|name| Role { name, condition: condition.clone() }).collect()
}

/// A list's items, or the one value.
pub(super) fn texts(value: Json<'_>) -> impl Iterator<Item = String> {
    let values = value.items().chain(Some(value).filter(|value| !value.is_array()));
    values.filter(|value| !value.is_empty()).map(|value| value.text().into())
}
