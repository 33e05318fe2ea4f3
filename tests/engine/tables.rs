//! Tables behind a `for_each`, of which one change edits many rows.

use std::collections::BTreeMap;

use plancause::config::{Base, Checkout, MemoryFiles};
use plancause::plan::{Source, SourceFile};
use plancause::review::{Confidence, Review, read, review};
use serde_json::{Value, json};

use crate::expected::blame;
use crate::support::{change, plan_with, sorted};
use crate::terraform::Workspace;

const ROLES: [&str; 2] = ["a", "b"];
const FLATTENED: &str = r#"{ for it in flatten([for user, roles in local.users : [
    for role in roles : { user = user, role = role }]]) : "${it.user}-${it.role}" => it }"#;

/// The review of a change that removes the even users. The user `at` is on line `at + 3`.
fn without_even_users(users: usize, for_each: &str) -> Review {
    let text = |step: usize| {
        let rows = (step - 1..users).step_by(step).map(|at| format!("u{at} = {ROLES:?}\n"));
        let rows = String::from_iter(rows);
        let block = format!("resource \"a_b\" \"c\" {{\nfor_each = {for_each}\n}}\n");
        format!("locals {{\nusers = {{\n{rows}}}\n}}\n{block}").into_bytes()
    };
    let deleted = |at| {
        let address = |role| format!("a_b.c[\"u{at}-{role}\"]");
        ROLES.map(|role| {
            let mut entry = change(&address(role), &["delete"], json!({}), Value::Null);
            entry["action_reason"] = json!("delete_because_each_key");
            entry
        })
    };
    let mut plan = plan_with((0..users).step_by(2).flat_map(deleted));
    let block = json!({"address": "a_b.c", "for_each_expression": {"references": ["local.users"]}});
    plan["configuration"] = json!({"root_module": {"resources": [block]}});
    review_with(&plan, [text(1), text(2)])
}

/// With the text of `main.tf` in the base and in the head.
fn review_with(plan: &Value, [base, head]: [Vec<u8>; 2]) -> Review {
    let commit = |text| Box::new(MemoryFiles::from_iter([("main.tf".into(), text)]));
    let base = commit(base);
    let checkout = Checkout::new(commit(head.clone()), String::new(), || Base::Found(base));
    let files = |_: &str| vec![SourceFile { name: "main.tf".into(), bytes: head.clone() }];
    let source = Source::from_folder(files, None).unwrap().with_checkout(checkout);
    review(&read(plan.to_string().as_bytes(), Some(&source)).unwrap()[0])
}

#[test]
fn each_of_hundreds_of_removed_rows_is_blamed_for_its_own_instances() {
    let shapes = [
        FLATTENED,
        r#"merge([for user, roles in local.users : { for it in roles : "${user}-${it}" => it }]...)"#,
        r#"toset(flatten([for user, roles in local.users : [for it in roles : "${user}-${it}"]]))"#,
        r#"toset(concat([for it in keys(local.users) : "${it}-a"], [for it, _ in local.users : "${it}-b"]))"#,
        r#"{ for it in setproduct(keys(local.users), ["a", "b"]) : join("-", it) => it if it[0] != "" }"#,
        &format!("length(local.users) > 0 ? {FLATTENED} : {{}}"),
        &format!("length(keys(local.users)) == 0 ? {{}} : {FLATTENED}"),
        &FLATTENED.replace("local.users", "try({}.users, local.users, {})"),
        &FLATTENED.replace("local.users", r#"lookup({ all = local.users }, "all", {})"#),
        &FLATTENED.replace("local.users", "coalesce(local.users, {})"),
        &format!("toset(sort(distinct(compact(reverse(keys({FLATTENED}))))))"),
        &format!(r#"setsubtract(setunion(keys({FLATTENED}), ["x"]), ["x"])"#),
        &format!("toset(values({FLATTENED})[*].key)")
            .replace("role = role", r#"role = role, key = "${user}-${role}""#),
    ];
    for for_each in shapes {
        let review = without_even_users(600, for_each);
        let found = review.causes.iter().map(|cause| {
            assert_eq!(cause.confidence, Confidence::Proven, "{for_each}");
            let [edit] = &cause.edits[..] else { panic!("{for_each}: {:?}", cause.edits) };
            (edit.location.line as usize, cause.members.clone())
        });
        let own = |at| ROLES.map(|role| format!("a_b.c[\"u{at}-{role}\"]")).to_vec();
        let expected = (0..600).step_by(2).map(|at| (at + 3, own(at)));
        assert_eq!(BTreeMap::from_iter(found), BTreeMap::from_iter(expected), "{for_each}");
    }
}

/// Each row has three edits, from line `5 * at + 4` on, and `name` reads them all.
fn with_edited_rows(rows: usize, name: &str, names: impl Fn(usize) -> [String; 2]) -> Review {
    let text = |side: &str, size: usize| {
        let row = |at| {
            format!("k{at} = {{\nteam = \"{side}{at}\"\ntier = \"{side}\"\nsize = {size}\n}}\n")
        };
        let block =
            format!("resource \"a_b\" \"c\" {{\nfor_each = local.rows\nname = {name}\n}}\n");
        format!("locals {{\nrows = {{\n{}}}\n}}\n{block}", String::from_iter((0..rows).map(row)))
    };
    let replaced = |at| {
        let [before, after] = names(at).map(|name| json!({"name": name}));
        let mut entry = change(&format!("a_b.c[\"k{at}\"]"), &["delete", "create"], before, after);
        entry["change"]["replace_paths"] = json!([["name"]]);
        entry
    };
    let mut plan = plan_with((0..rows).map(replaced));
    let block =
        json!({"address": "a_b.c", "expressions": {"name": {"references": ["each.value"]}}});
    plan["configuration"] = json!({"root_module": {"resources": [block]}});
    review_with(&plan, [text("old", 1).into(), text("new", 2).into()])
}

fn lines_by_member(review: &Review) -> BTreeMap<String, Vec<usize>> {
    let lines = review.causes.iter().flat_map(|cause| {
        assert_eq!(cause.confidence, Confidence::Proven, "{:?}", cause.caveat);
        let lines = sorted(cause.edits.iter().map(|edit| edit.location.line as usize));
        cause.members.iter().map(move |member| (member.clone(), lines.clone()))
    });
    lines.collect()
}

#[test]
fn of_the_edits_in_each_of_a_thousand_rows_those_that_change_its_value_are_blamed() {
    let name = r#""${each.value.team}-${each.value.tier}-${each.value.size > 0}""#;
    let names = |at| ["old", "new"].map(|side| format!("{side}{at}-{side}-true"));
    let expected = (0..1000).map(|at| (format!("a_b.c[\"k{at}\"]"), vec![5 * at + 4, 5 * at + 5]));
    assert_eq!(
        lines_by_member(&with_edited_rows(1000, name, names)),
        BTreeMap::from_iter(expected)
    );
}

#[test]
fn an_edit_that_is_read_only_while_another_is_undone_is_not_flipped_with_it() {
    // Undoing `size` alone keeps the new name, but only if the first row's tier is not undone too.
    let name = r#"each.value.size == 1 && each.value.tier == "new" ? (
        local.rows.k0.tier == "new" ? each.value.team : "old${trimprefix(each.key, "k")}") : each.value.team"#;
    let names = |at| ["old", "new"].map(|side| format!("{side}{at}"));
    let review = with_edited_rows(40, &format!("({name})"), names);
    let expected = (0..40).map(|at| (format!("a_b.c[\"k{at}\"]"), vec![5 * at + 4]));
    assert_eq!(lines_by_member(&review), BTreeMap::from_iter(expected));
}

#[test]
fn a_row_that_empties_a_table_or_makes_it_fail_is_blamed_for_what_that_removes() {
    let blamed = |rows: &str, for_each: &str| {
        let main =
            format!("locals {{\n users = {{\n{rows}\n }}\n}}\nR user {{ for_each = {for_each} }}");
        let causes = blame(&Workspace::pull_request(&[("main.tf", &main)]).review_with_base());
        sorted(causes.iter().map(|it| it.split_once("main").unwrap().1.to_owned()))
    };
    let guarded = r#"toset(length(local.users) > 0 ? ["admin"] : [])"#;
    assert_eq!(blamed("<ann = 1|>", guarded), [".tf:3"]);
    let tried = "try({ for name, it in local.users : name => it.role }, {})";
    let rows = "<|ann = { note = 1 }>\n bob = {\n role = <1|2>\n }";
    assert_eq!(blamed(rows, tried), [".tf:3"]);
}

#[test]
fn where_evaluation_runs_out_of_steps_no_cause_is_proven_and_each_says_why() {
    // Any two rows may be those that bring the table over the bound.
    let for_each = format!("length(local.users) > 2 ? {FLATTENED} : {{}}");
    for users in [400, 600] {
        let causes = without_even_users(users, &for_each).causes;
        assert_eq!(causes.iter().map(|cause| cause.members.len()).sum::<usize>(), users);
        for cause in causes {
            let caveat = cause.caveat.unwrap();
            assert!(caveat.contains("ran out of steps") && !caveat.contains("--base"), "{caveat}");
        }
    }
}

#[test]
fn a_row_that_acts_on_another_is_blamed_and_not_that_row_s_own_edit() {
    let blamed = |for_each: &str| {
        let main = format!(
            "locals {{\n users = {{\n<|ann = {{ on = true, note = 0 }}>\n bob = {{\n on = true\n note = <1|2>\n }}\n }}\n \
             off = {{\n<|bob = {{ on = false, note = 0 }}>\n }}\n}}\nR user {{ for_each = {for_each} }}"
        );
        blame(&Workspace::pull_request(&[("main.tf", &main)]).review_with_base())
    };
    let by_position = r#"toset([for at, it in values(local.users) : "${at}-${it.note == 0}"])"#;
    let overridden =
        "toset([for name, it in merge(local.users, local.off) : name if it.on && it.note != 9])";
    let lines = |causes: Vec<String>| {
        sorted(causes.iter().map(|it| it.split_once("main").unwrap().1.to_owned()))
    };
    assert_eq!(lines(blamed(by_position)), [".tf:3"]);
    assert_eq!(lines(blamed(overridden)), [".tf:10"]);
}

#[test]
fn other_objects_are_said_to_change_alike_only_if_their_values_do() {
    let summary = |other: &str| {
        let main = format!(
            "locals {{\n env = \"<prod|prd>\"\n}}\nR a {{ force = local.env }}\nR b {{ force = {other} }}"
        );
        Workspace::pull_request(&[("main.tf", &main)]).review_with_base().causes.remove(0).summary
    };
    assert!(summary("local.env").contains("The same goes for `terraform_data.b`."));
    let summary = summary("upper(local.env)");
    assert!(summary.contains("`terraform_data.b` is also replaced.") && !summary.contains("same"));
}
