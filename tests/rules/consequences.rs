//! A finding that follows from a destroy belongs to the cause of that destroy.

use plancause::render::sections::Detail;
use plancause::render::{markdown, text};
use plancause::review::Risk;
use serde_json::json;

use crate::support::*;

#[test]
fn what_follows_from_a_cause_raises_its_risk_and_is_told_once() {
    let attachment = |number: usize| {
        let value =
            json!({"role": "node", "policy_arn": format!("arn:aws:iam::aws:policy/P{number}")});
        let address = format!("aws_iam_role_policy_attachment.a[{number}]");
        unknown(create_first(&address, value.clone(), value), "policy_arn")
    };
    let review = review_of(&plan((0..8).map(attachment)), "");
    let [cause] = &review.causes[..] else { panic!("{:?}", review.causes) };

    assert_eq!(review.findings.len(), 8);
    assert!(review.findings.iter().all(|finding| finding.cause.as_ref() == Some(&cause.id)));
    assert_eq!(cause.risk, Risk::High);
    assert!(cause.impacts.iter().all(|impact| impact.risk == Risk::Medium));
    for told in [text::review(&review, Detail::Full), markdown::review(&review)] {
        assert_eq!(told.matches("(high risk)").count(), 1, "{told}");
        assert!(told.contains("on 8 objects"), "{told}");
    }
}

#[test]
fn a_grandchild_follows_the_object_that_is_destroyed() {
    let group = json!({"name": "apps"});
    let changes = [
        replace("azurerm_resource_group.a", group.clone(), group),
        delete("null_resource.other", json!({})),
        keep("azurerm_storage_account.a", json!({"name": "files", "resource_group_name": "apps"})),
        keep("azurerm_storage_container.a", json!({"name": "c", "storage_account_name": "files"})),
    ];
    let review = review_of(&plan(changes), "");
    let cause = &review.causes[0];

    assert_eq!(cause.members, ["azurerm_resource_group.a"]);
    assert_eq!(
        cause.consequences[0].addresses,
        ["azurerm_storage_account.a", "azurerm_storage_container.a"]
    );
    assert_eq!(review.separate_findings().count(), 0);
}

#[test]
fn a_fault_that_would_be_there_without_the_destroy_stands_alone() {
    let binding = |role| {
        json!({"metadata": [{"name": "ops"}], "role_ref": [{"kind": "ClusterRole", "name": role}],
               "subject": [{"kind": "Group", "name": "ops"}]})
    };
    let address = "kubernetes_cluster_role_binding_v1.a";
    let review =
        review_of(&plan([replace(address, binding("view"), binding("cluster-admin"))]), "");

    let separate: Vec<_> = review.separate_findings().map(|finding| &finding.rule).collect();
    assert_eq!(separate, ["k8s-cluster-admin"]);
}

#[test]
fn each_object_keeps_its_own_code() {
    let grant = |policy| json!({"role": "node", "policy_arn": policy});
    let changes = ["a", "b"].into_iter().flat_map(|policy| {
        let address = |block| format!("aws_iam_role_policy_attachment.{block}[\"{policy}\"]");
        [delete(&address("twin"), grant(policy)), keep(&address("kept"), grant(policy))]
    });
    let hcl = r#"resource "aws_iam_role_policy_attachment" "twin" { for_each = {} }
                 resource "aws_iam_role_policy_attachment" "kept" { for_each = var.policies }"#;
    let review = review_of(&plan(changes), hcl);

    let code = review.causes[0].consequences[0].code.as_deref().unwrap();
    assert_eq!(code.matches("terraform state rm").count(), 2, "{code}");
}
