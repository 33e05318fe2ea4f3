//! Work on a plan's objects, on several threads where there are enough of them.

use rayon::prelude::*;

/// Fewer objects than this are not worth starting threads for.
const MIN_OBJECTS: usize = 100;
/// Costly objects stand together, and one thread must not be left with all of them.
const MAX_IN_A_ROW: usize = 32;

pub fn map<T: Send, U: Send>(items: Vec<T>, convert: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < MIN_OBJECTS {
        items.into_iter().map(convert).collect()
    } else {
        items.into_par_iter().with_max_len(MAX_IN_A_ROW).map(convert).collect()
    }
}

/// Does two jobs for a plan that has this many objects, the first on the caller's thread.
pub fn join<A, B: Send>(
    objects: usize,
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if objects < MIN_OBJECTS {
        return (first(), second());
    }
    let mut other = None;
    let own = rayon::in_place_scope(|scope| {
        scope.spawn(|_| other = Some(second()));
        first()
    });
    (own, other.expect("the scope has waited for it"))
}
