//! Shrinks a chain to a few columns of a few boxes, with every address in exactly one box.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::graph::{self, Vertex};
use super::label;
use super::model::Label;
use crate::review::Cause;

const COLUMNS: usize = 5;
const ROWS: usize = 4;

pub struct Folded {
    /// Each box with its column.
    pub boxes: Vec<(usize, Label)>,
    /// From box to box, always rightwards, and whether any hop behind it is inferred.
    pub links: BTreeMap<(usize, usize), bool>,
}

pub fn fold(cause: &Cause) -> Folded {
    let vertices = graph::of(cause);
    let deepest = vertices.iter().map(|vertex| vertex.depth).max().unwrap_or(0);
    let mut columns = vec![Vec::new(); COLUMNS];
    for (index, vertex) in vertices.iter().enumerate() {
        columns[column_of(vertex.depth, deepest)].push(index);
    }

    let mut boxes = Vec::new();
    let mut box_of = vec![0; vertices.len()];
    for (column, indexes) in columns.into_iter().enumerate() {
        let is_long_middle = deepest >= COLUMNS && column == COLUMNS / 2;
        let is_one_box = is_long_middle && !indexes.is_empty();
        for group in if is_one_box { vec![indexes] } else { groups(&vertices, indexes) } {
            group.iter().for_each(|&index| box_of[index] = boxes.len());
            let group: Vec<_> = group.iter().map(|&index| &vertices[index]).collect();
            let label = if group[0].is_origin {
                label::origin(cause)
            } else {
                label::of(&group, cause.kind)
            };
            boxes.push((column, label));
        }
    }

    label::fit(&mut boxes, label::LETTERS);

    // An inferred hop inside a box shows on the arrows that leave it.
    let mut doubted = vec![false; boxes.len()];
    let mut links = BTreeMap::new();
    for (vertex, &from) in vertices.iter().zip(&box_of) {
        for &(to, inferred) in &vertex.next {
            match boxes[from].0 < boxes[box_of[to]].0 {
                true => *links.entry((from, box_of[to])).or_default() |= inferred,
                false => doubted[from] |= inferred,
            }
        }
    }
    links.iter_mut().for_each(|((from, _), inferred)| *inferred |= doubted[*from]);
    Folded { boxes, links }
}

/// A long chain keeps both its ends, and all between them shares the middle column.
fn column_of(depth: usize, deepest: usize) -> usize {
    let middle = COLUMNS / 2;
    match deepest - depth {
        _ if deepest < COLUMNS || depth < middle => depth,
        from_end if from_end < middle => COLUMNS - 1 - from_end,
        _ => middle,
    }
}

/// A box for each address if they fit, else for each type; the least important share the last box.
fn groups(vertices: &[Vertex], indexes: Vec<usize>) -> Vec<Vec<usize>> {
    let apart = indexes.len() <= ROWS;
    let mut alike: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for index in indexes {
        let vertex = &vertices[index];
        let key = if apart { vertex.address } else { label::AddressParts::of(vertex.address).kind };
        alike.entry((key, vertex.is_root, vertex.impact.is_some())).or_default().push(index);
    }
    let mut groups: Vec<_> = alike.into_values().collect();
    groups.sort_by_cached_key(|group| {
        let members = || group.iter().map(|&index| &vertices[index]);
        let risk = members().filter_map(|vertex| vertex.impact).map(|impact| impact.risk).max();
        let followers: usize = members().map(|vertex| vertex.next.len()).sum();
        Reverse((members().any(|vertex| vertex.is_root), risk, followers))
    });
    if groups.len() > ROWS {
        let rest = groups.split_off(ROWS - 1).concat();
        groups.push(rest);
    }
    groups
}
