//! Anyone may edit a redacted plan before it is uploaded, so its facts may say anything.

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};

use fastrand::Rng;
use plancause::plan::facts::Subject;
use plancause::render::sections::Detail;
use plancause::render::{markdown, text};
use plancause::review::{read, review};
use serde_json::{Value, json};

use crate::samples::all_samples;
use crate::support::{check_all, sorted};

const ROUNDS: usize = 12;

const CARRIES: [&str; 4] = ["known_value", "trigger", "unknown_value", "order"];
const ENDS: [&str; 7] =
    ["configuration", "unapplied", "import", "function", "new_result", "drift", "tainted"];

/// A pointer to every value within this one, and to itself.
fn pointers(value: &Value, here: String) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Array(items) => (0..).map(|index: usize| index.to_string()).zip(items).collect(),
        Value::Object(members) => members.iter().map(|(key, item)| (key.clone(), item)).collect(),
        _ => Vec::new(),
    };
    let inner = inner.into_iter().flat_map(|(key, item)| pointers(item, format!("{here}/{key}")));
    inner.chain([here.clone()]).collect()
}

/// One change that keeps the format, so that the facts are read and not refused.
fn damage(plan: &mut Value, rng: &mut Rng) {
    let length = |list: &Value| list.as_array().map_or(0, Vec::len);
    let objects = length(&plan["changes"]) + length(&plan["unlisted"]);
    let facts = &mut plan["facts"];
    let [nodes, edits, suspects] = ["nodes", "edits", "suspects"].map(|list| length(&facts[list]));
    // One position that points at nothing discards all facts, so most are wrong but in range.
    let mut position = |end: usize| match rng.usize(..40) {
        0 => usize::MAX,
        1 => end,
        _ => rng.usize(..end.max(1)),
    };
    let [object, other, node, edit, suspect] =
        [objects, objects, nodes, edits, suspects].map(&mut position);
    let edge = json!({"upstream": {"from": node, "carries": rng.choice(CARRIES)}});
    let because = if rng.bool() { edge } else { json!(rng.choice(ENDS)) };
    let barrier = json!({"deferral": "module_depends_on", "module": "module.gone", "block": ""});
    let subjects = [
        json!(Subject::Object(object)),
        json!(Subject::Argument(object, "name".into(), other)),
        json!({"barrier": barrier}),
    ];

    let pointer = rng.choice(pointers(facts, String::new())).unwrap();
    let is_pair = ["/subject/", "/predecessors/", "/old_providers/", "/steps/", "/victims/"]
        .iter()
        .any(|it| pointer.contains(it));
    match (pointer.rsplit('/').next().unwrap(), facts.pointer_mut(&pointer).unwrap()) {
        ("because", value) => *value = because,
        ("subject", value) => *value = rng.choice(subjects).unwrap(),
        ("from", value) => *value = node.into(),
        ("suspect", value) => *value = suspect.into(),
        ("attribute" | "address" | "module" | "supplied", value) => {
            *value = json!(rng.choice(["", "a.b[", "module.x.y.z"]))
        }
        ("reasons", Value::Array(reasons)) if rng.bool() => {
            reasons.push(json!({"because": because, "evidence": "exact"}))
        }
        ("predecessors", Value::Array(pairs)) => pairs.push(json!([object, other])),
        ("first_line" | "last_line", value) => *value = rng.u32(..).into(),
        (_, value @ Value::Number(_)) => {
            *value = if pointer.contains("/edits/") { edit } else { object }.into()
        }
        (_, Value::Array(items)) if !items.is_empty() && !is_pair => {
            let index = rng.usize(..items.len());
            match rng.usize(..3) {
                0 => drop(items.remove(index)),
                1 => items.push(items[index].clone()),
                _ => rng.shuffle(items),
            }
        }
        _ => {}
    }
}

#[test]
fn every_destroy_is_still_in_exactly_one_cause() {
    let mut samples = all_samples();
    samples.retain(|sample| !sample.expected.causes.is_empty());
    let believed = AtomicUsize::new(0);
    check_all(&samples, |sample| {
        let [redacted] = sample.printed(["redact"]);
        let redacted: Value = serde_json::from_str(&redacted).unwrap();
        let causes = sample.expected.causes.iter();
        let destroyed = sorted(causes.flat_map(|cause| cause.answer.members.clone()));
        let mut rng = Rng::with_seed(sample.name.bytes().map(u64::from).sum());
        let round = |_| {
            let mut plan = redacted.clone();
            (0..rng.usize(1..20)).for_each(|_| damage(&mut plan["plan"], &mut rng));
            let members = catch_unwind(|| {
                let read = read(plan.to_string().as_bytes(), None).unwrap().remove(0);
                let is_believed = json!(read.facts.nodes) == plan["plan"]["facts"]["nodes"];
                believed.fetch_add(is_believed.into(), Ordering::Relaxed);
                let review = review(&read);
                assert!(
                    !text::review(&review, Detail::Full).is_empty()
                        && !markdown::review(&review).is_empty()
                );
                sorted(review.causes.into_iter().flat_map(|cause| cause.members))
            });
            let (members, facts) = (members.ok(), &plan["plan"]["facts"]);
            (members.as_ref() != Some(&destroyed)).then(|| format!("{members:?} from {facts}"))
        };
        (0..ROUNDS).filter_map(round).collect()
    });
    // Facts that are discarded and worked out again put the review to no test.
    let (believed, all) = (believed.into_inner(), samples.len() * ROUNDS);
    assert!(believed * 3 > all, "only {believed} of {all} reached the review");
}
