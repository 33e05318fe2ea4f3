//! Who holds which role on which target, before and after the apply.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use foldhash::HashMap;

use super::parents::is_deleted;
use super::{Maker, Survey, is_pending};
use crate::plan::{Json, Path};
use crate::review::catalogue::{Grant, GrantScope, ResourceType};
use crate::review::graph::Object;
use crate::review::prose::{and, code};
use crate::review::stakes::Name;

/// Google's types for the policies that everything below them inherits.
pub const INHERITED: [&str; 3] = ["google_project", "google_folder", "google_organization"];

/// One thing that access is granted on, with every resource that grants it.
pub struct Target<'g, 'p> {
    pub family: &'p str,
    /// Its leaf is empty for grants that have no target, such as a policy attachment.
    pub name: Name,
    /// It has one Google IAM policy, which each of its grants reads and writes whole.
    pub has_iam_policy: bool,
    /// What the changing resources grant now.
    pub before: Vec<Holding<'g, 'p>>,
    /// What all resources will grant, the unchanged ones too.
    pub after: Vec<Holding<'g, 'p>>,
}

/// What one resource grants on one side of its change.
pub struct Holding<'g, 'p> {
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
    let mut entries = entries.into_iter();
    let short = |text: &str| !text.is_empty() && text.len() <= 200 && !text.starts_with('{');
    let one = |entry: &Entry| {
        let role = if short(&entry.role.name) { code(&entry.role.name) } else { "access".into() };
        if short(&entry.member) { format!("{role} for {}", code(&entry.member)) } else { role }
    };
    let mut parts: Vec<_> = entries.by_ref().take(3).map(one).collect();
    parts.extend(Some(entries.count()).filter(|more| *more > 0).map(|more| format!("{more} more")));
    and(&parts)
}

/// The type whose IAM policy a Google grant edits.
pub fn iam_owner(resource_type: &str) -> Option<&str> {
    let mut suffixes = ["_iam_member", "_iam_binding", "_iam_policy"].into_iter();
    let owner = suffixes.find_map(|suffix| resource_type.strip_suffix(suffix))?;
    owner.starts_with("google_").then_some(owner)
}

fn family<'p>(object: &Object<'p>) -> Option<&'p str> {
    let (grant, resource_type) = (object.kind?.grant.as_ref()?, &object.change.resource_type);
    Some(grant.family.as_deref().or_else(|| iam_owner(resource_type)).unwrap_or(resource_type))
}

pub(super) fn targets<'g, 'p>(survey: &Survey<'g, 'p>) -> Vec<Target<'g, 'p>> {
    let mut touched: BTreeMap<&str, BTreeMap<String, Vec<_>>> = BTreeMap::new();
    for &object in &survey.pending {
        let Some(family) = family(object) else { continue };
        // Outside Google, grants only interfere when one is deleted.
        if iam_owner(&object.change.resource_type).is_some() || is_deleted(object) {
            let leaves = touched.entry(family).or_default();
            names(survey, object)
                .into_iter()
                .flatten()
                .for_each(|name| _ = leaves.entry(name.leaf).or_default());
        }
    }
    if touched.is_empty() {
        return Vec::new();
    }
    for objects in survey.by_type().values() {
        let family =
            objects.iter().find(|object| !object.is_data()).and_then(|first| family(first));
        let Some(leaves) = family.and_then(|family| touched.get_mut(family)) else { continue };
        for &object in objects {
            for (name, is_after) in names(survey, object).into_iter().zip([false, true]) {
                if let Some(name) = name
                    && let Some(found) = leaves.get_mut(&name.leaf)
                {
                    found.extend(Holding::of(object, is_after).map(|held| (name, is_after, held)));
                }
            }
        }
    }
    let namesakes = touched
        .into_iter()
        .flat_map(|(family, leaves)| leaves.into_values().map(move |found| (family, found)));
    namesakes.flat_map(|(family, found)| tell_apart(family, found)).collect()
}

/// Sorts grants whose targets share a leaf. A short spelling joins the one long one that it fits.
fn tell_apart<'g, 'p>(
    family: &'p str,
    mut found: Vec<(Name, bool, Holding<'g, 'p>)>,
) -> Vec<Target<'g, 'p>> {
    found.sort_by_key(|(name, ..)| std::cmp::Reverse(name.within.len()));
    let mut targets: Vec<Target<'_, '_>> = Vec::new();
    let mut positions = HashMap::default();
    for (name, is_after, holding) in found {
        let position = *positions.entry(name).or_insert_with_key(|name| {
            let longer =
                targets.iter().take_while(|long| long.name.within.len() > name.within.len());
            let mut fitting = longer.enumerate().filter(|(_, long)| long.name.fits(name));
            if let (Some((only, _)), None) = (fitting.next(), fitting.next()) {
                return only;
            }
            let has_iam_policy = iam_owner(&holding.object.change.resource_type).is_some();
            targets.push(Target {
                family,
                name: name.clone(),
                has_iam_policy,
                before: vec![],
                after: vec![],
            });
            targets.len() - 1
        });
        let target = &mut targets[position];
        if is_after { &mut target.after } else { &mut target.before }.push(holding);
    }
    targets
}

/// The target that a changing grant leaves, and the one that a grant will be on.
fn names<'p>(survey: &Survey<'_, 'p>, object: &Object<'p>) -> [Option<Name>; 2] {
    let Some(grant) = object.kind.and_then(|kind| kind.grant.as_ref()) else { return [None, None] };
    let change = object.change;
    let is_left = is_pending(object) && !change.before().is_null() && !change.action.forgets();
    let old = is_left.then(|| name_in(&change.resource_type, grant, change.before()));
    let unknown = grant.target.first().filter(|first| change.is_unknown(&Path::dotted(first)));
    let new = match unknown.map(|attribute| survey.maker(object, attribute)) {
        _ if !object.remains() => None,
        None => Some(name_in(&change.resource_type, grant, change.after())),
        Some(Maker::None) => old.clone(),
        Some(Maker::One(id)) => Some(name_of_new(&survey.graph.objects[id])),
        Some(Maker::Several) => None,
    };
    let is_same = old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.fits(new));
    [old.clone(), if is_same { old } else { new }]
}

fn name_in(resource_type: &str, grant: &Grant, value: Json<'_>) -> Name {
    let parts = grant.target.iter().map(|attribute| value.dotted(attribute));
    let mut parts = parts.filter(|part| !part.is_empty()).map(Json::text);
    let mut name = Name::read(resource_type, &parts.next().unwrap_or_default());
    parts.for_each(|outer| name.place_within(&Name::read(resource_type, &outer).leaf));
    name
}

/// An id that is not known yet still means the object that will have it.
fn name_of_new(target: &Object<'_>) -> Name {
    let attribute = target.kind.and_then(|kind| kind.identity.first());
    let name = attribute.and_then(|attribute| target.change.after().dotted(attribute).as_str());
    Name::read(&target.change.resource_type, name.as_deref().unwrap_or(target.address()))
}

impl<'g, 'p> Holding<'g, 'p> {
    fn of(object: &'g Object<'p>, is_after: bool) -> Option<Self> {
        let (kind, change) = (object.kind?, object.change);
        let grant = kind.grant.as_ref()?;
        let value = if is_after { change.after() } else { change.before() };
        let is_known =
            |attribute: &String| !is_after || !change.is_unknown(&Path::dotted(attribute));
        let roles =
            if grant.role.iter().all(is_known) { roles(kind, grant, value) } else { vec![] };
        let mut holding = Self {
            object,
            grant,
            role: roles.first().filter(|_| grant.scope != GrantScope::Policy).cloned(),
            entries: BTreeSet::new(),
            is_known: !roles.is_empty() && grant.member.iter().all(is_known),
        };
        for attribute in &grant.member {
            let members = value.dotted(attribute);
            if attribute == "policy_data" {
                holding.add_policy(&members.text());
            } else {
                roles.iter().for_each(|role| holding.add(role, attribute, members));
            }
        }
        Some(holding)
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

impl<'g, 'p> Target<'g, 'p> {
    /// What each changing resource grants now, by its key.
    pub fn before_by_key(&self) -> HashMap<std::borrow::Cow<'p, str>, &Holding<'g, 'p>> {
        self.before.iter().map(|held| (held.object.change.key(), held)).collect()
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
fn texts(value: Json<'_>) -> impl Iterator<Item = String> {
    let values = value.items().chain(Some(value).filter(|value| !value.is_array()));
    values.filter(|value| !value.is_empty()).map(|value| value.text().into())
}
