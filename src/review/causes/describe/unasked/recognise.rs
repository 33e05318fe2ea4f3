//! Tells from the two values of a forcing attribute that nobody need have asked for the difference.

use crate::plan::facts::{forcing_leaves, is_derived, is_equivalent};
use crate::plan::{Expression, Json, Leaf, Path, Step, bucket};
use crate::review::catalogue::{KnownDifference, Shape};
use crate::review::graph::{Graph, Object};
use crate::review::impact::Name;

/// Longer lists are not compared item by item.
const MAX_ITEMS: usize = 64;
/// How the full form of an object's name starts.
const LONG_FORMS: [&str; 4] =
    ["arn:", "https://www.googleapis.com/", "projects/", "/subscriptions/"];

#[derive(Clone, Copy)]
pub enum Unasked {
    Case,
    Order,
    /// At the start or the end.
    WhiteSpace,
    /// A long and a short form of one name, a final dot, or the layout of JSON.
    Spelling,
    Known(&'static KnownDifference),
    /// The configuration does not set it.
    FromProvider,
}

/// One forcing attribute, and the first of its differences.
pub struct Difference<'p> {
    pub leaf: Leaf<'p>,
    pub unasked: Unasked,
}

/// None unless every attribute that forces the object is one, since any other would replace it anyway.
pub fn differences<'p>(graph: &Graph<'p>, object: &Object<'p>) -> Option<Vec<Difference<'p>>> {
    let leaves = forcing_leaves(object).0;
    let by_attribute = bucket(leaves.into_iter().map(|it| (it.path.attribute().to_owned(), it)));
    let difference = |(_, mut leaves): (String, Vec<Leaf<'p>>)| {
        // A provider leaves the computed parts of a new block unknown.
        leaves.retain(|leaf| leaf.after.is_some() && !leaf.is_slight());
        let leaf = leaves.first()?.clone();
        Some(Difference { leaf, unasked: recognise(graph, object, &leaves)? })
    };
    by_attribute.into_iter().map(difference).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
}

fn recognise(graph: &Graph<'_>, object: &Object<'_>, leaves: &[Leaf<'_>]) -> Option<Unasked> {
    let attribute = leaves[0].path.attribute();
    let (was, is) = (object.change.before().get(attribute), object.change.after().get(attribute));
    let all_texts = |test: &dyn Fn(&str, &str) -> bool| {
        leaves.iter().all(|leaf| {
            let texts = leaf.before.as_str().zip(leaf.after.and_then(Json::as_str));
            texts.is_some_and(|(old, new)| test(&old, &new))
        })
    };
    let mut known = object.kind.into_iter().flat_map(|kind| &kind.known_differences);
    let is_exact = object.kind.is_some_and(|kind| kind.exact.iter().any(|it| it == attribute));
    if all_texts(&|old, new| old.to_lowercase() == new.to_lowercase()) {
        (!is_exact).then_some(Unasked::Case)
    } else if was.is_collection() && sorted(was) == sorted(is) {
        (!is_exact).then_some(Unasked::Order)
    } else if let Some(known) = known.find(|known| fits(known, leaves, [was, is])) {
        Some(Unasked::Known(known))
    } else if all_texts(&|old, new| old.trim() == new.trim()) {
        Some(Unasked::WhiteSpace)
    } else if all_texts(&|old, new| is_respelled(&object.change.resource_type, old, new)) {
        Some(Unasked::Spelling)
    } else {
        let is_default = |leaf| !is_derived(attribute) && is_left_out(graph, object, leaf);
        let is_new = leaves.iter().all(|leaf| leaf.before.is_empty());
        (leaves.iter().all(is_default) && (is_new || !may_be_computed(object, attribute)))
            .then_some(Unasked::FromProvider)
    }
}

fn is_respelled(resource_type: &str, old: &str, new: &str) -> bool {
    let [long, short] = if old.len() > new.len() { [old, new] } else { [new, old] };
    let ends_with_short = long.strip_suffix(short).is_some_and(|start| {
        short.contains(char::is_alphanumeric)
            && (start.ends_with(['/', ':']) || short.starts_with('/'))
    });
    // Two paths of one length differ in some part, which may be a project's number.
    let is_shortened = long.matches('/').count() > short.matches('/').count()
        && Name::read(resource_type, long).fits(&Name::read(resource_type, short));
    let [old_plain, new_plain] = [old, new].map(|text| text.trim().trim_end_matches('.'));
    old_plain == new_plain
        || Json::embedded_in(old).is_some_and(|old| Some(old) == Json::embedded_in(new))
        || LONG_FORMS.iter().any(|start| long.starts_with(start))
            && (ends_with_short || is_shortened)
}

/// Whether another argument changes, from which the provider may work this attribute out.
fn may_be_computed(object: &Object<'_>, attribute: &str) -> bool {
    let arguments = object.block.into_iter().flat_map(|block| &block.arguments.parts);
    let is_label = |name: &str| name.contains("tags") || name.contains("labels");
    let mut others = arguments.map(|(name, _)| name).filter(|it| *it != attribute && !is_label(it));
    others.any(|name| {
        let leaves = object.change.leaves_at(&Path::dotted(name));
        leaves.iter().any(|leaf| leaf.after.is_some_and(|after| after.is_set()))
    })
}

/// A value's text, with the items of each list in order and without what is empty.
fn sorted(value: Json<'_>) -> String {
    if !value.is_collection() {
        return value.to_string();
    }
    let children = value.children().filter(|(_, child)| !child.is_empty());
    let part =
        |(step, child): (Step, _)| format!("{}:{}", step.as_key().unwrap_or(""), sorted(child));
    let mut parts: Vec<String> = children.map(part).collect();
    parts.sort_unstable();
    format!("({})", parts.join(","))
}

fn fits(known: &KnownDifference, leaves: &[Leaf<'_>], [was, is]: [Json<'_>; 2]) -> bool {
    let has_shape = |leaf: &Leaf<'_>| {
        let after = leaf.after.unwrap_or(Json::NULL);
        match known.when {
            Shape::More | Shape::Any => true,
            Shape::Larger => amount(leaf.before)
                .zip(amount(after))
                .is_some_and(|(old, new)| old.1 == new.1 && old.0 > new.0),
            Shape::Empty => !leaf.before.is_set() && !was.is_set(),
            Shape::Unset => after.is_empty(),
            Shape::KeyArn => {
                let is_key_arn = |value: Json<'_>| {
                    value.as_str().is_some_and(|it| it.starts_with("arn:") && it.contains(":key/"))
                };
                let is_alias = after.text().contains("alias/");
                is_key_arn(leaf.before)
                    && (is_alias || after.is_set() && is_equivalent(after, leaf.before))
            }
        }
    };
    leaves.iter().all(|leaf| is_below(&leaf.path, &known.attribute) && has_shape(leaf))
        && (known.when != Shape::More || is.is_set() && covers(was, is))
}

fn is_below(path: &Path, dotted: &str) -> bool {
    let mut names = path.iter().filter_map(Step::as_key);
    dotted.split('.').all(|name| names.next() == Some(name))
}

/// A number and its unit, as in `20Gi`.
fn amount(value: Json<'_>) -> Option<(f64, String)> {
    let text = value.text();
    let number = text.trim_end_matches(char::is_alphabetic);
    Some((number.parse().ok()?, text[number.len()..].into()))
}

/// Whether the object has all that is configured.
fn covers(real: Json<'_>, configured: Json<'_>) -> bool {
    if configured.is_array() {
        let has = |item| real.items().take(MAX_ITEMS).any(|other| covers(other, item));
        configured.items().nth(MAX_ITEMS).is_none() && configured.items().all(has)
    } else if configured.is_object() {
        configured.entries().all(|(name, member)| covers(real.get(&name), member))
    } else {
        configured.is_empty() || configured == real || !configured.is_set() && !real.is_set()
    }
}

/// Whether the block surely has no argument for this value.
fn is_left_out(graph: &Graph<'_>, object: &Object<'_>, leaf: &Leaf<'_>) -> bool {
    let Some(block) = object.block else { return false };
    let has_source = graph.scopes[object.scope].has_source();
    let mut expression: &Expression = &block.arguments;
    for (depth, step) in leaf.path.iter().enumerate() {
        // Only a block has defaults: a map has just the keys that it is given.
        let is_in_block = depth == 0 || matches!(leaf.path[depth - 1], Step::Index(_));
        if expression.constant.is_some() || !expression.references.is_empty() {
            return false;
        }
        let mut parts = expression.parts_at(step);
        match (parts.next(), parts.next()) {
            (Some((_, part)), None) => expression = part,
            (Some(_), Some(_)) => return false,
            // Plan JSON has no trace of a dynamic block.
            (None, _) => {
                let is_scalar = depth + 1 == leaf.path.len() && !leaf.before.is_collection();
                return step.as_key().is_some() && is_in_block && (has_source || is_scalar);
            }
        }
    }
    false
}
