//! Writes to one Google IAM policy that cross.

use foldhash::HashSet;

use super::facts::grant_set::{GrantSet, GrantTarget, describe};
use super::facts::grants::{grant_targets, iam_owner};
use super::facts::parents::Parents;
use super::{Advice, Hit, ParsedDiagnostic, Rule, RuleContext};
use crate::review::Risk;
use crate::review::prose::{code, names};

pub(super) const RULE: Rule = Rule {
    id: "iam-race",
    title: "A Google Cloud grant is removed and another added on one target in one apply",
    risk: Risk::Medium,
    explanation: &[
        "A Google Cloud resource has one IAM policy, and every grant on it reads that policy, edits it and writes it back. \
         A grant cannot change in place, so a new role is a removal and an addition. Access is missing between the two, and for as long as the addition takes to spread.",
        "The apply can also fail after the removal: when two writes cross (\"concurrent policy changes\"), or when the removed role was the one that let Terraform edit the policy.",
    ],
    fix: "Add the new grant under its own address and apply; remove the old one in a later change. \
          If an apply has already failed, apply again. `time_sleep` does not help with a replaced grant, since one resource does both steps.",
    example: None,
    reads: &[],
    check,
    recognise: Some(recognise),
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let targets = grant_targets(context).iter().filter(|target| target.has_iam_policy);
    let mut destroyed = None;
    let mut hits = Vec::new();
    for target in targets {
        let added: Vec<_> =
            target.after.iter().filter(|held| held.object.action().creates()).collect();
        let removed = target.before.iter().filter(|held| held.object.action().destroys());
        if added.is_empty() || only_renames(target, &added) {
            continue;
        }
        let destroyed = destroyed.get_or_insert_with(|| Parents::destroyed(&context.changing));
        let others = names(added.iter().map(|held| held.object.address()), 1);
        // A target that is itself destroyed gets a new policy, and its cause says so.
        let removed = removed.filter(|held| destroyed.around(held.object).is_none());
        hits.extend(removed.map(|held| hit(target, held, &others)));
    }
    hits
}

/// The same grants under new addresses are the concern of `grant-revoked`.
fn only_renames(target: &GrantTarget<'_, '_>, added: &[&GrantSet<'_, '_>]) -> bool {
    let deleted = target.before.iter().filter(|held| !held.object.remains());
    let deleted: HashSet<_> = deleted.flat_map(|held| &held.entries).collect();
    added.iter().all(|held| {
        held.is_known
            && !held.object.action().replaces()
            && held.entries.iter().all(|entry| deleted.contains(entry))
    })
}

fn hit(target: &GrantTarget<'_, '_>, old: &GrantSet<'_, '_>, added: &str) -> Hit {
    let (place, lost) = (code(&target.name.leaf), describe(&old.entries));
    let lost = if lost.is_empty() { "a grant".into() } else { lost };
    let advice = if old.object.action().replaces() {
        Advice::new(
            format!(
                "This removes {lost} on {place} and adds its replacement in the same apply. Access can be missing between the two writes, and the apply may fail after the first."
            ),
            "Add the new grant as a resource of its own and apply, then remove this one in a later change. \
             If the apply fails half way, apply again. `time_sleep` cannot help, since one resource does both steps.",
        )
    } else {
        Advice::new(
            format!(
                "This removes {lost} on {place} while the same apply adds {added}. Nothing orders the writes, so access can be missing between them, and the apply may fail."
            ),
            "Keep this grant until the new one is applied, and remove it in a later change. If the apply fails half way, apply again.",
        )
    };
    Hit::on(old.object, "role", advice)
        .with_id_facts([&target.name.leaf])
        .with_id_facts(&old.entries)
        .following(old.object)
}

fn recognise(_: &RuleContext<'_, '_>, diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    let is_grant = diagnostic.resource_type().and_then(iam_owner).is_some();
    let crossed = diagnostic.says(&["concurrent policy change"])
        || is_grant
            && diagnostic.says(&[
                "too many conflicts",
                "conditionnotmet",
                "was present, but now absent",
            ]);
    crossed.then(|| {
        Advice::new(
            format!("The write of {} crossed another write to the same Google Cloud IAM policy. A grant may have been removed without its replacement being added.", diagnostic.subject("a grant")),
            "Plan and apply again, which adds what is missing. To avoid it, add a new grant in one change and remove the old one in a later one. \
             `time_sleep` cannot help, since one resource does both steps.",
        )
    })
}
