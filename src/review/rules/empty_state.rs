//! A plan that finds nothing of what it manages.

use super::facts::state::{Vanished, objects_in_state, vanished};
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Plan};
use crate::review::prose::count;
use crate::review::{Finding, Loss, Review, Risk, catalogue};

pub(super) const RULE: Rule = Rule {
    id: "empty-state",
    title: "The state is empty, so everything is created",
    risk: Risk::Low,
    explanation: &[
        "Every first plan has an empty state. So has a plan with the wrong backend, key or workspace, or one whose state was lost. \
         Its apply fails on the names that are taken, and builds a second copy of everything else.",
        "A plan cannot tell the two apart, so the risk is `low`. It is `high` on a server that has seen objects in this workspace. \
         It is `medium` when the state has objects and the refresh finds none of them.",
    ],
    fix: "If this workspace has been applied before, do not apply: check the backend, its key and the workspace, or restore the state.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

/// The finding is about no one object.
const ADDRESS: &str = "state";
/// One missing object is no sign of the wrong account.
const MIN_MISSING: usize = 2;

/// Whether the state that the plan was made from has any managed object.
pub fn state_has_objects(plan: &Plan) -> bool {
    objects_in_state(plan).next().is_some()
}

/// For a caller who knows that the workspace's state had objects before. An empty one is then `high`.
pub fn note_earlier_objects(review: &mut Review) {
    let is_empty = |it: &Finding| it.rule == RULE.id && it.risk == RULE.risk;
    let Some(position) = review.findings.iter().position(is_empty) else { return };
    let summary = format!(
        "The state is empty, though this workspace had objects before. The plan creates {}, which fails where a name is taken and makes a second copy elsewhere.",
        count(review.counts.create, "object", "objects")
    );
    let fix = "Check the backend, its key and the workspace, or restore the state. Apply only if all that the workspace had was destroyed on purpose.";
    let hit = Hit::at(ADDRESS, None, Advice::new(summary, fix)).with_id_facts(["had objects"]);
    review.findings.remove(position);
    review.findings.insert(0, hit.with_risk(Risk::High).raise(&RULE).finding);
    review.risk = Risk::High;
}

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let plan = context.graph.plan;
    let creates = context.changing.iter().filter(|it| it.action() == Action::Create).count();
    if creates == 0 || plan.errored {
        return Vec::new();
    }
    if state_has_objects(plan) {
        return Vec::from_iter(all_missing(context));
    }
    let summary = format!(
        "The state is empty, so the plan creates {} and destroys nothing. That is right only for a first apply, and the plan cannot tell whether this is one.",
        count(creates, "object", "objects")
    );
    vec![Hit::at(ADDRESS, None, Advice::new(summary, RULE.fix))]
}

/// Where data is among them, `data-vanished` says so.
fn all_missing(context: &RuleContext<'_, '_>) -> Option<Hit> {
    let mut missing = vanished(context);
    // Local files vanish on every fresh runner, and generated values never do.
    missing.retain(|it| it.loses != Loss::Nothing);
    if missing.len() < MIN_MISSING || missing.iter().any(Vanished::took_data) {
        return None;
    }
    let remote = objects_in_state(context.graph.plan).filter(|change| {
        catalogue::lookup(&change.resource_type)
            .is_none_or(|kind| kind.loses(change.before()) != Loss::Nothing)
    });
    let summary = format!(
        "The refresh found none of the {} objects that the state has, so the plan creates them all again. The provider probably looks in another account, project or region.",
        missing.len()
    );
    let fix = "Check the provider's credentials, region and alias before you apply. The real objects would stay behind, unmanaged.";
    let hit = Hit::at(ADDRESS, None, Advice::new(summary, fix)).with_risk(Risk::Medium);
    (remote.count() == missing.len())
        .then(|| hit.with_id_facts(missing.iter().map(|it| it.object.address())))
}
