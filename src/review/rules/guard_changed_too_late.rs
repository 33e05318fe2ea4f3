//! A guard that changes in the plan that replaces its object.

use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::Path;
use crate::review::Risk;
use crate::review::catalogue::{Effect, Guard};
use crate::review::graph::Object;
use crate::review::prose::code;

pub(super) const RULE: Rule = Rule {
    id: "guard-changed-too-late",
    title: "A guard changes in the plan that replaces its object, so the delete does not see it",
    risk: Risk::Medium,
    explanation: &[
        "A replacement deletes the old object with its old settings. A new `force_destroy`, `skip_final_snapshot` or `deletion_policy` holds only for the new one. \
         So a guard that is switched on in the same change saves nothing, and one that is switched off is still in the way.",
        "Where the old guard is sure to stop the apply, the finding is `delete-will-fail`.",
    ],
    fix: "Apply the change of the guard alone, and replace the object in a later change.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let replaced = context.changing.iter().filter(|object| object.action().replaces());
    replaced.flat_map(|object| hits(object)).collect()
}

fn hits(object: &Object<'_>) -> Vec<Hit> {
    let (Some(kind), change) = (object.kind, object.change) else { return Vec::new() };
    let hit = |guard: &Guard| {
        let [before, after] = [change.before(), change.after()];
        let was_active = guard.is_active(before);
        // Without a value on one side, only a provider's default has come or gone.
        let is_stated = [before, after].iter().all(|side| !side.dotted(&guard.attribute).is_null());
        let is_set = object.block.is_some_and(|it| it.arguments.dotted(&guard.attribute).is_some());
        let is_known = !change.is_unknown(&Path::dotted(&guard.attribute));
        if was_active == guard.is_active(after) || !is_known || !(is_stated || is_set) {
            return None;
        }
        let summary = format!(
            "{} changes in the plan that replaces this {}, and the delete still sees the old value. {}",
            code(&guard.attribute),
            kind.noun,
            outcome(guard.effect, was_active)?
        );
        let hit = Hit::on(object, &guard.attribute, Advice::new(summary, RULE.fix));
        Some(hit.with_id_facts([&guard.attribute]).following(object))
    };
    kind.guards.iter().filter_map(hit).collect()
}

fn outcome(effect: Effect, was_active: bool) -> Option<&'static str> {
    Some(match (effect, was_active) {
        (Effect::Blocks, true) => return None,
        (Effect::BlocksUnlessEmpty, true) => {
            "Unless the old one is empty, the apply fails at its delete. The new one has no such guard."
        }
        (Effect::KeepsCopy, true) => {
            "It still tries to keep a final copy of the old one. The new one will leave none."
        }
        (Effect::Recoverable, true) => {
            "The old one stays recoverable for a while, and may hold its name until then. The new one will not be recoverable."
        }
        (Effect::Abandons, true) => {
            "The old one stays in place, unmanaged, and keeps its name. The new one can be deleted for good."
        }
        (Effect::Blocks | Effect::BlocksUnlessEmpty, false) => "Nothing stops it.",
        (Effect::KeepsCopy, false) => "No final copy of the old one is kept.",
        (Effect::Recoverable, false) => "The old one cannot be recovered.",
        (Effect::Abandons, false) => "The old one is really deleted.",
    })
}
