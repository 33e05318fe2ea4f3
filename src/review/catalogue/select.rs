//! The catalogue's paths, and its tests of the values that they lead to.

use serde::Deserialize;

use super::document;
use crate::plan::{Json, JsonBuf, Step, has_secret};

/// The values at a path such as `rule.*.expiration.0.days`, where `*` is every item of a list.
///
/// A string that holds JSON, YAML or properties is opened. Any other scalar on the way stands for all below it, as a
/// secret's token does, and the `true` of a mask.
pub fn select(value: Json<'_>, path: &str) -> Vec<JsonBuf> {
    let steps: Vec<_> = path.split('.').filter(|step| !step.is_empty()).collect();
    let mut found = Vec::new();
    descend(value, &steps, &mut found);
    found
}

/// The value at a path without `*`.
pub fn select_one(value: Json<'_>, path: &str) -> JsonBuf {
    select(value, path).pop().unwrap_or_default()
}

fn descend(value: Json<'_>, steps: &[&str], found: &mut Vec<JsonBuf>) {
    match steps {
        [] => found.push(value.into()),
        _ if value.is_empty() => {}
        ["*", rest @ ..] if value.is_collection() => {
            value.children().for_each(|(_, item)| descend(item, rest, found));
        }
        // A map's key may have dots, as Kafka's `retention.ms` has.
        [first, rest @ ..] if value.is_collection() => match value.get(&steps.join(".")) {
            whole if !whole.is_null() => descend(whole, &[], found),
            _ => descend(value.step(&Step::from_dotted(first)), rest, found),
        },
        _ => match Json::embedded_in(&value.text()) {
            Some(document) => descend(document, steps, found),
            None => match value.as_str().and_then(|text| document::open(&text)) {
                Some(document) => descend(document.view(), steps, found),
                None => descend(value, &[], found),
            },
        },
    }
}

/// Whether the value is a secret's token, or was not sent.
pub fn is_hidden(value: Json<'_>) -> bool {
    value.is_withheld() || !value.is_collection() && has_secret(value.raw())
}

/// `PATH`, `!PATH`, `PATH=A|B` or `PATH!=A|B`, or several of them with ` or ` between.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Test(Vec<Clause>);

#[derive(Debug)]
struct Clause {
    path: String,
    /// Without any, the clause asks whether the attribute is set.
    values: Vec<String>,
    is_negated: bool,
}

impl From<String> for Test {
    fn from(text: String) -> Self {
        let clause = |text: &str| {
            let (path, values) = text.split_once('=').unwrap_or((text, ""));
            Clause {
                path: path.trim_matches('!').into(),
                values: values.split_terminator('|').map(String::from).collect(),
                is_negated: path.contains('!'),
            }
        };
        Self(text.split(" or ").map(clause).collect())
    }
}

impl Test {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|clause| clause.path.as_str())
    }

    /// `None` where the answer rests on a value that is hidden, or that `unknown` marks.
    pub fn holds(&self, object: Json<'_>, unknown: Json<'_>) -> Option<bool> {
        let mut answer = Some(false);
        for clause in &self.0 {
            let value = select_one(object, &clause.path);
            if is_hidden(value.view()) || select_one(unknown, &clause.path).view().is_true() {
                answer = None;
            } else if clause.is_negated != clause.matches(value.view()) {
                return Some(true);
            }
        }
        answer
    }
}

impl Clause {
    fn matches(&self, value: Json<'_>) -> bool {
        if self.values.is_empty() { value.is_set() } else { is_one_of(value, &self.values) }
    }
}

/// The word `unset` stands for a null or empty value.
pub fn is_one_of(value: Json<'_>, choices: &[String]) -> bool {
    let text = if value.is_empty() { "unset".into() } else { value.text() };
    choices.iter().any(|choice| choice.eq_ignore_ascii_case(&text))
}

/// Whether none of the tests is known to fail.
pub fn may_hold(tests: &[Test], object: Json<'_>, unknown: Json<'_>) -> bool {
    tests.iter().all(|test| test.holds(object, unknown) != Some(false))
}

#[cfg(test)]
mod tests {
    use super::*;

    const OBJECT: &str = r#"{"on": true, "state": "Enabled", "key": "(sensitive 1)", "none": [],
        "configs": {"retention.ms": "5"}, "policy": "{\"rules\": [{\"days\": 1}, {\"days\": 2}]}"}"#;

    #[test]
    fn a_path_leads_through_lists_documents_and_dotted_keys() {
        let object = JsonBuf::parse(OBJECT.into());
        let at = |path| -> Vec<String> {
            select(object.view(), path).iter().map(|it| it.view().text().into()).collect()
        };
        assert_eq!(at("policy.rules.*.days"), ["1", "2"]);
        assert_eq!(at("configs.retention.ms"), ["5"]);
        assert_eq!(at("key.0.days"), ["(sensitive 1)"]);
        assert!(at("none.*.days").is_empty());
    }

    #[test]
    fn a_test_on_a_hidden_value_has_no_answer() {
        let object = JsonBuf::parse(OBJECT.into());
        let holds = |test: &str| Test::from(test.to_owned()).holds(object.view(), Json::NULL);
        for test in ["on", "!none", "state=enabled|On", "none=unset", "state!=Off", "key or on"] {
            assert_eq!(holds(test), Some(true), "{test}");
        }
        for test in ["!on", "none", "state=Off", "none!=-1|unset", "none or !state"] {
            assert_eq!(holds(test), Some(false), "{test}");
        }
        assert_eq!(holds("key=a or none"), None);
    }
}
