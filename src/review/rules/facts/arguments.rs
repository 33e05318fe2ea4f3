//! The values of a block that a failed run never evaluated.

use crate::plan::{Block, Flow, Json, Path, Reference, Target};
use crate::review::graph::{Graph, ScopeId};

/// An argument's value, where it is written in place or is a variable whose value is.
pub fn spelt_out<'p>(
    graph: &Graph<'p>,
    scope: ScopeId,
    block: &'p Block,
    attribute: &str,
) -> Json<'p> {
    let Some(expression) = block.arguments.dotted(attribute) else { return Json::NULL };
    match (&expression.constant, &expression.references[..]) {
        (Some(constant), _) => constant.view(),
        (_, [only])
            if only.flow == Flow::Passes && matches!(only.target(), Target::Variable(_)) =>
        {
            let inputs = graph.sources_of(scope, block, &Path::dotted(attribute)).inputs;
            inputs.first().and_then(|input| input.value).unwrap_or(Json::NULL)
        }
        _ => Json::NULL,
    }
}

/// The nearest known value that an argument is made from, which is its own unless it is edited on the way.
pub fn traced<'p>(
    graph: &Graph<'p>,
    scope: ScopeId,
    block: &'p Block,
    attribute: &str,
) -> Json<'p> {
    let sources = graph.sources_of(scope, block, &Path::dotted(attribute));
    let read = sources.reads.iter().filter_map(|read| {
        let (objects, _, path) = graph.objects_read(read);
        Some(graph.objects[*objects.first()?].change.after().at(path))
    });
    let inputs = sources.inputs.iter().filter_map(|input| input.value);
    let mut values =
        [spelt_out(graph, scope, block, attribute)].into_iter().chain(read).chain(inputs);
    values.find(|value| !value.is_null()).unwrap_or(Json::NULL)
}

/// Whether two blocks of one module make an argument from the same references.
pub fn are_written_alike(a: &Block, b: &Block, attribute: &str) -> bool {
    let [a, b]: [&[Reference]; 2] =
        [a, b].map(|block| block.arguments.dotted(attribute).map_or(&[][..], |it| &it.references));
    !a.is_empty() && a == b
}
