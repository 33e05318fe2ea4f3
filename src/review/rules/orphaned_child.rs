//! Deletes that the plan shows only for the parent.

use super::facts::noun;
use super::facts::parents::Parents;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Path};
use crate::review::graph::Object;
use crate::review::impact::loss;
use crate::review::prose::code;
use crate::review::snippets::pasteable;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "orphaned-child",
    title: "An unchanged resource goes with the parent that it lives in",
    risk: Risk::Medium,
    explanation: &[
        "Some objects exist only inside another: a bucket's grants, a repository's lifecycle policy, the contents of a namespace. \
         If the parent is replaced under the same name, the child's arguments do not change, so the plan shows nothing for it. It is deleted with the old parent all the same. So is a child that the plan only updates.",
        "The state keeps the child until the next plan finds it missing. The risk is `high` if the child holds data or keys.",
    ],
    fix: "Tie the child to its parent with `replace_triggered_by`, so that one apply replaces both. Otherwise plan and apply again at once.",
    example: Some((
        Language::Hcl,
        "lifecycle {\n  replace_triggered_by = [aws_ecr_repository.api.id]\n}",
    )),
    reads: &[],
    check,
    recognise: None,
};

fn check<'g, 'p>(context: &RuleContext<'g, 'p>) -> Vec<Hit> {
    if !context.changing.iter().any(|object| object.action().destroys()) {
        return Vec::new();
    }
    // What a failed plan did not reach may well have been replaced too.
    let stays = |object: &&Object<'p>| {
        matches!(object.action(), Action::NoOp | Action::Update)
            && object.remains()
            && !context.is_unreached(object)
    };
    let mut parents = Parents::destroyed(&context.changing);
    // For each orphan, the destroyed object around it, however far out.
    let mut outermost = foldhash::HashMap::default();
    let mut hits = Vec::new();
    loop {
        let mut orphans = Vec::new();
        for objects in context.by_type().values() {
            if !objects
                .iter()
                .find_map(|object| object.kind)
                .is_some_and(|kind| parents.may_hold(kind))
            {
                continue;
            }
            for child in objects.iter().copied().filter(stays) {
                if let Some((parent, attribute)) = parents.around(child)
                    && child.change.leaves_at(&Path::dotted(attribute)).is_empty()
                    && !outermost.contains_key(child.address())
                {
                    let destroyed = outermost.get(parent.address()).copied().unwrap_or(parent);
                    outermost.insert(child.address(), destroyed);
                    hits.push(hit(context, child, parent, attribute).following(destroyed));
                    orphans.push(child);
                }
            }
        }
        if orphans.is_empty() {
            return hits;
        }
        parents = Parents::new(orphans);
    }
}

fn hit(
    context: &RuleContext<'_, '_>,
    child: &Object<'_>,
    parent: &Object<'_>,
    attribute: &str,
) -> Hit {
    let noun = noun(child);
    let fate = match parent.action() {
        action if action.replaces() => "is replaced",
        action if action.destroys() => "is deleted",
        _ => "goes with its own parent",
    };
    let loses = loss(child);
    let contents = if loses.is_data_loss() { ", with all that it holds" } else { "" };
    let shows = if child.is_pending() { "is only updated" } else { "shows no change" };
    let summary = format!(
        "This {noun} {shows}, but it lives inside {}, which {fate}. It goes too{contents}, and stays in the state until the next plan.",
        code(parent.address())
    );
    let advice = if !parent.action().replaces() {
        Advice::new(
            summary,
            format!(
                "Keep the parent, or remove this {noun} with it. If the parent comes back under the same name, plan and apply again at once."
            ),
        )
    } else if parent.scope == child.scope && context.graph.is_editable(child.scope) {
        Advice::new(summary, format!("Avoid the parent's replacement, or add this to the {noun} so that one apply replaces both. Otherwise plan and apply again at once."))
            .with_hcl(pasteable(parent.change.address.local()).map(|parent| format!("lifecycle {{\n  replace_triggered_by = [{parent}.id]\n}}")))
    } else {
        // `replace_triggered_by` cannot name a resource of another module, or go into a downloaded one.
        Advice::new(summary, "Avoid the parent's replacement, or replace both in one apply. Otherwise plan and apply again at once.")
            .with_replacement_of(child.address())
    };
    Hit::on(child, attribute, advice)
        .with_id_facts([parent.address(), fate])
        .with_risk(loses.risk().max(RULE.risk))
}
