//! Updates that delete data, give up recovery or stop a service, each beside its harmless twin.

use std::path::Path;

use plancause::cli::input::load;
use plancause::review::{Finding, Risk, review};
use serde_json::{Value, json};

use crate::support::*;

const DATA: &str = "update-deletes-data";
const RECOVERY: &str = "recovery-given-up";
const SERVICE: &str = "service-stops";
const LOGS: &str = "aws_cloudwatch_log_group.a";
const LIFECYCLE: &str = "aws_s3_bucket_lifecycle_configuration.a";

fn found(changes: impl IntoIterator<Item = Value>) -> Vec<Finding> {
    let mut findings = review_of(&plan(changes), "").findings;
    findings.retain(|finding| finding.rule != "empty-state");
    findings
}

fn rules(changes: impl IntoIterator<Item = Value>) -> Vec<String> {
    found(changes).into_iter().map(|finding| finding.rule).collect()
}

fn edit(address: &str, attribute: &str, before: Value, after: Value) -> Value {
    update(address, json!({attribute: before}), json!({attribute: after}))
}

fn real(case: &str) -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/updates").join(case);
    let findings = review(&load(&folder.join("plan.json"), None).unwrap()[0]).findings;
    let told = |it: &Finding| format!("{} {} {}: {}", it.risk, it.rule, it.address, it.summary);
    findings.iter().map(told).collect()
}

#[test]
fn real_plans_that_do_harm_say_so() {
    insta::assert_snapshot!([real("aws-harmful"), real("gcp-harmful")].concat().join("\n"));
}

#[test]
fn their_harmless_twins_raise_nothing() {
    assert_eq!([real("aws-harmless"), real("gcp-harmless")].concat(), NOTHING);
}

#[test]
fn zero_and_unset_mean_for_ever_only_where_the_catalogue_says() {
    let logs = |before, after| rules([edit(LOGS, "retention_in_days", before, after)]);
    assert_eq!(logs(json!(0), json!(3653)), [DATA]);
    assert_eq!(logs(json!(null), json!(30)), [DATA]);
    assert_eq!(logs(json!(30), json!(0)), NOTHING);
    assert_eq!(logs(json!(30), json!(null)), NOTHING);

    let backups =
        |old, new| found([edit("aws_db_instance.a", "backup_retention_period", old, new)]);
    assert_eq!(backups(json!(7), json!(0))[0].risk, Risk::High);
    assert_eq!(backups(json!(7), json!(1))[0].risk, Risk::Medium);
    assert_eq!(backups(json!(0), json!(7)), []);

    let ttl = |old, new| rules([edit("azurerm_cosmosdb_sql_container.a", "default_ttl", old, new)]);
    assert_eq!(ttl(json!(-1), json!(86400)), [DATA]);
    assert_eq!(ttl(json!(86400), json!(-1)), NOTHING);
    assert_eq!(ttl(json!(null), json!(-1)), NOTHING);
}

#[test]
fn units_are_compared_as_amounts() {
    let kept = |old, new| {
        rules([edit("azurerm_kusto_database.a", "soft_delete_period", json!(old), json!(new))])
    };
    assert_eq!(kept("P1Y", "P90D"), [DATA]);
    assert_eq!(kept("P90D", "P1Y"), NOTHING);
    let claim = |old, new| {
        let spec = |size| json!([{"resources": [{"requests": {"storage": size}}]}]);
        rules([edit("kubernetes_persistent_volume_claim_v1.a", "spec", spec(old), spec(new))])
    };
    assert_eq!(claim("1Ti", "500Gi"), [DATA]);
    assert_eq!(claim("500Gi", "1Ti"), NOTHING);
}

#[test]
fn a_nested_column_counts_and_order_case_and_views_do_not() {
    let table = |kind: &str, old: Value, new: Value| {
        let value = |schema: Value| json!({"type": kind, "schema": schema.to_string()});
        found([update("google_bigquery_table.a", value(old), value(new))])
    };
    let columns =
        || json!([{"name": "id"}, {"name": "buyer", "fields": [{"name": "a"}, {"name": "b"}]}]);
    let fewer = || json!([{"name": "id"}, {"name": "buyer", "fields": [{"name": "a"}]}]);
    assert!(table("TABLE", columns(), fewer())[0].summary.contains("loses `buyer.b`,"));
    assert!(
        table("TABLE", columns(), json!([{"name": "id"}]))[0].summary.contains("loses `buyer`,")
    );
    assert_eq!(table("VIEW", columns(), fewer()), []);
    let reordered = json!([{"name": "Buyer", "fields": [{"name": "a"}]}, {"name": "ID"}]);
    assert_eq!(table("TABLE", fewer(), reordered), []);
}

#[test]
fn items_are_paired_by_their_key_and_not_their_position() {
    let rule = |name, days| json!({"rule_name": name, "lifecycle": [{"delete_after": days}]});
    let plan =
        |new| rules([edit("aws_backup_plan.a", "rule", json!([rule("a", 7), rule("b", 90)]), new)]);
    assert_eq!(plan(json!([rule("b", 90), rule("a", 7)])), NOTHING);
    assert_eq!(plan(json!([rule("b", 30), rule("a", 7)])), [RECOVERY]);
}

#[test]
fn a_restart_counts_only_if_it_is_applied_at_once() {
    let resize = |at_once: bool| {
        let value = |class| json!({"instance_class": class, "apply_immediately": at_once});
        rules([update("aws_db_instance.a", value("db.t4g.small"), value("db.t4g.large"))])
    };
    assert_eq!(resize(true), [SERVICE]);
    assert_eq!(resize(false), NOTHING);
}

#[test]
fn scaling_to_zero_stops_a_service_and_scaling_down_does_not() {
    let scale = |to| {
        let spec = |replicas| json!([{"replicas": replicas}]);
        rules([edit("kubernetes_deployment_v1.a", "spec", spec("3"), spec(to))])
    };
    assert_eq!(scale("0"), [SERVICE]);
    assert_eq!(scale("1"), NOTHING);
}

#[test]
fn an_unknown_value_counts_where_the_configuration_derives_it() {
    let change = unknown(edit(LOGS, "retention_in_days", json!(90), json!(0)), "retention_in_days");
    let risks = |body: &str| -> Vec<Risk> {
        let hcl = format!("resource \"aws_cloudwatch_log_group\" \"a\" {{\n{body}\n}}");
        findings(DATA, &plan([change.clone()]), &hcl).iter().map(|it| it.risk).collect()
    };
    assert_eq!(risks("retention_in_days = data.aws_ssm_parameter.days.value"), [Risk::Medium]);
    assert_eq!(risks(""), []);

    let mut roll =
        edit("aws_eks_node_group.a", "launch_template", json!([{"version": "3"}]), json!([{}]));
    roll["change"]["after_unknown"] = json!({"launch_template": [{"version": true}]});
    assert_eq!(rules([roll]), [SERVICE]);
}

#[test]
fn an_approval_covers_exactly_the_old_and_the_new_value() {
    let id =
        |old, new| found([edit(LOGS, "retention_in_days", json!(old), json!(new))]).remove(0).id;
    assert_eq!(id(90, 30), id(90, 30));
    assert!(id(90, 30) != id(90, 7) && id(90, 30) != id(365, 30));
    let id = |days| found([create(LIFECYCLE, lifecycle("", days))]).remove(0).id;
    assert_ne!(id(30), id(3));
}

#[test]
fn a_marked_setting_is_never_taken_for_harmless() {
    let (old, new) = (lifecycle("tmp/", 30), lifecycle("tmp/", 3));
    let marks = [json!({"rule": true}), json!({"rule": [{"expiration": [{"days": true}]}]})];
    let marked = marks.map(|mark| (update(LIFECYCLE, old.clone(), new.clone()), mark));
    let logs = edit(LOGS, "retention_in_days", json!(90), json!(7));
    for (mut change, mark) in marked.into_iter().chain([(logs, json!({"retention_in_days": true}))])
    {
        change["change"]["after_sensitive"] = mark;
        assert_eq!(rules([change]), ["unreadable-value"]);
    }
}

#[test]
fn a_setting_that_equals_a_secret_elsewhere_is_still_judged() {
    let (attribute, week) = ("message_retention_duration", json!("604800s"));
    let mut plan = plan([edit("google_pubsub_topic.a", attribute, week.clone(), json!("86400s"))]);
    plan["prior_state"]["values"]["outputs"]["a"] = json!({"sensitive": true, "value": week});
    assert_eq!(raised_in(DATA, &plan, ""), ["google_pubsub_topic.a"]);
}

#[test]
fn a_script_that_restarts_a_machine_is_not_quoted() {
    let change = edit("aws_instance.a", "user_data", json!(null), json!("./join.sh example.com"));
    assert!(found([change])[0].summary.starts_with("`user_data` is added, so"));
}

fn lifecycle(prefix: &str, days: u32) -> Value {
    let rule = json!({"id": "a", "status": "Enabled", "filter": [{"prefix": prefix}], "expiration": [{"days": days}]});
    json!({"bucket": "logs", "rule": [rule]})
}

#[test]
fn an_expiry_rule_counts_if_it_deletes_more_than_before() {
    let change = |new| rules([update(LIFECYCLE, lifecycle("tmp/", 30), new)]);
    assert_eq!(change(lifecycle("tmp/", 7)), [DATA]);
    assert_eq!(change(lifecycle("", 30)), [DATA]);
    assert_eq!(change(lifecycle("cache/", 90)), [DATA]);
    assert_eq!(change(lifecycle("tmp/old/", 90)), NOTHING);
    let mut disabled = lifecycle("", 1);
    disabled["rule"][0]["status"] = json!("Disabled");
    assert_eq!(change(disabled), NOTHING);
    let mut versions = lifecycle("tmp/", 30);
    versions["rule"][0]["noncurrent_version_expiration"] = json!([{"noncurrent_days": 7}]);
    assert_eq!(change(versions), [RECOVERY]);
}

#[test]
fn a_limit_that_the_provider_leaves_unknown_narrows_nothing() {
    let rule = |condition| json!([{"action": [{"type": "Delete"}], "condition": [condition]}]);
    let (old, new) = (json!({"age": 30, "with_state": "ARCHIVED"}), json!({"age": 30}));
    let mut change = edit("google_storage_bucket.a", "lifecycle_rule", rule(old), rule(new));
    change["change"]["after_unknown"] =
        json!({"lifecycle_rule": [{"condition": [{"with_state": true}]}]});
    assert!(
        found([change])[0]
            .summary
            .starts_with("A rule now deletes every object older than 30 days, so")
    );
}

#[test]
fn a_limit_that_is_derived_from_an_unknown_value_is_reported() {
    let mut change = update(LIFECYCLE, lifecycle("tmp/", 30), lifecycle("tmp/", 30));
    change["change"]["after"]["rule"][0]["expiration"] = json!([{}]);
    change["change"]["after_unknown"] = json!({"rule": [{"expiration": [{"days": true}]}]});
    let hcl = "resource \"aws_s3_bucket_lifecycle_configuration\" \"a\" {\nrule {\nexpiration {\ndays = data.a_b.c.days\n}\n}\n}";
    assert_eq!(findings(DATA, &plan([change]), hcl)[0].risk, Risk::Medium);
}

#[test]
fn a_new_expiry_rule_counts_only_on_a_bucket_that_exists_without_it() {
    let new = || create(LIFECYCLE, lifecycle("", 3));
    let bucket = |rules| json!({"bucket": "logs", "lifecycle_rule": rules});
    assert_eq!(rules([new(), keep("aws_s3_bucket.a", bucket(json!([])))]), [DATA]);
    assert_eq!(rules([new(), create("aws_s3_bucket.a", bucket(json!([])))]), NOTHING);
    assert_eq!(rules([unknown(new(), "bucket")]), NOTHING);
    let inline = json!([{"enabled": true, "expiration": [{"days": 3}]}]);
    assert_eq!(rules([new(), keep("aws_s3_bucket.a", bucket(inline))]), NOTHING);
    let old = || delete("aws_s3_bucket_lifecycle_configuration.old", lifecycle("", 3));
    assert_eq!(rules([new(), old()]), NOTHING);
    assert_eq!(rules([old()]), NOTHING);
}

#[test]
fn deleting_a_setting_counts_unless_its_parent_goes_too() {
    let value = json!({"bucket": "logs", "versioning_configuration": [{"status": "Enabled"}]});
    let versioning = || delete("aws_s3_bucket_versioning.a", value.clone());
    assert_eq!(rules([versioning()]), [RECOVERY]);
    let bucket = delete("aws_s3_bucket.a", json!({"bucket": "logs"}));
    assert_eq!(rules([versioning(), bucket]), NOTHING);
}

#[test]
fn a_rule_that_only_moves_blobs_or_only_rehearses_deletes_nothing() {
    let policy = |days: i32| {
        let blob = json!({"tier_to_cool_after_days_since_modification_greater_than": 10, "delete_after_days_since_modification_greater_than": days});
        let rule = json!({"name": "a", "enabled": true, "actions": [{"base_blob": [blob]}]});
        rules([create(
            "azurerm_storage_management_policy.a",
            json!({"storage_account_id": "/a", "rule": [rule]}),
        )])
    };
    assert_eq!(policy(0), [DATA]);
    assert_eq!(policy(-1), NOTHING);

    let cleanup = |old: bool, new: bool| {
        let policies =
            json!([{"id": "a", "action": "DELETE", "condition": [{"older_than": "30d"}]}]);
        let value =
            |is_dry| json!({"cleanup_policy_dry_run": is_dry, "cleanup_policies": policies});
        rules([update("google_artifact_registry_repository.a", value(old), value(new))])
    };
    assert_eq!(cleanup(true, false), [DATA]);
    assert_eq!(cleanup(false, true), NOTHING);
}

#[test]
fn a_create_that_takes_over_what_exists_is_an_update() {
    let bucket = |id, days| json!({"project": "shop", "bucket_id": id, "retention_days": days});
    let logs = |id, days| create("google_logging_project_bucket_config.a", bucket(id, days));
    assert_eq!(rules([logs("_Default", 7)]), [DATA]);
    assert_eq!(rules([logs("_Default", 90)]), NOTHING);
    assert_eq!(rules([logs("audit", 7)]), NOTHING);
    let project = create("google_project.a", json!({"project_id": "shop"}));
    assert_eq!(rules([project, logs("_Default", 7)]), NOTHING);
    let dropped = plan([delete("google_logging_project_bucket_config.a", bucket("_Default", 90))]);
    assert_eq!(review_of(&dropped, "").data_loss, NOTHING);
    assert_eq!(raised_in(DATA, &dropped, ""), NOTHING);

    let field = json!({"database": "(default)", "field": "created", "ttl_config": [{}]});
    assert_eq!(rules([create("google_firestore_field.a", field)]), [DATA]);

    let deployment = |mode| {
        let value = json!({"resource_group_name": "shop", "deployment_mode": mode});
        rules([create("azurerm_resource_group_template_deployment.a", value)])
    };
    assert_eq!(deployment("Complete"), [DATA]);
    assert_eq!(deployment("Incremental"), NOTHING);

    let group = || create("aws_default_security_group.a", json!({"vpc_id": "vpc-1"}));
    assert_eq!(rules([group()]), ["list-takes-over"]);
    assert_eq!(rules([unknown(group(), "vpc_id")]), NOTHING);
}

#[test]
fn a_charts_switch_is_read_from_set_and_from_the_last_document_that_has_it() {
    let set = |name, value| json!([{"name": name, "value": value}]);
    let flip = |name| rules([edit("helm_release.a", "set", set(name, "true"), set(name, "false"))]);
    assert_eq!(flip("installCRDs"), [DATA]);
    assert_eq!(flip("metrics.enabled"), NOTHING);

    let change = |old, new| edit("helm_release.a", "values", old, new);
    let (on, off) = ("persistence:\n  enabled: true\n", "persistence: {enabled: false}");
    assert_eq!(rules([change(json!([on]), json!([on, off, "# Nothing yet."]))]), [DATA]);
    assert_eq!(rules([change(json!([on]), json!([off, on]))]), NOTHING);
    assert_eq!(rules([change(json!(["image: a"]), json!([off]))]), NOTHING);
    assert_eq!(rules([unknown(change(json!([on]), json!([])), "values")]), NOTHING);

    let mut marked = change(json!([on]), json!([off]));
    marked["change"]["after_sensitive"] = json!({"values": [true]});
    let told = found([marked]);
    assert_eq!((&*told[0].rule, told[0].risk), ("unreadable-value", Risk::Low));
}

#[test]
fn statements_properties_and_yaml_are_read() {
    let ddl = |statement| {
        let (old, new) = (json!(["DROP TABLE old"]), json!(["DROP TABLE old", statement]));
        rules([edit("google_spanner_database.a", "ddl", old, new)])
    };
    assert_eq!(ddl("alter table t drop\n  column a"), [DATA]);
    assert_eq!(ddl("CREATE INDEX i ON t(a)"), NOTHING);

    let kafka = |hours| {
        let new = format!("num.partitions = 3\nlog.retention.hours = {hours}\n");
        let old = json!("num.partitions = 3\n");
        rules([edit("aws_msk_configuration.a", "server_properties", old, json!(new))])
    };
    assert_eq!(kafka(24), [DATA]);
    assert_eq!(kafka(-1), NOTHING);

    let roles = |new| {
        let map = |roles| json!({"metadata": [{"name": "aws-auth"}], "data": {"mapRoles": roles}});
        let old = map("- rolearn: admins\n- rolearn: nodes\n");
        rules([update("kubernetes_config_map_v1_data.a", old, map(new))])
    };
    assert_eq!(roles("- rolearn: admins\n"), [SERVICE]);
    assert_eq!(roles("- \"rolearn\": \"nodes\"\n- rolearn: admins\n- rolearn: ci\n"), NOTHING);
}

#[test]
fn an_instance_that_may_not_be_stopped_is_not() {
    let risk = |allowed: Value| {
        let value = |size| json!({"machine_type": size, "allow_stopping_for_update": allowed});
        found([update("google_compute_instance.a", value("e2-small"), value("e2-medium"))])[0].risk
    };
    assert_eq!(risk(json!(true)), Risk::Medium);
    assert_eq!(risk(json!(null)), Risk::Low);
}

#[test]
fn the_id_of_very_many_wider_rules_covers_the_last_one() {
    let value = |days, last| {
        let rule =
            |n| lifecycle(&format!("{n}/"), if n < 149 { days } else { last })["rule"][0].take();
        json!({"bucket": "logs", "rule": Vec::from_iter((0..150).map(rule))})
    };
    let finding = |old, new| found([update(LIFECYCLE, value(30, old), value(7, new))]).remove(0);
    assert!(finding(30, 7).summary.ends_with("The plan has 146 more of the kind."));
    assert_ne!(finding(30, 7).id, finding(30, 3).id);
    assert_ne!(finding(30, 7).id, finding(60, 7).id);
}
