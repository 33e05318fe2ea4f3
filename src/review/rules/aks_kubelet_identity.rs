//! The identity that an AKS cluster with a service principal lacks.

use super::facts::readers::{Reader, in_block, readers};
use super::{Advice, Hit, ParsedDiagnostic, Reads, Rule, RuleContext};
use crate::plan::{Action, Json, Path, Step};
use crate::review::graph::Object;
use crate::review::prose::code;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "aks-kubelet-identity",
    title: "`kubelet_identity[0]` is read from an AKS cluster that uses a service principal",
    risk: Risk::Medium,
    explanation: &[
        "Only a cluster with a managed identity has a kubelet identity. With a `service_principal` block the list is empty, and indexing it fails with \"Invalid index\". \
         For a new cluster the list is still unknown, so the first plan passes and the apply fails once the cluster exists.",
    ],
    fix: "Use an `identity` block, or grant the role to the service principal's object id. \
          After switching an existing cluster, apply it alone with `-target`: until then its list stays empty and the index still fails.",
    example: Some((Language::Hcl, IDENTITY)),
    reads: &[Reads::names(CLUSTER, &["name", ATTRIBUTE, "service_principal.0.client_id"])],
    check,
    recognise: Some(recognise),
};

const CLUSTER: &str = "azurerm_kubernetes_cluster";
const ATTRIBUTE: &str = "kubelet_identity";
const IDENTITY: &str = "identity {\n  type = \"SystemAssigned\"\n}";
const CHOICE: &str = "Replace the cluster's `service_principal` block with an `identity` block, or grant the role to the service principal's object id (not its client id).";

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    if !context.of_type(CLUSTER).iter().any(|cluster| has_none(cluster)) {
        return Vec::new();
    }
    let hit = |reader: Reader<'p>| {
        let cluster = indexed_cluster(context, &reader)?;
        let (name, is_new) = (code(cluster.address()), cluster.action().creates());
        let advice = if is_new {
            let summary = format!(
                "This indexes `kubelet_identity` of {name}, which uses a service principal and so has none. The list is unknown for now, so the plan passes and the apply fails once the cluster exists."
            );
            Advice::new(summary, CHOICE).with_hcl(IDENTITY.to_owned())
        } else if uses_principal(cluster.change.after()) {
            existing(
                format!(
                    "This indexes `kubelet_identity` of {name}, which uses a service principal, so the list is empty and the index fails."
                ),
                cluster.address(),
            )
        } else {
            let summary = format!(
                "This indexes `kubelet_identity` of {name}, which stays empty until its switch from a service principal is applied."
            );
            Advice {
                fix: "Apply the cluster alone, then plan again.".into(),
                ..existing(summary, cluster.address())
            }
        };
        Some(Hit {
            stops_plan: !is_new,
            ..Hit::at(reader.address, reader.location, advice).with_id_facts([cluster.address()])
        })
    };
    let found = readers(context, ATTRIBUTE, |reader| indexed_cluster(context, reader).is_some());
    found.into_iter().filter_map(hit).collect()
}

fn uses_principal(cluster: Json<'_>) -> bool {
    // Azure reports a managed identity as a service principal named `msi`.
    let principal = cluster.get("service_principal");
    !principal.is_empty() && principal.dotted("0.client_id").text() != "msi"
}

fn has_none(cluster: &Object<'_>) -> bool {
    let change = cluster.change;
    let stays_as_it_was = !change.is_unknown(&Path::dotted(ATTRIBUTE));
    change.after().get(ATTRIBUTE).is_empty()
        && (uses_principal(change.after()) || stays_as_it_was && uses_principal(change.before()))
}

fn is_index(reader: &Reader<'_>) -> bool {
    let mut after =
        reader.read.path.iter().skip_while(|step| step.as_key() != Some(ATTRIBUTE)).skip(1);
    match after.next() {
        Some(step) => matches!(step, Step::Index(_)),
        // Plan JSON does not carry an index back through a module's output.
        None => reader
            .expression
            .all_references()
            .any(|used| used.text().starts_with("module.") && used.text().contains("[0].")),
    }
}

fn indexed_cluster<'g, 'p>(
    context: &RuleContext<'g, 'p>,
    reader: &Reader<'p>,
) -> Option<&'g Object<'p>> {
    let graph = context.graph;
    let read = graph.objects_read(&reader.read).0.into_iter().map(|id| &graph.objects[id]);
    // A deferred read has no values yet, so the cluster of that name stands for it.
    let mut clusters = read.filter_map(|object| match object.action() {
        Action::Read => {
            let name = object.change.after().get("name");
            let mut all = context.of_type(CLUSTER).iter().copied();
            all.find(|cluster| {
                !cluster.is_data() && !name.is_null() && cluster.change.after().get("name") == name
            })
        }
        _ => Some(object),
    });
    clusters.find(|cluster| has_none(cluster)).filter(|_| is_index(reader))
}

fn existing(summary: String, cluster: &str) -> Advice {
    let fix = format!(
        "{CHOICE} After a switch, apply the cluster alone first, or the index still fails."
    );
    Advice::new(summary, fix).with_command(&["terraform", "apply", "-target", cluster])
}

fn recognise<'p>(
    context: &RuleContext<'_, 'p>,
    diagnostic: &ParsedDiagnostic<'p>,
) -> Option<Advice> {
    if !diagnostic.says(&["invalid index"]) {
        return None;
    }
    let graph = context.graph;
    let reader = diagnostic
        .block
        .and_then(|(scope, block)| in_block(graph, scope, block, ATTRIBUTE).find(is_index));
    // The block may have another index that fails, on another line.
    let is_its_line = reader.as_ref().is_some_and(|reader| {
        reader.location.is_some() && reader.location == diagnostic.error.location
    });
    (diagnostic.mentions("kubelet_identity is empty") || is_its_line && diagnostic.mentions(" is empty")).then(|| {
        let cluster = reader.map(|reader| graph.scopes[reader.read.scope].absolute(reader.read.block));
        let summary = format!("{} indexes an empty `kubelet_identity`. An AKS cluster has none while it uses a service principal.", diagnostic.subject("An expression"));
        existing(summary, cluster.as_deref().unwrap_or("CLUSTER"))
    })
}
