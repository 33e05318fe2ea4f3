//! Data sources that are read before their object exists.

use foldhash::{HashMap, HashSet};

use super::facts::arguments::{are_written_alike, spelt_out, traced};
use super::facts::blocks::{is_data_source, same_provider, waits_for};
use super::facts::kubernetes::{PROVIDERS, unversioned};
use super::facts::noun;
use super::{Advice, Hit, ParsedDiagnostic, Rule, RuleContext};
use crate::plan::{Action, Block, Json, Target};
use crate::review::Risk;
use crate::review::catalogue;
use crate::review::graph::{Graph, ModuleId, Object};
use crate::review::prose::code;

pub(super) const RULE: Rule = Rule {
    id: "read-of-pending-object",
    title: "A data source reads an object that this configuration has yet to create",
    risk: Risk::Medium,
    explanation: &[
        "A data source whose arguments are known is read while planning, before anything is created. \
         Most providers then fail with \"not found\". Some return an empty object, and its empty values flow on into the plan.",
        "`depends_on` defers the read in a normal plan, but not in `terraform refresh` or `plan -refresh-only`, which create nothing. \
         A pipeline that refreshes first therefore fails in every new environment.",
    ],
    fix: "Use the resource's own attributes in place of the data source, and drop a `refresh` step that runs before the first apply.",
    example: None,
    reads: &[],
    check,
    recognise: Some(recognise),
};

fn check<'p>(context: &RuleContext<'_, 'p>) -> Vec<Hit> {
    let graph = context.graph;
    if context.created().next().is_none() {
        return Vec::new();
    }
    let data_sources: Vec<_> =
        graph.objects.iter().filter(|it| it.is_data() && it.remains()).collect();
    let failed: Vec<_> =
        context.unreached().filter(|(_, block)| is_data_source(&block.address)).collect();
    let types = data_sources
        .iter()
        .map(|object| &object.change.resource_type)
        .chain(failed.iter().map(|(_, block)| &block.resource_type));
    let types: HashSet<_> = types.map(|name| unversioned(name)).collect();

    let (mut new, mut existing) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
    for &object in &context.changing {
        let family = unversioned(&object.change.resource_type);
        let Some(name) =
            object.kind.filter(|_| types.contains(family)).and_then(|kind| kind.identity.first())
        else {
            continue;
        };
        let key = |value: Json<'p>| value.dotted(name).as_str().map(|name| (family, name));
        existing.extend(key(object.change.before()));
        if let Some(key) = key(object.change.after()).filter(|_| object.action().creates()) {
            new.entry(key).or_default().push(object);
        }
    }
    new.retain(|key, _| !existing.contains(key));
    if new.is_empty() {
        return Vec::new();
    }
    let read = data_sources.iter().filter_map(|data_source| {
        let (change, values) = (data_source.change, data_source.change.after());
        let name = values.dotted(identity(&change.resource_type).first()?).as_str()?;
        let mut namesakes = new.get(&(unversioned(&change.resource_type), name))?.iter();
        let producer =
            namesakes.find(|it| is_same(it, data_source.block, |name| values.dotted(name)))?;
        // A read that is deferred for another reason races the create. Only the source can tell.
        let races = |block| {
            graph.enclosing(data_source.scope).all(|scope| graph.scopes[scope].has_source())
                && !waits_for(graph, data_source.scope, block, producer)
        };
        (change.action != Action::Read || data_source.block.is_some_and(races))
            .then(|| Hit::on(data_source, "", advice(producer)).with_id_facts([producer.address()]))
    });
    let stopped = failed.into_iter().filter_map(|(scope, block)| {
        let (family, name) =
            (unversioned(&block.resource_type), identity(&block.resource_type).first()?);
        let traced = traced(graph, scope, block, name).as_str();
        let namesakes =
            traced.and_then(|name| new.get(&(family, name))).into_iter().flatten().copied();
        let siblings = context.of_type(&block.resource_type).iter().copied().filter(|it| {
            it.scope == scope
                && it.action() == Action::Create
                && it.block.is_some_and(|other| are_written_alike(block, other, name))
        });
        let value = |attribute: &str| spelt_out(graph, scope, block, attribute);
        let producer = namesakes.chain(siblings).find(|it| is_same(it, Some(block), value))?;
        let address = graph.scopes[scope].absolute(&block.address);
        let hit = Hit::at(address, block.location(""), advice(producer))
            .with_id_facts([producer.address()]);
        (!is_deferred(graph, scope, block, producer)).then_some(Hit { stops_plan: true, ..hit })
    });
    read.chain(stopped).collect()
}

fn identity(resource_type: &str) -> &'static [String] {
    catalogue::lookup(resource_type).map_or(&[], |kind| &kind.identity)
}

/// Whether nothing that is known of a data source tells its object from the new one.
fn is_same<'p>(
    new: &Object<'p>,
    data_source: Option<&Block>,
    value: impl Fn(&str) -> Json<'p>,
) -> bool {
    let attributes = identity(&new.change.resource_type).iter().map(String::as_str);
    let agrees = |attribute| {
        let (own, other) = (value(attribute), new.change.after().dotted(attribute));
        own.is_empty() || other.is_empty() || own == other
    };
    same_provider(data_source, new.block) && attributes.chain(["region"]).all(agrees)
}

/// A known value that comes through a local, a variable or an output defers nothing.
fn is_deferred<'p>(
    graph: &Graph<'p>,
    scope: ModuleId,
    block: &'p Block,
    producer: &Object<'p>,
) -> bool {
    let mut calls = graph.enclosing(scope).filter_map(|scope| graph.scopes[scope].call);
    let is_explicit = !block.depends_on.is_empty() || calls.any(|call| !call.depends_on.is_empty());
    let is_direct =
        block.arguments.all_references().any(|it| matches!(it.target(), Target::Block(_)));
    (is_explicit || is_direct) && waits_for(graph, scope, block, producer)
}

fn advice(producer: &Object<'_>) -> Advice {
    let (noun, address) = (noun(producer), code(producer.address()));
    Advice::new(
        format!(
            "This looks up the {noun} that {address} has yet to create, and does not wait for it. The read fails, or returns empty values that flow on into the plan."
        ),
        format!("Remove the data source and use the attributes of {address}."),
    )
}

fn recognise<'p>(
    context: &RuleContext<'_, 'p>,
    diagnostic: &ParsedDiagnostic<'p>,
) -> Option<Advice> {
    const MISSING: [&str; 9] = [
        "not found",
        "notfound",
        "no matching",
        "couldn't find",
        "could not find",
        "does not exist",
        "empty result",
        "returned no results",
        "nosuch",
    ];
    let is_read = diagnostic.is_data_source()
        || diagnostic.address.is_none() && diagnostic.says(&["unable to fetch service account"]);
    if !is_read || !diagnostic.says(&MISSING) || diagnostic.says(&["executable"]) {
        return None;
    }
    let data_source = diagnostic.subject("A data source");
    let Some((scope, block)) = diagnostic.block else {
        // Without the configuration, only Kubernetes makes this the likely explanation.
        let is_likely = diagnostic.provider().is_none_or(|name| PROVIDERS.contains(&name));
        let summary = format!(
            "{data_source} looked up an object that does not exist. If this configuration creates it, it was read too early; the source would tell."
        );
        return is_likely.then(|| Advice::new(summary, RULE.fix));
    };
    let graph = context.graph;
    let (home, producer) =
        context.blocks().find(|&(home, other)| may_create(graph, (home, other), (scope, block)))?;
    let producer = code(&graph.scopes[home].absolute(&producer.address));
    let when = if block.depends_on.is_empty() {
        "before it was created"
    } else {
        "before it was created, as a refresh does in spite of `depends_on`"
    };
    Some(Advice::new(
        format!(
            "{data_source} found nothing. It seems to have looked up the object of {producer} {when}."
        ),
        format!(
            "Remove the data source and use the attributes of {producer}. Drop any `refresh` step that runs before the first apply."
        ),
    ))
}

/// Whether a resource block has a data source's type, and nothing shows it to have another name.
fn may_create<'p>(
    graph: &Graph<'p>,
    resource: (ModuleId, &'p Block),
    data_source: (ModuleId, &'p Block),
) -> bool {
    let agrees = |attribute: &String| {
        let [own, other] =
            [resource, data_source].map(|(scope, block)| spelt_out(graph, scope, block, attribute));
        own.is_null() || other.is_null() || own == other
    };
    !is_data_source(&resource.1.address)
        && unversioned(&resource.1.resource_type) == unversioned(&data_source.1.resource_type)
        && same_provider(Some(resource.1), Some(data_source.1))
        && identity(&resource.1.resource_type).iter().all(agrees)
}
