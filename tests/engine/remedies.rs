//! Each remedy is applied with real Terraform, and the avoidable destroys are gone from the next plan.

use plancause::review::{CauseKind, Language, Review};
use serde_json::{Value, json};

use crate::support::{change, plan_with, plancause, review_in, review_of};
use crate::terraform::{REMOTE_STATE, Workspace, resource};

fn code(review: &Review, kind: CauseKind, language: Language) -> String {
    let [cause] = &review.causes[..] else { panic!("{:?}", review.causes) };
    assert_eq!(cause.kind, kind);
    cause
        .remedies
        .iter()
        .find(|remedy| remedy.language == Some(language))
        .unwrap()
        .code
        .clone()
        .unwrap()
}

fn destroyed(review: &Review) -> Vec<&str> {
    review.causes.iter().flat_map(|cause| &cause.members).map(String::as_str).collect()
}

#[test]
fn fix_undoes_renames_with_one_block_each_and_overwrites_nothing() {
    let main = r#"
        module "old" { source = "./store" }
        resource "terraform_data" "item" {
          for_each = toset(["a.b", "say \"hi\"", "$${x}"])
          input    = each.key
        }
        resource "terraform_data" "zone" {
          count = 2
          input = ["west", "east"][count.index]
        }
        resource "terraform_data" "user" { triggers_replace = module.old.id }"#;
    let store = "resource \"terraform_data\" \"db\" { input = \"orders\" }\nresource \"terraform_data\" \"copy\" {\ncount = 2\ntriggers_replace = terraform_data.db.id\n}\noutput \"id\" { value = terraform_data.db.id }";
    let workspace = Workspace::applied(&[
        ("main.tf", main),
        ("store/main.tf", store),
        ("moved.tf", "# mine\n"),
    ]);
    workspace.edit("main.tf", "old", "new");
    workspace.edit("main.tf", "\"item\"", "\"entry\"");
    workspace.edit(
        "main.tf",
        "count = 2\n          input = [\"west\", \"east\"][count.index]",
        "for_each = toset([\"west\", \"east\"])\ninput = each.key",
    );
    assert_eq!(workspace.plan("").causes.len(), 3);

    let fix = || plancause(workspace.path(), ["fix", "tfplan"], b"").stdout;
    let printed = fix();
    assert!(printed.contains("+++ moved_2.tf"), "{printed}");
    assert_eq!(printed.matches("+moved {").count(), 4);
    assert!(fix().contains("already there"));
    assert_eq!(std::fs::read_to_string(workspace.path().join("moved.tf")).unwrap(), "# mine\n");
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

fn list_stack(before: &str, after: &str) -> Workspace {
    let main = r#"
        variable "names" { default = NAMES }
        resource "terraform_data" "repo" {
          count            = length(var.names)
          triggers_replace = "repo-${var.names[count.index]}"
        }
        resource "terraform_data" "policy" {
          count            = length(var.names)
          triggers_replace = terraform_data.repo[count.index].id
        }"#;
    let workspace = Workspace::applied(&[("main.tf", main.replace("NAMES", before))]);
    workspace.edit("main.tf", before, after);
    workspace
}

#[test]
fn state_moves_spare_all_but_the_item_that_left() {
    let before = r#"["a1", "b2", "c3", "d4"]"#;
    for (after, leavers) in [
        (r#"["b2", "c3", "d4"]"#, 1),
        (r#"["a1", "new", "b2", "c3", "d4"]"#, 0),
        (r#"["d4", "c3", "a1"]"#, 1),
        (r#"["b2", "a1", "d4", "c3"]"#, 0),
    ] {
        let workspace = list_stack(before, after);
        workspace.shell(&code(&workspace.plan(""), CauseKind::IndexShift, Language::Shell));
        let counts = workspace.plan("").counts;
        assert_eq!((counts.replace, counts.delete), (0, 2 * leavers), "{after}");
    }
}

#[test]
fn without_the_source_the_moves_for_a_switch_to_for_each_are_given() {
    let workspace = list_stack(r#"["a1", "b2", "c3", "d4"]"#, r#"["a1", "c3", "d4"]"#);
    workspace.save_plan("");
    let moves = code(&workspace.review_without_source(), CauseKind::IndexShift, Language::Hcl);
    workspace.write(&[("moved.tf", moves)]);
    workspace.edit(
        "main.tf",
        "count            = length(var.names)",
        "for_each = toset(var.names)",
    );
    workspace.edit("main.tf", "var.names[count.index]", "each.key");
    workspace.edit("main.tf", "count.index", "each.key");
    assert_eq!(
        destroyed(&workspace.plan("")),
        ["terraform_data.policy[1]", "terraform_data.repo[1]"]
    );
}

#[test]
fn a_shifted_module_in_someone_elses_code_gets_state_moves_only() {
    let main = "module \"queues\" {\nsource = \"./outer\"\nnames = [\"a1\", \"b2\", \"c3\"]\n}\nmodule \"others\" {\nsource = \"./outer\"\nnames = [\"z9\"]\n}";
    let outer = "variable \"names\" {}\nmodule \"queue\" {\nsource = \"../inner\"\ncount = length(var.names)\nname = var.names[count.index]\n}";
    let inner = "variable \"name\" {}\nresource \"terraform_data\" \"queue\" { triggers_replace = var.name }\nresource \"terraform_data\" \"alarm\" { triggers_replace = terraform_data.queue.id }";
    let workspace = Workspace::applied(&[
        ("main.tf", main),
        ("outer/main.tf", outer),
        ("inner/main.tf", inner),
    ]);
    workspace.edit("main.tf", "\"a1\", ", "");
    let review = workspace.plan("");
    assert_eq!(review.causes[0].remedies.len(), 1);
    workspace.shell(&code(&review, CauseKind::IndexShift, Language::Shell));
    let counts = workspace.plan("").counts;
    assert_eq!((counts.replace, counts.delete), (0, 2));
}

/// An edit of the network, and a data source with `more` in its block that names a bucket.
fn deferred_read(more: &str, in_call: &str) -> Workspace {
    let main = format!(
        "resource \"terraform_data\" \"network\" {{ input = \"old\" }}\nmodule \"app\" {{\nsource = \"./app\"\nowner = terraform_data.network.id\n{in_call}\n}}"
    );
    let app = format!(
        "variable \"owner\" {{}}\nresource \"terraform_data\" \"role\" {{ input = \"old\" }}\ndata \"terraform_remote_state\" \"account\" {{\n{REMOTE_STATE}\n{more}\n}}\n\
         resource \"terraform_data\" \"bucket\" {{\ntriggers_replace = data.terraform_remote_state.account.outputs.value\n# wait\n}}\n"
    );
    let workspace = Workspace::applied(&[("main.tf", main), ("app/main.tf", app)]);
    workspace.edit(if more.contains("role") { "app/main.tf" } else { "main.tf" }, "old", "new");
    workspace
}

/// Without the source no edit can be tried, so the remedy is code to paste.
fn code_from_json(workspace: &Workspace) -> String {
    workspace.save_plan("");
    code(&workspace.review_without_source(), CauseKind::DeferredRead, Language::Hcl)
}

#[test]
fn a_narrower_dependency_replaces_a_modules_depends_on() {
    let depends_on = "depends_on = [terraform_data.network]";
    let workspace = deferred_read("", depends_on);
    let code = code_from_json(&workspace);
    let [in_call, in_module, on_resource] = code.split("\n\n").collect::<Vec<_>>()[..] else {
        panic!("{code}")
    };
    workspace.write(&[("app/wait.tf", in_module)]);
    workspace.edit("main.tf", depends_on, in_call);
    workspace.edit("app/main.tf", "# wait", on_resource);
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
    // The ordering is kept.
    workspace.shell(r#"terraform graph | grep '"module.app.terraform_data.bucket" -> "terraform_data.network"'"#);
}

#[test]
fn a_data_sources_own_depends_on_moves_to_the_resource() {
    let depends_on = "depends_on = [terraform_data.role]";
    let workspace = deferred_read(depends_on, "");
    let code = code_from_json(&workspace);
    workspace.edit("app/main.tf", depends_on, "");
    workspace.edit("app/main.tf", "# wait", &code);
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn a_direct_reference_goes_through_a_local() {
    let workspace = deferred_read("defaults = { role = terraform_data.role.id }", "");
    let code = code_from_json(&workspace);
    assert!(code.contains("local.terraform_data_role_id"));
    workspace.write(&[("app/locals.tf", code)]);
    workspace.edit("app/main.tf", "terraform_data.role.id", "local.terraform_data_role_id");
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn a_postcondition_moves_to_the_resource() {
    let condition = |kind: &str, subject: &str| {
        format!(
            "lifecycle {{\n{kind} {{\ncondition = {subject}.backend != var.owner\nerror_message = \"No.\"\n}}\n}}"
        )
    };
    let workspace = deferred_read(&condition("postcondition", "self"), "");
    assert!(
        workspace.plan("").causes[0].remedies[0]
            .summary
            .contains("a `precondition` of the resource")
    );
    workspace.edit("app/main.tf", &condition("postcondition", "self"), "");
    workspace.edit(
        "app/main.tf",
        "# wait",
        &condition("precondition", "data.terraform_remote_state.account"),
    );
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn two_steps_get_past_a_deferred_read() {
    let workspace = deferred_read("", "depends_on = [terraform_data.network]");
    workspace.shell(&code(&workspace.plan(""), CauseKind::DeferredRead, Language::Shell));
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn two_steps_are_not_offered_when_the_first_would_destroy() {
    let workspace = deferred_read("", "depends_on = [terraform_data.network]");
    let review = workspace.plan("-replace=terraform_data.network");
    let cause = review.causes.iter().find(|cause| cause.kind == CauseKind::DeferredRead).unwrap();
    assert!(cause.remedies.iter().all(|remedy| remedy.language != Some(Language::Shell)));
}

#[test]
fn a_removed_block_keeps_the_object() {
    let workspace = Workspace::applied(&[
        ("main.tf", "module \"old\" { source = \"./m\" }"),
        ("m/main.tf", "resource \"terraform_data\" \"a\" { count = 2 }"),
    ]);
    workspace.write(&[("main.tf", "terraform {}")]);
    workspace
        .write(&[("removed.tf", code(&workspace.plan(""), CauseKind::Removed, Language::Hcl))]);
    workspace.plan("");
    let counts = review_in(workspace.path(), &["tfplan"]).counts;
    assert_eq!((counts.delete, counts.forget), (0, 2));
}

#[test]
fn fix_moves_a_split_or_merged_block_piece_by_piece() {
    let keyed = |name: &str, keys: &str| {
        resource(name, &format!("for_each = toset([{keys}])\ninput = each.key"))
    };
    let before = [keyed("a", r#""x1", "y2""#), keyed("b", r#""p1""#), keyed("c", r#""q2""#)];
    let after = [keyed("d", r#""x1""#), keyed("e", r#""y2""#), keyed("f", r#""p1", "q2""#)];
    let workspace = Workspace::applied(&[("main.tf", before.concat())]);
    workspace.write(&[("main.tf", after.concat())]);
    let remark =
        format!("/*\n{}\n*/", workspace.plan("").causes[0].remedies[0].code.as_ref().unwrap());
    workspace.write(&[("remark.tf", remark)]);
    assert_eq!(plancause(workspace.path(), ["fix", "plan.json"], b"").status, 0);
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn an_old_name_that_is_in_use_again_is_moved_in_the_state() {
    let workspace = Workspace::applied(&[("main.tf", resource("a", "input = \"orders\""))]);
    workspace.write(&[(
        "main.tf",
        resource("b", "input = \"orders\"") + &resource("a", "for_each = toset([\"x\"])"),
    )]);
    workspace.shell(&code(&workspace.plan(""), CauseKind::Renamed, Language::Shell));
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn a_block_that_gains_keys_takes_a_moved_block_unless_it_is_tainted() {
    let workspace = Workspace::applied(&[("main.tf", resource("a", "input = \"orders\""))]);
    workspace.edit("main.tf", "input", "for_each = toset([\"x\"])\ninput");
    let code = code(&workspace.plan(""), CauseKind::Renamed, Language::Hcl);
    workspace.shell("terraform taint terraform_data.a");
    assert!(!workspace.plan("").causes[0].avoidable);
    workspace.shell("terraform untaint terraform_data.a");
    workspace.write(&[("moved.tf", code)]);
    assert_eq!(destroyed(&workspace.plan("")), [""; 0]);
}

#[test]
fn two_steps_are_not_offered_over_a_removed_block_or_a_hidden_dependency() {
    let user = resource("user", "triggers_replace = data.terraform_remote_state.a.outputs.value");
    let main = |more: &str| {
        format!(
            "module \"m\" {{ source = \"./m\" }}\nlocals {{ id = terraform_data.key.input }}\n{user}data \"terraform_remote_state\" \"a\" {{\n{REMOTE_STATE}\ndepends_on = [module.m]\n{more}\n}}\n"
        )
    };
    let key = resource("key", "input = 1\ntriggers_replace = 1");
    let module = [resource("net", "input = \"old\""), resource("db", "")];
    for hides_a_replacement in [false, true] {
        let main = main(if hides_a_replacement { "defaults = { unused = local.id }" } else { "" });
        let workspace =
            Workspace::applied(&[("main.tf", main + &key), ("m/main.tf", module.concat())]);
        workspace.edit("m/main.tf", "old", "new");
        match hides_a_replacement {
            true => workspace.edit("main.tf", "triggers_replace = 1", "triggers_replace = 2"),
            false => workspace.edit("m/main.tf", &module[1], ""),
        }
        for review in [workspace.plan(""), workspace.review_without_source()] {
            let cause =
                review.causes.iter().find(|cause| cause.kind == CauseKind::DeferredRead).unwrap();
            assert!(cause.remedies.iter().all(|remedy| remedy.language != Some(Language::Shell)));
        }
    }
}

#[test]
fn no_state_moves_are_given_for_addresses_that_the_state_lacks() {
    let workspace = list_stack(r#"["a1", "b2"]"#, r#"["b2"]"#);
    workspace.edit("main.tf", "\"policy\"", "\"rule\"");
    workspace.write(&[(
        "moved.tf",
        "moved {\nfrom = terraform_data.policy\nto = terraform_data.rule\n}",
    )]);
    let remedies = workspace.plan("").causes.remove(0).remedies;
    assert!(remedies.iter().all(|remedy| remedy.language != Some(Language::Shell)));
}

/// Forgetting the old rule without importing it would fail the apply on a duplicate.
#[test]
fn no_lone_removed_block_is_offered_while_a_successor_awaits_its_parent() {
    let (old, new) = ("aws_security_group_rule.http", "aws_vpc_security_group_ingress_rule.http");
    let rule = json!({"type": "ingress", "security_group_id": "sg-1", "from_port": 80});
    let deleted = change(old, &["delete"], rule, Value::Null);
    let mut created = change(new, &["create"], Value::Null, json!({"from_port": 80}));
    created["change"]["after_unknown"] = json!({"security_group_id": true});
    let code = |changes: &[Value]| {
        let mut plan = plan_with(changes.to_vec());
        let group = json!({"security_group_id": {"references": ["var.group"]}});
        let resources = json!([{"address": new, "expressions": group}]);
        plan["configuration"] = json!({"root_module": {"resources": resources}});
        let cause = review_of(&plan).causes.remove(0);
        assert_eq!(cause.kind, CauseKind::Removed);
        cause.remedies[0].code.clone()
    };
    assert_eq!(code(&[deleted.clone(), created]), None);
    assert!(code(&[deleted]).unwrap().starts_with("removed {"));
}
