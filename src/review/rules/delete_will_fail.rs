//! Guards that stop an apply.

use super::{Advice, Hit, ParsedDiagnostic, Rule, RuleContext};
use crate::plan::Action;
use crate::review::Risk;
use crate::review::catalogue::Effect;
use crate::review::graph::Object;
use crate::review::prose::{code, names};

pub(super) const RULE: Rule = Rule {
    id: "delete-will-fail",
    title: "The object to delete is still protected, so the apply stops half way",
    risk: Risk::Medium,
    explanation: &[
        "A delete sees the object as it is now. Removing its block, or switching off `deletion_protection` in the change that replaces it, leaves the protection on. \
         The plan succeeds and the apply fails at the delete, after whatever depends on the object has been destroyed.",
    ],
    fix: "If the object is meant to go, switch the protection off in a change of its own and apply that first. If not, remove the cause of the destroy.",
    example: None,
    reads: &[],
    check,
    recognise: Some(recognise),
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let destroyed = context.changing.iter().filter(|object| object.action().destroys());
    destroyed.filter_map(|object| hit(object)).collect()
}

fn hit(object: &Object<'_>) -> Option<Hit> {
    let (kind, change) = (object.kind?, object.change);
    let guards: Vec<_> = kind
        .active_guards(change.before())
        .filter(|guard| guard.effect == Effect::Blocks)
        .collect();
    let first = guards.first()?;
    let attributes = || guards.iter().map(|guard| &guard.attribute);
    let too_late = if change.action.replaces() && !first.is_active(change.after()) {
        format!(" The new value of {} applies only to the new one.", code(&first.attribute))
    } else {
        String::new()
    };
    let step = if change.action == Action::Delete {
        "keep it for one more apply that lifts"
    } else {
        "first apply a change that only lifts"
    };
    let advice = Advice::new(
        format!(
            "This {} is protected by {}, so the apply fails at its delete, after earlier steps have run.{too_late}",
            kind.noun,
            names(attributes(), 3)
        ),
        format!(
            "If it is meant to go, {step} {}. If not, remove the cause of the destroy.",
            names(attributes(), 3)
        ),
    );
    Some(Hit::on(object, &first.attribute, advice).with_id_facts(attributes()).following(object))
}

fn recognise(_: &RuleContext<'_, '_>, diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    let is_delete = diagnostic.says(&[
        "deleting",
        "destroy",
        "cannot delete",
        "failed to delete",
        "cannot be deleted",
        "trying to delete",
    ]);
    let is_protected = diagnostic.says(&[
        "deletion protection",
        "deletion_protection",
        "deletionprotection",
        "protected against deletion",
        "termination protection",
        "disableapitermination",
    ]);
    let holds_data =
        diagnostic.says(&["bucketnotempty", "repositorynotempty", "without `force_destroy`"]);
    let guard = match (is_delete, is_protected, holds_data) {
        (true, true, _) => "it is protected against deletion",
        (true, _, true) => "it is not empty",
        _ => return None,
    };
    Some(Advice::new(
        format!(
            "The apply could not delete {}, because {guard}. The steps before it have run.",
            diagnostic.subject("an object")
        ),
        RULE.fix,
    ))
}
