//! The rules about guards, parents, lookups and unusual actions.

use plancause::review::Risk;
use serde_json::{Value, json};

use crate::support::*;

const DATABASE: &str = "aws_db_instance.a";

fn replaced(address: &str, value: Value) -> Value {
    replace(address, value.clone(), value)
}

#[test]
fn a_child_goes_with_its_own_parent_only() {
    let bucket = || replaced("aws_s3_bucket.a", json!({"bucket": "logs", "region": "eu-west-1"}));
    let policy = |value| keep("aws_s3_bucket_policy.a", value);
    let rule = "orphaned-child";
    assert_eq!(
        raised(rule, [bucket(), policy(json!({"bucket": "logs"}))]),
        ["aws_s3_bucket_policy.a"]
    );
    assert_eq!(raised(rule, [bucket(), policy(json!({"bucket": "media"}))]), NOTHING);
    assert_eq!(
        raised(rule, [bucket(), policy(json!({"bucket": "logs", "region": "us-east-1"}))]),
        NOTHING
    );
    assert_eq!(
        raised(rule, [bucket(), replaced("aws_s3_bucket_policy.a", json!({"bucket": "logs"}))]),
        NOTHING
    );
}

#[test]
fn grandchildren_go_too_and_their_data_makes_it_high() {
    let changes = [
        replaced("azurerm_resource_group.a", json!({"name": "apps"})),
        keep("azurerm_storage_account.a", json!({"name": "files", "resource_group_name": "apps"})),
        keep("azurerm_storage_container.a", json!({"name": "c", "storage_account_name": "files"})),
    ];
    let risks: Vec<_> =
        findings("orphaned-child", &plan(changes), "").iter().map(|it| it.risk).collect();
    assert_eq!(risks, [Risk::High, Risk::High]);
}

#[test]
fn the_orphans_of_one_cause_are_replaced_by_one_command() {
    let bucket = replaced("aws_s3_bucket.a", json!({"bucket": "logs"}));
    let [policy, versioning] = ["policy", "versioning"]
        .map(|it| keep(&format!("module.m.aws_s3_bucket_{it}.a"), json!({"bucket": "logs"})));
    let review = review_of(&plan([bucket, policy, versioning]), "");
    assert_eq!(
        review.causes[0].consequences[0].code.as_deref().unwrap(),
        "terraform plan -replace module.m.aws_s3_bucket_policy.a \\\n  -replace module.m.aws_s3_bucket_versioning.a"
    );
}

#[test]
fn an_abandoned_parent_keeps_its_children() {
    let group = delete("aws_cloudwatch_log_group.a", json!({"name": "app", "skip_destroy": true}));
    let stream = keep("aws_cloudwatch_log_stream.a", json!({"log_group_name": "app"}));
    assert_eq!(raised("orphaned-child", [group, stream]), NOTHING);
}

#[test]
fn lifting_a_guard_counts_where_data_is_held() {
    let lifts = |address, attribute: &str, before: Value, after: Value| {
        !raised(
            "protection-removed",
            [update(address, json!({attribute: before}), json!({attribute: after}))],
        )
        .is_empty()
    };
    assert!(lifts(DATABASE, "deletion_protection", json!(true), json!(false)));
    assert!(lifts(DATABASE, "skip_final_snapshot", json!(false), json!(true)));
    assert!(lifts("aws_s3_bucket.a", "force_destroy", json!(false), json!(true)));
    assert!(lifts("aws_secretsmanager_secret.a", "recovery_window_in_days", json!(30), json!(0)));
    assert!(!lifts(DATABASE, "deletion_protection", json!(false), json!(true)));
    assert!(!lifts("aws_lb.a", "enable_deletion_protection", json!(true), json!(false)));
    assert!(!lifts("aws_kms_key.a", "deletion_window_in_days", json!(7), json!(null)));
    assert!(!lifts(
        "google_storage_bucket.a",
        "deletion_policy",
        json!("PREVENT"),
        json!("ABANDON")
    ));
}

#[test]
fn a_delete_sees_the_guard_as_it_was() {
    let guard = |on| json!({"deletion_protection": on});
    let rule = "delete-will-fail";
    assert_eq!(raised(rule, [replace(DATABASE, guard(true), guard(false))]), [DATABASE]);
    assert_eq!(raised(rule, [replace(DATABASE, guard(false), guard(true))]), NOTHING);
    assert_eq!(raised(rule, [act(DATABASE, &["forget"], guard(true))]), NOTHING);
    assert_eq!(raised(rule, [delete("aws_s3_bucket.a", json!({"force_destroy": false}))]), NOTHING);
}

#[test]
fn forgetting_counts_for_data_and_for_unknown_types() {
    let forgotten =
        ["acme_thing.a", DATABASE, "aws_route.a"].map(|it| act(it, &["forget"], json!({})));
    assert_eq!(raised("data-forgotten", forgotten), ["acme_thing.a", DATABASE]);
}

#[test]
fn unknown_actions_and_invocations_are_never_safe() {
    let mut plan =
        plan([act("null_resource.a", &["melt"], json!({})), create("null_resource.b", json!({}))]);
    assert_eq!(raised_in("action-invocation", &plan, ""), NOTHING);
    plan["action_invocations"] = json!([{"address": "action.aws_lambda_invoke.a"}]);
    assert_eq!(raised_in("unknown-action", &plan, ""), ["null_resource.a"]);
    assert_eq!(raised_in("action-invocation", &plan, ""), ["action.aws_lambda_invoke.a"]);
    assert_eq!(review_of(&plan, "").risk, Risk::Medium);
}

#[test]
fn a_lookup_is_early_only_for_an_object_that_does_not_exist_yet() {
    let named = |name, namespace| json!({"metadata": [{"name": name, "namespace": namespace}]});
    let (resource, lookup) = ("kubernetes_config_map_v1.a", "data.kubernetes_config_map.a");
    let early = |changes: Vec<Value>| {
        raised_in(
            "read-of-pending-object",
            &with_lookup(plan(changes), lookup, named("a", "shop")),
            "",
        )
    };
    assert_eq!(early(vec![create(resource, named("a", "shop"))]), [lookup]);
    assert_eq!(early(vec![create(resource, named("b", "shop"))]), NOTHING);
    assert_eq!(early(vec![create(resource, named("a", "bank"))]), NOTHING);
    assert_eq!(early(vec![replaced(resource, named("a", "shop"))]), NOTHING);
}

#[test]
fn a_failed_plan_is_explained_by_a_lookup_that_nothing_postpones() {
    let rule = |lookup: &str| {
        let hcl = format!(
            r#"locals {{
              name   = "app"
              copied = aws_iam_role.a.name
            }}
            resource "aws_iam_role" "a" {{ name = local.name }}
            data "aws_iam_role" "a" {{ {lookup} }}"#
        );
        let mut plan = plan([create("aws_iam_role.a", json!({"name": "app"}))]);
        plan["errored"] = true.into();
        review_of(&plan, &hcl).failure.unwrap().rule
    };
    assert_eq!(rule("name = local.name"), "read-of-pending-object");
    assert_eq!(rule("name = local.copied"), "read-of-pending-object");
    assert_eq!(rule("name = aws_iam_role.a.name"), "unexplained");
    assert_eq!(rule("name = var.other"), "unexplained");
}

#[test]
fn only_an_index_into_a_missing_kubelet_identity_counts() {
    let indexes = |cluster: Value, expression: &str| {
        let hcl = format!(
            r#"resource "azurerm_kubernetes_cluster" "a" {{}}
            locals {{ identity = azurerm_kubernetes_cluster.a.kubelet_identity }}
            resource "azurerm_role_assignment" "a" {{ principal_id = {expression} }}"#
        );
        let plan = plan([cluster, create("azurerm_role_assignment.a", json!({}))]);
        !raised_in("aks-kubelet-identity", &plan, &hcl).is_empty()
    };
    let address = "azurerm_kubernetes_cluster.a";
    let principal = json!({"service_principal": [{"client_id": "1"}], "kubelet_identity": []});
    let managed = json!({"identity": [{"type": "SystemAssigned"}], "kubelet_identity": []});
    let new = |value: &Value| unknown(create(address, value.clone()), "kubelet_identity");
    assert!(indexes(new(&principal), "local.identity[0].object_id"));
    assert!(indexes(
        update(address, principal.clone(), managed.clone()),
        "local.identity[0].object_id"
    ));
    assert!(!indexes(new(&managed), "local.identity[0].object_id"));
    assert!(!indexes(new(&principal), "local.identity[*].object_id"));
}

#[test]
fn a_child_that_is_only_updated_goes_with_its_parent() {
    let group = || replaced("azurerm_resource_group.a", json!({"name": "apps"}));
    let account = |tag| json!({"name": "files", "resource_group_name": "apps", "tags": {"a": tag}});
    let edit = || update("azurerm_storage_account.a", account("old"), account("new"));
    let found = findings("orphaned-child", &plan([group(), edit()]), "");
    assert_eq!((&*found[0].address, found[0].risk), ("azurerm_storage_account.a", Risk::High));
    assert!(found[0].summary.contains("is only updated"), "{}", found[0].summary);
    let leaving = unknown(edit(), "resource_group_name");
    assert_eq!(raised("orphaned-child", [group(), leaving]), NOTHING);
}

#[test]
fn among_parents_of_one_name_a_child_finds_the_one_in_its_own_place() {
    let parent_of = |group: Value| {
        let networks =
            [json!("east"), json!("west"), Value::Null].into_iter().zip(0..).map(|(group, n)| {
                let value = json!({"name": "main", "resource_group_name": group});
                replaced(&format!("azurerm_virtual_network.a[{n}]"), value)
            });
        let subnet = json!({"virtual_network_name": "main", "resource_group_name": group});
        let plan = plan(networks.chain([keep("azurerm_subnet.a", subnet)]));
        let summary = findings("orphaned-child", &plan, "").remove(0).summary;
        (0..3).find(|n| summary.contains(&format!("network.a[{n}]")))
    };
    assert_eq!([json!("WEST"), json!("north"), Value::Null].map(parent_of), [1, 2, 0].map(Some));
}
