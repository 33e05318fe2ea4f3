//! Leaves out the values that Terraform would not print and that nobody asked for.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::mask::Mask;
use crate::plan::identifier::{MIN_IDENTIFIER, SECRET_IDS, identifiers_of, is_identifier};
use crate::plan::json::{USUAL_MEMBERS, WITHHELD_KEY};
use crate::plan::wanted::{Paths, Wishes};
use crate::plan::{Action, Change, Json, JsonBuf, Plan, Step};

const MAX_ID: usize = 1024;
/// Anything longer is free text, and no name.
const MAX_ITEM_KEY: usize = 100;

/// What is sent of an object's values.
pub struct Sent {
    pub before: JsonBuf,
    pub after: JsonBuf,
    pub identifiers: JsonBuf,
}

pub struct Withholding<'w> {
    wishes: &'w Wishes,
    item_keys: HashMap<String, String>,
}

impl<'w> Withholding<'w> {
    pub fn new(plan: &Plan, wishes: &'w Wishes) -> Self {
        Self { wishes, item_keys: item_keys(plan) }
    }

    /// None if all of it is sent.
    pub fn of_planned(&self, change: &Change) -> Option<Sent> {
        (!is_printed_whole(change)).then(|| self.sent(change, true))
    }

    /// Other workspaces learn what an object uses from its planned change, never from its drift.
    pub fn of_drift(&self, drift: &Change) -> Sent {
        self.sent(drift, false)
    }

    fn sent(&self, change: &Change, keeps_identifiers: bool) -> Sent {
        let wish = self.wishes.of(&change.resource_type);
        let wanted =
            if change.action == Action::NoOp { &wish.names } else { &wish.names_and_texts };
        let may_be_item = !self.item_keys.is_empty() && is_indexed(change);
        let key =
            may_be_item.then(|| self.item_keys.get(&change.address.config_address())).flatten();
        prune(change, wanted, key.map(String::as_str), keeps_identifiers)
    }
}

/// For each block whose list may have shifted, the attribute that tells its items apart. The keys
/// of a `for_each` in its place are made of it, also for the items that stay where they are.
fn item_keys(plan: &Plan) -> HashMap<String, String> {
    let indexed = || plan.changes.iter().filter(|change| change.matters() && is_indexed(change));
    let resized: HashSet<String> = indexed()
        .filter(|change| matches!(change.action, Action::Create | Action::Delete))
        .map(|change| change.address.config_address())
        .collect();
    let key = |change: &Change| {
        let path = change.replace_paths.first().filter(|_| !resized.is_empty())?;
        let block = change.address.config_address();
        resized.contains(&block).then(|| (block, path.attribute().to_owned()))
    };
    indexed().filter_map(key).collect()
}

fn is_indexed(change: &Change) -> bool {
    change.address.split('[').skip(1).any(|key| !key.starts_with('"'))
}

fn is_printed_whole(change: &Change) -> bool {
    !matches!(change.action, Action::NoOp | Action::Update | Action::Forget)
}

fn prune(change: &Change, wanted: &Paths, item_key: Option<&str>, keeps_identifiers: bool) -> Sent {
    let changed = changed_attributes(change);
    // The id of a random value is that value.
    let has_ids = !change.resource_type.contains("random_");
    let is_kept = |name: &str, value: Json<'_>| {
        changed.binary_search_by(|other| (**other).cmp(name)).is_ok()
            || has_ids && is_id(name, value)
            || item_key == Some(name) && value.raw().len() <= MAX_ITEM_KEY
    };
    let mut left_out = Vec::new();
    let before = pruned(change.before(), wanted, &mut |name, value| {
        let is_kept = is_kept(name, value);
        if !is_kept && keeps_identifiers && value.raw().len() > MIN_IDENTIFIER {
            left_out.push((name.clone(), value));
        }
        is_kept
    });
    let after = pruned(change.after.view(), wanted, &mut |name, value| is_kept(name, value));
    let identifiers = match change.identifiers.is_null() {
        true => identifiers(change, left_out),
        false => change.identifiers.clone(),
    };
    Sent { before, after, identifiers }
}

/// In order.
fn changed_attributes(change: &Change) -> Vec<Cow<'_, str>> {
    // An object that is forgotten or has vanished has no new value to differ from.
    if change.after.is_null() {
        return Vec::new();
    }
    let [mut old, new] = [change.before(), change.after()].map(|object| {
        let mut set = Vec::with_capacity(USUAL_MEMBERS);
        set.extend(object.entries().filter(|(_, value)| !value.is_null()));
        set.sort_by(|a, b| a.0.cmp(&b.0));
        set.into_iter().peekable()
    });
    let unknown = change.unknown().entries().filter(|(_, mask)| mask.marks_anything());
    let mut changed = Vec::from_iter(unknown.map(|(name, _)| name));
    for (name, value) in new {
        changed.extend(std::iter::from_fn(|| old.next_if(|it| it.0 < name)).map(|gone| gone.0));
        if old.next_if(|it| it.0 == name).is_none_or(|(_, was)| was != value) {
            changed.push(name);
        }
    }
    changed.extend(old.map(|gone| gone.0));
    changed.sort_unstable();
    changed
}

/// Whether the attribute holds one or more identifiers, and nothing else.
fn is_id(name: &str, value: Json<'_>) -> bool {
    let is_named_so = (matches!(name, "id" | "arn" | "self_link")
        || ["_id", "_ids", "_arn", "_arns"].iter().any(|end| name.ends_with(end)))
        && !SECRET_IDS.contains(&name);
    let is_one = |value: Json<'_>| {
        let raw = value.raw();
        match is_named_so {
            true => !value.is_collection() && raw.len() <= MAX_ID && !raw.contains('\\'),
            false => value.is_string() && is_identifier(&raw[1..raw.len() - 1]),
        }
    };
    if value.is_array() { value.items().all(is_one) } else { is_one(value) }
}

/// Says of an attribute that is not wanted as a whole whether it is sent all the same.
type IsKept<'f, 'a> = &'f mut dyn FnMut(&Cow<'a, str>, Json<'a>) -> bool;

fn pruned<'a>(value: Json<'a>, wanted: &Paths, is_kept: IsKept<'_, 'a>) -> JsonBuf {
    if value.is_null() {
        return JsonBuf::default();
    }
    let mut json = String::with_capacity(value.raw().len());
    write(&mut json, value, wanted, is_kept);
    Json::of(&json).into()
}

/// Copies the wanted parts. An object lists its other members by name, unless they are empty.
fn write<'a>(json: &mut String, value: Json<'a>, wanted: &Paths, is_kept: IsKept<'_, 'a>) {
    if wanted.is_all() || value.is_empty() {
        return json.push_str(value.raw());
    }
    if !value.is_collection() {
        return json.push_str(Json::WITHHELD.raw());
    }
    json.push_str(&value.raw()[..1]);
    let separate = |json: &mut String| json.extend((!json.ends_with(['{', '['])).then_some(','));
    for item in value.items() {
        separate(json);
        write(json, item, wanted, &mut |_, _| false);
    }
    let mut withheld = String::with_capacity(value.raw().len() / 2);
    for (name, member) in value.entries() {
        let part = wanted.part(&name);
        if member.is_null() && part.is_none() {
            continue;
        }
        let is_whole = part.is_some_and(Paths::is_all) || is_kept(&name, member);
        if member.is_empty() && part.is_none() && !is_whole {
            continue;
        }
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_');
        let is_listable = !name.is_empty() && name.bytes().all(is_plain);
        if is_listable && part.is_none() && !is_whole {
            withheld.push(' ');
            withheld.push_str(&name);
            continue;
        }
        separate(json);
        if is_listable {
            json.push('"');
            json.push_str(&name);
            json.push_str("\":");
        } else {
            json.extend([&serde_json::Value::from(&*name).to_string(), ":"]);
        }
        let part = if is_whole { Paths::ALL } else { wanted.get(&name) };
        write(json, member, part, &mut |_, _| false);
    }
    if !withheld.is_empty() {
        separate(json);
        json.extend([WITHHELD_KEY, ":\"", &withheld[1..], "\""]);
    }
    json.push(if value.is_object() { '}' } else { ']' });
}

/// The identifiers within each attribute that is left out, such as the ARNs in a policy.
fn identifiers(change: &Change, left_out: Vec<(Cow<'_, str>, Json<'_>)>) -> JsonBuf {
    let mask = Mask::of([change]);
    let mut found = BTreeMap::new();
    for (name, value) in left_out {
        let mut inside = Vec::new();
        add_unmarked(&name, value, mask.at(&Step::Key((*name).into())), &mut inside);
        inside.sort_unstable();
        inside.dedup();
        found.extend((!inside.is_empty()).then_some((name, inside)));
    }
    let json = (!found.is_empty()).then(|| serde_json::to_string(&found).ok()).flatten();
    json.map(|json| Json::of(&json).into()).unwrap_or_default()
}

fn add_unmarked<'a>(name: &str, value: Json<'a>, mask: &Mask, found: &mut Vec<&'a str>) {
    match mask {
        Mask::Nothing => found.extend(identifiers_of(name, value)),
        Mask::Parts(_) => value.children().for_each(|(step, child)| {
            add_unmarked(step.as_key().unwrap_or(name), child, mask.at(&step), found)
        }),
        Mask::All => {}
    }
}
