//! The rules about Kubernetes and Helm.

use serde_json::{Value, json};

use crate::support::*;

const MAP: &str = "kubernetes_config_map.a";
const RELEASE: &str = "helm_release.a";

fn placed(namespace: &str) -> Value {
    json!({"metadata": [{"name": "a", "namespace": namespace}]})
}

#[test]
fn a_default_secret_counts_unless_the_account_has_one() {
    let hcl = r#"
        resource "kubernetes_service_account_v1" "a" {}
        locals { secret = kubernetes_service_account_v1.a.default_secret_name }
        resource "kubernetes_config_map" "a" { data = { name = local.secret } }"#;
    let uses = |name: &str, user: Value| {
        let account = keep("kubernetes_service_account_v1.a", json!({"default_secret_name": name}));
        raised_in("k8s-default-secret", &plan([account, user]), hcl)
    };
    assert_eq!(uses("", create(MAP, json!({}))), [MAP]);
    assert_eq!(uses("a-token-x7k2p", create(MAP, json!({}))), NOTHING);
    assert_eq!(uses("", keep(MAP, json!({}))), NOTHING);
}

#[test]
fn cluster_admin_counts_when_somebody_gains_it() {
    let address = "kubernetes_cluster_role_binding_v1.a";
    let binding = |role: &str, groups: &[&str]| {
        let subjects: Vec<_> =
            groups.iter().map(|name| json!({"kind": "Group", "name": name})).collect();
        json!({"role_ref": [{"kind": "ClusterRole", "name": role}], "subject": subjects})
    };
    let admin = |groups| binding("cluster-admin", groups);
    let gains = |entry| !raised("k8s-cluster-admin", [entry]).is_empty();
    assert!(gains(update(address, admin(&["a"]), admin(&["a", "b"]))));
    assert!(gains(replace(address, binding("view", &["a"]), admin(&["a"]))));
    assert!(!gains(update(address, admin(&["a", "b"]), admin(&["a"]))));
    assert!(!gains(create(address, binding("view", &["cluster-admin"]))));
    let manifest =
        json!({"roleRef": {"name": "cluster-admin"}, "subjects": [{"kind": "User", "name": "a"}]});
    assert!(gains(create("kubernetes_manifest.a", json!({"manifest": manifest}))));
}

#[test]
fn a_failed_plan_still_shows_a_binding_that_it_did_not_reach() {
    let address = "kubernetes_cluster_role_binding.a";
    let role = json!({"role_ref": [{"name": {"constant_value": "cluster-admin"}}]});
    let mut plan = plan([]);
    plan["configuration"] =
        json!({"root_module": {"resources": [{"address": address, "expressions": role}]}});
    assert_eq!(raised_in("k8s-cluster-admin", &plan, ""), NOTHING);
    plan["errored"] = true.into();
    assert_eq!(raised_in("k8s-cluster-admin", &plan, ""), [address]);
}

#[test]
fn a_provider_is_unknown_while_its_cluster_is_made() {
    let hcl = r#"
        resource "aws_eks_cluster" "a" {}
        data "aws_eks_cluster" "a" { name = aws_eks_cluster.a.name }
        provider "kubernetes" { config_path = "config" }
        provider "kubernetes" {
          alias = "eks"
          host  = data.aws_eks_cluster.a.endpoint
        }
        provider "helm" { kubernetes = { host = aws_eks_cluster.a.endpoint } }
        resource "kubernetes_config_map" "a" { provider = kubernetes.eks }"#;
    let with =
        |cluster| raised_in("k8s-provider-unknown", &plan([cluster, create(MAP, json!({}))]), hcl);
    assert_eq!(with(create("aws_eks_cluster.a", json!({}))), ["provider.kubernetes.eks"]);
    assert_eq!(with(update("aws_eks_cluster.a", json!({}), json!({"version": "1.34"}))), NOTHING);
}

#[test]
fn credentials_count_when_literal_or_half_a_pair() {
    let faults = |settings: &str, release: Value| {
        let hcl = format!(
            "provider \"helm\" {{\nkubernetes = {{ host = var.host, {settings} }}\n}}\nresource \"helm_release\" \"a\" {{}}\nlocals {{ token = \"canary-local\" }}"
        );
        let plan = plan([release]);
        assert!(!format!("{:?}", review_of(&plan, &hcl)).contains("canary"));
        !raised_in("k8s-provider-auth", &plan, &hcl).is_empty()
    };
    let new = || create(RELEASE, json!({}));
    assert!(faults(r#"token = "canary-token""#, new()));
    assert!(faults(r#"client_certificate = file("a.crt")"#, new()));
    assert!(!faults(r#"client_certificate = var.crt, client_key = file("a.key")"#, new()));
    assert!(faults("token = local.token", new()));
    assert!(!faults("token = var.token", new()));
    assert!(!faults(r#"exec = { command = "aws" }"#, new()));
    assert!(!faults(r#"token = "canary-token""#, keep(RELEASE, json!({}))));
}

#[test]
fn a_new_object_names_its_namespace_and_waits_for_it() {
    let faults = |object: Value, metadata: &str, rest: &str| {
        let hcl = format!(
            "resource \"kubernetes_namespace_v1\" \"a\" {{}}\nlocals {{ shop = kubernetes_namespace_v1.a.id }}\n\
             resource \"kubernetes_config_map\" \"a\" {{\nmetadata {{\nname = \"a\"\n{metadata}\n}}\n{rest}\n}}"
        );
        let namespace =
            create("kubernetes_namespace_v1.a", json!({"metadata": [{"name": "shop"}]}));
        !raised_in("k8s-implicit-namespace", &plan([namespace, object]), &hcl).is_empty()
    };
    let new = |namespace| create(MAP, placed(namespace));
    assert!(faults(new("default"), "", ""));
    assert!(faults(new("shop"), r#"namespace = "shop""#, ""));
    assert!(!faults(new("shop"), "namespace = local.shop", ""));
    assert!(!faults(
        new("shop"),
        r#"namespace = "shop""#,
        "depends_on = [kubernetes_namespace_v1.a]"
    ));
    assert!(!faults(new("default"), r#"namespace = "default""#, ""));
    assert!(!faults(keep(MAP, placed("default")), "", ""));
}

fn set(name: &str, value: &str) -> Value {
    json!({"set": [{"name": name, "value": value}]})
}

#[test]
fn only_new_json_or_yaml_in_set_counts() {
    let rule = "helm-set-structured";
    for value in [r#"{"a":1}"#, r#"["a","b"]"#, "\"a\": 1\n", "- a\n- b\n", "[{key: pool}]"] {
        assert_eq!(raised(rule, [create(RELEASE, set("a", value))]), [RELEASE], "{value}");
        assert_eq!(raised(rule, [update(RELEASE, set("a", value), set("a", value))]), NOTHING);
    }
    for value in ["{a,b}", r"a\,b", "2", "[]", "https://example.test", "note: plain", "one\ntwo"] {
        assert_eq!(raised(rule, [create(RELEASE, set("a", value))]), NOTHING, "{value}");
    }
}

#[test]
fn a_sensitive_structure_is_found_and_not_shown() {
    let mut release =
        create(RELEASE, json!({"set_sensitive": [{"name": "auth", "value": r#"{"a":"canary"}"#}]}));
    release["change"]["after_sensitive"] = json!({"set_sensitive": true});
    let found = findings("helm-set-structured", &plan([release]), "");
    assert_eq!(found.len(), 1);
    assert!(!format!("{found:?}").contains("canary"));
}

#[test]
fn the_fix_nests_under_the_whole_key() {
    let release = create(RELEASE, set(r"pods[0].labels.k8s\.io/${x}.zones", r#"["a"]"#));
    let code = findings("helm-set-structured", &plan([release]), "").remove(0).code.unwrap();
    let nested = r#"{ pods = [{ labels = { "k8s.io/$${x}" = { zones = local.zones } } }] }"#;
    assert!(code.contains(nested), "{code}");
    hcl_edit::parser::parse_body(&code).unwrap();
}
