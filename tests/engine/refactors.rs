//! Pull requests in which the guilty line stands among lines that only look guilty.

use plancause::review::{Cause, CauseKind, Confidence, Review};
use serde_json::{Value, json};

use crate::support::{change, plan_with, review_in, sorted};
use crate::terraform::{WITH_BASE, Workspace, resource};

/// Applies `applied`, commits `base`, and plans `head`.
fn review(applied: &[(&str, String)], base: &[(&str, String)], head: &[(&str, String)]) -> Review {
    let workspace = Workspace::applied(applied);
    workspace.write(base);
    workspace.commit();
    let gone = applied.iter().filter(|(name, _)| head.iter().all(|(other, _)| other != name));
    gone.for_each(|(name, _)| std::fs::remove_file(workspace.path().join(name)).unwrap());
    workspace.write(head);
    workspace.commit();
    workspace.plan("");
    review_in(workspace.path(), WITH_BASE)
}

#[track_caller]
fn assert_lines(review: &Review, expected: &[&str]) {
    let [cause] = &review.causes[..] else { panic!("{:#?}", review.causes) };
    let lines = cause.edits.iter().map(|edit| format!("{:?} {}", edit.side, edit.location));
    assert_eq!(sorted(lines), expected, "{}", cause.summary);
    assert_eq!((cause.introduced, cause.caveat.as_deref()), (Some(true), None));
}

#[track_caller]
fn check(base: &[(&str, String)], head: &[(&str, String)], expected: &[&str]) {
    assert_lines(&review(base, base, head), expected);
}

#[test]
fn references_that_follow_a_renamed_local_or_variable_are_innocent() {
    let local = |name: &str, engine: &str| {
        let user = resource("db", &format!("triggers_replace = local.{name}.engine"));
        [(
            "main.tf",
            format!("locals {{\n{name} = {{\nsize = 1\nengine = \"{engine}\"\n}}\n}}\n{user}"),
        )]
    };
    check(&local("db", "14"), &local("database", "15"), &["Head main.tf:4"]);
    let variable = |name: &str, value: &str| {
        let user = resource("db", &format!("triggers_replace = var.{name}"));
        [
            ("main.tf", format!("variable \"{name}\" {{}}\n{user}")),
            ("terraform.tfvars", format!("{name} = \"{value}\"\n")),
        ]
    };
    check(&variable("eng", "14"), &variable("engine", "15"), &["Head terraform.tfvars:1"]);
}

#[test]
fn a_renamed_file_keeps_its_own_edits() {
    let files = |name: &'static str, package: &str| {
        [
            ("main.tf", resource("vm", &format!("triggers_replace = file(\"{name}\")"))),
            (name, format!("set -e\nupdate\ninstall {package}\n")),
        ]
    };
    check(
        &files("init.sh", "ntp"),
        &files("scripts/boot.sh", "chrony"),
        &["Head scripts/boot.sh:3"],
    );
}

#[test]
fn an_item_that_is_moved_and_edited_is_blamed_for_the_edit() {
    let body = "for_each = { for user in yamldecode(file(\"users.yaml\")) : user.name => user }
        triggers_replace = each.value.role";
    let files = |users: [(&str, &str); 3]| {
        let items = users.map(|(name, role)| format!("- name: {name}\n  role: {role}\n"));
        [("main.tf", resource("user", body)), ("users.yaml", items.concat())]
    };
    let base = files([("c", "read"), ("a", "read"), ("b", "write")]);
    check(&base, &files([("a", "read"), ("b", "write"), ("c", "write")]), &["Head users.yaml:6"]);
}

#[test]
fn an_edit_in_a_block_of_text_has_its_own_line() {
    let main = resource("job", "triggers_replace = yamldecode(file(\"job.yaml\")).script");
    let files = |last: &str| {
        [("main.tf", main.clone()), ("job.yaml", format!("script: |\n  first\n  {last}\n"))]
    };
    check(&files("old"), &files("new"), &["Head job.yaml:3"]);
}

#[test]
fn only_the_part_that_is_read_and_not_ignored_counts() {
    let ignoring = |age: &str| {
        let body = format!(
            "triggers_replace = tomap({{\nimage = \"{age}\"\nzone = \"{age}\"\n}})\nlifecycle {{\nignore_changes = [triggers_replace[\"image\"]]\n}}"
        );
        [("main.tf", resource("vm", &body))]
    };
    check(&ignoring("old"), &ignoring("new"), &["Head main.tf:4"]);
    for reader in [
        "triggers_replace = terraform_data.settings.input.version",
        "lifecycle {\nreplace_triggered_by = [terraform_data.settings.input.version]\n}",
    ] {
        let files = |age: &str| {
            [(
                "main.tf",
                resource(
                    "settings",
                    &format!("input = {{\nversion = \"{age}\"\nnote = \"{age}\"\n}}"),
                ) + &resource("vm", reader),
            )]
        };
        check(&files("old"), &files("new"), &["Head main.tf:3"]);
    }
}

#[test]
fn a_block_that_spared_the_object_on_the_base_is_to_blame() {
    let applied = [("main.tf", resource("old", "input = \"kept\""))];
    let removed = |destroy: bool| {
        [(
            "main.tf",
            format!(
                "removed {{\nfrom = terraform_data.old\nlifecycle {{\ndestroy = {destroy}\n}}\n}}\n"
            ),
        )]
    };
    assert_lines(&review(&applied, &removed(false), &removed(true)), &["Head main.tf:4"]);
    let renamed = resource("new", "input = \"kept\"");
    let moved =
        format!("{renamed}moved {{\nfrom = terraform_data.old\nto = terraform_data.new\n}}\n");
    let cause = review(&applied, &[("main.tf", moved)], &[("main.tf", renamed)]).causes.remove(0);
    assert!(cause.summary.starts_with("This change removes `moved"), "{}", cause.summary);
}

#[test]
fn a_row_that_holds_a_secret_is_not_shown() {
    let body = "for_each = { for row in csvdecode(file(\"users.csv\")) : row.name => row }
        triggers_replace = each.value.role
        input = sha256(sensitive(each.value.word))";
    let files = |role: &str| {
        [
            ("main.tf", resource("user", body)),
            ("users.csv", format!("name,role,word\na,{role},marmalade\n")),
        ]
    };
    let review = review(&files("read"), &files("read"), &files("write"));
    assert_lines(&review, &["Head users.csv:2"]);
    assert!(!serde_json::to_string(&review).unwrap().contains("marmalade"));
}

/// The review of one file in the shorthand of [`crate::terraform::expand`].
fn pull_request(text: &str) -> Review {
    review_in(Workspace::pull_request(&[("main.tf", text)]).path(), WITH_BASE)
}

#[test]
fn a_moved_block_pairs_blocks_that_stand_apart() {
    let keep = resource("keep", "");
    let moved = "moved {\nfrom = terraform_data.a\nto = terraform_data.b\n}\n";
    check(
        &[("main.tf", resource("a", "triggers_replace = 1") + &keep)],
        &[("main.tf", keep.clone() + &resource("b", "triggers_replace = 2") + moved)],
        &["Head main.tf:5"],
    );
}

#[test]
fn an_edit_ahead_of_a_shift_is_its_own_cause() {
    let files = |image: &str, leaver: &str| {
        let list = format!(
            "locals {{\nhosts = [\n[\"api\", \"{image}\"],\n{leaver}[\"cron\", \"v1\"],\n[\"dns\", \"v1\"],\n]\n}}\n"
        );
        let body = "count = length(local.hosts)\ntriggers_replace = local.hosts[count.index]";
        [("main.tf", list + &resource("host", body))]
    };
    let base = files("v1", "[\"batch\", \"v1\"],\n");
    let review = review(&base, &base, &files("v2", ""));
    let causes = review.causes.iter().map(|cause| (cause.kind, cause.members.len()));
    assert_eq!(
        causes.collect::<Vec<_>>(),
        [(CauseKind::IndexShift, 3), (CauseKind::ForcedAttribute, 1)]
    );
}

#[test]
fn blocks_that_swap_their_names_are_not_proven_to_be_edited() {
    let review = pull_request(
        "R <primary|replica> {triggers_replace = \"one\"}\nR <replica|primary> {triggers_replace = \"two\"}",
    );
    let doubts = |cause: &Cause| cause.caveat.as_ref().is_some_and(|it| it.contains("state mv"));
    assert_eq!(review.causes.iter().map(doubts).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn equal_objects_of_two_files_are_not_proven_to_be_one() {
    let base = [("cache.tf", resource("cache", "input = 32"))];
    let review = review(&base, &base, &[("grafana.tf", resource("grafana", "input = 32"))]);
    assert_eq!(review.causes[0].confidence, Confidence::Inferred);
}

#[test]
fn a_reference_that_follows_pairs_an_object_whose_settings_all_differ() {
    let review = pull_request(
        "R <a|b> {input = <1|2>}\nR user {triggers_replace = terraform_data.<a|b>.id}",
    );
    let [cause] = &review.causes[..] else { panic!("{:#?}", review.causes) };
    assert_eq!((cause.kind, cause.members.len()), (CauseKind::Renamed, 2));
}

#[test]
fn a_forcing_argument_that_a_renamed_block_loses_is_guilty() {
    check(
        &[("main.tf", resource("a", "input = 1\ntriggers_replace = 1"))],
        &[("main.tf", resource("b", "input = 1"))],
        &["Base main.tf:1", "Base main.tf:3"],
    );
}

#[test]
fn former_default_tags_are_no_change_outside_terraform() {
    let files = |owner: &str| {
        let provider = format!(
            "provider \"aws\" {{\ndefault_tags {{\ntags = {{ owner = \"{owner}\" }}\n}}\n}}\n"
        );
        let blocks = "resource \"aws_sns_topic\" \"t\" {}\nresource \"aws_instance\" \"i\" {\n\
                      lifecycle { replace_triggered_by = [aws_sns_topic.t] }\n}\n";
        [("main.tf", provider + blocks)]
    };
    let workspace = Workspace::empty();
    for owner in ["ops", "platform"] {
        workspace.write_only(&files(owner));
        workspace.commit();
    }
    let tags = |own: Value, all: &str| json!({"tags": own, "tags_all": {"owner": all}});
    let refreshed = tags(json!({"owner": "ops"}), "ops");
    let topic = |before, after| change("aws_sns_topic.t", &["update"], before, after);
    let mut instance = change("aws_instance.i", &["delete", "create"], json!({}), json!({}));
    instance["action_reason"] = "replace_by_triggers".into();
    let mut plan = plan_with([topic(refreshed.clone(), tags(json!({}), "platform")), instance]);
    plan["resource_drift"] = json!([topic(tags(Value::Null, "ops"), refreshed)]);
    let block = |address: &str| json!({"address": address, "provider_config_key": "aws"});
    plan["configuration"] = json!({
        "provider_config": {"aws": {"name": "aws"}},
        "root_module": {"resources": [block("aws_sns_topic.t"), block("aws_instance.i")]},
    });
    workspace.write_only(&[("plan.json", plan.to_string())]);
    let review = review_in(workspace.path(), &["plan.json", "--source", ".", "--base", "HEAD~1"]);
    let cause = &review.causes[0];
    assert_eq!(cause.introduced, Some(true), "{cause:#?}");
    assert_eq!(cause.edits[0].location.to_string(), "main.tf:3");
}
