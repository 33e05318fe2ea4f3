//! Evaluates every argument of every saved plan, and compares it with the value that Terraform planned.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::compare::{agrees, is_unset, to_value};
use super::{Reproducer, with_reproducer};
use crate::config::{Base, Checkout, Data, MemoryFiles, Value, World};
use crate::plan::facts::Facts;
use crate::plan::facts::subjects::Subjects;
use crate::plan::graph::Graph;
use crate::plan::wanted::Wishes;
use crate::plan::{Action, Json, Source, read};

#[derive(Default)]
struct Tally {
    reproduced: usize,
    opaque: Vec<String>,
    different: Vec<String>,
}

thread_local! {
    static TALLY: RefCell<Tally> = RefCell::default();
}

/// Whether the value is known where the plan's is, and then the same. The provider may leave more unknown.
fn is_planned(value: &Value, after: Json<'_>, unknown: Json<'_>) -> bool {
    if unknown.is_true() || value.is_wholly_known() && !unknown.marks_anything() {
        return unknown.is_true() || agrees(value, &to_value(after));
    }
    let items: Vec<_> =
        after.items().zip(unknown.items().chain(std::iter::repeat(Json::NULL))).collect();
    match &value.data {
        Data::Unknown => unknown.marks_anything(),
        Data::Map(members) => {
            let (after, unknown) = items.first().copied().unwrap_or((after, unknown));
            members.iter().all(|(key, member)| is_planned(member, after.get(key), unknown.get(key)))
        }
        // The plan has a set's items in an order of its own.
        Data::List(ours) | Data::Set(ours) => ours
            .iter()
            .all(|item| items.iter().any(|&(after, unknown)| is_planned(item, after, unknown))),
        _ => agrees(value, &to_value(after)),
    }
}

fn tally<'a, 'p>(
    subjects: &'a Subjects<'a, 'p>,
    reproducer: Option<&'a Reproducer<'a, 'p>>,
) -> Facts {
    let reproducer = reproducer.expect("the plan has its source");
    let planned = subjects
        .graph
        .changes()
        .filter(|(_, object)| object.remains() && object.action() != Action::Forget);
    for (id, object) in planned {
        let node = reproducer
            .configuration
            .tree
            .node_of(object.change.address.module())
            .expect("its module");
        let block = node.block(object.local_block()).expect("its block");
        let (after, unknown) = (object.change.after(), object.change.unknown());
        let is_attribute =
            |name: &str| after.entries().chain(unknown.entries()).any(|(other, _)| other == name);
        // An object that stays keeps the old value of what it ignores.
        let ignored = block
            .arguments
            .get("lifecycle.ignore_changes")
            .map(|list| list.value.to_string())
            .unwrap_or_default();
        for name in block.arguments.keys().filter(|name| {
            is_attribute(name) && !ignored.contains(name.as_str()) && ignored != "all"
        }) {
            let value = reproducer.argument(id, name, &World::HEAD);
            let place = format!("{} {name}", object.address());
            TALLY.with_borrow_mut(|tally| match () {
                () if is_unset(&value) => {}
                () if value.walk().any(|part| part.data == Data::Opaque) => {
                    tally.opaque.push(place)
                }
                () if is_planned(&value, after.get(name), unknown.get(name)) => {
                    tally.reproduced += 1
                }
                () => tally.different.push(format!(
                    "{place}: {:?}, planned {}",
                    value.data,
                    after.get(name)
                )),
            });
        }
    }
    Facts::default()
}

fn files_of(dir: &Path) -> MemoryFiles {
    let entries =
        walkdir::WalkDir::new(dir).into_iter().flatten().filter(|entry| entry.path().is_file());
    let file = |path: &Path| {
        (path.strip_prefix(dir).unwrap().to_str().unwrap().to_owned(), std::fs::read(path).unwrap())
    };
    entries.map(|entry| file(entry.path())).collect()
}

fn check(folders: &[PathBuf], min_plans: usize) {
    let saved = folders
        .iter()
        .flat_map(walkdir::WalkDir::new)
        .flatten()
        .filter(|entry| entry.file_name() == "tfplan");
    let mut plans = 0;
    for case in saved.filter_map(|entry| Some(entry.path().parent()?.to_owned())) {
        let (Ok(json), Ok(archive)) =
            (std::fs::read_to_string(case.join("plan.json")), std::fs::read(case.join("tfplan")))
        else {
            continue;
        };
        let checkout =
            Checkout::new(Box::new(files_of(&case.join("after"))), String::new(), || {
                Base::NotGiven
            });
        let source = Source::from_archive(&archive).unwrap().with_checkout(checkout);
        let plan = read::unredacted(&json, &source);
        if !plan.errored && plan.destroy_mode != Some(true) {
            let known = TALLY.with_borrow(|tally| tally.different.len());
            with_reproducer(&Graph::new(&plan, |_| None), Some(&source), &Wishes::default(), tally);
            TALLY.with_borrow_mut(|tally| {
                tally.different[known..]
                    .iter_mut()
                    .for_each(|line| line.insert_str(0, &format!("{}: ", case.display())))
            });
            plans += 1;
        }
    }
    let Tally { reproduced, opaque, different } = TALLY.take();
    println!(
        "{plans} plans: {reproduced} arguments reproduced, {} opaque, {} different\n{}",
        opaque.len(),
        different.len(),
        opaque.join("\n")
    );
    assert!(different.is_empty(), "{}", different.join("\n"));
    assert!(plans >= min_plans && opaque.len() * 50 <= reproduced);
}

#[test]
fn the_arguments_of_the_samples_are_reproduced() {
    check(&["samples".into()], 70);
}

/// `PLANCAUSE_SAVED_PLANS` names further folders of cases.
#[test]
#[ignore = "needs ../shared"]
fn the_arguments_of_all_other_saved_plans_are_reproduced() {
    let more = std::env::var_os("PLANCAUSE_SAVED_PLANS");
    check(
        &more.map_or(vec!["../shared".into()], |folders| std::env::split_paths(&folders).collect()),
        10,
    );
}
