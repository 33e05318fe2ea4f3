//! Errors as providers word them.

use crate::support::failure_of;

const DEPLOYMENT: &str = "kubernetes_deployment_v1.a";
const FORBIDDEN: &str = r#"deployments.apps is forbidden: User "ci" cannot create resource "deployments" in API group "apps" in the namespace "shop""#;
const REFUSED: &str =
    r#"Get "http://localhost/api/v1/namespaces/a": dial tcp [::1]:80: connect: connection refused"#;

/// A rule, the address at fault, and the error.
#[rustfmt::skip]
const ERRORS: [(&str, &str, &str); 20] = [
    ("iam-race", "google_project_iam_member.a", "googleapi: Error 409: There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff., aborted"),
    ("gcs-owner-lockout", "google_storage_bucket_object.a", "googleapi: Error 403: ci@example.test does not have storage.objects.get access to the Google Cloud Storage object., forbidden"),
    ("delete-will-fail", "aws_db_instance.a", "deleting RDS DB Instance (a): Cannot delete protected DB Instance, please disable deletion protection and try again."),
    ("delete-will-fail", "google_container_cluster.a", "Cannot destroy cluster because deletion_protection is set to true."),
    ("helm-set-structured", "helm_release.a", r#"error validating data: ValidationError(Deployment.spec.template.spec.tolerations): invalid type for io.k8s.api.core.v1.PodSpec.tolerations: got "string", expected "array""#),
    ("helm-set-structured", "helm_release.a", "at '/tolerations': got string, expected array"),
    ("k8s-provider-unknown", DEPLOYMENT, REFUSED),
    ("k8s-provider-unknown", "helm_release.a", "Kubernetes cluster unreachable: invalid configuration: no configuration has been provided"),
    ("k8s-provider-auth", DEPLOYMENT, r#"Get "https://10.0.0.1/apis/apps/v1": tls: failed to verify certificate: x509: certificate signed by unknown authority"#),
    ("k8s-provider-auth", DEPLOYMENT, r#"Get "https://10.0.0.1/version": getting credentials: exec: executable gke-gcloud-auth-plugin not found"#),
    ("k8s-provider-auth", DEPLOYMENT, FORBIDDEN),
    ("k8s-provider-auth", DEPLOYMENT, "Unauthorized"),
    ("k8s-implicit-namespace", DEPLOYMENT, r#"namespaces "shop" not found"#),
    ("k8s-default-secret", "data.kubernetes_secret.a", "resource name may not be empty"),
    ("unexplained", "google_storage_bucket.a", "googleapi: Error 403: ci@example.test does not have storage.buckets.create access"),
    ("unexplained", "vault_mount.a", "x509: certificate signed by unknown authority"),
    ("unexplained", "helm_release.a", "could not download chart: x509: certificate signed by unknown authority"),
    ("unexplained", DEPLOYMENT, r#"Get "https://10.0.0.1:6443/version": dial tcp 10.0.0.1:6443: connect: connection refused"#),
    ("unexplained", "aws_lb.a", r#"An argument named "deletion_protection" is not expected here."#),
    ("unexplained", "data.aws_vpc.a", "no matching EC2 VPC found"),
];

fn printed(address: &str, error: &str) -> String {
    format!("╷\n│ Error: {error}\n│ \n│   with {address},\n│ \n│ It saw canary-4417.\n╵\n")
}

fn logged(address: &str, error: &str) -> String {
    let diagnostic =
        serde_json::json!({"summary": error, "detail": "It saw canary-4417.", "address": address});
    serde_json::json!({"@level": "error", "diagnostic": diagnostic}).to_string()
}

#[test]
fn an_error_gets_its_rule_and_is_never_quoted() {
    for (rule, address, error) in ERRORS {
        let address = format!("{address}[\"canary-key\"]");
        for log in [printed(&address, error), logged(&address, error)] {
            let failure = failure_of(&log, "");
            assert_eq!(failure.rule, rule, "{log}");
            assert_eq!(failure.diagnostics.len(), 1);
            let shown = plancause::render::markdown::failure(&failure);
            assert!(!shown.contains("canary") && !shown.contains("example.test"), "{shown}");
        }
    }
}

#[test]
fn the_value_that_helm_could_not_parse_is_not_kept() {
    let error = r#"failed parsing key "auth" with value {"a":"hunter2","b":1}, key has no value"#;
    let failure = failure_of(&logged("helm_release.a", error), "");
    assert_eq!(failure.rule, "helm-set-structured");
    assert!(!format!("{failure:?}").contains("hunter2"));
}

#[test]
fn a_pipelines_prefixes_do_not_hide_an_error() {
    for prefix in ["2027-01-02T08:45:41.1359040Z ", "08:45:41.135 STDERR [app] terraform: "] {
        let log: String = printed(DEPLOYMENT, "Unauthorized")
            .lines()
            .flat_map(|line| [prefix, line, "\n"])
            .collect();
        assert_eq!(failure_of(&log, "").rule, "k8s-provider-auth", "{log}");
    }
}

#[test]
fn a_forbidden_request_comes_with_its_check_and_no_other_text() {
    let check = |error: &str| failure_of(&logged(DEPLOYMENT, error), "").code.unwrap();
    assert_eq!(check(FORBIDDEN), "kubectl auth can-i create deployments.apps --namespace shop");
    let nodes = r#"nodes is forbidden: User "ci" cannot list resource "nodes" in API group "" at the cluster scope"#;
    assert_eq!(check(nodes), "kubectl auth can-i list nodes --all-namespaces");
    assert_eq!(
        check(&FORBIDDEN.replace("\"deployments\"", "\"$(id) x\"")),
        "kubectl auth can-i --list"
    );
}

#[test]
fn the_source_tells_an_unset_connection_from_an_unknown_one() {
    let rule = |settings: &str| {
        let blocks =
            "resource \"aws_eks_cluster\" \"a\" {}\nresource \"kubernetes_deployment_v1\" \"a\" {}";
        failure_of(
            &logged(DEPLOYMENT, REFUSED),
            &format!("{blocks}\nprovider \"kubernetes\" {{ {settings} }}"),
        )
        .rule
    };
    assert_eq!(rule("host = aws_eks_cluster.a.endpoint"), "k8s-provider-unknown");
    assert_eq!(rule(""), "k8s-provider-auth");
}

#[test]
fn the_source_tells_an_early_lookup_from_a_wrong_one_and_is_not_kept() {
    let log = logged("data.aws_iam_role.a", "reading IAM Role: couldn't find resource");
    let hcl = |name| {
        format!(
            "data \"aws_iam_role\" \"a\" {{ name = \"canary\" }}\nresource \"aws_iam_role\" \"b\" {{ name = \"{name}\" }}"
        )
    };
    assert_eq!(failure_of(&log, &hcl("canary")).rule, "read-of-pending-object");
    assert_eq!(failure_of(&log, &hcl("other")).rule, "unexplained");

    let mut stored = Vec::new();
    crate::support::read("Error: none", &hcl("canary")).write(&mut stored).unwrap();
    assert!(!String::from_utf8(stored).unwrap().contains("canary"));
}

#[test]
fn a_known_error_is_found_among_others_which_are_counted() {
    let log = [logged("aws_vpc.a", "timeout"), logged(DEPLOYMENT, FORBIDDEN)].join("\n");
    let failure = failure_of(&log, "");
    assert_eq!(failure.rule, "k8s-provider-auth");
    assert!(failure.summary.ends_with("1 other error."), "{}", failure.summary);
}
