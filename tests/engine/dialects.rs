//! Less common ways to write a configuration: prefixes, provider aliases, OpenTofu and Terragrunt.

use plancause::review::CauseKind;
use serde_json::json;

use crate::expected::blame;
use crate::support::{change, plan_with, review_in, review_of};
use crate::terraform::{Workspace, expand_all};

#[test]
fn a_reference_may_start_with_resource() {
    let main = r#"
        R key { force = "<one|two>" }
        locals { key = resource.R.key.id }
        R disk { force = local.key }
        R copy { force = resource.R.disk.id }"#;
    let review = Workspace::pull_request(&[("main.tf", main)]).review_with_base();
    assert_eq!(blame(&review), ["forced_attribute proven main.tf:3"]);
    assert_eq!(review.causes[0].roots, ["terraform_data.key"]);
    assert_eq!((review.causes[0].members.len(), review.notes), (3, vec![]));
}

#[test]
fn the_same_name_under_another_provider_configuration_is_no_rename() {
    let review_under = |provider: &str| {
        let table = json!({"name": "orders", "hash_key": "id"});
        let mut plan = plan_with([
            change("aws_dynamodb_table.old[0]", &["delete"], table.clone(), json!(null)),
            change("aws_dynamodb_table.new", &["create"], json!(null), table),
        ]);
        plan["resource_changes"][0]["action_reason"] = "delete_because_count_index".into();
        let block = |name: &str, provider: &str| {
            json!({
                "address": format!("aws_dynamodb_table.{name}"), "mode": "managed",
                "type": "aws_dynamodb_table", "name": name, "provider_config_key": provider,
                "expressions": {"name": {"constant_value": "orders"}},
            })
        };
        let mut old = block("old", "aws");
        old["count_expression"] = json!({"constant_value": 0});
        let region = |name: &str| json!({"region": {"constant_value": name}});
        plan["configuration"] = json!({
            "provider_config": {
                "aws": {"name": "aws", "expressions": region("eu-west-1")},
                "aws.ohio": {"name": "aws", "alias": "ohio", "expressions": region("us-east-2")},
            },
            "root_module": {"resources": [old, block("new", provider)]},
        });
        review_of(&plan)
    };
    assert_eq!(review_under("aws").causes[0].kind, CauseKind::Renamed);
    let review = review_under("aws.ohio");
    assert_eq!((review.causes[0].kind, review.causes[0].avoidable), (CauseKind::ScaledDown, false));
    assert_eq!(review.moved, []);
}

#[test]
fn what_opentofu_switches_off_is_not_told_as_a_lost_key() {
    let main = r#"locals {; has_cache = <true|false>; has_app = <true|false>; }
        R cache { lifecycle {; enabled = local.has_cache; } }
        module "app" {; source = "./app"; lifecycle {; enabled = local.has_app; }; }"#;
    let files = [("main.tf", main), ("app/main.tf", "R web { input = 1 }")];
    let workspace = Workspace::empty();
    workspace.write_only(&expand_all(&files, false));
    workspace.shell("tofu get; tofu apply");
    workspace.commit();
    workspace.write_only(&expand_all(&files, true));
    workspace.commit();
    workspace.shell("tofu plan -out=tfplan; tofu show -json tfplan > plan.json");

    let with_base = workspace.review_with_base();
    assert_eq!(blame(&with_base), ["scaled_down proven main.tf:2", "scaled_down proven main.tf:3"]);
    for cause in [with_base.causes, workspace.review_without_source().causes].concat() {
        for text in [&cause.summary, &cause.remedies[0].summary] {
            let speaks_of_keys =
                ["`count`", "`for_each`", "key"].iter().any(|it| text.contains(it));
            assert!(text.contains("`enabled`") && !speaks_of_keys, "{text}");
        }
    }
}

#[test]
fn a_terragrunt_input_is_followed_to_the_local_of_an_included_file() {
    let root = r#"locals {
          owner = "<ops|data>"
          zone  = "<east|west>"
        }
        inputs = { owner = local.owner, zone = "eu-${local.zone}" }"#;
    let unit = r#"include "root" { path = find_in_parent_folders("root.hcl") }
        terraform { source = "../../modules//db" }
        inputs = { size = <10|20> }"#;
    let module = r#"
        variable "owner" { type = string }
        variable "zone" { type = string }
        variable "size" { type = number }
        R db { force = var.zone; input = [var.owner, var.size] }"#;
    let files =
        [("live/root.hcl", root), ("live/db/terragrunt.hcl", unit), ("modules/db/main.tf", module)];
    let (repository, plans) = (Workspace::empty(), Workspace::empty());
    let terragrunt = |after, command: &str| {
        repository.write_only(&expand_all(&files, after));
        repository.commit();
        repository.shell(&format!(
            "cd live; terragrunt run --all --non-interactive --tf-path terraform {command}"
        ));
    };
    terragrunt(false, "-- apply");
    let plans = plans.path().to_str().unwrap();
    terragrunt(true, &format!("--out-dir '{plans}' --json-out-dir '{plans}' -- plan"));

    let review = review_in(&repository.path().join("live"), &[plans, "--base", "HEAD~1"]);
    assert_eq!(blame(&review), ["forced_attribute proven ../root.hcl:3"], "{:?}", review.notes);
    assert_eq!(review.causes[0].introduced, Some(true));
}

#[test]
fn an_edit_of_code_in_any_syntax_rules_out_the_wrong_environment() {
    let rules = |file: &str, base: &str| {
        let workspace = Workspace::empty();
        for stage in ["prod", "test"] {
            let queue = json!({"count": 3, "name": format!("{stage}-${{count.index}}")});
            let text = json!({"resource": {"aws_sqs_queue": {"a": queue}}}).to_string();
            workspace.write_only(&[(file, text)]);
            workspace.commit();
        }
        let mut plan = plan_with((0..3).map(|index| {
            let [old, new] = ["prod", "test"].map(|it| json!({"name": format!("{it}-{index}")}));
            let mut entry =
                change(&format!("aws_sqs_queue.a[{index}]"), &["delete", "create"], old, new);
            entry["change"]["replace_paths"] = json!([["name"]]);
            entry
        }));
        let index = json!({"references": ["count.index"]});
        let block = json!({"address": "aws_sqs_queue.a", "expressions": {"name": index}, "count_expression": {"constant_value": 3}});
        plan["configuration"] = json!({"root_module": {"resources": [block]}});
        // OpenTofu does not say whether a plan is complete.
        plan.as_object_mut().unwrap().remove("complete");
        plan["terraform_version"] = "1.11.5".into();
        workspace.write_only(&[("plan.json", plan.to_string())]);
        let review = review_in(workspace.path(), &["plan.json", "--source", ".", "--base", base]);
        Vec::from_iter(review.findings.into_iter().map(|finding| finding.rule))
    };
    for file in ["main.tf.json", "main.tofu.json"] {
        assert_eq!(rules(file, "none"), ["everything-replaced"], "{file}");
        assert_eq!(rules(file, "HEAD~1"), [""; 0], "{file}");
    }
}
