//! Replacements that nobody asked for, successor types, and guards that only the base commit shows.

use plancause::review::{Cause, CauseKind, Review};
use serde_json::{Value, json};

use crate::support::{change, plan_with, review_of};
use crate::terraform::Workspace;

/// The cause of one replacement that `attribute` forces. `set` are the block's arguments.
fn forced(address: &str, attribute: &str, [old, new]: [Value; 2], set: &[&str]) -> Cause {
    let (before, after) = (json!({attribute: old}), json!({attribute: new}));
    let constant = |name: &&str| (name.to_string(), json!({"constant_value": after[name]}));
    let arguments: serde_json::Map<_, _> = set.iter().map(constant).collect();
    let mut entry = change(address, &["delete", "create"], before, after.clone());
    entry["change"]["replace_paths"] = json!([[attribute]]);
    let mut plan = plan_with([entry]);
    plan["configuration"] =
        json!({"root_module": {"resources": [{"address": address, "expressions": arguments}]}});
    review_of(&plan).causes.remove(0)
}

fn is_usual(cause: &Cause) -> bool {
    cause.summary.contains("That forces replacement")
}

#[test]
fn a_difference_that_needs_no_edit_has_its_own_explanation_and_its_twin_has_not() {
    let key = "arn:aws:kms:eu-west-1:123456789012:key/";
    let group = "/subscriptions/1/resourceGroups/apps/providers/Microsoft.Network/networks/a";
    let network = "https://www.googleapis.com/compute/v1/projects/shop/global/networks/main";
    let claim = |size| json!([{"resources": [{"requests": {"storage": size}}]}]);
    let cases = [
        (
            "azurerm_private_endpoint.a",
            "subnet_id",
            json!(group.to_uppercase()),
            json!(group),
            json!("/subscriptions/2"),
            "Azure ignores",
        ),
        (
            "aws_iam_user.a",
            "path",
            json!("/Ops/"),
            json!("/ops/"),
            json!("/dev/"),
            "If the API rewrites",
        ),
        (
            "aws_msk_cluster.a",
            "client_subnets",
            json!(["b", "a"]),
            json!(["a", "b"]),
            json!(["a", "c"]),
            "the order of their items",
        ),
        (
            "google_compute_router.a",
            "network",
            json!(network),
            json!("main"),
            json!("other"),
            "how they are written",
        ),
        (
            "aws_docdb_cluster.a",
            "availability_zones",
            json!(["a", "b", "c"]),
            json!(["a", "c"]),
            json!(["a", "d"]),
            "RDS adds zones",
        ),
        (
            "aws_ebs_volume.a",
            "kms_key_id",
            json!(format!("{key}1")),
            json!("alias/disks"),
            json!(format!("{key}2")),
            "in place of an alias",
        ),
        (
            "google_sql_database_instance.a",
            "settings",
            json!([{"disk_size": 80}]),
            json!([{"disk_size": 50}]),
            json!([{"disk_size": 90}]),
            "grows the disk",
        ),
        (
            "kubernetes_persistent_volume_claim_v1.a",
            "spec",
            claim("20Gi"),
            claim("10Gi"),
            claim("1Ti"),
            "was expanded",
        ),
    ];
    for (address, attribute, old, new, twin, words) in cases {
        let cause = forced(address, attribute, [old.clone(), new], &[attribute]);
        assert!(cause.summary.contains(words), "{}", cause.summary);
        assert!(cause.remedies.iter().all(|it| !it.summary.contains("revert")), "{address}");
        let ignoring = format!("ignore_changes = [{attribute}]");
        assert!(cause.remedies.iter().flat_map(|it| &it.code).any(|it| it.contains(&ignoring)));
        assert!(is_usual(&forced(address, attribute, [old, twin], &[attribute])), "{address}");
    }
}

#[test]
fn a_longer_path_is_no_other_spelling() {
    for (old, new) in [("/", "/shop/"), ("/shop/", "/eu/shop/"), ("logs", "old/logs")] {
        assert!(is_usual(&forced("aws_iam_role.a", "path", [json!(old), json!(new)], &["path"])));
    }
}

#[test]
fn a_value_that_the_block_does_not_set_is_the_providers() {
    let told = |attribute, old: Value, set: &[&str]| {
        forced("aws_ebs_volume.a", attribute, [old, json!("new")], set).summary
    };
    assert!(told("mode", Value::Null, &[]).contains("there is no edit to revert"));
    assert!(told("mode", json!("old"), &[]).contains("Either the argument was removed"));
    assert!(told("region", json!("old"), &[]).contains("the provider's block or its environment"));
    assert!(!told("mode", Value::Null, &["mode"]).contains("provider"));
}

fn succeeding(pairs: &[(&str, Value, &str, Value)]) -> Review {
    review_of(&plan_with(pairs.iter().flat_map(|(from, old, to, new)| {
        [
            change(from, &["delete"], old.clone(), Value::Null),
            change(to, &["create"], Value::Null, new.clone()),
        ]
    })))
}

#[test]
fn case_and_order_are_real_edits_where_the_api_minds_them() {
    let keys = |new| {
        let (attribute, old) = ("partition_key_paths", json!(["/tenant", "/user"]));
        forced("azurerm_cosmosdb_sql_container.a", attribute, [old, new], &[attribute])
    };
    assert!(is_usual(&keys(json!(["/user", "/tenant"]))));
    assert!(is_usual(&keys(json!(["/Tenant", "/user"]))));
}

#[test]
fn a_successor_type_takes_the_object_over_by_import() {
    let farm = "/subscriptions/1/resourceGroups/apps/providers/Microsoft.Web/serverfarms/a";
    let service = json!({"name": "api", "location": "us-east1", "project": "shop"});
    let object = json!({"bucket": "logs", "key": "${a}"});
    let plan = json!({"id": farm, "name": "a", "resource_group_name": "apps"});
    let review = succeeding(&[
        ("aws_s3_bucket_object.a", object.clone(), "aws_s3_object.b", object),
        ("azurerm_app_service_plan.a", plan.clone(), "azurerm_service_plan.a", plan),
        ("google_cloud_run_service.a", service.clone(), "google_cloud_run_v2_service.a", service),
    ]);
    let remedies = || review.causes.iter().map(|cause| &cause.remedies[0]);
    let mut ids: Vec<_> = remedies().map(|it| &*it.handovers[0].imports[0].id).collect();
    ids.sort_unstable();

    let respelled = farm.replace("serverfarms", "serverFarms");
    assert_eq!(ids, [&*respelled, "logs/${a}", "projects/shop/locations/us-east1/services/api"]);
    assert!(remedies().any(|it| it.code.as_ref().unwrap().contains(r#"id = "logs/$${a}""#)));
    assert!(review.causes.iter().all(|cause| cause.kind == CauseKind::Renamed && cause.avoidable));
    assert_eq!(review.moved, []);
}

#[test]
fn a_successor_type_under_another_name_is_another_object() {
    let map = |name: &str, namespace: &str| json!({"id": "x", "metadata": [{"name": name, "namespace": namespace}]});
    for other in [map("b", "shop"), map("a", "bank")] {
        let pair =
            ("kubernetes_config_map.a", map("a", "shop"), "kubernetes_config_map_v1.a", other);
        assert_eq!(succeeding(&[pair]).causes[0].kind, CauseKind::Removed);
    }
}

#[test]
fn a_child_passes_to_its_successor_only_with_its_parent() {
    let kind_of_listener = |new_name: &str| {
        let balancer = json!({"id": "arn:lb", "arn": "arn:lb", "name": "web"});
        let listener = json!({"id": "arn:listener", "load_balancer_arn": "arn:lb", "port": 443});
        let mut waiting =
            change("aws_lb_listener.a", &["create"], Value::Null, json!({"port": 443}));
        waiting["change"]["after_unknown"] = json!({"load_balancer_arn": true});
        let mut plan = plan_with([
            change("aws_alb.a", &["delete"], balancer, Value::Null),
            change("aws_lb.a", &["create"], Value::Null, json!({"name": new_name})),
            change("aws_alb_listener.a", &["delete"], listener, Value::Null),
            waiting,
        ]);
        let arguments = json!({"load_balancer_arn": {"references": ["aws_lb.a.arn", "aws_lb.a"]}});
        let blocks = json!([{"address": "aws_lb.a"}, {"address": "aws_lb_listener.a", "expressions": arguments}]);
        plan["configuration"] = json!({"root_module": {"resources": blocks}});
        let causes = review_of(&plan).causes;
        causes.iter().find(|it| it.members == ["aws_alb_listener.a"]).unwrap().kind
    };
    assert_eq!(kind_of_listener("web"), CauseKind::Renamed);
    assert_eq!(kind_of_listener("other"), CauseKind::Removed);
}

#[test]
fn a_null_resource_moves_to_terraform_data() {
    let review =
        succeeding(&[("null_resource.a", json!({"id": "1"}), "terraform_data.a", json!({}))]);
    assert_eq!(review.causes[0].remedies[0].moved_blocks, review.moved);
    assert_eq!(review.moved[0].to, "terraform_data.a");
}

#[test]
fn the_base_shows_a_lifted_prevent_destroy_and_the_saved_plan_a_provisioner() {
    let main = r#"resource "terraform_data" "db" {
          triggers_replace = "<east|west>"
          lifecycle {
            prevent_destroy = <true|false>
          }
        }
        resource "terraform_data" "schema" {
          triggers_replace = terraform_data.db.id
          provisioner "local-exec" {
            when    = destroy
            command = "true"
          }
        }"#;
    let review = Workspace::pull_request(&[("main.tf", main)]).review_with_base();
    let told = review.causes[0].consequences.iter().map(|it| (&*it.rule, &*it.addresses[0]));
    assert_eq!(
        told.collect::<Vec<_>>(),
        [
            ("prevent-destroy-removed", "terraform_data.db"),
            ("destroy-provisioner", "terraform_data.schema")
        ]
    );
}
