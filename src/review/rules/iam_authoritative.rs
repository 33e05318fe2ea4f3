//! Bindings and policies, which remove whoever they do not list.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::facts::grant_set::{Entry, GrantSet, GrantTarget, Role, describe};
use super::facts::grants::{INHERITED, grant_targets};
use super::facts::parents::Parents;
use super::facts::rivals::Rivals;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::Action;
use crate::review::Risk;
use crate::review::catalogue::GrantScope;
use crate::review::prose::{code, names};

pub(super) const RULE: Rule = Rule {
    id: "iam-authoritative",
    title: "An IAM policy or binding removes members, or fights another grant",
    risk: Risk::Medium,
    explanation: &[
        "On Google Cloud, an `_iam_binding` owns every member of one role and an `_iam_policy` owns every grant on its target. \
         Whoever is not listed is removed, and the plan shows that as an update or a create.",
        "If an `_iam_member` grants what the binding or policy leaves out, each apply of one undoes the other, and the access comes and goes.",
        "A new policy or binding on an existing target also removes grants that the plan cannot see. \
         On a project, a folder or an organization that is `high` for a policy, and for a binding of owners, editors or those who administer access.",
    ],
    fix: "List every member that should keep the role, or use `_iam_member` resources alone, which touch nobody else's grants.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let (mut created, mut new_names) = (None, None);
    let new_roles = LazyCell::new(|| new_roles(context));
    let mut hits = Vec::new();
    for target in grant_targets(context).iter().filter(|target| target.has_iam_policy) {
        let owners = || target.after.iter().filter(|held| held.grant.scope != GrantScope::Member);
        if owners().next().is_none() {
            continue;
        }
        let current = target.before.iter().filter(|held| held.object.change.deposed.is_none());
        let before: HashMap<_, _> = current.map(|held| (held.object.address(), held)).collect();
        let (rivals, old_owners) = (Rivals::new(target), old_owners(target));
        for owner in owners() {
            let (rivals, crowd) = rivals.of(owner);
            let dropped = before
                .get(owner.object.address())
                .map(|old| dropped(old, owner))
                .unwrap_or_default();
            if !dropped.is_empty() || !rivals.is_empty() {
                hits.push(hit(target, owner, &dropped, &rivals, crowd));
            } else if owner.object.action().creates()
                && may_have_members(owner, &old_owners, &new_roles)
            {
                let created = created.get_or_insert_with(|| Parents::new(context.created()));
                let is_known =
                    !owner.object.change.after().dotted(&owner.grant.target[0]).is_null();
                let is_unlinked = owner.object.kind.is_some_and(|kind| kind.parents.is_empty());
                let is_new_target = created.around(owner.object).is_some()
                    || is_unlinked
                        && new_names
                            .get_or_insert_with(|| created_names(context))
                            .contains(&(last_word(target.family), target.name.leaf.clone()));
                if is_known && !is_new_target {
                    hits.push(overwrites(target, owner));
                }
            }
        }
    }
    hits
}

/// A replacement with another role is a destroy, which the plan shows.
fn dropped<'h>(old: &'h GrantSet<'_, '_>, new: &'h GrantSet<'_, '_>) -> BTreeSet<&'h Entry> {
    let is_dropped = |entry: &&Entry| {
        new.is_known && new.owns(&entry.role) && !entry.member.starts_with("deleted:")
    };
    old.entries.difference(&new.entries).filter(is_dropped).collect()
}

fn hit(
    target: &GrantTarget<'_, '_>,
    owner: &GrantSet<'_, '_>,
    dropped: &BTreeSet<&Entry>,
    rivals: &[&GrantSet<'_, '_>],
    crowd: Option<&str>,
) -> Hit {
    let (place, list) = (code(&target.name.leaf), &owner.grant.member[0]);
    let mut sentences = vec![match &owner.role {
        Some(role) => format!("This binding owns every member of {} on {place}.", code(&role.name)),
        None => format!("This policy owns every grant on {place}."),
    }];
    if !dropped.is_empty() {
        sentences.push(format!("The apply removes {}.", describe(dropped.iter().copied())));
    }
    let addresses = || rivals.iter().map(|rival| rival.object.address());
    let fix = if rivals.is_empty() {
        format!(
            "If any of them still needs the access, keep it in {}. To manage only some members, use `_iam_member` resources.",
            code(list)
        )
    } else {
        let is_sure = owner.is_known && rivals.iter().all(|rival| rival.is_known);
        let hedge = if is_sure { "It leaves out" } else { "It may leave out" };
        sentences.push(format!(
            "{hedge} what is granted by {}{}, so each apply of one undoes the other.",
            names(addresses(), 3),
            if crowd.is_some() { ", for example" } else { "" }
        ));
        format!(
            "Give the role one owner: list those members in {} and take the other resources out of the state with `removed` blocks, or use `_iam_member` resources alone.",
            code(list)
        )
    };
    Hit::on(owner.object, list, Advice::new(sentences.join(" "), fix))
        .with_id_facts([&target.name.leaf])
        .with_id_facts(dropped)
        .with_id_facts(addresses())
        .with_id_facts(rivals.iter().flat_map(|rival| rival.entries.difference(&owner.entries)))
        .with_id_facts(crowd)
}

/// The names of what the plan creates, each after the last word of its type. They stand in where
/// the catalogue does not know a grant's parent.
fn created_names<'p>(context: &RuleContext<'_, 'p>) -> HashSet<(&'p str, String)> {
    let names = context.created().flat_map(|object| {
        let word = last_word(&object.change.resource_type);
        let own = move |name: &str| name == "name" || name.ends_with(&format!("{word}_id"));
        let values = object.change.after().entries().filter(move |(name, _)| own(name));
        values.map(move |(_, value)| (word, value.text().into()))
    });
    names.collect()
}

fn last_word(resource_type: &str) -> &str {
    resource_type.rsplit('_').next().unwrap_or(resource_type)
}

/// The roles that a changing binding owns now, and `None` if a changing policy owns them all.
fn old_owners<'t>(target: &'t GrantTarget<'_, '_>) -> HashSet<Option<&'t Role>> {
    let owners = target.before.iter().filter(|held| held.grant.scope != GrantScope::Member);
    owners.map(|held| held.role.as_ref()).collect()
}

/// The ids of the custom roles that the plan creates.
fn new_roles(context: &RuleContext<'_, '_>) -> HashSet<String> {
    let types = ["google_project_iam_custom_role", "google_organization_iam_custom_role"];
    let roles = types.iter().flat_map(|name| context.of_type(name));
    let new = roles.filter(|role| role.action() == Action::Create);
    new.map(|role| role.change.after().get("role_id").text().into()).collect()
}

/// Whether anybody outside this state can hold what a new binding or policy owns. One that takes
/// over from another binding or policy shows what that one held, and nobody has a new role yet.
fn may_have_members(
    owner: &GrantSet<'_, '_>,
    old_owners: &HashSet<Option<&Role>>,
    new_roles: &HashSet<String>,
) -> bool {
    let is_unowned = |role: &Role| {
        let id = role.name.rsplit_once("/roles/").map(|(_, id)| id);
        !old_owners.contains(&Some(role)) && id.is_none_or(|id| !new_roles.contains(id))
    };
    !old_owners.contains(&None)
        && owner.role.as_ref().map_or(owner.grant.scope == GrantScope::Policy, is_unowned)
}

fn overwrites(target: &GrantTarget<'_, '_>, owner: &GrantSet<'_, '_>) -> Hit {
    let place = code(&target.name.leaf);
    let advice = match &owner.role {
        Some(role) => Advice::new(
            format!(
                "This new binding removes every other member of {} on {place}, and the plan cannot show who those are.",
                code(&role.name)
            ),
            "Use an `_iam_member`, which touches nobody else's grants. Or import the present binding, so that the plan shows who is removed.",
        ),
        None => Advice::new(
            format!(
                "This new policy replaces every grant that {place} has now, and the plan cannot show which those are."
            ),
            "Import the present policy, so that the plan shows who is removed, or use `_iam_member` resources.",
        ),
    };
    let locks_out = owner.role.as_ref().is_none_or(|role| {
        matches!(&*role.name, "roles/owner" | "roles/editor" | "roles/iam.securityAdmin")
            || role.name.starts_with("roles/resourcemanager.") && role.name.ends_with("Admin")
    });
    let is_high = locks_out && INHERITED.contains(&target.family);
    Hit::on(owner.object, &owner.grant.member[0], advice)
        .following(owner.object)
        .with_id_facts([&target.name.leaf])
        .with_id_facts(&owner.entries)
        .with_risk(if is_high { Risk::High } else { RULE.risk })
}
