//! What sets off a `replace_triggered_by`.

use crate::plan::facts::guess::{Guesser, MAX_CHOSEN};
use crate::plan::facts::reproduce::Reproducer;
use crate::plan::facts::subjects::Subjects;
use crate::plan::facts::{Basis, Carries, Evidence, Reason, Subject};
use crate::plan::graph::{Graph, ObjectId};
use crate::plan::{Action, Path, Step, Target};

const ARGUMENT: &str = "replace_triggered_by";

pub fn reasons(
    subjects: &Subjects<'_, '_>,
    guesser: &Guesser<'_, '_>,
    reproducer: Option<&Reproducer<'_, '_>>,
    id: ObjectId,
) -> Vec<Reason> {
    let (graph, object) = (subjects.graph, &subjects.graph.objects[id]);
    let Some(fired) = named(graph, id) else {
        let edge = |from| {
            subjects.edge(
                Subject::Object(from),
                Carries::Trigger,
                ARGUMENT,
                Evidence::Guessed(Basis::HiddenTrigger),
            )
        };
        return guessed(guesser, id).into_iter().take(MAX_CHOSEN).map(edge).collect();
    };
    let module = &graph.scopes[object.scope].config_address;
    let new = reproducer.map(|it| {
        it.new_references(module, object.local_block(), "lifecycle.replace_triggered_by")
    });
    let edge = |(from, path): (ObjectId, Path)| {
        let to_it = new
            .iter()
            .flatten()
            .filter(|new| new.is_to(Target::Block(graph.objects[from].local_block())));
        let edits = reproducer.map(|it| it.listed(to_it.map(|new| new.edit))).unwrap_or_default();
        subjects.read((from, &path), Carries::Trigger, ARGUMENT, Evidence::Exact).blaming(edits)
    };
    fired.into_iter().take(MAX_CHOSEN).map(edge).collect()
}

fn can_fire(graph: &Graph<'_>, id: ObjectId) -> bool {
    let action = graph.objects[id].action();
    action == Action::Update || action.creates()
}

/// The objects that fire, each with the attribute that is named. None without the source.
fn named(graph: &Graph<'_>, id: ObjectId) -> Option<Vec<(ObjectId, Path)>> {
    let object = &graph.objects[id];
    let triggers = object.block?.origin.as_ref()?.triggers.as_ref()?;
    let mut fired = Vec::new();
    let own_key = object.change.address.key();
    for mut read in graph.sources(object.scope, triggers).reads {
        if let (Some(step @ Step::InstanceKey), Some(key)) = (read.path.0.first_mut(), &own_key) {
            step.clone_from(key);
        }
        let (ids, _, path) = graph.objects_read(&read);
        let differs =
            |id: ObjectId| path.is_empty() || !graph.objects[id].change.leaves_at(path).is_empty();
        let firing = ids.into_iter().filter(|&id| can_fire(graph, id) && differs(id));
        fired.extend(firing.take(MAX_CHOSEN).map(|id| (id, Path(path.to_vec()))));
    }
    // Only OpenTofu also fires on a create.
    if fired.iter().any(|(id, _)| graph.objects[*id].action() != Action::Create) {
        fired.retain(|(id, _)| graph.objects[*id].action() != Action::Create);
    }
    Some(fired)
}

/// A trigger is in the same module, and is among the stored dependencies.
fn guessed(guesser: &Guesser<'_, '_>, id: ObjectId) -> Vec<ObjectId> {
    let (graph, object) = (guesser.graph, &guesser.graph.objects[id]);
    let mut candidates = guesser.state_dependencies(id);
    candidates
        .retain(|&other| graph.objects[other].scope == object.scope && can_fire(graph, other));
    let mut keep_best = |is_likely: &dyn Fn(ObjectId) -> bool| {
        if candidates.iter().any(|&other| is_likely(other)) {
            candidates.retain(|&other| is_likely(other));
        }
    };
    keep_best(&|other| graph.objects[other].action() != Action::Create);
    keep_best(&|other| {
        ["", object.change.address.key_text()]
            .contains(&graph.objects[other].change.address.key_text())
    });
    // A dependency that the arguments account for needs no trigger to explain it.
    let visible: Vec<_> = object
        .block
        .iter()
        .flat_map(|block| block.arguments.all_references().chain(&block.depends_on))
        .map(|reference| reference.target())
        .collect();
    keep_best(&|other| !visible.contains(&Target::Block(graph.objects[other].local_block())));
    candidates.truncate(4 * MAX_CHOSEN);
    let indirect: Vec<_> =
        candidates.iter().flat_map(|&other| graph.objects[other].change.depends_on()).collect();
    let direct: Vec<_> = candidates
        .iter()
        .copied()
        .filter(|&other| {
            !indirect.contains(&graph.objects[other].change.address.config_address().into())
        })
        .collect();
    if direct.is_empty() { candidates } else { direct }
}
