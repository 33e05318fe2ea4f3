//! Which instances under one `count` have taken the values that others had.

use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::plan::{Action, Change, Json, Path, bucket};

/// This many differing paths tell instances apart well enough.
const MAX_PATHS: usize = 16;

pub struct Moves<'a> {
    /// The paths that were compared.
    pub paths: Vec<&'a Path>,
    /// The old index and the new, for values that one instance had and one will have.
    pub pairs: Vec<(usize, usize)>,
    /// The indexes whose values differ.
    pub touched: BTreeSet<usize>,
}

impl<'a> Moves<'a> {
    /// Matches each instance's new values at the differing paths with another's old ones. None if
    /// no values have moved.
    pub fn find<'p>(
        instances: impl Iterator<Item = (usize, &'p Change)> + Clone,
        differing: impl Iterator<Item = &'a Path>,
    ) -> Option<Self> {
        let is_known = |path: &&Path| instances.clone().all(|(_, it)| !it.is_unknown(path));
        let paths = BTreeSet::from_iter(differing).into_iter().take(MAX_PATHS);
        let paths = Vec::from_iter(paths.filter(is_known));
        paths.first()?;
        let values = |side: Json<'p>| {
            let value = |path: &&Path| Some(side.at(path)).filter(|it| it.is_set()).map(Json::text);
            (!side.is_null()).then(|| Vec::from_iter(paths.iter().map(value)))
        };
        let (mut old, mut new) = (HashMap::<_, Vec<usize>>::default(), Vec::new());
        let mut touched = BTreeSet::new();
        for (index, change) in instances.filter(|(_, it)| it.action != Action::NoOp) {
            let [before, after] = [change.before(), change.after()].map(values);
            if before != after {
                touched.insert(index);
                before.into_iter().for_each(|before| old.entry(before).or_default().push(index));
                new.extend(after.map(|after| (after, index)));
            }
        }
        let sole = |(values, to): (Vec<_>, Vec<usize>)| match (&old.get(&values)?[..], &to[..]) {
            (&[from], &[to]) if values.iter().any(Option::is_some) => Some((from, to)),
            _ => None,
        };
        let pairs = Vec::from_iter(bucket(new).into_iter().filter_map(sole));
        (!pairs.is_empty()).then_some(Self { paths, pairs, touched })
    }
}
