//! Compares evaluated values with the plan's, which have been through a provider.

use crate::config::convert::{to_number, to_text};
use crate::config::{Budget, Data, Members, Number, Value, functions};
use crate::plan::{Json, Step};

/// Longer lists are compared in order only.
const MAX_UNORDERED: usize = 100;
/// How identifiers start that a provider also takes by their last parts.
const LONG_FORMS: [&str; 5] = ["https://", "arn:", "projects/", "b/", "/"];

pub fn to_value(json: Json<'_>) -> Value {
    let data = match json.raw() {
        "null" => Data::Null,
        "true" | "false" => Data::Bool(json.is_true()),
        _ if json.is_array() => Data::List(json.items().map(to_value).collect()),
        _ if json.is_object() => Data::Map(
            json.entries()
                .map(|(key, value)| (key.into(), to_value(value)))
                .collect::<Members>()
                .into(),
        ),
        raw => match json.as_str() {
            Some(text) => Data::String(text.into()),
            None => Number::from_str_exact(raw).map_or(Data::Opaque, Data::Number),
        },
    };
    data.into()
}

/// The part of a value at a path of the plan. [`Step::Any`] gives that part of every item.
pub fn select(value: &Value, path: &[Step]) -> Value {
    let Some((step, rest)) = path.split_first() else { return value.clone() };
    let part = match (&value.data, step) {
        (Data::Map(members), Step::Key(key)) => {
            members.get(key.as_str()).map(|member| select(member, rest))
        }
        (Data::List(items) | Data::Set(items), Step::Index(index)) => {
            items.get(*index).map(|item| select(item, rest))
        }
        (Data::List(items) | Data::Set(items), Step::Any) => {
            Some(Data::List(items.iter().map(|item| select(item, rest)).collect()).into())
        }
        // A block that can appear only once is an item on one side and an object on the other.
        (Data::List(items), Step::Key(_)) => items.first().map(|item| select(item, path)),
        (Data::Map(_), Step::Index(0) | Step::Any) => Some(select(value, rest)),
        (Data::Unknown | Data::Opaque | Data::Error, _) => Some(value.clone()),
        _ => None,
    };
    part.unwrap_or(Data::Null.into()).reading(&value.reads)
}

/// Whether the argument is left to the provider.
pub fn is_unset(value: &Value) -> bool {
    value
        .walk()
        .all(|part| matches!(part.data, Data::Null | Data::List(_) | Data::Set(_) | Data::Map(_)))
}

/// Whether a provider may have made `stored` from `configured`. It fills in what is not set, converts
/// between primitive types, reorders sets, and writes some strings in a form of its own.
pub fn agrees(configured: &Value, stored: &Value) -> bool {
    match (&configured.data, &stored.data) {
        (Data::Null, _) => true,
        (Data::Unknown | Data::Opaque | Data::Error, _) => false,
        (Data::List(ours) | Data::Set(ours), Data::List(theirs)) => have_same_items(ours, theirs),
        (Data::Map(ours), Data::Map(theirs)) => {
            let null = Value::from(Data::Null);
            ours.iter().all(|(key, member)| agrees(member, theirs.get(key).unwrap_or(&null)))
        }
        (Data::List(only), Data::Map(_)) => matches!(&only[..], [only] if agrees(only, stored)),
        (Data::Map(_), Data::List(only)) => matches!(&only[..], [only] if agrees(configured, only)),
        (Data::Bool(flag), Data::Null) => !flag,
        (Data::Number(number), Data::Null) => number.is_zero(),
        (_, Data::Null) => is_unset(configured) || configured.as_str() == Some(""),
        (ours, Data::Number(number)) => to_number(ours) == Some(*number),
        (ours, theirs) => to_text(ours)
            .zip(to_text(theirs))
            .is_some_and(|(ours, theirs)| is_same_text(&ours, &theirs)),
    }
}

/// As [`agrees`], for two values of the plan.
pub fn is_equivalent(planned: Json<'_>, stored: Json<'_>) -> bool {
    agrees(&to_value(planned), &to_value(stored))
}

fn have_same_items(ours: &[Value], theirs: &[Value]) -> bool {
    if ours.len() != theirs.len() {
        return false;
    }
    let mut unmatched: Vec<&Value> = theirs.iter().collect();
    ours.iter().zip(theirs).all(|(a, b)| agrees(a, b))
        || ours.len() <= MAX_UNORDERED
            && ours.iter().all(|item| {
                unmatched
                    .iter()
                    .position(|other| agrees(item, other))
                    .map(|at| unmatched.swap_remove(at))
                    .is_some()
            })
}

fn is_same_text(ours: &str, theirs: &str) -> bool {
    let [ours_plain, theirs_plain] = [ours, theirs].map(|text| text.trim().trim_end_matches('.'));
    let is_long_form = |long: &str, short: &str| {
        LONG_FORMS.iter().any(|start| long.starts_with(start))
            && !short.is_empty()
            && long
                .strip_suffix(short)
                .is_some_and(|rest| rest.ends_with(['/', ':']) || short.starts_with('/'))
    };
    // The AWS provider keeps only a hash of an instance's `user_data`.
    let is_hashed = || {
        theirs.len() == 40
            && functions::call("sha1", &[ours.into()], &Budget::new(usize::MAX)).as_str()
                == Some(theirs)
    };
    ours_plain.eq_ignore_ascii_case(theirs_plain)
        || is_long_form(theirs, ours)
        || is_long_form(ours, theirs)
        || Json::embedded_in(ours).is_some_and(|ours| Some(ours) == Json::embedded_in(theirs))
        || is_hashed()
}

/// Whether two values have the same punctuation, as `eu-west-1a` and `us-east-2b` do. A provider
/// that turns `13` into `13.7`, or a name into a URL, changes that.
pub fn have_same_form(a: &Value, b: &Value) -> bool {
    let form = |value: &Value| -> String {
        let texts = value.walk().filter_map(|part| to_text(&part.data));
        texts
            .flat_map(|text| text.chars().filter(|c| "./:".contains(*c)).collect::<Vec<_>>())
            .collect()
    };
    form(a) == form(b)
}
