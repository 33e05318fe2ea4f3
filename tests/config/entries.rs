//! By entry, each entry reads all the edits that can take it away or change it, or says that it does not.

use std::sync::Arc;

use compact_str::CompactString;
use plancause::config::eval::{Document, Scope, evaluate};
use plancause::config::syntax::Expr;
use plancause::config::{Budget, Data, EditId, Read, Value};

use crate::fake_scope::parse;

const EDITS: usize = 4;

const LISTS: [&str; 4] = [
    r#"["c", edit(0, "a", absent), edit(1, absent, "a"), edit(2, "b", ""), edit(3, "d", "c")]"#,
    r#"[edit(0, "a", absent), edit(1, "a", absent), edit(2, "b", absent), edit(3, absent, "c")]"#,
    r#"keys({ a = added(0, 1), b = 2, c = added(1, edit(2, 3, 4)), d = added(3, 5) })"#,
    r#"values(merge({ x = "a", y = added(0, "b") }, { x = added(1, "c"), z = added(2, edit(3, "a", "d")) }))"#,
];

/// Each makes a list of strings of another, which is `it`.
const STEPS: [&str; 22] = [
    "sort(it)",
    "reverse(it)",
    "distinct(it)",
    "compact(it)",
    "tolist(toset(it))",
    r#"tolist(setunion(it, [edit(2, "a", "e")]))"#,
    r#"tolist(setsubtract(it, ["b"]))"#,
    r#"tolist(setsubtract(it, [edit(1, "b", "c")]))"#,
    r#"tolist(setsubtract(["a", "b", "c"], it))"#,
    "coalesce(it, [])",
    "try(it, [])",
    r#"try([for x in it : { a = "a", b = "b", c = "c" }[x]], ["e"])"#,
    r#"lookup({ k = it, l = added(0, ["e"]) }, edit(3, "k", "l"), ["f"])"#,
    "[for x in it : { name = x }][*].name",
    r#"[for at, x in it : "${at}${x}"]"#,
    r#"[for x in ["a", "b", "c"] : x if contains(it, x)]"#,
    r#"[for x in ["a", "b", "c"] : x if !contains(it, x)]"#,
    r#"[for x in setproduct(it, ["1", "2"]) : join("", x)]"#,
    r#"length(it) > 0 ? concat(it, ["e"]) : ["f"]"#,
    r#"length(it) == 0 ? ["f"] : ["e"]"#,
    r#"length(it) > 1 ? ["e"] : ["f"]"#,
    "keys({ for x in it : x => x... })",
];

/// The edits whose bits are set are made.
struct World {
    made: usize,
    budget: Budget,
}

impl Scope for World {
    fn budget(&self) -> &Budget {
        &self.budget
    }

    fn is_applied(&self, edit: EditId) -> bool {
        self.made & (1 << edit.0) != 0
    }

    fn is_by_entry(&self) -> bool {
        true
    }

    fn resolve(&self, names: &[CompactString], _: Option<&str>) -> (Value, usize) {
        panic!("{names:?} is not bound")
    }

    fn document(&self, path: &str, _: Document) -> Result<Arc<Expr>, Value> {
        panic!("{path} is read")
    }

    fn files_below(&self, dir: &str) -> Value {
        panic!("{dir} is listed")
    }
}

/// The bits of the edits that an entry depends on, if it lists them all.
fn edits_behind(list: &Value, entry: &Value) -> Option<usize> {
    let shared = list.reads.iter().filter(|read| *read != Read::Entries);
    let mut reads = shared.chain(entry.reads.iter());
    reads.try_fold(0, |bits, read| Some(bits | (1 << read.edit()?.0)))
}

#[test]
fn an_entry_is_in_every_world_that_agrees_on_what_it_read() {
    let after = |list: &str, step: &str| format!("[for it in [{list}] : {step}][0]");
    let once = LISTS.iter().flat_map(|list| STEPS.map(|step| after(list, step)));
    let twice = once.clone().flat_map(|list| STEPS.map(|step| after(&list, step)));
    let (mut entries, mut kept_apart) = (0, 0);
    for text in once.chain(twice) {
        let expr = parse(&text);
        let value = |made| evaluate(&expr, &World { made, budget: Budget::new(100_000) });
        let lists = Vec::from_iter((0..1 << EDITS).map(value));
        for (made, list) in lists.iter().enumerate() {
            assert!(matches!(list.data, Data::List(_)), "{text}: {list:?}");
            for entry in list.children() {
                entries += 1;
                let Some(read) = edits_behind(list, entry) else { continue };
                kept_apart += usize::from(read.count_ones() <= 1);
                for other in (0..lists.len()).filter(|other| (other ^ made) & read == 0) {
                    let is_there = lists[other].children().any(|it| it == entry);
                    assert!(is_there, "{text}: {entry:?} of {made:04b} is not in {other:04b}");
                }
            }
        }
    }
    assert!(kept_apart > entries / 4, "only {kept_apart} of {entries} read one edit at most");
}
