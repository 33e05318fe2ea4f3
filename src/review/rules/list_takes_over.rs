//! Lists that drop what a separate resource still holds.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::facts::blocks::same_provider;
use super::facts::harmed::shown;
use super::facts::list_items::{ListItems, words};
use super::facts::settings::transitions;
use super::facts::transition::Transition;
use super::{Advice, Hit, Rule, RuleContext};
use crate::plan::{Action, Block, Json, differing_leaves, without_secret_numbers};
use crate::review::Risk;
use crate::review::catalogue::{OwnedList, is_hidden, may_hold, select_one, top_level};
use crate::review::graph::Object;
use crate::review::impact::loss;
use crate::review::prose::{code, names};

pub(super) const RULE: Rule = Rule {
    id: "list-takes-over",
    title: "An inline list removes what a separate resource still holds",
    risk: Risk::Medium,
    explanation: &[
        "A security group's rules, a route table's routes, a network's subnets or a role's policies can be written inline or as resources of their own. \
         The inline list is the whole truth: any update of its owner, even of a tag, removes what the list leaves out. \
         The plan shows the separate resource as unchanged, and the next plan creates it again.",
        "A new `_exclusive` resource on an existing role, group or zone does the same, also to what no plan can see. So does a new `aws_default_` security group, network ACL or route table in an existing network. \
         And a second policy, notification or lifecycle configuration for one bucket overwrites the first.",
    ],
    fix: "Use one style for each owner: take the inline list out and keep separate resources, or move them all into the list.",
    example: None,
    reads: &[],
    check,
    recognise: None,
};

/// The remaining objects of a type, by the value of one attribute.
type Holders<'g, 'p> = HashMap<(&'p str, &'static str), HashMap<String, Vec<&'g Object<'p>>>>;

fn check<'g, 'p>(context: &RuleContext<'g, 'p>) -> Vec<Hit> {
    let mut holders = Holders::default();
    let owners = transitions(context).iter().filter(|owner| !owner.after.is_null());
    let mut hits: Vec<_> = owners.filter_map(|owner| hit(context, owner, &mut holders)).collect();
    let created = context.changing.iter().filter(|object| object.action() == Action::Create);
    hits.extend(created.filter_map(|object| second_of_one(context, object, &mut holders)));
    hits
}

/// A new resource for something that its parent has only one of, such as a bucket's policy.
fn second_of_one<'g, 'p>(
    context: &RuleContext<'g, 'p>,
    object: &Object<'p>,
    holders: &mut Holders<'g, 'p>,
) -> Option<Hit> {
    let kind = object.kind.filter(|kind| kind.unique && kind.grant.is_none())?;
    let link = kind.parents.iter().map(|it| &it.attribute).find(|it| kind.identity == [&***it])?;
    let resource_type = object.change.resource_type.as_str();
    let by_link = holders
        .entry((resource_type, link))
        .or_insert_with(|| by_link(context.of_type(resource_type), link));
    let parent = words(object, object.change.after().dotted(link)).pop_first()?;
    let first = by_link.get(&parent)?.iter().find(|first| Place::of(object).may_have(first))?;
    let summary = format!(
        "Its parent can have only one {}, and {} holds that. The create overwrites it, or fails, and the two keep undoing each other.",
        kind.noun,
        code(first.address())
    );
    let value = object.change.after().to_string();
    let facts = [first.address(), &without_secret_numbers(&value)];
    Some(
        Hit::on(object, link, Advice::new(summary, "Merge the two into one resource."))
            .with_id_facts(facts),
    )
}

fn hit<'g, 'p>(
    context: &RuleContext<'g, 'p>,
    owner: &Transition<'g, 'p>,
    holders: &mut Holders<'g, 'p>,
) -> Option<Hit> {
    let is_new = owner.before.is_null();
    let (mut lists, mut dropped, mut facts) = (IndexSet::new(), Vec::new(), IndexSet::new());
    let (mut details, mut is_sure) = (String::new(), true);
    for owned in owner.kind.owns.iter().filter(|it| is_new || owner.touches(top_level(&it.list))) {
        let [old, new] = [owner.before, owner.after].map(|side| select_one(side, &owned.list));
        let is_whole = owned.same.is_empty();
        let is_unchanged = differing_leaves(&[], old.view(), new.view(), Json::NULL).is_empty();
        if owner.is_unknown(&owned.list) || is_unchanged && !is_new {
            continue;
        }
        let [old_items, new_items] =
            [&old, &new].map(|list| ListItems::new(owner, owned, list.view()));
        let has_secret = is_hidden(old.view())
            || is_hidden(new.view())
            || old_items.has_secret()
            || new_items.has_secret();
        let is_readable = !is_whole && !has_secret;
        let by_link = holders
            .entry((&owned.holder, &owned.link.0))
            .or_insert_with(|| by_link(context.of_type(&owned.holder), &owned.link.0));
        let place = Place::of(owner.object);
        let link = words(owner.object, owner.after.dotted(&owned.link.1));
        for &holder in link.iter().filter_map(|name| by_link.get(name)).flatten() {
            let value = holder.change.before();
            if !may_hold(&owned.only_if, value, Json::NULL) || !place.may_have(holder) {
                continue;
            }
            let kept = new_items.parts_of(holder);
            let is_lost = match is_new {
                _ if !is_readable => true,
                true => kept.is_empty() && !new_items.has_unknown,
                false => !old_items.parts_of(holder).is_subset(&kept),
            };
            if is_lost {
                is_sure &= is_readable || is_whole;
                dropped.push(holder);
                details = detail(owned, holder);
                facts.insert(holder.address().to_owned());
                if lists.insert(top_level(&owned.list)) {
                    facts.extend([format!("from {}", old.view()), format!("to {}", new.view())]);
                }
            }
        }
    }
    let Some(first) = lists.first() else { return is_new.then(|| overwrites(owner))? };
    let (is, it) = if dropped.len() == 1 { ("holds", "it") } else { ("hold", "them") };
    let removes = if is_sure { "removes" } else { "may remove" };
    let summary = format!(
        "This {} allows only what is in {}, so the apply {removes} what {} still {is}{}. The next plan brings {it} back, and the two keep undoing each other.",
        owner.kind.noun,
        names(&lists, 3),
        names(dropped.iter().map(|holder| holder.address()), 3),
        if dropped.len() == 1 { &details } else { "" },
    );
    let fix = if owner.kind.setting {
        format!("Add what must stay to {}.", names(&lists, 3))
    } else if !context.graph.is_editable(owner.object.scope) {
        format!(
            "Use one style for this {}: give what must stay to the module's input for {}.",
            owner.kind.noun,
            names(&lists, 3)
        )
    } else {
        format!(
            "Use one style for this {}: replace {} with separate resources, or move those into it. Until then, `ignore_changes = [{}]` stops the removal.",
            owner.kind.noun,
            names(&lists, 3),
            Vec::from_iter(lists.iter().copied()).join(", ")
        )
    };
    let risks = dropped.iter().map(|holder| loss(holder).risk());
    Some(
        Hit::on(owner.object, first, Advice::new(summary, fix))
            .with_id_facts(facts.iter().map(|fact| without_secret_numbers(fact)))
            .with_risk(risks.fold(RULE.risk, Risk::max)),
    )
}

/// The short values by which the list knows a holder, such as a rule's range and port.
fn detail(owned: &OwnedList, holder: &Object<'_>) -> String {
    let values = owned.same.keys().flat_map(|path| holder.change.before().dotted(path).scalars());
    let values = values.filter(|value| value.is_set() && !value.is_true() && !value.is_withheld());
    let values: IndexSet<_> = values.filter_map(shown).take(4).collect();
    if values.is_empty() {
        String::new()
    } else {
        format!(" ({})", Vec::from_iter(values).join(", "))
    }
}

/// A new list on something that exists, where this state has no resource that it overwrites.
fn overwrites(owner: &Transition<'_, '_>) -> Option<Hit> {
    let list = &owner.kind.owns.first()?.list;
    let target = owner.target();
    let advice = Advice::new(
        format!(
            "This new {} removes from {target} whatever it does not list, and the plan cannot show what that is.",
            owner.kind.noun
        ),
        "Import it, so that the plan shows what is removed.",
    );
    let lists = owner.kind.owns.iter().map(|owned| owner.after.dotted(&owned.list).to_string());
    let facts = lists.chain([target]).map(|it| without_secret_numbers(&it).to_string());
    Some(Hit::on(owner.object, list, advice).with_id_facts(facts))
}

fn by_link<'g, 'p>(objects: &[&'g Object<'p>], link: &str) -> HashMap<String, Vec<&'g Object<'p>>> {
    let mut index: HashMap<_, Vec<_>> = HashMap::default();
    let stays = |it: &&&Object<'_>| matches!(it.action(), Action::NoOp | Action::Update);
    for &object in objects.iter().filter(stays).filter(|object| !object.is_data()) {
        for name in words(object, object.change.before().dotted(link)) {
            index.entry(name).or_default().push(object);
        }
    }
    index
}

/// Where an object is. Its name can repeat in another resource group, project or account.
struct Place<'p> {
    block: Option<&'p Block>,
    within: [BTreeSet<String>; 3],
}

impl<'p> Place<'p> {
    fn of(object: &Object<'p>) -> Self {
        let at = |attribute| words(object, object.change.after().get(attribute));
        Self { block: object.block, within: ["resource_group_name", "project", "region"].map(at) }
    }

    fn may_have(&self, object: &Object<'p>) -> bool {
        let other = Self::of(object);
        let mut pairs = self.within.iter().zip(&other.within);
        pairs.all(|(a, b)| a.is_empty() || b.is_empty() || a == b)
            && same_provider(self.block, other.block)
    }
}
