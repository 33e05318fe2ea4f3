//! Applying the edits to the old value gives the new one, and the lines leave none of them out.

use std::path::{Path, PathBuf};

use plancause::plan::{Action, Change, Json};
use plancause::render::diff::{Diff, Edit, Node, Place, Value, edits};
use plancause::review::read;
use serde_json::json;

use super::changed;
use crate::support::check_all;

/// A string that was compared as data comes out as that data, and is put so in `expected` too.
fn apply(value: &mut Value, nodes: &[Node], expected: &mut Value) {
    let edited = |old: Option<Value>, edit: &Edit, expected: Option<&mut Value>| {
        let data = |value: &Value, format: &plancause::render::diff::Format| match value {
            Value::Text(text) => format.read(text).unwrap(),
            other => panic!("{other:?} is no document"),
        };
        let (was, is) = match edit {
            Edit::Add(new) => (None, Some(new.clone())),
            Edit::Remove(was) => (Some(was.clone()), None),
            Edit::Set(was, new) => (Some(was.clone()), Some(new.clone())),
            Edit::Keep(same) => (Some(same.clone()), Some(same.clone())),
            Edit::Respell(format, was, new) => {
                assert_eq!(format.read(was), format.read(new));
                (Some(Value::Text(was.clone())), Some(Value::Text(new.clone())))
            }
            Edit::Inside(nodes) | Edit::Document(_, nodes) => {
                let (mut value, expected) = (old.unwrap(), expected.unwrap());
                if let Edit::Document(format, _) = edit {
                    (value, *expected) = (data(&value, format), data(expected, format));
                }
                apply(&mut value, nodes, expected);
                return Some(value);
            }
        };
        assert_eq!(old, was);
        is
    };
    let mut arrivals = Vec::new();
    let mut items: Vec<_> = match value {
        Value::List(items) => items.drain(..).map(Some).collect(),
        _ => Vec::new(),
    };
    for node in nodes {
        match (&node.place, &mut *value, &mut *expected) {
            (Place::Key(key), Value::Map(members), Value::Map(expected)) => {
                let new = edited(members.remove(key), &node.edit, expected.get_mut(key));
                members.extend(new.map(|new| (key.clone(), new)));
            }
            (Place::Item { old, new, .. }, Value::List(_), Value::List(expected)) => {
                let old = old.map(|index| items[index].take().unwrap());
                let item = edited(old, &node.edit, new.map(|index| &mut expected[index]));
                arrivals.extend(new.zip(item));
            }
            _ => panic!("{node:?} does not fit"),
        }
    }
    if let Value::List(list) = value {
        list.extend(items.into_iter().flatten());
        arrivals.into_iter().for_each(|(index, item)| list.insert(index, item));
    }
}

fn assert_applies(change: &Change) {
    let is_output = change.address.as_str().starts_with("output.");
    let mut sides = [(change.before(), Json::NULL), (change.after(), change.unknown())].map(
        |(json, unknown)| match Value::of(json, unknown) {
            Value::Null => Default::default(),
            Value::Map(members) if !is_output => members,
            value => [("value".to_owned(), value)].into(),
        },
    );
    // An attribute that is absent is null.
    for name in Vec::from_iter(sides.iter().flat_map(|side| side.keys().cloned())) {
        sides.iter_mut().for_each(|side| _ = side.entry(name.clone()).or_default());
    }
    let [mut value, mut expected] = sides.map(Value::Map);
    let diff = Diff::of(change);
    let is_shown = !diff.lines.is_empty() || !diff.folds.is_empty();
    assert!(is_shown || value == expected, "{}", change.address);
    apply(&mut value, &edits(change), &mut expected);
    assert_eq!(value, expected, "{}", change.address);
}

/// Says how many changes the plans below `folder` have.
fn assert_all_apply(folder: &Path) -> usize {
    let files = walkdir::WalkDir::new(folder).follow_links(true).into_iter();
    let files = files.map(|entry| entry.unwrap().into_path());
    let files: Vec<PathBuf> = files.filter(|it| it.extension() == Some("json".as_ref())).collect();
    let count = std::sync::atomic::AtomicUsize::new(0);
    check_all(&files, |file| {
        // Other JSON lies beside the plans.
        for plan in read(&std::fs::read(file).unwrap(), None).into_iter().flatten() {
            let all = plan.changes.iter().chain(&plan.outputs).chain(&plan.drift);
            for change in all.filter(|it| it.action != Action::NoOp && !it.action.forgets()) {
                assert_applies(change);
                count.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            }
        }
        Vec::new()
    });
    count.into_inner()
}

#[test]
fn each_samples_diff_gives_its_new_value() {
    let counts = ["samples", "tests/fixtures"].map(|folder| assert_all_apply(Path::new(folder)));
    assert!(counts.iter().sum::<usize>() > 400);
}

#[test]
#[ignore = "needs ../shared"]
fn each_public_plans_diff_gives_its_new_value() {
    let count = assert_all_apply(Path::new("../shared/public-plans"));
    println!("{count} changes");
    assert!(count > 800);
}

fn random(rng: &mut fastrand::Rng, depth: u8) -> serde_json::Value {
    let words =
        ["", "a", "b", "a b", "a\n", "a\nb\nc\n", "x: 1\ny: 2\n", "x: 1\ny: [3]\n", "\u{1b}é"];
    match rng.u8(..if depth == 0 { 4 } else { 9 }) {
        0 => [json!(null), json!(true), json!(false)][rng.usize(..3)].clone(),
        1 => json!(rng.u8(..3)),
        2 | 3 => json!(words[rng.usize(..words.len())]),
        4 | 5 => (0..rng.u8(..6)).map(|_| random(rng, depth - 1)).collect(),
        6 => json!(random(rng, depth - 1).to_string()),
        _ => {
            let keys = Vec::from_iter(["name", "a", "b", "c.d"].into_iter().filter(|_| rng.bool()));
            keys.into_iter().map(|key| (key, random(rng, depth - 1))).collect()
        }
    }
}

/// Each new word is `fresh` and a number, and is put in `fresh`.
fn mutate(rng: &mut fastrand::Rng, value: &mut serde_json::Value, fresh: &mut Vec<String>) {
    use serde_json::Value::{Array, Object, String};
    let mut word = || {
        fresh.push(format!("fresh{}x", fresh.len()));
        json!(fresh.last())
    };
    match (rng.u8(..10), &mut *value) {
        (0, _) => *value = word(),
        (1, _) => *value = random(rng, 2),
        (2, Array(items)) => items.insert(rng.usize(..=items.len()), word()),
        (3, Array(items)) => rng.shuffle(items),
        (4, Array(items)) => items.retain(|_| rng.bool()),
        (2, Object(members)) => _ = members.insert("new".into(), word()),
        (3, Object(members)) => members.retain(|_, _| rng.bool()),
        (_, Array(items)) => {
            items.iter_mut().for_each(|item| mutate(rng, item, fresh));
            let turn = usize::from(!items.is_empty() && rng.u8(..4) == 0);
            items.rotate_left(turn);
        }
        (_, Object(members)) => members.values_mut().for_each(|it| mutate(rng, it, fresh)),
        (_, String(text)) if text.starts_with(['{', '[']) => {
            let mut data = serde_json::from_str(text).unwrap();
            mutate(rng, &mut data, fresh);
            *text = format!("{data:#}");
        }
        _ => {}
    }
}

#[test]
fn any_diff_gives_the_new_value_and_shows_each_new_word() {
    for seed in 0..1500 {
        let (mut rng, mut fresh) = (fastrand::Rng::with_seed(seed), Vec::new());
        let before = json!({"x": random(&mut rng, 4), "y": random(&mut rng, 3), "z": 1});
        let mut after = before.clone();
        ["x", "y"].iter().for_each(|name| mutate(&mut rng, &mut after[name], &mut fresh));
        let unknown = json!({"z": rng.bool()});
        let change = changed(&["update"], before, after, json!({"after_unknown": unknown}));
        println!("seed {seed}");
        assert_applies(&change);
        let text = String::from_iter(Diff::of(&change).lines.iter().map(ToString::to_string));
        assert!(fresh.iter().all(|word| text.contains(word)), "{fresh:?} in {text}");
        assert!(!text.contains(char::is_control), "{text:?}");
    }
}

#[test]
fn the_diff_of_a_large_shuffled_value_gives_its_new_value() {
    type Shape = fn(Vec<usize>) -> serde_json::Value;
    let shapes: [Shape; 4] = [
        |numbers| json!(numbers),
        |numbers| String::from_iter(numbers.iter().map(|it| format!("line {it}\n"))).into(),
        |numbers| String::from_iter(numbers.iter().map(|it| format!("{} ", it % 7))).into(),
        |numbers| numbers.iter().enumerate().map(|(a, b)| json!({"a": a, "b": b})).collect(),
    ];
    for shape in shapes {
        let (before, mut after) = (Vec::from_iter(0..4000), Vec::from_iter(0..4000));
        fastrand::Rng::with_seed(1).shuffle(&mut after);
        let [before, after] = [before, after].map(|numbers| json!({"it": shape(numbers)}));
        assert_applies(&changed(&["update"], before, after, json!({})));
    }
}
