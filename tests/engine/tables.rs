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
    let commit = |step| MemoryFiles::from_iter([("main.tf".into(), text(step))]);
    let base = commit(1);
    let checkout =
        Checkout::new(Box::new(commit(2)), String::new(), || Base::Found(Box::new(base)));
    let files = |_: &str| vec![SourceFile { name: "main.tf".into(), bytes: text(2) }];
    let source = Source::from_folder(files, None).unwrap().with_checkout(checkout);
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

#[test]
fn where_evaluation_runs_out_of_steps_no_cause_is_proven_and_each_says_why() {
    // Counting the rows makes each instance depend on all of them.
    let for_each = format!("length(local.users) > 0 ? {FLATTENED} : {{}}");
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
