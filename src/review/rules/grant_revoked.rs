//! One real grant behind two addresses.

use std::cell::LazyCell;

use foldhash::HashMap;

use super::facts::blocks::same_provider;
use super::facts::context::Producer;
use super::facts::create_first::CreateFirst;
use super::facts::grant_set::{Entry, GrantSet, describe};
use super::facts::grants::grant_targets;
use super::facts::parents::Parents;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Path};
use crate::review::graph::Object;
use crate::review::impact::{is_deleted, keeps_identity};
use crate::review::prose::code;
use crate::review::snippets::{moved_block, removed_block};
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "grant-revoked",
    title: "A destroy takes away a grant that the configuration still holds",
    risk: Risk::High,
    explanation: &[
        "Attaching one policy twice, or granting one role twice, gives one real grant. Deleting either address revokes it. \
         The apply succeeds, the state still lists the grant, and the access is gone until the next apply.",
        "It happens when a duplicate is removed, when a grant is renamed or shifts to another index, and when a grant is replaced by an equal one under `create_before_destroy`. \
         That setting is inherited from whatever depends on the grant, as in the EKS module, where a tag edit upstream is enough to detach every policy.",
    ],
    fix: "Use a `moved` block for a rename, and a `removed` block for a duplicate (Terraform 1.7 or OpenTofu 1.10, or later). For a replacement, remove its cause. \
          If you apply the plan as it is, plan and apply again at once, which restores the grant.",
    example: Some((
        Language::Hcl,
        "removed {\n  from = aws_iam_role_policy_attachment.duplicate\n  lifecycle {\n    destroy = false\n  }\n}",
    )),
    reads: &[],
    check,
    recognise: None,
};

const APPLY_TWICE: &str =
    "If you apply this plan as it is, plan and apply again at once to restore the grant.";

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    let order = LazyCell::new(|| CreateFirst::new(context));
    let mut destroyed = None;
    let mut hits = Vec::new();
    for target in grant_targets(context) {
        let mut holders: HashMap<&Entry, Vec<&Object<'p>>> = HashMap::default();
        for held in &target.after {
            held.entries
                .iter()
                .for_each(|entry| holders.entry(entry).or_default().push(held.object));
        }
        let unknown = target.after.iter().filter(|held| !held.is_known);
        let unknown: foldhash::HashSet<_> = unknown.map(|held| held.object.address()).collect();
        for old in target.before.iter().filter(|held| held.grant.shared && is_deleted(held.object))
        {
            let object = old.object;
            let destroyed = destroyed.get_or_insert_with(|| Parents::destroyed(&context.changing));
            // With its role or bucket goes an unchanged twin too, which is `orphaned-child`.
            let stays = destroyed.around(object).is_none();
            let creates_first = object.action() == Action::CreateBeforeDestroy;
            let suffers = |other: &&&Object<'p>| match std::ptr::eq(**other, object) {
                true => creates_first && stays,
                false => {
                    (stays || other.action().creates()) && same_provider(object.block, other.block)
                }
            };
            let twin = old
                .entries
                .iter()
                .find_map(|entry| Some((entry, *holders.get(entry)?.iter().find(suffers)?)));
            if creates_first
                && stays
                && unknown.contains(object.address())
                && may_stay_the_same(context, old)
            {
                hits.push(replaced(old, &order.origin(object), "Its new value is not known yet. If it turns out the same, as after a deferred read, the"));
            } else if let Some((entry, twin)) = twin {
                hits.push(match std::ptr::eq(twin, object) {
                    true => {
                        replaced(old, &order.origin(object), "The two are the same grant, so the")
                    }
                    false => shared(context, object, entry, twin),
                });
            }
        }
    }
    hits
}

fn may_stay_the_same<'p>(context: &RuleContext<'_, 'p>, old: &GrantSet<'_, 'p>) -> bool {
    let (object, grant) = (old.object, old.grant);
    let is_new = |attribute: &'static String| {
        object.change.is_unknown(&Path::dotted(attribute))
            && context.producer(object, attribute) != Producer::None
    };
    object.kind.is_some_and(|kind| keeps_identity(kind, object.change) != Some(false))
        && !grant.role.iter().chain(&grant.member).any(is_new)
}

fn replaced(old: &GrantSet<'_, '_>, order: &str, reason: &str) -> Hit {
    let advice = Advice::new(
        format!(
            "This grant is created anew before the old one is deleted. {reason} delete revokes {}, while the state keeps it.",
            describe(&old.entries)
        ),
        format!("Remove the cause of the replacement. {order} {APPLY_TWICE}"),
    );
    Hit::on(old.object, "", advice).with_id_facts(&old.entries).following(old.object)
}

fn shared(
    context: &RuleContext<'_, '_>,
    object: &Object<'_>,
    entry: &Entry,
    twin: &Object<'_>,
) -> Hit {
    let (lost, other) = (describe([entry]), code(twin.address()));
    let summary = if twin.action().creates() {
        format!(
            "Deleting this revokes {lost}, which {other} grants again in the same apply. If the delete comes last, the access is gone while the state keeps it."
        )
    } else {
        format!(
            "Deleting this revokes {lost}, which {other} also holds. The plan does not restore it."
        )
    };
    let is_same_type = object.change.resource_type == twin.change.resource_type;
    let advice = if object.change.deposed.is_some() {
        Advice::new(summary, "Apply, then plan and apply again at once to restore the grant.")
    } else if object.action() == Action::Delete && twin.action() == Action::Create && is_same_type {
        Advice::new(
            summary,
            format!("Record the rename, so that nothing is deleted. {APPLY_TWICE}"),
        )
        .with_hcl(moved_block(object.address(), twin.address()))
    } else if twin.action().creates() && is_same_type {
        let way = match context.graph.is_editable(object.scope) {
            true => {
                "Key the grants with `for_each`, and add `moved` blocks that keep each one at its address."
            }
            false => {
                "Keep each grant at its old place in the module's input, and put new ones last."
            }
        };
        Advice::new(summary, format!("{way} {APPLY_TWICE}"))
    } else {
        let advice = Advice::new(
            summary,
            format!("Take this address out of the state without deleting the grant. {APPLY_TWICE}"),
        );
        // A `removed` block cannot name one instance of a block that stays.
        match object.block {
            None => advice.with_hcl(removed_block(&object.change.address.config_address())),
            Some(_) => advice.with_command(&["terraform", "state", "rm", object.address()]),
        }
    };
    Hit::on(object, "", advice)
        .with_id_facts([entry])
        .with_id_facts([twin.address()])
        .following(object)
}
