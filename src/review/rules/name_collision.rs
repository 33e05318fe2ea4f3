//! A replacement that is created first, under a name that is still taken.

use std::cell::LazyCell;

use super::facts::create_first::CreateFirst;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Path};
use crate::review::Risk;
use crate::review::graph::Object;
use crate::review::impact::Name;
use crate::review::prose::names;

pub(super) const RULE: Rule = Rule {
    id: "name-collision",
    title: "A replacement is created first, under the name that the old object still holds",
    risk: Risk::Medium,
    explanation: &[
        "With `create_before_destroy` both objects exist for a while, so they need different names. Otherwise the create fails with \"already exists\", half way through the apply. \
         A few APIs take it for an update of the old object, and the delete that follows leaves nothing.",
        "A block need not have the setting itself: it inherits it from every block that depends on it, and cannot switch it off.",
    ],
    fix: "Give the new object another name in the same change, by a prefix or a generated suffix. Or take `create_before_destroy` off the block that sets it, and accept the gap.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

/// A provider fills these in from its own settings, so they stay as they are unless the block sets them.
const FROM_PROVIDER: [&str; 6] =
    ["project", "region", "zone", "location", "account_id", "catalog_id"];

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    let order = LazyCell::new(|| CreateFirst::new(context));
    let first = context.changing.iter().filter(|it| it.action() == Action::CreateBeforeDestroy);
    let hit = |object: &&Object<'p>| {
        // For a grant this is `grant-revoked`.
        let kind = object.kind.filter(|kind| kind.unique && kind.grant.is_none())?;
        let kept = kept_identity(object, &kind.identity)?;
        let summary = format!(
            "The new {} is created first, with the {} that the old one still holds. The apply fails at that create or, where the API overwrites, ends by deleting the new one. {}",
            kind.noun,
            names(&kept, 3),
            order.origin(object)
        );
        let fix = match context.graph.is_editable(object.scope) {
            true => RULE.fix,
            false => {
                "Give the new object another name in the same change, through the module's inputs."
            }
        };
        Some(Hit::on(object, kept[0], Advice::new(summary, fix)).following(object))
    };
    first.filter_map(hit).collect()
}

/// The parts of the identity that have a value, if none of it changes.
fn kept_identity<'a>(object: &Object<'_>, identity: &'a [String]) -> Option<Vec<&'a str>> {
    let change = object.change;
    let name = |text: &str| Name::read(&change.resource_type, text);
    let stays = |attribute: &str| {
        let is_defaulted = FROM_PROVIDER.contains(&attribute)
            && object.block.is_none_or(|block| block.arguments.part(attribute).is_none());
        change.leaves_at(&Path::dotted(attribute)).iter().all(|leaf| match leaf.after {
            Some(after) => name(&after.text()).fits(&name(&leaf.before.text())),
            None => is_defaulted,
        })
    };
    let identity = identity.iter().map(String::as_str);
    let kept: Vec<_> = identity.clone().filter(|it| change.after().dotted(it).is_set()).collect();
    // An AWS identity leaves the region out.
    (!kept.is_empty() && identity.chain(["region"]).all(stays)).then_some(kept)
}
