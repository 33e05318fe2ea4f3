//! The token secret that Kubernetes no longer makes.

use super::facts::readers::{Reader, in_block, readers};
use super::{Advice, Hit, ParsedDiagnostic, Reads, Rule, RuleContext};
use crate::review::graph::Graph;
use crate::review::prose::code;
use crate::review::snippets::pasteable;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "k8s-default-secret",
    title: "Something relies on `default_secret_name`, which is empty since Kubernetes 1.24",
    risk: Risk::Medium,
    explanation: &[
        "Since 1.24, Kubernetes makes no token secret for a service account, so `default_secret_name` is empty. \
         For a new account the name is still unknown while planning, so the plan passes and the apply fails when it looks up a secret with no name.",
    ],
    fix: "Create the token secret explicitly, and read the token from that resource.",
    example: Some((Language::Hcl, EXAMPLE)),
    reads: &[Reads::names("kubernetes_", &[ATTRIBUTE])],
    check,
    recognise: Some(recognise),
};

const ATTRIBUTE: &str = "default_secret_name";
const ACCOUNT: &str = "kubernetes_service_account_v1.robot";
const EXAMPLE: &str = r#"resource "kubernetes_secret_v1" "token" {
  metadata {
    generate_name = "token-"
    namespace     = kubernetes_service_account_v1.robot.metadata[0].namespace
    annotations = {
      "kubernetes.io/service-account.name" = kubernetes_service_account_v1.robot.metadata[0].name
    }
  }
  type                           = "kubernetes.io/service-account-token"
  wait_for_service_account_token = true
}"#;

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let graph = context.graph;
    let types = ["kubernetes_service_account", "kubernetes_default_service_account"];
    if !context.errored() && types.iter().all(|prefix| context.of_types(prefix).next().is_none()) {
        return Vec::new();
    }
    let found = readers(context, ATTRIBUTE, |reader| is_empty(graph, reader));
    let hit = |reader: Reader<'_>| {
        let account = graph.scopes[reader.read.scope].absolute(reader.read.block);
        let summary = format!(
            "This uses `default_secret_name` of {}, which is empty since Kubernetes 1.24. A plan can pass, but the apply gets no secret and fails.",
            code(&account)
        );
        Hit::at(reader.address, reader.location, advice(summary, reader.read.block))
            .with_id_facts([account])
    };
    found.into_iter().map(hit).collect()
}

/// An account from an older cluster keeps its secret.
fn is_empty<'p>(graph: &Graph<'p>, reader: &Reader<'p>) -> bool {
    let (accounts, ..) = graph.objects_read(&reader.read);
    let has_none = |&id: &usize| graph.objects[id].change.after().get(ATTRIBUTE).is_empty();
    reader.read.block.contains("service_account")
        && (accounts.is_empty() && graph.plan.errored || accounts.iter().any(has_none))
}

fn advice(summary: String, account: &str) -> Advice {
    let fix = "Create the token secret explicitly beside the account, and read `data[\"token\"]` from that resource.";
    Advice::new(summary, fix)
        .with_hcl(EXAMPLE.replace(ACCOUNT, pasteable(account).unwrap_or(ACCOUNT)))
}

fn recognise<'p>(
    context: &RuleContext<'_, 'p>,
    diagnostic: &ParsedDiagnostic<'p>,
) -> Option<Advice> {
    let graph = context.graph;
    let has_no_name =
        diagnostic.says(&["rfc 1123", "name may not be empty", "secrets \"\" not found"]);
    let is_secret_read = diagnostic.is_data_source()
        && diagnostic.resource_type().is_some_and(|name| name.starts_with("kubernetes_secret"));
    let reader =
        diagnostic.block.and_then(|(scope, block)| in_block(graph, scope, block, ATTRIBUTE).next());
    let is_sure = has_no_name && (reader.is_some() || diagnostic.mentions(ATTRIBUTE))
        || diagnostic.says(&["waiting for default secret"]);
    let is_likely =
        diagnostic.block.is_none() && is_secret_read && diagnostic.says(&["name may not be empty"])
            || diagnostic.mentions("data.kubernetes_secret")
                && diagnostic.mentions(" is null")
                && !check(context).is_empty();
    let hedge = if is_sure { "It relies" } else { "It probably relies" };
    let summary = format!(
        "{} got no secret. {hedge} on a service account's default secret, which Kubernetes has not made since 1.24.",
        diagnostic.subject("The run")
    );
    (is_sure || is_likely)
        .then(|| advice(summary, reader.map_or(ACCOUNT, |reader| reader.read.block)))
}
