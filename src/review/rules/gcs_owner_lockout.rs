//! A bucket's legacy bindings, on which its project's owners depend.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::facts::grant_set::{Entry, GrantSet, GrantTarget};
use super::facts::grants::{INHERITED, grant_targets, iam_owner};
use super::facts::parents::Parents;
use super::{Advice, Hit, ParsedDiagnostic, Reads, Rule, RuleContext};
use crate::plan::{Action, quote};
use crate::review::catalogue::GrantScope;
use crate::review::impact::is_deleted;
use crate::review::prose::code;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "gcs-owner-lockout",
    title: "A project's owners lose their access to a bucket",
    risk: Risk::High,
    explanation: &[
        "A project's Owner role does not reach into a bucket. Owners get to its objects only through the bucket's own legacy bindings, \
         which give `projectOwner:PROJECT` the roles `roles/storage.legacyBucketOwner` and `roles/storage.legacyObjectOwner`.",
        "A policy or a binding that leaves those out removes them. Unless somebody holds `roles/storage.admin` on the bucket or above it, the owners then get 403, and so may Terraform. \
         Only grants in the same plan are seen.",
    ],
    fix: "Keep the legacy bindings, or grant `roles/storage.admin` to a group. After a lockout, an owner can grant that role on the project and restore the bindings.",
    example: Some((
        Language::Hcl,
        "binding {\n  role    = \"roles/storage.legacyBucketOwner\"\n  members = [\"projectOwner:PROJECT\"]\n}",
    )),
    reads: &[
        Reads::names("google_project_iam_", ADMINS),
        Reads::names("google_folder_iam_", ADMINS),
        Reads::names("google_organization_iam_", ADMINS),
    ],
    check,
    recognise: Some(recognise),
};

const ADMIN: &str = "roles/storage.admin";
/// What shows a storage admin above the buckets.
const ADMINS: &[&str] = &["role", "policy_data", "project"];
const BUCKET_OWNER: &str = "roles/storage.legacyBucketOwner";
const LEGACY_ROLES: [&str; 2] = [BUCKET_OWNER, "roles/storage.legacyObjectOwner"];
const OWNERS: &str = "projectOwner:";

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let admin_projects = LazyCell::new(|| admin_projects(context));
    let mut destroyed = None;
    let mut hits = Vec::new();
    for bucket in
        grant_targets(context).iter().filter(|target| target.family == "google_storage_bucket")
    {
        let mut entries = bucket.before.iter().flat_map(|held| &held.entries);
        let project = entries.find_map(|entry| entry.member.strip_prefix(OWNERS));
        let covers =
            |admin: &Option<String>| admin.as_deref().zip(project).is_none_or(|(a, b)| a == b);
        for culprit in culprits(bucket) {
            let destroyed = destroyed.get_or_insert_with(|| Parents::destroyed(&context.changing));
            let goes_with_bucket =
                !culprit.object.remains() && destroyed.around(culprit.object).is_some();
            if !goes_with_bucket && !admin_projects.iter().any(covers) {
                hits.push(hit(bucket, culprit, project));
            }
        }
    }
    hits
}

fn is_for_owners(entry: &Entry) -> bool {
    entry.member.starts_with(OWNERS) && LEGACY_ROLES.contains(&entry.role.name.as_str())
}

/// The resources that take the owners' bindings away, if nobody is left who can put them back.
fn culprits<'t, 'g, 'p>(bucket: &'t GrantTarget<'g, 'p>) -> Vec<&'t GrantSet<'g, 'p>> {
    let is_policy = |held: &GrantSet<'_, '_>| held.grant.scope == GrantScope::Policy;
    let is_wiped = bucket
        .before
        .iter()
        .chain(&bucket.after)
        .any(|held| is_policy(held) && held.object.is_pending());
    let mut left = bucket.after.iter().filter(|held| !is_wiped || held.object.is_pending());
    let keeps_control = |held: &GrantSet<'_, '_>| {
        let may_matter = held
            .role
            .as_ref()
            .is_none_or(|role| [ADMIN, BUCKET_OWNER].contains(&role.name.as_str()));
        let controls = |entry: &Entry| {
            entry.role.name == ADMIN || entry.role.name == BUCKET_OWNER && is_for_owners(entry)
        };
        held.entries.iter().any(controls) || may_matter && !held.is_known
    };
    if left.any(keeps_control) {
        return Vec::new();
    }
    let kept: HashSet<_> = bucket
        .after
        .iter()
        .flat_map(|held| &held.entries)
        .filter(|entry| is_for_owners(entry))
        .collect();
    let dropped = bucket.before.iter().filter(|old| {
        let is_lost =
            |entry: &Entry| is_for_owners(entry) && (is_policy(old) || !kept.contains(entry));
        (is_deleted(old.object) || old.object.action() == Action::Update)
            && old.entries.iter().any(is_lost)
    });
    // A bucket starts with the legacy bindings, so a new owner of them overwrites them unseen.
    let overwriting = bucket.after.iter().filter(|new| {
        let owns_legacy = new.grant.scope == GrantScope::Binding
            && new.role.as_ref().is_some_and(|role| LEGACY_ROLES.contains(&role.name.as_str()))
            && !new.entries.iter().any(is_for_owners);
        new.object.action().creates() && new.is_known && (is_policy(new) || owns_legacy)
    });
    let mut all: Vec<_> = dropped.chain(overwriting).collect();
    all.sort_by_key(|held| held.object.address());
    all.dedup_by_key(|held| held.object.address());
    all
}

/// Where a storage admin remains above the buckets. `None` may cover any project.
fn admin_projects(context: &RuleContext<'_, '_>) -> HashSet<Option<String>> {
    let is_above = |name: &str| iam_owner(name).is_some_and(|owner| INHERITED.contains(&owner));
    let grants = context
        .by_type()
        .iter()
        .filter(|(name, _)| is_above(name))
        .flat_map(|(_, objects)| objects);
    let values = grants.filter(|object| object.remains()).map(|object| object.change.after());
    let admins = values.filter(|value| {
        value.get("role").text() == ADMIN || value.get("policy_data").text().contains(&quote(ADMIN))
    });
    admins.map(|value| value.get("project").as_str().map(Into::into)).collect()
}

fn hit(bucket: &GrantTarget<'_, '_>, culprit: &GrantSet<'_, '_>, project: Option<&str>) -> Hit {
    let owners = quote(&[OWNERS, project.unwrap_or("PROJECT")].concat());
    let advice = Advice::new(
        format!(
            "This takes the project owners' legacy bindings off the bucket {}, and the plan shows no storage admin. Owners reach its objects only through those bindings, so they get 403, and so may Terraform.",
            code(&bucket.name.leaf)
        ),
        format!(
            "Keep the owners in {} and {}, or grant {} to a group first.",
            code(LEGACY_ROLES[0]),
            code(LEGACY_ROLES[1]),
            code(ADMIN)
        ),
    );
    let binding =
        |role| format!("binding {{\n  role    = {}\n  members = [{owners}]\n}}", quote(role));
    let is_policy = culprit.grant.scope == GrantScope::Policy && culprit.object.remains();
    let advice =
        if is_policy { advice.with_hcl(LEGACY_ROLES.map(binding).join("\n")) } else { advice };
    Hit::on(culprit.object, &culprit.grant.member[0], advice)
        .with_id_facts([&bucket.name.leaf])
        .with_id_facts(&culprit.entries)
        .following(culprit.object)
}

fn recognise(_: &RuleContext<'_, '_>, diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    // Creating and listing buckets are the project's permissions, not a bucket's.
    let is_denied = diagnostic.says(&["403", "does not have", "denied"])
        && diagnostic.says(&[
            "storage.objects.",
            "storage.buckets.get",
            "storage.buckets.setiampolicy",
            "storage.buckets.update",
        ]);
    is_denied.then(|| {
        Advice::new(
            format!("Cloud Storage refused {} with 403. If Terraform runs as a project owner, the bucket has probably lost its legacy bindings, which are an owner's only way in.", diagnostic.subject("a request")),
            "Grant Terraform's identity `roles/storage.admin` on the project, then put `projectOwner:PROJECT` back in the bucket's legacy owner roles, or keep a storage admin. Then apply again.",
        )
        .with_command(&["gcloud", "projects", "add-iam-policy-binding", "PROJECT", "--member", "MEMBER", "--role", ADMIN])
    })
}
