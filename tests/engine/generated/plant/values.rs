//! Causes that give a forcing argument a new, known value.

use plancause::review::CauseKind::*;

use super::victims::{Destroyed, absolute, answer, anywhere, expect_forced, forced_by, victims};
use crate::generated::commits::{Mark, UNAPPLIED};
use crate::generated::stack::{Edit, Stack, both, same};
use crate::terraform::REMOTE_STATE;

/// Each result changes with `USED`, and not with `UNREAD`.
const CALLS: [&str; 11] = [
    "coalesce(USED, UNREAD)",
    r#"lookup({ wanted = USED }, "wanted", UNREAD)"#,
    "element([UNREAD, USED], 3)",
    "substr(sha256(USED), 0, 10 + length([UNREAD]))",
    r#"format("%s-%s", replace(upper(USED), "-", "_"), keys({ key = UNREAD })[0])"#,
    r#"join("-", slice([USED, "fixed", UNREAD], 0, 2))"#,
    "try(base64encode(USED), UNREAD)",
    "jsondecode(jsonencode({ a = USED, b = UNREAD })).a",
    r#"split("/", "${USED}/${UNREAD}")[0]"#,
    r#"one([for key, value in { a = USED, b = UNREAD } : value if key == "a"])"#,
    r#"zipmap(["a", "b"], [USED, UNREAD])["a"]"#,
];

/// The reference to a local or a variable whose value is edited.
fn edited(stack: &mut Stack, module: usize) -> (String, Mark) {
    let (value, mark) = stack.edited_string();
    (stack.setting(module, value), mark)
}

/// A map with one line for each of `a` and `b`.
fn map(a: &Edit, b: &Edit) -> Edit {
    both(a, b, |a, b| format!("{{\na = {a}\nb = {b}\n}}"))
}

pub fn edited_setting(stack: &mut Stack) {
    let module = anywhere(stack);
    let (value, mark) = edited(stack, module);
    let mut forced = forced_by(stack, module, same(&value));
    forced.instances.extend(forced_by(stack, module, same(value)).instances);
    forced.expect(stack, ForcedAttribute, &[mark]);
}

/// It ends up in a resource's argument, a module call's, an output or a local.
pub fn edited_literal(stack: &mut Stack) {
    let (module, (value, mark)) = (anywhere(stack), stack.edited_string());
    forced_by(stack, module, value).expect(stack, ForcedAttribute, &[mark]);
}

pub fn newer_image(stack: &mut Stack) {
    let module = anywhere(stack);
    let read = stack.data_source(module, &REMOTE_STATE.replace("lookup", "image"));
    let members = victims(stack, module, same(format!("{read}.outputs.value")), 1);
    let roots = [absolute(stack, module, &read)];
    stack.expected.push((answer(DataChanged, &roots, &members), Vec::new()));
}

/// Something that would replace the object, if its branch were taken.
fn dead_branch(stack: &mut Stack, module: usize) -> String {
    match stack.rng.usize(..3) {
        0 => "timestamp()".into(),
        1 => stack.updated(module).0 + ".output",
        _ => edited(stack, module).0,
    }
}

pub fn flipped_condition(stack: &mut Stack) {
    let (module, mark) = (anywhere(stack), stack.mark());
    let is_private = stack.setting(module, ["false".into(), format!("true{mark}")]);
    let (stage, dead) = (stack.setting(module, same("\"test\"")), dead_branch(stack, module));
    let value = format!("({stage} == \"live\" ? {dead} : {is_private} ? \"inner\" : \"outer\")");
    expect_forced(stack, module, value, &[mark]);
}

pub fn edited_branch(stack: &mut Stack) {
    let module = anywhere(stack);
    let ((taken, mark), dead) = (edited(stack, module), dead_branch(stack, module));
    let size = stack.setting(module, same("3"));
    expect_forced(stack, module, format!("({size} > 5 ? {dead} : {taken})"), &[mark]);
    // This block reads the guilty value only in a branch that is not taken, so it stays.
    forced_by(stack, module, same(format!("({size} > 5 ? {taken} : \"small\")")));
}

pub fn function(stack: &mut Stack) {
    let module = anywhere(stack);
    let (mut value, mark) = edited(stack, module);
    for _ in 0..stack.rng.usize(1..4) {
        let (call, (unread, _)) = (CALLS[stack.rng.usize(..CALLS.len())], edited(stack, module));
        value = stack.local(module, same(call.replace("USED", &value).replace("UNREAD", &unread)));
    }
    expect_forced(stack, module, value, &[mark]);
}

/// Both defaults are edited. One block overrides one of them, and another block both.
pub fn merged_map(stack: &mut Stack) {
    let module = anywhere(stack);
    let ((taken, mark), (overridden, _)) = (stack.edited_string(), stack.edited_string());
    let defaults = stack.setting(module, map(&taken, &overridden));
    let mut joined = |own: &str| {
        let merged = stack.local(module, same(format!("merge({defaults}, {own})")));
        format!("join(\"-\", values({merged}))")
    };
    let (forced, spared) = (joined("{ b = \"own\" }"), joined("{ a = \"own\", b = \"own\" }"));
    expect_forced(stack, module, forced, &[mark]);
    forced_by(stack, module, same(spared));
}

/// Both values also pass through one unchanged variable's template.
pub fn two_edits(stack: &mut Stack) {
    let module = anywhere(stack);
    let shared = stack.setting(module, same("\"shop\""));
    for _ in 0..2 {
        let (value, mark) = edited(stack, module);
        expect_forced(stack, module, format!("\"${{{shared}}}-${{{value}}}\""), &[mark]);
    }
}

/// Expects each entry to force its own objects: instances of one block, or blocks of their own.
fn each_entry_forces(stack: &mut Stack, entries: [(Edit, Vec<Mark>); 2]) {
    let module = anywhere(stack);
    let map = stack.setting(module, map(&entries[0].0, &entries[1].0));
    let body = same(format!("for_each = {map}\ntriggers_replace = each.value"));
    let block = stack.rng.bool().then(|| stack.resource(module, body));
    for (key, (_, marks)) in ["a", "b"].iter().zip(entries) {
        let forced = match &block {
            Some(block) => Destroyed::object(stack, module, &format!("{block}[\"{key}\"]")),
            None => forced_by(stack, module, same(format!("{map}.{key}"))),
        };
        forced.expect(stack, ForcedAttribute, &marks);
    }
}

pub fn two_edits_in_one_map(stack: &mut Stack) {
    let entries = [stack.edited_string(), stack.edited_string()];
    each_entry_forces(stack, entries.map(|(value, mark)| (value, vec![mark])));
}

pub fn two_edits_on_one_object(stack: &mut Stack) {
    let module = anywhere(stack);
    let [(first, one), (second, other)] = [edited(stack, module), edited(stack, module)];
    expect_forced(stack, module, format!("\"${{{first}}}.${{{second}}}\""), &[one, other]);
}

fn merged_value(stack: &mut Stack) -> Edit {
    same(format!("\"{}{UNAPPLIED}\"", stack.name()))
}

/// The edit only changes the next line, which is updated in place.
pub fn unapplied(stack: &mut Stack) {
    let (module, merged, (harmless, _)) =
        (anywhere(stack), merged_value(stack), stack.edited_string());
    let map = stack.setting(module, map(&merged, &harmless));
    stack.resource(module, same(format!("input = {map}.b")));
    expect_forced(stack, module, format!("{map}.a"), &[]);
}

pub fn unapplied_beside_an_edit(stack: &mut Stack) {
    let (merged, (value, mark)) = (merged_value(stack), stack.edited_string());
    each_entry_forces(stack, [(merged, Vec::new()), (value, vec![mark])]);
}
