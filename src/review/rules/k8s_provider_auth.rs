//! How a provider signs in to a cluster.

use super::facts::connections::{Connection, connections};
use super::{Advice, Hit, ParsedDiagnostic, Reads, Rule, RuleContext};
use crate::plan::{Action, Flow, Json, PROVIDER, Target};
use crate::review::prose::code;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "k8s-provider-auth",
    title: "A Kubernetes or Helm provider has credentials that cannot work or will expire",
    risk: Risk::Medium,
    explanation: &[
        "A client certificate needs its key. A token written into the provider block expires, and everybody who can read the code or a saved plan has it until then. \
         A kubeconfig, an `exec` plugin and the empty block of a run inside the cluster are all fine.",
        "In a failed run, this rule also explains a certificate authority that does not match (x509), a missing `exec` plugin, rejected credentials, and a request that RBAC forbids.",
    ],
    fix: "Get short-lived credentials from an `exec` plugin or a kubeconfig, or set both `client_certificate` and `client_key`.",
    example: Some((
        Language::Hcl,
        "exec {\n  api_version = \"client.authentication.k8s.io/v1beta1\"\n  command     = \"gke-gcloud-auth-plugin\"\n}",
    )),
    reads: &[Reads::names(
        PROVIDER,
        &["token", "password", "config_path", "config_paths", PAIR[0], PAIR[1]],
    )],
    check,
    recognise: Some(recognise),
};

const PAIR: [&str; 2] = ["client_certificate", "client_key"];
const PAIR_FIX: &str = "Set both `client_certificate` and `client_key`, or use a kubeconfig or an `exec` plugin in their place.";

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    connections(context).filter_map(|connection| hit(context, &connection)).collect()
}

fn hit<'p>(context: &RuleContext<'_, 'p>, connection: &Connection<'p>) -> Option<Hit> {
    let settings = connection.settings;
    let literal = |name: &str| {
        let own =
            settings.part(name).and_then(|part| part.constant.as_ref()).map(|value| value.view());
        own.or_else(|| {
            Some(settings.constant.as_ref()?.view().get(name)).filter(|value| !value.is_null())
        })
    };
    let is_set =
        |name: &str| literal(name).map_or_else(|| settings.part(name).is_some(), Json::is_set);
    let at = |advice, fact| {
        Hit::at(connection.address(), connection.provider.location.clone(), advice)
            .with_id_facts([fact])
    };

    let has_kubeconfig = is_set("config_path") || is_set("config_paths");
    let is_half =
        is_set(PAIR[0]) != is_set(PAIR[1]) && !has_kubeconfig && connection.shows_every_setting();
    let written = ["token", "password"].into_iter().find(|name| {
        literal(name).is_some_and(Json::is_set) || is_literal_local(context, connection, name)
    });
    if !is_half && written.is_none() {
        return None;
    }
    let is_unreached = connection.is_unreached(context);
    if !is_unreached && connection.objects(context).all(|it| it.action() == Action::NoOp) {
        return None;
    }
    // A provider that has refreshed an object gets the other half from its environment.
    if is_half
        && (is_unreached
            || connection.objects(context).all(|object| object.change.before().is_null()))
    {
        let [present, missing] = if is_set(PAIR[0]) { PAIR } else { [PAIR[1], PAIR[0]] };
        let summary = format!(
            "This provider has {} but no {}, so it cannot sign in to the cluster.",
            code(present),
            code(missing)
        );
        return Some(Hit {
            stops_plan: is_unreached,
            ..at(Advice::new(summary, PAIR_FIX), missing)
        });
    }
    let advice = Advice::new(
        format!(
            "This provider's {} is written into the configuration. Runs fail once it expires, and until then everybody who can read the code has it.",
            code(written?)
        ),
        "Revoke it, and get short-lived credentials from an `exec` plugin or a kubeconfig.",
    );
    Some(at(advice, written?))
}

/// Of a local's literal, redaction leaves only the fact that it was one.
fn is_literal_local(
    context: &RuleContext<'_, '_>,
    connection: &Connection<'_>,
    setting: &str,
) -> bool {
    let module = context.graph.scopes[connection.scope].module;
    let references = connection.settings.part(setting).map(|part| &part.references[..]);
    let (Some(module), Some([only])) = (module, references) else { return false };
    let Target::Local(name) = only.target() else { return false };
    only.flow == Flow::Identity
        && module.locals.get(name).is_some_and(|it| it.expression.constant.is_some())
}

/// Phrases of an error, what they mean, and the fix.
const ERRORS: [(&[&str], &str, &str); 5] = [
    (
        &[
            "client-key-data or client-key must be specified",
            "private key does not match public key",
            "failed to find any pem data in key",
        ],
        "The provider has a client certificate without the key that belongs to it.",
        PAIR_FIX,
    ),
    (
        &["x509: certificate has expired"],
        "The cluster's certificate has expired, or the runner's clock is wrong.",
        "Renew the cluster's certificates, and update `cluster_ca_certificate` if the authority changed.",
    ),
    (
        &["x509:", "unable to load root certificates"],
        "The cluster's certificate does not match the provider's `cluster_ca_certificate` or its `host`.",
        "Take `host` and `cluster_ca_certificate` from the same cluster, and pass the certificate through `base64decode` where the cloud gives it encoded. Do not set `insecure`.",
    ),
    (
        &["exec: executable", "exec plugin", "exec: fork/exec", "getting credentials: exec"],
        "The provider's `exec` plugin, which fetches its credentials, is missing or failed where Terraform runs.",
        "Install the plugin (such as `gke-gcloud-auth-plugin`, `aws` or `kubelogin`) on the runner's `PATH`, and check that it runs there with the same arguments and `api_version`.",
    ),
    (
        &[
            "unauthorized",
            "asked for the client to provide credentials",
            "user \"system:anonymous\"",
        ],
        "The cluster did not accept the provider's credentials. A token may have expired between the plan and the apply.",
        "Get credentials from an `exec` plugin, which fetches a fresh token for each run, and check that the cluster knows that identity.",
    ),
];

fn recognise(_: &RuleContext<'_, '_>, diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    // A chart repository, a registry or a webhook can have the same errors, with other fixes.
    let is_elsewhere = diagnostic.says(&[
        "chart repository",
        "download chart",
        "locate chart",
        "locating chart",
        "oci registry",
        "failed calling webhook",
        "pull image",
    ]);
    if !diagnostic.is_from_kubernetes() || is_elsewhere {
        return None;
    }
    if diagnostic.lacks_cluster_address() {
        return Some(Advice::new(
            "The provider has no connection settings and is not inside a cluster, so it fell back to `localhost`. It does not read `~/.kube/config` or `KUBECONFIG` by itself.",
            "Set `config_path` or `KUBE_CONFIG_PATH`, or give it `host`, `cluster_ca_certificate` and an `exec` plugin.",
        ));
    }
    let known = ERRORS.iter().find(|(phrases, ..)| diagnostic.says(phrases));
    known.map(|(_, summary, fix)| Advice::new(*summary, *fix)).or_else(|| forbidden(diagnostic))
}

/// Reads `cannot create resource "jobs" in API group "batch" in the namespace "shop"`.
fn forbidden(diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    const VERBS: [&str; 8] =
        ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];
    let text = diagnostic.text.split_once("is forbidden: user ")?.1;
    // Only what has the form of a Kubernetes name leaves the log.
    let name_after = |lead: &str| {
        let name = text.split_once(lead)?.1.split('"').next()?;
        let is_name = name.len() <= 63
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-./".contains(&byte));
        is_name.then_some(name)
    };
    let advice = Advice::new(
        format!(
            "The provider signed in, but RBAC forbids its request for {}.",
            diagnostic.subject("an object")
        ),
        "Bind a role that allows it to Terraform's identity, which must also hold every permission that it grants. Check with the same credentials, or add `--as USER`.",
    );
    let verb = VERBS.into_iter().find(|verb| text.contains(&format!("cannot {verb} resource")));
    let Some((verb, resource)) = verb.zip(name_after(" resource \"")) else {
        return Some(advice.with_command(&["kubectl", "auth", "can-i", "--list"]));
    };
    let (resource, subresource) =
        resource.split_once('/').map_or((resource, None), |(whole, part)| (whole, Some(part)));
    let resource = name_after("api group \"")
        .map_or_else(|| resource.into(), |group| format!("{resource}.{group}"));
    let mut words = vec!["kubectl", "auth", "can-i", verb, &resource];
    words.extend(subresource.into_iter().flat_map(|part| ["--subresource", part]));
    words.extend(
        name_after("in the namespace \"")
            .map_or(vec!["--all-namespaces"], |name| vec!["--namespace", name]),
    );
    Some(advice.with_command(&words))
}
