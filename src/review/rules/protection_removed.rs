//! The step before a data loss.

use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Change, Path};
use crate::review::Risk;
use crate::review::catalogue::{Effect, Guard, ResourceType};
use crate::review::graph::Object;
use crate::review::impact::loss;
use crate::review::prose::{and, code};

pub(super) const RULE: Rule = Rule {
    id: "protection-removed",
    title: "A guard against deletion is switched off on something that holds data",
    risk: Risk::Medium,
    explanation: &[
        "Switching off `deletion_protection`, switching on `force_destroy`, or giving up a final snapshot or a recovery window is a small update in place. \
         Nothing is lost yet, but the next destroy or replacement takes the data with nothing in its way.",
    ],
    fix: "Keep the guard, unless this change prepares a deletion that you intend. Then take a backup first.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let updated = context.changing.iter().filter(|object| object.action() == Action::Update);
    updated.filter_map(|object| hit(object)).collect()
}

fn hit(object: &Object<'_>) -> Option<Hit> {
    let (kind, change) = (object.kind?, object.change);
    let lifted: Vec<_> = kind
        .active_guards(change.before())
        .filter(|guard| is_lifted(kind, guard, change))
        .collect();
    let first = lifted.first().filter(|_| loss(object).risk() == Risk::High)?;
    let attributes: Vec<_> = lifted.iter().map(|guard| code(&guard.attribute)).collect();
    let outcome = match first.effect {
        Effect::Blocks | Effect::BlocksUnlessEmpty | Effect::Abandons => {
            "deletes it with all that it holds"
        }
        Effect::KeepsCopy => "leaves no copy of what it holds",
        Effect::Recoverable => "cannot be undone",
    };
    let advice = Advice::new(
        format!(
            "The change to {} takes a guard off this {}. From then on, a destroy or a replacement {outcome}.",
            and(&attributes),
            kind.noun
        ),
        format!(
            "Leave {} as before, unless this prepares a deletion that you intend. Then take a backup first.",
            and(&attributes)
        ),
    );
    Some(Hit::on(object, &first.attribute, advice).with_id_facts(attributes))
}

fn is_lifted(kind: &ResourceType, guard: &Guard, change: &Change) -> bool {
    let (before, after) =
        (change.before().dotted(&guard.attribute), change.after().dotted(&guard.attribute));
    // An import has no value for a setting that only Terraform keeps, and no window means the default one.
    let is_default = change.importing && before.is_null()
        || guard.effect == Effect::Recoverable && after.is_null();
    // Point-in-time recovery is more than a guard, and `recovery-given-up` tells of it.
    let is_recovery =
        kind.updates.iter().any(|update| update.attributes.contains(&guard.attribute));
    !is_default
        && !is_recovery
        && !change.is_unknown(&Path::dotted(&guard.attribute))
        && !kind.active_guards(change.after()).any(|other| other.attribute == guard.attribute)
}
