//! Whether an old object would survive at a new address. The plan does not say, since it shows the
//! new address as a create, so the differences are looked up in the catalogue.

use crate::plan::facts::{Basis, Evidence, is_default_noise, is_derived, is_equivalent};
use crate::plan::{Leaf, Path, Provider, Step, differing_leaves};
use crate::review::causes::trace::Reasons;
use crate::review::graph::ObjectId;

#[derive(PartialEq)]
pub enum Sparing {
    Spared(Evidence),
    /// These attributes would replace it all the same.
    Forced(Vec<String>),
}

/// `forcing` are paths that this plan shows to force a replacement of such objects.
pub fn sparing(
    reasons: &Reasons<'_, '_>,
    old: ObjectId,
    new: ObjectId,
    forcing: &[&Path],
) -> Sparing {
    let graph = reasons.graph;
    let provider = match same_provider(reasons, old, new) {
        Some(false) => return Sparing::Forced(vec!["provider".into()]),
        is_same => Evidence::guessed_if(is_same.is_none(), Basis::OtherProvider),
    };
    let (object, before) = (&graph.objects[new], graph.objects[old].change.before());
    let is_edited = |attribute: &str| {
        reasons
            .of_arguments(new)
            .any(|reason| reason.attribute == attribute && reason.is_own_edit())
    };
    let is_real = |leaf: &Leaf<'_>| {
        let attribute = leaf.path.attribute();
        let is_set = object.block.is_none_or(|block| block.arguments.part(attribute).is_some());
        match leaf.after {
            _ if is_derived(attribute) || is_default_noise(leaf) => false,
            None => is_edited(attribute),
            // A state has the provider's defaults for a block that the configuration leaves out.
            Some(after) if after.is_null() => {
                leaf.path.len() == 1 || is_set || is_edited(attribute)
            }
            Some(after) => {
                !is_equivalent(after, leaf.before) && (is_set || !leaf.before.is_empty())
            }
        }
    };
    let mut leaves = differing_leaves(&[], before, object.change.after(), object.change.unknown());
    leaves.retain(is_real);
    // The items of a set may only have changed places.
    leaves.retain(|leaf| {
        let [was, is] = [before, object.change.after()].map(|side| side.get(leaf.path.attribute()));
        !(was.is_array()
            && is.items().nth(1).is_some()
            && is_equivalent(is, was)
            && is_equivalent(was, is))
    });
    let is_listed = |list: &[String], leaf: &Leaf<'_>| {
        let names: Vec<&str> = leaf.path.iter().filter_map(Step::as_key).collect();
        list.iter().any(|dotted| dotted.split('.').zip(&names).all(|(a, b)| a == *b))
    };
    let forces = object.kind.and_then(|kind| kind.forces.as_deref());
    let is_forcing = |leaf: &&Leaf<'_>| {
        forcing.iter().any(|path| path.overlaps(&leaf.path))
            || is_listed(forces.unwrap_or_default(), leaf)
    };
    let forced: Vec<String> =
        leaves.iter().filter(is_forcing).map(|leaf| leaf.path.attribute().into()).collect();
    if !forced.is_empty() {
        return Sparing::Forced(forced);
    }
    let may_force = |leaf: &Leaf<'_>| match object.kind.filter(|_| forces.is_some()) {
        Some(kind) => is_listed(&kind.may_force, leaf),
        None => !["tags", "labels"].iter().any(|name| leaf.path.attribute().contains(name)),
    };
    Sparing::Spared(
        provider.and(Evidence::guessed_if(leaves.iter().any(may_force), Basis::MayForce)),
    )
}

/// None where the plan has several configurations of the provider, and does not say which made the object.
pub fn same_provider<'p>(reasons: &Reasons<'_, 'p>, old: ObjectId, new: ObjectId) -> Option<bool> {
    let (graph, known) = (reasons.graph, &reasons.facts.old_providers);
    let providers = &graph.plan.configuration.providers;
    let Some(block) = graph.objects[new].block else { return Some(true) };
    // A module that only requires a provider has an entry too, and inherits the root's configuration.
    let is_configured = |provider: &Provider| {
        provider.module_address.is_empty() || !provider.arguments.parts.is_empty()
    };
    let resolve = |key: &'p str| {
        let own = providers.get_key_value(key).filter(|(_, provider)| is_configured(provider));
        own.or_else(|| providers.get_key_value(key.rsplit(':').next()?))
    };
    let Some((key, provider)) = resolve(&block.provider) else { return Some(true) };
    if providers
        .values()
        .filter(|other| other.name == provider.name && is_configured(other))
        .count()
        == 1
    {
        return Some(true);
    }
    let old_key =
        known.binary_search_by_key(&old, |(id, _)| *id).ok().map(|position| &known[position].1);
    let (old_key, _) = resolve(old_key.or(graph.objects[old].block.map(|block| &block.provider))?)?;
    Some(old_key == key)
}
