//! Lookups that run before their object exists.

use foldhash::{HashMap, HashSet};

use super::facts::connections::PROVIDERS;
use super::facts::{same_provider, unversioned};
use super::{Advice, Hit, Rule, Survey, Symptom};
use crate::plan::{Action, Block, Flow, Json, Path, Target};
use crate::review::Risk;
use crate::review::catalogue;
use crate::review::graph::{Graph, Object, ScopeId};
use crate::review::prose::code;

pub(super) const RULE: Rule = Rule {
    id: "read-of-pending-object",
    title: "A data source reads an object that this configuration has yet to create",
    risk: Risk::Medium,
    explanation: &[
        "A data source whose arguments are known is read while planning, before anything is created. \
         Most providers then fail with \"not found\". Some return an empty object, and its empty values flow on into the plan.",
        "`depends_on` postpones the read in a normal plan, but not in `terraform refresh` or `plan -refresh-only`, which create nothing. \
         A pipeline that refreshes first therefore fails in every new environment.",
    ],
    fix: "Use the resource's own attributes in place of the data source, and drop a `refresh` step that runs before the first apply.",
    example: None,
    check,
    recognise: Some(recognise),
};

fn check<'p>(survey: &Survey<'_, 'p>) -> Vec<Hit> {
    let graph = survey.graph;
    let lookups: Vec<_> =
        graph.objects.iter().filter(|object| object.is_data() && object.remains()).collect();
    let failed: Vec<_> =
        survey.unreached().filter(|(_, block)| block.address.starts_with("data.")).collect();
    let types = lookups
        .iter()
        .map(|object| &object.change.resource_type)
        .chain(failed.iter().map(|(_, block)| &block.resource_type));
    let types: HashSet<_> = types.map(|name| unversioned(name)).collect();

    let (mut new, mut existing) = (HashMap::<_, Vec<_>>::default(), HashSet::default());
    for &object in &survey.pending {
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
    let maker =
        |resource_type: &'p str, block: Option<&Block>, value: &dyn Fn(&str) -> Json<'p>| {
            let identity = &catalogue::lookup(resource_type)?.identity;
            let candidates =
                new.get(&(unversioned(resource_type), value(identity.first()?).as_str()?))?;
            candidates.iter().copied().find(|object| {
                let agrees = |attribute: &str| {
                    let (own, other) = (value(attribute), object.change.after().dotted(attribute));
                    own.is_empty() || other.is_empty() || own == other
                };
                identity.iter().all(|attribute| agrees(attribute))
                    && agrees("region")
                    && same_provider(block, object.block)
            })
        };

    let read = lookups.iter().filter_map(|lookup| {
        let change = lookup.change;
        let maker = maker(&change.resource_type, lookup.block, &|attribute| {
            change.after().dotted(attribute)
        })?;
        let is_early = change.action != Action::Read
            || lookup.block.is_some_and(|block| is_unordered(graph, lookup.scope, block, maker));
        is_early.then(|| Hit::on(lookup, "", advice(maker)).because([maker.address()]))
    });
    let stopped = failed.into_iter().filter_map(|(scope, block)| {
        let maker = maker(&block.resource_type, Some(block), &|attribute| {
            configured(graph, scope, block, attribute)
        })?;
        let address = graph.scopes[scope].absolute(&block.address);
        let hit = Hit::at(address, block.location(""), advice(maker)).because([maker.address()]);
        (!waits_for(graph, scope, block, maker)).then_some(Hit { stops_plan: true, ..hit })
    });
    read.chain(stopped).collect()
}

fn waits_for<'p>(graph: &Graph<'p>, scope: ScopeId, block: &'p Block, maker: &Object<'p>) -> bool {
    let home = graph.scopes[maker.scope].template;
    graph
        .upstream_of_block(scope, block)
        .iter()
        .any(|up| up.scope == home && up.block == maker.local_block())
}

/// A read that is postponed for another reason still races the create. Only the source can tell.
fn is_unordered<'p>(
    graph: &Graph<'p>,
    scope: ScopeId,
    block: &'p Block,
    maker: &Object<'p>,
) -> bool {
    graph.enclosing(scope).all(|scope| graph.scopes[scope].has_source())
        && !waits_for(graph, scope, block, maker)
}

/// An argument's value where the configuration spells it out, in place or in one variable.
fn configured<'p>(
    graph: &Graph<'p>,
    scope: ScopeId,
    block: &'p Block,
    attribute: &str,
) -> Json<'p> {
    let Some(expression) = block.arguments.dotted(attribute) else { return Json::NULL };
    if let Some(constant) = &expression.constant {
        return constant.view();
    }
    let is_passed = |flow| flow == Flow::Passes || !graph.scopes[scope].has_source();
    match &expression.references[..] {
        [only] if matches!(only.target(), Target::Variable(_)) && is_passed(only.flow) => {
            let inputs = graph.sources_of(scope, block, &Path::dotted(attribute)).inputs;
            inputs.iter().find_map(|input| input.value).unwrap_or(Json::NULL)
        }
        _ => Json::NULL,
    }
}

fn advice(maker: &Object<'_>) -> Advice {
    let (noun, address) = (maker.kind.map_or("object", |kind| &kind.noun), code(maker.address()));
    Advice::new(
        format!(
            "This looks up the {noun} that {address} has yet to create, and does not wait for it. The read fails, or returns empty values that flow on into the plan."
        ),
        format!("Remove the data source and use the attributes of {address}."),
    )
}

fn recognise<'p>(survey: &Survey<'_, 'p>, symptom: &Symptom<'p>) -> Option<Advice> {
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
    let is_lookup = symptom.is_lookup()
        || symptom.address.is_none() && symptom.says(&["unable to fetch service account"]);
    if !is_lookup || !symptom.says(&MISSING) || symptom.says(&["executable"]) {
        return None;
    }
    let lookup = symptom.subject("A data source");
    let Some((scope, block)) = symptom.block else {
        // Without the configuration, only Kubernetes makes this the likely story.
        let is_likely = symptom.provider().is_none_or(|name| PROVIDERS.contains(&name));
        let summary = format!(
            "{lookup} looked up an object that does not exist. If this configuration creates it, the lookup ran too early; the source would tell."
        );
        return is_likely.then(|| Advice::new(summary, RULE.fix));
    };
    let graph = survey.graph;
    let (home, maker) =
        survey.blocks().find(|&(home, other)| may_create(graph, (home, other), (scope, block)))?;
    let maker = code(&graph.scopes[home].absolute(&maker.address));
    let when = if block.depends_on.is_empty() {
        "before it was created"
    } else {
        "before it was created, as a refresh does in spite of `depends_on`"
    };
    Some(Advice::new(
        format!("{lookup} found nothing. It seems to have looked up the object of {maker} {when}."),
        format!(
            "Remove the data source and use the attributes of {maker}. Drop any `refresh` step that runs before the first apply."
        ),
    ))
}

/// Whether a resource block has a lookup's type, and nothing shows it to have another name.
fn may_create<'p>(
    graph: &Graph<'p>,
    resource: (ScopeId, &'p Block),
    lookup: (ScopeId, &'p Block),
) -> bool {
    let agrees = |attribute: &String| {
        let [own, other] =
            [resource, lookup].map(|(scope, block)| configured(graph, scope, block, attribute));
        own.is_null() || other.is_null() || own == other
    };
    !resource.1.address.starts_with("data.")
        && unversioned(&resource.1.resource_type) == unversioned(&lookup.1.resource_type)
        && same_provider(Some(resource.1), Some(lookup.1))
        && catalogue::lookup(&resource.1.resource_type)
            .is_none_or(|kind| kind.identity.iter().all(agrees))
}
