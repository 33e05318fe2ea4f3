//! Work on a plan's objects, on several threads where there are enough of them.

use rayon::prelude::*;

/// Fewer objects than this are not worth starting threads for.
const MIN_OBJECTS: usize = 100;

pub fn map<T: Send, U: Send>(items: Vec<T>, convert: impl Fn(T) -> U + Sync + Send) -> Vec<U> {
    if items.len() < MIN_OBJECTS {
        items.into_iter().map(convert).collect()
    } else {
        items.into_par_iter().map(convert).collect()
    }
}

/// Does two jobs for a plan that has this many objects.
pub fn join<A: Send, B: Send>(
    objects: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if objects < MIN_OBJECTS { (first(), second()) } else { rayon::join(first, second) }
}
