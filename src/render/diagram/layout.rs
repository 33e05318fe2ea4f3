//! Places folded boxes in columns and routes the arrows around them.

use std::collections::BTreeMap;

use super::fold::Folded;
use super::{Arrow, Diagram, Label, Node};

const BOX_HEIGHT: usize = 62;
const LANE_HEIGHT: usize = 2;
const ROW_GAP: usize = 10;
const COLUMN_GAP: usize = 36;
/// Room for the outermost strokes.
const MARGIN: usize = 1;

/// A box, or a lane that keeps a column clear for arrows that pass it.
struct Slot {
    column: usize,
    height: usize,
    sources: Vec<usize>,
    middle: usize,
}

pub fn arrange(Folded { boxes, links }: Folded) -> Diagram {
    let slot = |column, height| Slot { column, height, sources: Vec::new(), middle: 0 };
    let mut slots: Vec<Slot> = boxes.iter().map(|(column, _)| slot(*column, BOX_HEIGHT)).collect();
    let mut lanes = BTreeMap::new();
    let mut routes = Vec::new();
    for (&(from, to), &inferred) in &links {
        let mut route = vec![from];
        for column in slots[from].column + 1..slots[to].column {
            route.push(*lanes.entry((from, column, inferred)).or_insert_with(|| {
                slots.push(slot(column, LANE_HEIGHT));
                slots.len() - 1
            }));
        }
        route.push(to);
        route.windows(2).for_each(|step| slots[step[1]].sources.push(step[0]));
        routes.push((route, inferred));
    }

    let mut widths = vec![0; slots.iter().map(|slot| slot.column + 1).max().unwrap_or(0)];
    boxes.iter().for_each(|(column, label)| widths[*column] = widths[*column].max(width_of(label)));
    let left =
        |column: usize| MARGIN + widths[..column].iter().sum::<usize>() + column * COLUMN_GAP;
    let height = stack(&mut slots, widths.len());

    let arrows = routes.into_iter().map(|(route, inferred)| {
        let right = |slot: &Slot| left(slot.column) + widths[slot.column];
        let mut path = format!("M{} {}", right(&slots[route[0]]), slots[route[0]].middle);
        for step in route.windows(2) {
            let (from, to) = (&slots[step[0]], &slots[step[1]]);
            let (bend, end) = (right(from) + COLUMN_GAP / 2 - 4, left(to.column) - 8);
            let tip = if to.height == LANE_HEIGHT { right(to) } else { end + 6 };
            path += &format!("C{bend} {0} {bend} {1} {end} {1}H{tip}", from.middle, to.middle);
        }
        Arrow { path, inferred }
    });
    let nodes =
        boxes.into_iter().zip(&slots).enumerate().map(|(index, ((column, label), slot))| Node {
            sources: links
                .iter()
                .filter(|((_, to), _)| *to == index)
                .map(|(link, &inferred)| (link.0, inferred))
                .collect(),
            x: left(column),
            y: slot.middle - BOX_HEIGHT / 2,
            width: widths[column],
            height: BOX_HEIGHT,
            label,
        });
    let width = left(widths.len()) - COLUMN_GAP + MARGIN;
    Diagram { width, height, nodes: nodes.collect(), arrows: arrows.collect() }
}

/// Centres each column, ordered by where its arrows come from. Returns the drawing's height.
fn stack(slots: &mut [Slot], columns: usize) -> usize {
    let mut members = vec![Vec::new(); columns];
    slots.iter().enumerate().for_each(|(index, slot)| members[slot.column].push(index));
    let heights: Vec<usize> = members
        .iter()
        .map(|column| column.iter().map(|&index| slots[index].height + ROW_GAP).sum())
        .collect();
    let tallest = heights.iter().copied().max().unwrap_or(ROW_GAP);
    for (mut column, height) in members.into_iter().zip(heights) {
        column.sort_by_key(|&index| {
            let sources = &slots[index].sources;
            sources.iter().map(|&source| slots[source].middle).sum::<usize>() / sources.len().max(1)
        });
        let mut top = MARGIN + (tallest - height) / 2;
        for index in column {
            slots[index].middle = top + slots[index].height / 2;
            top += slots[index].height + ROW_GAP;
        }
    }
    tallest - ROW_GAP + 2 * MARGIN
}

fn width_of(label: &Label) -> usize {
    label.lines().map(|line| line.width).into_iter().max().unwrap_or(0).max(80) + 22
}
