//! What an expiry rule deletes, in a form that compares across rules and types.

use std::collections::BTreeSet;

use super::amount::amount;
use crate::plan::{Json, JsonBuf};
use crate::review::catalogue::{
    Expiry, Limit, Match, Test, is_hidden, may_hold, select, select_one,
};
use crate::review::prose::names;
use crate::review::rules::facts::harmed::shown;

/// What one action of one rule deletes: whatever is within all of its bounds.
pub struct Expiration {
    /// The whole rule, in one spelling.
    pub rule: String,
    /// Quoted, if the rule has one that can be shown.
    pub name: Option<String>,
    /// A noun, such as "object".
    pub deletes: &'static str,
    /// It deletes only what something newer has replaced, such as old versions.
    pub is_of_leftovers: bool,
    /// A limit is a secret, or was not sent.
    pub has_hidden_limit: bool,
    /// The configuration sets a limit to a value that is known only after the apply.
    pub has_unknown_limit: bool,
    /// The bounds are all of the rule's limits, with their values.
    is_exact: bool,
    bounds: Vec<Bound>,
}

struct Bound {
    limit: &'static Limit,
    /// `None` if they are hidden or unknown.
    values: Option<BTreeSet<String>>,
}

/// What the rules in one side of an object delete. Providers also leave unknown the limits that
/// nobody sets, so a limit counts as unknown only if `is_derived` says that the configuration sets it.
pub fn expirations(
    expiry: &'static Expiry,
    object: Json<'_>,
    unknown: Json<'_>,
    is_derived: &dyn Fn(&str) -> bool,
) -> Vec<Expiration> {
    if !may_hold(&expiry.only_if, object, unknown) {
        return Vec::new();
    }
    let masks = select(unknown, &expiry.rules);
    let mut found = Vec::new();
    for (position, rule) in select(object, &expiry.rules).into_iter().enumerate() {
        let mask = masks.get(position).map_or(Json::NULL, JsonBuf::view);
        let is_masked = |path: &str| select(mask, path).iter().any(|mask| mask.view().is_true());
        let place = expiry.rules.replace('*', &position.to_string());
        let is_unknown = |path: &str| is_masked(path) && is_derived(&format!("{place}.{path}"));
        let holds = |test: &Test| test.holds(rule.view(), Json::NULL);
        let may_hold = |test: &Test| holds(test) != Some(false) || test.paths().any(is_unknown);
        for action in expiry.actions.iter().filter(|action| action.only_if.iter().all(may_hold)) {
            let mut expiration = Expiration {
                rule: rule.view().to_string(),
                name: expiry.name.as_ref().and_then(|at| shown(select_one(rule.view(), at).view())),
                deletes: &action.deletes,
                is_of_leftovers: action.leftovers_if.as_ref().and_then(holds) == Some(true),
                has_hidden_limit: false,
                has_unknown_limit: false,
                is_exact: true,
                bounds: Vec::new(),
            };
            for limit in action.limits.iter().chain(&expiry.filters) {
                let paths = || limit.attributes.iter().map(String::as_str);
                let values = values(limit, rule.view());
                let is_unknown = paths().any(is_unknown);
                let is_unset = values.as_ref().is_some_and(BTreeSet::is_empty);
                let may_be_set = is_unset && limit.any.is_none() && paths().any(is_masked);
                expiration.has_hidden_limit |= values.is_none();
                expiration.has_unknown_limit |= is_unknown;
                expiration.is_exact &= values.is_some() && !is_unknown && !may_be_set;
                if is_unknown || !is_unset {
                    expiration.bounds.push(Bound { limit, values: values.filter(|_| !is_unknown) });
                }
            }
            found.push(expiration);
        }
    }
    found
}

/// The values by which a limit narrows a rule. `None` if one is hidden.
fn values(limit: &Limit, rule: Json<'_>) -> Option<BTreeSet<String>> {
    let found: Vec<_> = limit.attributes.iter().flat_map(|path| select(rule, path)).collect();
    let is_number = matches!(limit.matches, Match::AtLeast | Match::AtMost);
    let narrows = |text: &String| {
        Some(text) != limit.any.as_ref() && !(is_number && amount(text).is_some_and(|n| n <= 0.0))
    };
    let is_readable = !found.iter().any(|value| value.view().scalars().into_iter().any(is_hidden));
    is_readable.then(|| found.iter().flat_map(|it| texts(it.view())).filter(narrows).collect())
}

/// A tag is `KEY=VALUE`, whether it is an entry of a map or a block of its own.
fn texts(value: Json<'_>) -> Vec<String> {
    let key = ["key", "name"].map(|key| value.get(key)).into_iter().find(|key| !key.is_null());
    match key.filter(|_| !value.get("value").is_null()) {
        Some(key) => vec![format!("{}={}", key.text(), value.get("value").text())],
        None if value.is_object() => {
            value.entries().map(|(key, value)| format!("{key}={}", value.text())).collect()
        }
        None if value.is_array() => value.items().flat_map(texts).collect(),
        None => value.texts().into_iter().map(String::from).collect(),
    }
}

impl Expiration {
    /// Whether this deletes all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let is_kept = |own: &Bound| other.bounds.iter().any(|bound| own.admits(bound));
        self.deletes == other.deletes && self.bounds.iter().all(is_kept)
    }

    /// "every object older than 3 days under `tmp/`".
    pub fn describe(&self) -> String {
        let mut words = format!("every {}", self.deletes);
        for Bound { limit, values } in &self.bounds {
            let value = match values.as_ref().map(Vec::from_iter).as_deref() {
                Some([number]) if number.bytes().all(|byte| byte.is_ascii_digit()) => {
                    number.to_string()
                }
                Some(values) => names(values, 3),
                None => continue,
            };
            words = format!("{words} {}", limit.says.replace("{}", &value));
        }
        if self.is_exact { words } else { words + " within limits that the plan does not show" }
    }

    pub fn fact(&self) -> String {
        let bounds = self.bounds.iter().map(|it| format!(" {} {:?}", it.limit.says, it.values));
        self.deletes.to_owned() + &bounds.collect::<String>()
    }
}

impl Bound {
    /// Whether `other` is the same limit, and as narrow or narrower. One that cannot be read is
    /// taken to stay as it was.
    fn admits(&self, other: &Self) -> bool {
        if self.limit.says != other.limit.says {
            return false;
        }
        let (Some(own), Some(others)) = (&self.values, &other.values) else { return true };
        let amounts = || amount(own.first()?).zip(amount(others.first()?));
        match self.limit.matches {
            _ if own == others => true,
            Match::AtLeast => amounts().is_some_and(|(old, new)| new >= old),
            Match::AtMost => amounts().is_some_and(|(old, new)| new <= old),
            Match::Prefix => others.iter().all(|new| own.iter().any(|old| new.starts_with(old))),
            Match::OneOf => others.is_subset(own),
            Match::AllOf => own.is_subset(others),
        }
    }
}
