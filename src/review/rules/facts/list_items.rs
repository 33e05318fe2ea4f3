//! Compares an inline list, such as the rules of a security group, with its *holders*: the separate
//! resources that each manage some of its items.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::transition::Transition;
use crate::plan::{Json, JsonBuf, has_secret};
use crate::review::catalogue::{OwnedList, select};
use crate::review::graph::Object;
use crate::review::impact::Name;

/// A value's texts in one spelling. A map gives its keys, and what is not set gives none.
pub fn words(object: &Object<'_>, value: Json<'_>) -> BTreeSet<String> {
    let keys = value.entries().map(|(key, _)| key);
    let scalars = if value.is_object() { Vec::new() } else { value.scalars() };
    let is_given = |value: &Json<'_>| value.is_set() && !value.is_withheld();
    let texts = keys.chain(scalars.into_iter().filter(is_given).map(Json::text));
    let leaf = |text: &str| Name::read(&object.change.resource_type, text).leaf;
    texts
        .map(|text| leaf(without_member_kind(&text)).trim_end_matches('.').to_lowercase())
        .collect()
}

/// A Google Cloud grant has `user:ana@example.com` where a dataset's list has the address alone.
fn without_member_kind(text: &str) -> &str {
    let kinds = ["user:", "group:", "serviceAccount:"];
    kinds.iter().find_map(|kind| text.strip_prefix(kind)).unwrap_or(text)
}

/// One side of a list, with the positions of the items that have each word in each attribute.
pub struct ListItems {
    owned: &'static OwnedList,
    positions: HashMap<(&'static str, String), BTreeSet<usize>>,
    /// An item that is not known yet may be the one that a holder holds.
    pub has_unknown: bool,
}

impl ListItems {
    pub fn new(owner: &Transition<'_, '_>, owned: &'static OwnedList, list: Json<'_>) -> Self {
        let keys = list.entries().map(|(key, _)| serde_json::Value::from(&*key).to_string());
        let items = keys.chain(list.items().map(|item| item.raw().into())).map(JsonBuf::parse);
        let mut positions: HashMap<_, BTreeSet<_>> = HashMap::default();
        for (position, item) in items.enumerate() {
            for path in owned.same.values() {
                let values = select(item.view(), path);
                for word in values.iter().flat_map(|value| words(owner.object, value.view())) {
                    positions.entry((path.as_str(), word)).or_default().insert(position);
                }
            }
        }
        let is_unknown = |path| owner.is_unknown(&format!("{}.*.{path}", owned.list));
        let has_unknown = owned.same.values().any(is_unknown);
        Self { owned, positions, has_unknown }
    }

    /// Whether a secret stands where a holder's value would be looked for.
    pub fn has_secret(&self) -> bool {
        self.positions.keys().any(|(_, word)| has_secret(word))
    }

    /// The parts of a holder that the list has. Each value in a holder's lists, such as one CIDR
    /// range, is a part, and a holder without lists is one part. An item has a part only if it also
    /// agrees with all of the holder's other values, such as its port.
    pub fn parts_of(&self, holder: &Object<'_>) -> BTreeSet<String> {
        let (mut singles, mut parts) = (Vec::new(), Vec::new());
        for (attribute, path) in &self.owned.same {
            let value = holder.change.before().dotted(attribute);
            let found = words(holder, value).into_iter().map(|word| {
                (self.positions.get(&(path.as_str(), word.clone())), format!("{path} {word}"))
            });
            if value.is_array() { &mut parts } else { &mut singles }.extend(found);
        }
        if parts.is_empty() {
            parts.extend(
                singles
                    .iter()
                    .min_by_key(|(at, _)| at.map(BTreeSet::len))
                    .map(|it| (it.0, String::new())),
            );
        }
        let agrees =
            |position| singles.iter().all(|(at, _)| at.is_some_and(|at| at.contains(position)));
        parts
            .into_iter()
            .filter(|(at, _)| at.iter().copied().flatten().any(agrees))
            .map(|(_, part)| part)
            .collect()
    }
}
