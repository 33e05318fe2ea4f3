//! The rules about access.

use plancause::review::Risk;
use serde_json::{Value, json};

use crate::support::*;

const MEMBER: &str = "google_storage_bucket_iam_member.a";
const OTHER: &str = "google_storage_bucket_iam_member.b";
const BINDING: &str = "google_storage_bucket_iam_binding.a";
const POLICY: &str = "google_storage_bucket_iam_policy.a";
const ATTACHMENT: &str = "aws_iam_role_policy_attachment.a";
const OWNERS: &str = "projectOwner:shop";

fn member(bucket: &str, role: &str, member: &str) -> Value {
    json!({"bucket": bucket, "role": format!("roles/storage.{role}"), "member": member})
}

fn binding(role: &str, members: &[&str]) -> Value {
    json!({"bucket": "logs", "role": format!("roles/storage.{role}"), "members": members})
}

fn policy(grants: &[(&str, &str)]) -> Value {
    let bindings: Vec<_> = grants.iter().map(|(role, member)| binding(role, &[member])).collect();
    json!({"bucket": "logs", "policy_data": json!({"bindings": bindings}).to_string()})
}

fn attachment(policy: &str) -> Value {
    json!({"role": "app", "policy_arn": policy})
}

#[test]
fn a_race_needs_a_removal_and_an_addition_on_one_target() {
    let old = || delete(MEMBER, member("b/logs", "objectViewer", "user:a"));
    let new = |bucket| create(OTHER, member(bucket, "objectAdmin", "user:a"));
    assert_eq!(raised("iam-race", [old(), new("logs")]), [MEMBER]);
    assert_eq!(raised("iam-race", [old(), new("media")]), NOTHING);
    assert_eq!(raised("iam-race", [old()]), NOTHING);
    assert_eq!(
        raised("iam-race", [replace(ATTACHMENT, attachment("a"), attachment("b"))]),
        NOTHING
    );
}

#[test]
fn namesakes_in_two_projects_are_two_targets() {
    let old =
        json!({"topic": "projects/shop/topics/t", "project": "shop", "role": "r", "member": "m"});
    let race = |project| {
        let new = json!({"topic": "t", "project": project, "role": "s", "member": "m"});
        raised(
            "iam-race",
            [
                delete("google_pubsub_topic_iam_member.a", old.clone()),
                create("google_pubsub_topic_iam_member.b", new),
            ],
        )
    };
    assert_eq!(race("shop").len(), 1);
    assert_eq!(race("bank"), NOTHING);
}

#[test]
fn a_rename_revokes_and_is_no_race() {
    let rename = || {
        [
            delete(MEMBER, member("b/logs", "admin", "user:a")),
            create(OTHER, member("logs", "admin", "user:a")),
        ]
    };
    assert_eq!(raised("iam-race", rename()), NOTHING);
    let found = findings("grant-revoked", &plan(rename()), "");
    assert_eq!(
        found[0].code.as_ref().unwrap(),
        &format!("moved {{\n  from = {MEMBER}\n  to   = {OTHER}\n}}")
    );
}

#[test]
fn an_address_that_is_more_than_an_address_goes_into_no_code() {
    let odd = "aws_iam_role_policy_attachment.b\n}\nresource \"a\" \"b\" {";
    let mut twin = create(odd, attachment("p"));
    twin["type"] = "aws_iam_role_policy_attachment".into();
    let found = findings("grant-revoked", &plan([delete(ATTACHMENT, attachment("p")), twin]), "");
    assert_eq!(found[0].code, None);
    assert!(!found[0].summary.contains('\n'));
}

#[test]
fn a_binding_is_raised_for_the_members_that_it_drops() {
    let edit = |after: &[&str]| {
        update(BINDING, binding("admin", &["user:a", "user:b"]), binding("admin", after))
    };
    assert_eq!(raised("iam-authoritative", [edit(&["user:a"])]), [BINDING]);
    assert_eq!(raised("iam-authoritative", [edit(&["user:a", "user:b", "user:c"])]), NOTHING);
    assert_eq!(raised("iam-authoritative", [unknown(edit(&[]), "members")]), NOTHING);
}

#[test]
fn an_id_covers_every_dropped_member_although_the_summary_only_counts_some() {
    let id = |last| {
        let before = binding("admin", &["user:a", "user:b", "user:c", "user:d", last]);
        findings("iam-authoritative", &plan([update(BINDING, before, binding("admin", &[]))]), "")
            .remove(0)
            .id
    };
    assert_eq!(id("user:e"), id("user:e"));
    assert_ne!(id("user:e"), id("user:f"));
}

#[test]
fn a_fight_is_raised_when_it_begins() {
    let owner = || keep(BINDING, binding("admin", &["user:a"]));
    let grant = |role, who| member("b/logs", role, who);
    assert_eq!(
        raised("iam-authoritative", [owner(), create(MEMBER, grant("admin", "user:b"))]),
        [BINDING]
    );
    assert_eq!(
        raised("iam-authoritative", [owner(), create(MEMBER, grant("admin", "user:a"))]),
        NOTHING
    );
    let old_fault = [
        owner(),
        keep(MEMBER, grant("admin", "user:b")),
        create(OTHER, grant("objectViewer", "user:b")),
    ];
    assert_eq!(raised("iam-authoritative", old_fault), NOTHING);
    let under_policy = [
        keep(POLICY, policy(&[("admin", "user:a")])),
        create(MEMBER, grant("objectViewer", "user:b")),
    ];
    assert_eq!(raised("iam-authoritative", under_policy), [POLICY]);
}

#[test]
fn a_new_policy_overwrites_an_existing_project_but_not_a_new_one() {
    let policy =
        || create("google_project_iam_policy.a", json!({"project": "shop", "policy_data": "{}"}));
    assert_eq!(findings("iam-authoritative", &plan([policy()]), "")[0].risk, Risk::High);
    let project = create("google_project.a", json!({"project_id": "shop"}));
    assert_eq!(raised("iam-authoritative", [policy(), project]), NOTHING);
}

#[test]
fn a_new_binding_takes_over_a_role_that_others_may_hold() {
    const ADDRESS: &str = "google_project_iam_binding.a";
    let value = |role: &str| json!({"project": "shop", "role": role, "members": ["user:a"]});
    let risks = |changes: &[Value]| -> Vec<Risk> {
        findings("iam-authoritative", &plan(changes.to_vec()), "")
            .iter()
            .map(|it| it.risk)
            .collect()
    };
    let (owners, viewers) = (value("roles/owner"), value("roles/viewer"));
    assert_eq!(risks(&[create(ADDRESS, owners.clone())]), [Risk::High]);
    assert_eq!(risks(&[replace(ADDRESS, viewers.clone(), owners.clone())]), [Risk::High]);
    assert_eq!(risks(&[create(ADDRESS, viewers)]), [Risk::Medium]);
    assert_eq!(risks(&[create(BINDING, binding("admin", &["user:a"]))]), [Risk::Medium]);

    let project = create("google_project.a", json!({"project_id": "shop"}));
    assert_eq!(risks(&[create(ADDRESS, owners.clone()), project]), []);
    let tunnel = json!({"instance": "gate", "role": "roles/iap.tunnelResourceAccessor", "members": ["user:a"]});
    let tunnel = || create("google_iap_tunnel_instance_iam_binding.a", tunnel.clone());
    assert_eq!(risks(&[tunnel()]), [Risk::Medium]);
    assert_eq!(
        risks(&[tunnel(), create("google_compute_instance.a", json!({"name": "gate"}))]),
        []
    );
    let renamed = delete("google_project_iam_binding.old", owners.clone());
    assert_eq!(risks(&[create(ADDRESS, owners), renamed]), []);
    let role = create("google_project_iam_custom_role.a", json!({"role_id": "deployer"}));
    assert_eq!(risks(&[create(ADDRESS, value("projects/shop/roles/deployer")), role]), []);
}

#[test]
fn a_duplicate_is_the_same_role_member_and_condition() {
    let old = || delete(MEMBER, member("b/logs", "admin", "user:a"));
    let mut conditional = member("b/logs", "admin", "user:a");
    conditional["condition"] = json!([{"title": "by day"}]);
    assert_eq!(
        raised("grant-revoked", [old(), keep(BINDING, binding("admin", &["user:a"]))]),
        [MEMBER]
    );
    assert_eq!(
        raised("grant-revoked", [old(), keep(OTHER, member("b/logs", "admin", "user:b"))]),
        NOTHING
    );
    assert_eq!(raised("grant-revoked", [old(), keep(OTHER, conditional)]), NOTHING);
}

#[test]
fn an_exclusive_attachment_takes_a_roles_policy_but_not_a_users() {
    let exclusive = |kind: &str| {
        delete("aws_iam_policy_attachment.a", json!({"policy_arn": "p", kind: ["app"]}))
    };
    assert_eq!(
        raised("grant-revoked", [exclusive("roles"), keep(ATTACHMENT, attachment("p"))]).len(),
        1
    );
    assert_eq!(
        raised("grant-revoked", [exclusive("users"), keep(ATTACHMENT, attachment("p"))]),
        NOTHING
    );
}

#[test]
fn creating_first_revokes_only_a_grant_that_may_stay_the_same() {
    let first = |policy| create_first(ATTACHMENT, attachment("a"), attachment(policy));
    assert_eq!(raised("grant-revoked", [first("a")]), [ATTACHMENT]);
    assert_eq!(raised("grant-revoked", [unknown(first(""), "policy_arn")]), [ATTACHMENT]);
    assert_eq!(raised("grant-revoked", [first("b")]), NOTHING);
    assert_eq!(
        raised("grant-revoked", [replace(ATTACHMENT, attachment("a"), attachment("a"))]),
        NOTHING
    );

    let new_policy = unknown(create("aws_iam_policy.new", json!({})), "arn");
    let hcl = r#"
        resource "aws_iam_policy" "new" {}
        resource "aws_iam_role_policy_attachment" "a" { policy_arn = aws_iam_policy.new.arn }"#;
    assert_eq!(
        raised_in("grant-revoked", &plan([unknown(first(""), "policy_arn"), new_policy]), hcl),
        NOTHING
    );
}

#[test]
fn creating_first_is_advised_only_for_a_grant_that_surely_differs() {
    let advises = |entry| {
        let notes = review_of(&plan([entry]), "").causes[0].impacts[0].notes.concat();
        notes.contains("would avoid the gap")
    };
    let to =
        |role| replace(MEMBER, member("b/logs", "admin", "user:a"), member("logs", role, "user:a"));
    assert!(advises(to("objectViewer")));
    assert!(!advises(to("admin")));
    assert!(!advises(unknown(to("admin"), "member")));
}

#[test]
fn owners_are_locked_out_by_a_policy_a_binding_or_a_member() {
    let rule = "gcs-owner-lockout";
    assert_eq!(raised(rule, [create(POLICY, policy(&[("objectViewer", "user:a")]))]), [POLICY]);
    assert_eq!(raised(rule, [delete(POLICY, policy(&[("legacyBucketOwner", OWNERS)]))]), [POLICY]);
    assert_eq!(
        raised(rule, [create(BINDING, binding("legacyBucketOwner", &["user:a"]))]),
        [BINDING]
    );
    assert_eq!(
        raised(rule, [delete(MEMBER, member("b/logs", "legacyBucketOwner", OWNERS))]),
        [MEMBER]
    );
}

#[test]
fn nobody_is_locked_out_while_an_owner_or_an_admin_remains() {
    let rule = "gcs-owner-lockout";
    let takeover = || create(BINDING, binding("legacyBucketOwner", &["user:a"]));
    let above = json!({"project": "shop", "role": "roles/storage.admin", "member": "group:ops"});
    assert_eq!(raised(rule, [create(POLICY, policy(&[("legacyBucketOwner", OWNERS)]))]), NOTHING);
    assert_eq!(raised(rule, [create(BINDING, binding("objectViewer", &["user:a"]))]), NOTHING);
    assert_eq!(
        raised(rule, [takeover(), keep(MEMBER, member("b/logs", "admin", "group:ops"))]),
        NOTHING
    );
    assert_eq!(raised(rule, [takeover(), keep("google_project_iam_member.a", above)]), NOTHING);
    let bucket = delete("google_storage_bucket.a", json!({"name": "logs"}));
    assert_eq!(
        raised(rule, [bucket, delete(POLICY, policy(&[("legacyBucketOwner", OWNERS)]))]),
        NOTHING
    );
}

#[test]
fn each_of_very_many_bindings_of_one_role_is_raised_and_its_id_covers_them_all() {
    let found = |member: &dyn Fn(usize) -> String| {
        let owner = |n| {
            let value = binding("admin", &[&member(n)]);
            update(&format!("{BINDING}[{n}]"), binding("admin", &[]), value)
        };
        findings("iam-authoritative", &plan((0..150).map(owner)), "")
    };
    let own = found(&|n| format!("user:{n}"));
    assert_eq!(own.len(), 150);
    assert!(own[0].summary.contains("[3]`, for example, so"), "{}", own[0].summary);
    assert_ne!(own[0].id, found(&|n| format!("user:{}", n + n / 149))[0].id);
    assert_eq!(found(&|_| "user:a".into()), []);
    assert_eq!(found(&|n| format!("user:{}", n / 149)).len(), 150);
}
