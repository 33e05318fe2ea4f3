//! Changes that another rule would judge, if it could read them.

use foldhash::HashMap;

use super::facts::grants::iam_owner;
use super::facts::harms::harmed;
use super::facts::kubernetes::BINDING_FORMS;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Leaf, Path, has_secret};
use crate::review::Risk;
use crate::review::catalogue::{Effect, GrantScope, top_level};
use crate::review::graph::Object;
use crate::review::impact::loss;
use crate::review::prose::{and, names};

pub(super) const RULE: Rule = Rule {
    id: "unreadable-value",
    title: "A value that a rule needs is sensitive, and changes",
    risk: Risk::Medium,
    explanation: &[
        "A sensitive value is replaced by a token before the review, which then sees only that it changes. \
         Where that value is a guard against deletion, a retention, the members of a policy or the role of a binding, the rule that judges it cannot run. This finding stands in for it, so that marking a value never makes a plan look safer.",
        "The risk is `low` for free text, such as a chart's `values`, few of whose changes concern any rule.",
    ],
    fix: "Check the old and the new value yourself. If it is no secret, pass it through `nonsensitive()` or take `sensitive` off its variable, so that it can be judged.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let mut settings: HashMap<_, Vec<_>> = HashMap::default();
    for harmed in harmed(context) {
        settings.entry(harmed.object.change.key()).or_default().extend(&harmed.unreadable);
    }
    context
        .changing
        .iter()
        .filter(|object| !object.is_data())
        .filter_map(|object| {
            hit(object, settings.get(&object.change.key()).map_or(&[], Vec::as_slice))
        })
        .collect()
}

fn hit(object: &Object<'_>, settings: &[&'static str]) -> Option<Hit> {
    let mut unreadable = needed(object);
    unreadable.retain(|(attribute, _)| changes_unread(object, attribute));
    unreadable
        .extend(hidden_role(object).map(|role| (role, "whether somebody becomes `cluster-admin`")));
    unreadable.extend(settings.iter().map(|&setting| (setting, "whether the change does harm")));
    unreadable.dedup();
    let (first, _) = unreadable.first()?;
    let attributes = || unreadable.iter().map(|(attribute, _)| attribute);
    let mut questions: Vec<String> =
        unreadable.iter().map(|(_, question)| question.to_string()).collect();
    questions.dedup();
    let summary = format!(
        "This change involves {}, which is sensitive and cannot be read. So the review cannot tell {}.",
        names(attributes(), 3),
        and(&questions)
    );
    let is_all_free_text = attributes().all(|attribute| is_free_text(object, attribute));
    Some(
        Hit::on(object, first, Advice::new(summary, RULE.fix))
            .with_id_facts(attributes())
            .with_risk(if is_all_free_text { Risk::Low } else { RULE.risk }),
    )
}

fn is_free_text(object: &Object<'_>, attribute: &str) -> bool {
    let entries = object.kind.into_iter().flat_map(|kind| &kind.updates);
    let mut paths = entries.filter(|entry| entry.free_text).flat_map(|entry| &entry.attributes);
    paths.any(|path| top_level(path) == attribute)
}

/// The attributes that rules need in the clear for this change, each with what it would tell.
fn needed(object: &Object<'_>) -> Vec<(&'static str, &'static str)> {
    let (action, resource_type) = (object.action(), &object.change.resource_type);
    let mut needed = Vec::new();
    for guard in object.kind.into_iter().flat_map(|kind| &kind.guards) {
        if action == Action::Update && loss(object).risk() == Risk::High {
            needed
                .push((guard.attribute.as_str(), "whether a guard against deletion is taken off"));
        } else if action.destroys() && guard.effect == Effect::Blocks {
            needed.push((guard.attribute.as_str(), "whether the delete will fail"));
        }
    }
    if let Some(grant) = object.kind.and_then(|kind| kind.grant.as_ref()) {
        let is_authoritative =
            grant.scope != GrantScope::Member && iam_owner(resource_type).is_some();
        if action.destroys() || is_authoritative && !action.forgets() {
            let attributes = grant.role.iter().chain(&grant.member);
            needed.extend(attributes.map(|attribute| (attribute.as_str(), "who loses access")));
        }
    }
    needed
}

/// Whether a sensitive value in the attribute changes, or is in the way of a delete.
fn changes_unread(object: &Object<'_>, attribute: &str) -> bool {
    let change = object.change;
    let is_hidden = |leaf: &Leaf<'_>| {
        leaf.after.into_iter().chain([leaf.before]).any(|side| has_secret(side.raw()))
    };
    // A delete sees the old value, also where the new object gets the same.
    change.action.destroys() && has_secret(change.before().dotted(attribute).raw())
        || change.leaves_at(&Path::dotted(attribute)).iter().any(is_hidden)
}

/// The role of a Kubernetes binding, if it is sensitive and it or its subjects change.
fn hidden_role(object: &Object<'_>) -> Option<&'static str> {
    let change = object.change;
    let changes = |attribute| !change.leaves_at(&Path::dotted(attribute)).is_empty();
    let mut forms =
        BINDING_FORMS.into_iter().filter(|_| change.resource_type.starts_with("kubernetes_"));
    let form = forms.find(|&[role, subjects, _]| {
        has_secret(change.after().dotted(role).get("name").raw())
            && (changes(role) || changes(subjects))
    });
    form.map(|[role, ..]| role)
}
