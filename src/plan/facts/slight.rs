//! Differences between null and an empty value. Providers make many of them up, so most code passes over them.

use std::collections::BTreeMap;

use crate::plan::{Change, Json, Leaf, Path, Step};

/// The built-in type, which has no provider between the configuration and the plan.
const EXACT_TYPE: &str = "terraform_data";

/// Whether an empty value at this path is surely another than null. Many providers take the two for
/// one, except in the members of a map.
pub fn counts_at(change: &Change, path: &[Step]) -> bool {
    change.resource_type == EXACT_TYPE || matches!(path, [Step::Key(_), Step::Key(_)])
}

/// Those at or below a path that count.
pub fn leaves_at<'p>(change: &'p Change, path: &Path) -> Vec<Leaf<'p>> {
    let sides = [change.before().at(path), change.after().at(path), change.unknown().mask_at(path)];
    let mut leaves = Vec::new();
    descend(change, &mut path.to_vec(), sides, &mut leaves);
    leaves
}

fn descend<'p>(
    change: &Change,
    path: &mut Vec<Step>,
    sides: [Json<'p>; 3],
    leaves: &mut Vec<Leaf<'p>>,
) {
    let [before, after, unknown] = sides;
    if unknown.is_true() || before.raw() == after.raw() {
        return;
    }
    let mut children = BTreeMap::<Step, [Option<Json<'p>>; 3]>::new();
    for (side, value) in sides.into_iter().enumerate() {
        value.children().for_each(|(step, it)| children.entry(step).or_default()[side] = Some(it));
    }
    // A member that is null differs from one that is absent only as a part of its parent.
    let is_null_or_absent = |[old, new, _]: &[Option<Json<'_>>; 3]| {
        old.xor(*new).is_some_and(Json::is_null) && change.resource_type == EXACT_TYPE
    };
    let is_slight = !before.is_set() && after.is_empty() && before != after
        || children.values().any(is_null_or_absent);
    if is_slight && !unknown.marks_anything() && counts_at(change, path) {
        return leaves.push(Leaf { path: Path(path.clone()), before, after: Some(after) });
    }
    for (step, sides) in children {
        path.push(step);
        descend(change, path, sides.map(|side| side.unwrap_or(Json::NULL)), leaves);
        path.pop();
    }
}
