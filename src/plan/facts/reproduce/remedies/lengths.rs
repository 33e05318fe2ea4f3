//! Finds a list's length in the values of objects that were there before the list grew.

use foldhash::HashSet;

use super::TrialContext;
use super::trial::Candidate;
use crate::config::rewrite::Editor;
use crate::config::syntax::{Expr, Op};
use crate::config::{Argument, Data, Location, World};
use crate::plan::bucket;
use crate::plan::facts::differences::forcing_leaves;
use crate::plan::facts::{Tried, Way};
use crate::plan::graph::{ModuleId, ObjectId};

/// So many calls of `length` are tried in one plan.
const MAX_CALLS: usize = 8;

pub fn remedies(context: &TrialContext<'_, '_, '_>, spared: &HashSet<ObjectId>) -> Vec<Tried> {
    let is_edited = |id: ObjectId| context.reasons(id).iter().any(|it| !it.edits.is_empty());
    let replaced = context
        .graph
        .changes()
        .filter(|(id, it)| it.action().replaces() && !spared.contains(id) && is_edited(*id));
    let blocks = bucket(replaced.map(|(_, it)| (it.change.address.config_address(), it)));
    let definitions =
        blocks.iter().take_while(|_| !context.is_out_of_steps()).filter_map(|(_, objects)| {
            let object = objects[0];
            let arguments = &context.block(object.scope, object.local_block())?.arguments;
            let leaves = forcing_leaves(object).0;
            let forcing = leaves.iter().filter_map(|leaf| arguments.get(leaf.path.attribute()));
            Some(context.definitions_behind(object.scope, forcing)).filter(|it| !it.is_sensitive)
        });
    let own = definitions.flat_map(|it| it.definitions).filter(|it| context.is_editable(it.0));
    let mut seen = HashSet::default();
    let calls = own.flat_map(|(scope, definition)| {
        let is_length = |it: &&Expr| matches!(&it.op, Op::Call { name, .. } if name == "length");
        definition.value.walk().filter(is_length).map(move |call| (scope, definition, call))
    });
    let grown = calls
        .filter(|(_, definition, call)| seen.insert((&definition.file, call.line, *call)))
        .filter_map(|(scope, definition, call)| candidate(context, scope, definition, call));
    let tried = grown.take(MAX_CALLS).filter_map(|candidate| context.trial(candidate));
    // New items may then get the values of old ones, which no plan shows, so the edit is only described.
    tried.filter(|it| !it.spares.is_empty()).map(|it| Tried { patch: Vec::new(), ..it }).collect()
}

/// The old length in place of the call, if the list has grown.
fn candidate(
    context: &TrialContext<'_, '_, '_>,
    scope: ModuleId,
    definition: &Argument,
    call: &Expr,
) -> Option<Candidate> {
    let length = |world: &World| -> Option<usize> {
        match context
            .reproducer
            .world(world)
            .evaluate_in(&context.graph.scopes[scope].path, call)
            .data
        {
            Data::Number(number) => number.to_string().parse().ok(),
            _ => None,
        }
    };
    let old = length(&World::BASE).filter(|&old| length(&World::HEAD) > Some(old))?;
    let (file, mut editor) = (context.file(scope, &definition.file)?, Editor::default());
    for tokens in file.calls_on(call.line, "length") {
        if crate::config::syntax::parse_expression(file.source(&tokens)).as_ref() == Some(call) {
            editor.replace(&file, &tokens, old.to_string());
        }
    }
    let place = Location { file: file.path.clone(), line: call.line };
    Some(Candidate::new(Way::KeepLength { place, old }, editor, false))
}
