//! A provider that needs a cluster which is not there yet.

use super::facts::blocks::is_data_source;
use super::facts::connections::{Connection, connections};
use super::{Advice, Hit, ParsedDiagnostic, Rule, RuleContext};
use crate::plan::Action;
use crate::review::Risk;
use crate::review::catalogue;
use crate::review::graph::{Graph, ModuleId, Object};
use crate::review::prose::code;

pub(super) const RULE: Rule = Rule {
    id: "k8s-provider-unknown",
    title: "A Kubernetes or Helm provider connects to a cluster that is being created or replaced",
    risk: Risk::Medium,
    explanation: &[
        "A provider is configured while planning. The address of a cluster that is about to be created is not known then, so the provider falls back to `localhost`. \
         A first plan usually passes. Once objects in the cluster are in the state, any replacement of the cluster makes the plan fail with a refused connection.",
        "The risk is `high` when the cluster is replaced, since everything in it goes too.",
    ],
    fix: "Keep the cluster and what runs in it in separate configurations. Until then, apply the cluster alone with `-target`, and plan again.",
    example: None,
    reads: &[],
    check,
    recognise: Some(recognise),
};

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    if !context.created().any(is_new_cluster) {
        return Vec::new();
    }
    let graph = context.graph;
    let hit = |connection: Connection<'p>| {
        let is_unreached = connection.is_unreached(context);
        if !is_unreached && connection.objects(context).next().is_none() {
            return None;
        }
        let mut clusters = clusters(graph, &connection)
            .into_iter()
            .flat_map(|(scope, block)| graph.all_instances(scope, block));
        let cluster = clusters
            .find_map(|&id| Some(&graph.objects[id]).filter(|object| is_new_cluster(object)))?;
        let is_replaced = cluster.action().replaces();
        let outcome = if is_replaced {
            "replaces. The new address is not known while planning, so the provider falls back to `localhost` and cannot refresh its objects, which go with the old cluster"
        } else {
            "creates. The address is not known while planning, so anything that needs the cluster before the apply fails, and so will any plan that replaces it"
        };
        let summary = format!(
            "This provider takes its connection from {}, which this plan {outcome}.",
            code(cluster.address())
        );
        let advice = advice(summary, Some(cluster.address()));
        let hit = Hit::at(connection.address(), connection.provider.location.clone(), advice)
            .with_id_facts([cluster.address(), cluster.action().into()])
            .following(cluster)
            .with_risk(if is_replaced { Risk::High } else { RULE.risk });
        Some(Hit { stops_plan: is_replaced && is_unreached, ..hit })
    };
    connections(context).filter_map(hit).collect()
}

fn is_new_cluster(object: &Object<'_>) -> bool {
    object.action().creates() && object.kind.is_some_and(|kind| kind.cluster)
}

fn is_cluster(block: &str) -> bool {
    block.rsplit('.').nth(1).and_then(catalogue::lookup).is_some_and(|kind| kind.cluster)
}

/// The cluster blocks that it reads: directly, or through a data source or a file that waits for them.
fn clusters<'p>(graph: &Graph<'p>, connection: &Connection<'p>) -> Vec<(ModuleId, &'p str)> {
    let mut found = Vec::new();
    for read in graph.sources(connection.scope, &connection.provider.arguments).reads {
        found.push((read.scope, read.block));
        let instances = match read.spread {
            Some(_) => graph.all_instances(read.scope, read.block),
            None => graph.instances(read.scope, read.block),
        };
        let is_cluster_read = is_cluster(read.block) && is_data_source(read.block);
        let waits = !is_cluster(read.block)
            && instances.iter().any(|&id| graph.objects[id].action() != Action::NoOp);
        let block = graph.scopes[read.scope].module.and_then(|module| module.block(read.block));
        if let Some(block) = block.filter(|_| is_cluster_read || waits) {
            found.extend(
                graph.upstream_of_block(read.scope, block).iter().map(|up| (up.scope, up.block)),
            );
        }
    }
    found.retain(|(_, block)| is_cluster(block) && !is_data_source(block));
    found
}

fn advice(summary: String, cluster: Option<&str>) -> Advice {
    let fix = "If a new cluster is meant, apply it alone and plan again. To avoid this in future, move what runs in the cluster to a configuration of its own.";
    Advice::new(summary, fix).with_command(&[
        "terraform",
        "apply",
        "-target",
        cluster.unwrap_or("CLUSTER"),
    ])
}

fn recognise<'p>(
    context: &RuleContext<'_, 'p>,
    diagnostic: &ParsedDiagnostic<'_>,
) -> Option<Advice> {
    if !diagnostic.lacks_cluster_address() {
        return None;
    }
    let graph = context.graph;
    let start = "The provider had no address for its cluster and fell back to `localhost`.";
    let is_at_fault = |connection: &Connection<'p>| {
        diagnostic.block.is_none_or(|(_, block)| connection.serves(context, block))
    };
    let suspects: Vec<_> = connections(context).filter(is_at_fault).collect();
    if let Some((scope, block)) =
        suspects.iter().flat_map(|connection| clusters(graph, connection)).next()
    {
        let cluster = graph.scopes[scope].absolute(block);
        let summary = format!(
            "{start} It takes its connection from {}, whose address is not known while that is being created or replaced.",
            code(&cluster)
        );
        return Some(advice(summary, Some(&cluster)));
    }
    // A provider that reads nothing cannot be waiting for anything: `k8s-provider-auth` explains that.
    let may_wait = |connection: &Connection<'p>| {
        let sources = graph.sources(connection.scope, &connection.provider.arguments);
        !sources.reads.is_empty() || !sources.hidden.is_empty()
    };
    (!context.has_configuration() || suspects.iter().any(may_wait)).then(|| {
        advice(format!("{start} That happens when its connection comes from a cluster that is being created or replaced, or is not set at all."), None)
    })
}
