//! The values of blocks that a failed run never evaluated, as far as the configuration tells.

use foldhash::{HashMap, HashSet};

use super::graph::{Graph, Input, ModuleId};
use super::redact::is_secret_name;
use super::wanted::Wishes;
use super::{Argument, Arguments, Block, Flow, Json, JsonBuf, Path, Plan, Target};

/// Looks up the arguments that are asked for, while the variables and constants are still there.
pub(super) fn resolve(plan: &Plan, wishes: &Wishes) -> Arguments {
    let graph = Graph::new(plan, |_| None);
    let mut new_values: HashMap<&str, HashSet<_>> = HashMap::default();
    let mut all = Arguments::new();
    for (id, scope) in graph.scopes.iter().enumerate() {
        for block in scope.module.into_iter().flat_map(|module| &module.blocks) {
            for &attribute in &wishes.of(block.type_name()).arguments {
                let (own, is_secret) =
                    spelt_out(&graph, id, block, attribute).unwrap_or((Json::NULL, false));
                let new = new_values.entry(attribute).or_insert_with(|| {
                    let created = plan.changes.iter().filter(|change| change.action.creates());
                    created.filter_map(|change| change.after().dotted(attribute).as_str()).collect()
                });
                let traced = block
                    .address
                    .starts_with("data.")
                    .then(|| traced(&graph, id, block, attribute, own));
                let traced =
                    traced.filter(|value| value.as_str().is_some_and(|name| new.contains(&name)));
                let [spelt_out, traced] = [own, traced.unwrap_or(Json::NULL)].map(|value| {
                    if value.is_collection() { JsonBuf::default() } else { value.into() }
                });
                if !spelt_out.is_null() || !traced.is_null() {
                    let arguments = all.entry(scope.absolute(&block.address)).or_default();
                    arguments.insert(attribute.into(), Argument { spelt_out, traced, is_secret });
                }
            }
        }
    }
    all
}

/// The value, and whether it is a secret.
fn spelt_out<'p>(
    graph: &Graph<'p>,
    scope: ModuleId,
    block: &'p Block,
    attribute: &str,
) -> Option<(Json<'p>, bool)> {
    let expression = block.arguments.dotted(attribute)?;
    let is_secret = |input: &Input<'_>| {
        let Target::Variable(name) = input.target else { return false };
        let declared =
            graph.scopes[input.scope].module.and_then(|module| module.variables.get(name));
        is_secret_name(name) || declared.is_some_and(|variable| variable.sensitive)
    };
    match (&expression.constant, &expression.references[..]) {
        (Some(constant), _) => Some((constant.view(), expression.is_from_source)),
        (_, [only])
            if only.flow == Flow::Identity && matches!(only.target(), Target::Variable(_)) =>
        {
            let inputs = graph.sources_of(scope, block, &Path::dotted(attribute)).inputs;
            Some((inputs.first()?.value?, inputs.iter().any(is_secret)))
        }
        _ => None,
    }
}

/// The nearest known value that an argument is made from, which is its own unless it is edited on the way.
fn traced<'p>(
    graph: &Graph<'p>,
    scope: ModuleId,
    block: &'p Block,
    attribute: &str,
    own: Json<'p>,
) -> Json<'p> {
    let sources = graph.sources_of(scope, block, &Path::dotted(attribute));
    let read = sources.reads.iter().filter_map(|read| {
        let (objects, _, path) = graph.objects_read(read);
        Some(graph.objects[*objects.first()?].change.after().at(path))
    });
    let inputs = sources.inputs.iter().filter_map(|input| input.value);
    [own].into_iter().chain(read).chain(inputs).find(|value| !value.is_null()).unwrap_or(Json::NULL)
}
