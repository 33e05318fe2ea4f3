//! Which edits force the replacement.

use foldhash::HashMap;

use super::layout::Weight;
use super::{Edit, Force, Line, Node, Place, Sign, Tone, Value, whole};
use crate::plan::facts::is_derived;
use crate::plan::{Change, Json, Reason, Step};
use crate::review::catalogue;

/// How many forcing paths are listed where none of them differs.
const UNCHANGED_PATHS: usize = 10;

/// Marks the nodes. Where no forcing value differs, as when it is write-only, gives lines for those.
pub fn mark(change: &Change, nodes: &mut [Node]) -> Vec<Line> {
    if change.lacks_replace_paths() && !change.tainted {
        guess(change, nodes);
    }
    follow(Vec::from_iter(change.replace_paths.iter().map(|path| &path[..])), nodes);
    if nodes.iter().any(Node::has_force) {
        return Vec::new();
    }
    let paths = change.replace_paths.iter().filter(|path| !path.is_empty());
    let lines = paths.take(UNCHANGED_PATHS).map(|path| {
        let value = Value::of(change.before().at(path), Json::NULL);
        let mut line = Line::new(Sign::Same, 0).with(Tone::Plain, &format!("{path} = "));
        line.force = Some(Force::Stated);
        line.with(Tone::Plain, &whole::abridged(&value)).aside("the plan shows no difference")
    });
    lines.collect()
}

/// Why the object is replaced, where no attribute says so.
pub fn note(change: &Change) -> Option<&'static str> {
    match change.reason {
        _ if !change.action.replaces() => None,
        Some(Reason::ReplaceByTriggers) => Some("Replaced because of `replace_triggered_by`."),
        Some(Reason::ReplaceByRequest) => Some("Replaced because `-replace` asks for it."),
        reason if change.tainted || reason == Some(Reason::ReplaceBecauseTainted) => {
            Some("Replaced because it is tainted.")
        }
        _ => change
            .lacks_replace_paths()
            .then_some("The plan does not say what forces the replacement."),
    }
}

fn follow(paths: Vec<&[Step]>, nodes: &mut [Node]) {
    let mut below: HashMap<&Step, Vec<&[Step]>> = HashMap::default();
    for (step, rest) in paths.into_iter().filter_map(<[Step]>::split_first) {
        below.entry(step).or_default().push(rest);
    }
    for node in nodes {
        let step = match &node.place {
            Place::Key(key) => Step::Key(key.into()),
            Place::Item { old, new, .. } => Step::Index(new.or(*old).unwrap_or_default()),
        };
        let Some(paths) = below.remove(&step) else { continue };
        // A path counts positions, which say nothing once items come, go or move.
        let is_shifted =
            |node: &Node| matches!(node.place, Place::Item { old, new, .. } if old != new);
        match &mut node.edit {
            Edit::Inside(inner)
                if paths.iter().all(|path| !path.is_empty()) && !inner.iter().any(is_shifted) =>
            {
                follow(paths, inner)
            }
            _ => node.force = Some(Force::Stated),
        }
    }
}

fn guess(change: &Change, nodes: &mut [Node]) {
    let kind = catalogue::lookup(&change.resource_type).filter(|kind| kind.forces.is_some());
    let always = kind.iter().flat_map(|kind| kind.forces.iter().flatten());
    let listed = always.clone().chain(kind.iter().flat_map(|kind| &kind.may_force));
    let always_forces = |name: &str| always.clone().any(|path| path == name);
    let may_force = |name: &str| match kind {
        Some(_) => listed.clone().any(|path| path.split('.').next() == Some(name)),
        None => !matches!(name, "id" | "arn") && !is_derived(name),
    };
    // The replacement itself makes values unknown or unset, so those are the weaker candidates.
    let rounds = [
        (&always_forces as &dyn Fn(&str) -> bool, Weight::Shown),
        (&may_force, Weight::Shown),
        (&may_force, Weight::Unknown),
        (&may_force, Weight::Blank),
    ];
    for (round, (is_candidate, weight)) in rounds.into_iter().enumerate() {
        let fits = |node: &&mut Node| {
            matches!(&node.place, Place::Key(name) if is_candidate(name))
                && weight.is_in(node, true)
        };
        let found = Vec::from_iter(nodes.iter_mut().filter(fits));
        let force = if round == 0 || found.len() == 1 { Force::Likely } else { Force::Possible };
        if !found.is_empty() {
            return found.into_iter().for_each(|node| node.force = Some(force));
        }
    }
}
