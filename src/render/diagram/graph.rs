//! A cause's chain as a graph of addresses, each with its distance from the edit.

use foldhash::HashMap;

use crate::review::{Cause, Confidence, Impact};

/// One address of the chain.
#[derive(Default)]
pub struct Vertex<'a> {
    pub address: &'a str,
    /// The edit or the event that everything follows from. It has no address.
    pub is_origin: bool,
    pub is_root: bool,
    pub impact: Option<&'a Impact>,
    /// The argument through which the effect arrives.
    pub through: Option<&'a str>,
    pub depth: usize,
    /// The vertices that follow from it, and whether each hop is inferred.
    pub next: Vec<(usize, bool)>,
    /// Set if a hop comes straight from an edited line, and true if that is inferred.
    edited: Option<bool>,
}

pub fn of(cause: &Cause) -> Vec<Vertex<'_>> {
    let mut vertices = linked(cause);
    set_depths(&mut vertices);
    add_origin(&mut vertices, cause);
    vertices
}

fn linked(cause: &Cause) -> Vec<Vertex<'_>> {
    let mut vertices = Vec::new();
    let mut known: HashMap<&str, usize> = HashMap::default();
    let mut place = |vertices: &mut Vec<_>, address| {
        *known.entry(address).or_insert_with(|| {
            vertices.push(Vertex { address, ..Vertex::default() });
            vertices.len() - 1
        })
    };
    for hop in cause.chain.iter().filter(|hop| hop.from != hop.to) {
        let is_edit = !cause.edits.is_empty() && is_line(&hop.from);
        let from = (!is_edit).then(|| place(&mut vertices, &hop.from));
        let to = place(&mut vertices, &hop.to);
        match from {
            Some(from) => vertices[from].next.push((to, hop.inferred)),
            None => vertices[to].edited = Some(hop.inferred),
        }
        vertices[to].through.get_or_insert(&hop.attribute);
    }
    for root in &cause.roots {
        let index = place(&mut vertices, root);
        vertices[index].is_root = true;
    }
    for impact in &cause.impacts {
        let index = place(&mut vertices, &impact.address);
        vertices[index].impact = Some(impact);
    }
    vertices
}

/// A hop may start at `main.tf:4` or `main.tf:4 (base)`. No address ends like that.
fn is_line(start: &str) -> bool {
    let line = start.strip_suffix(" (base)").unwrap_or(start).rsplit_once(':');
    line.is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

/// The longest way from a start. Vertices in a cycle keep the depth at which it was entered.
fn set_depths(vertices: &mut [Vertex]) {
    let mut waiting = vec![0_usize; vertices.len()];
    vertices.iter().flat_map(|vertex| &vertex.next).for_each(|&(to, _)| waiting[to] += 1);
    let mut ready: Vec<usize> = (0..vertices.len()).filter(|&index| waiting[index] == 0).collect();
    while let Some(from) = ready.pop() {
        for position in 0..vertices[from].next.len() {
            let to = vertices[from].next[position].0;
            vertices[to].depth = vertices[to].depth.max(vertices[from].depth + 1);
            waiting[to] -= 1;
            if waiting[to] == 0 {
                ready.push(to);
            }
        }
    }
}

/// Puts the edited line before the starts. Without one, the cause's kind stands there if a start
/// would otherwise have no arrow.
fn add_origin(vertices: &mut Vec<Vertex>, cause: &Cause) {
    let is_start = |&index: &usize| vertices[index].depth == 0 || vertices[index].edited.is_some();
    let starts: Vec<usize> = (0..vertices.len()).filter(is_start).collect();
    let leads_on =
        |&start: &usize| vertices[start].next.iter().any(|&(to, _)| vertices[to].depth > 0);
    if cause.edits.is_empty() && starts.iter().all(leads_on) {
        return;
    }
    vertices.iter_mut().for_each(|vertex| vertex.depth += 1);
    let inferred = cause.confidence != Confidence::Proven;
    let next = starts
        .into_iter()
        .map(|start| (start, vertices[start].edited.unwrap_or(inferred)))
        .collect();
    vertices.push(Vertex { is_origin: true, next, ..Vertex::default() });
}
