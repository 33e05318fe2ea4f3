//! What differs between an object's old and new value.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{Change, Json, Path, Step};

/// The smallest part of a value that differs.
#[derive(Debug, Clone)]
pub struct Leaf<'a> {
    pub path: Path,
    pub before: Json<'a>,
    /// None when it is known only after the apply.
    pub after: Option<Json<'a>>,
}

impl Leaf<'_> {
    /// Whether its sides differ only as null and empty do, if at all.
    pub fn is_slight(&self) -> bool {
        let differences = |after| differing_leaves(&[], self.before, after, Json::NULL);
        self.after.is_some_and(|after| differences(after).is_empty())
    }
}

impl Change {
    pub fn leaves_at(&self, path: &[Step]) -> Vec<Leaf<'_>> {
        PathFinder::new(1).leaves(self.sides(), path)
    }

    /// The leaves at each of the paths in turn.
    pub fn leaves_at_each(&self, paths: &[Path]) -> impl Iterator<Item = Vec<Leaf<'_>>> {
        let mut finder = PathFinder::new(paths.len());
        paths.iter().map(move |path| finder.leaves(self.sides(), path))
    }

    /// For paths that have no leaves: where one kind of empty becomes another, as `""` and null.
    pub fn slight_leaves(&self, paths: &[Path]) -> Vec<Leaf<'_>> {
        let (mut finder, mut leaves) = (PathFinder::new(paths.len()), Vec::new());
        for path in paths {
            let sides = [self.before(), self.after()].map(|side| finder.at(side, path));
            descend_exactly(&mut path.to_vec(), sides, &mut leaves);
        }
        leaves
    }

    /// The old value at each of the paths that force a replacement.
    pub fn forced_from(&self) -> impl Iterator<Item = Json<'_>> {
        let mut finder = PathFinder::new(self.replace_paths.len());
        self.replace_paths.iter().map(move |path| finder.at(self.before(), path))
    }

    fn sides(&self) -> [Json<'_>; 3] {
        [self.before(), self.after(), self.unknown()]
    }
}

/// Follows many paths into the same values. JSON text has no index, so [`Json::at`] would read a
/// long list from its start for each of them.
pub struct PathFinder<'a> {
    /// By where a large collection's text starts. None where the paths are too few to pay for it.
    children: Option<HashMap<*const u8, HashMap<Step, Json<'a>>>>,
}

impl<'a> PathFinder<'a> {
    const MIN_PATHS: usize = 16;
    const MIN_BYTES: usize = 512;

    pub fn new(paths: usize) -> Self {
        Self { children: (paths >= Self::MIN_PATHS).then(HashMap::default) }
    }

    pub fn at(&mut self, value: Json<'a>, path: &[Step]) -> Json<'a> {
        path.iter().fold(value, |value, step| self.step(value, step))
    }

    /// As [`differing_leaves`], given the whole values before and after, and the whole mask.
    pub fn leaves(
        &mut self,
        [before, after, unknown]: [Json<'a>; 3],
        path: &[Step],
    ) -> Vec<Leaf<'a>> {
        let step = |mask: Json<'a>, step| if mask.is_true() { mask } else { self.step(mask, step) };
        let unknown = path.iter().fold(unknown, step);
        differing_leaves(path, self.at(before, path), self.at(after, path), unknown)
    }

    fn step(&mut self, value: Json<'a>, step: &Step) -> Json<'a> {
        let is_large = value.is_collection() && value.raw().len() >= Self::MIN_BYTES;
        match (&mut self.children, step) {
            (Some(children), Step::Key(_) | Step::Index(_)) if is_large => {
                let children = children.entry(value.raw().as_ptr());
                let children = children.or_insert_with(|| value.children().collect());
                children.get(step).copied().unwrap_or(Json::NULL)
            }
            _ => value.step(step),
        }
    }
}

/// Compares the values found at `path`. Null against empty is no difference.
pub fn differing_leaves<'a>(
    path: &[Step],
    before: Json<'a>,
    after: Json<'a>,
    unknown: Json<'a>,
) -> Vec<Leaf<'a>> {
    let mut leaves = Vec::new();
    descend(&mut path.to_vec(), [before, after, unknown], &mut leaves);
    leaves
}

fn descend<'a>(path: &mut Vec<Step>, sides: [Json<'a>; 3], leaves: &mut Vec<Leaf<'a>>) {
    let [before, after, unknown] = sides;
    if unknown.is_true() {
        return leaves.push(Leaf { path: Path(path.clone()), before, after: None });
    }
    if (before.raw() == after.raw() || before.is_empty() && after.is_empty())
        && !unknown.marks_anything()
    {
        return;
    }
    let opens = |value: Json<'_>| value.is_collection() || value.is_empty();
    if !(opens(before) && opens(after)) {
        if before != after {
            leaves.push(Leaf { path: Path(path.clone()), before, after: Some(after) });
        }
        return;
    }
    let mut children = BTreeMap::new();
    for (side, value) in sides.into_iter().enumerate() {
        for (step, child) in value.children() {
            children.entry(step).or_insert([Json::NULL; 3])[side] = child;
        }
    }
    for (step, sides) in children {
        path.push(step);
        descend(path, sides, leaves);
        path.pop();
    }
}

/// A member that is null and one that is absent differ only as parts of their parent.
fn descend_exactly<'a>(path: &mut Vec<Step>, sides: [Json<'a>; 2], leaves: &mut Vec<Leaf<'a>>) {
    let [before, after] = sides;
    if before == after {
        return;
    }
    let [old, new] = sides.map(|side| BTreeMap::from_iter(side.children()));
    if old.is_empty() || !old.keys().eq(new.keys()) {
        return leaves.push(Leaf { path: Path(path.clone()), before, after: Some(after) });
    }
    for ((step, old), new) in old.into_iter().zip(new.into_values()) {
        path.push(step);
        descend_exactly(path, [old, new], leaves);
        path.pop();
    }
}
