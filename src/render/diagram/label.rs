//! The three short lines inside a box.

use super::graph::Vertex;
use super::model::Label;
use super::shorten::{shorten, shorten_apart};
use crate::config::Side;
use crate::plan::split_calls;
use crate::render::wording::loss_phrase;
use crate::review::{Cause, CauseKind, Loss};

/// The longest type and the longest name in a chain.
pub(super) const LETTERS: [usize; 2] = [38, 34];
const LINE_LETTERS: usize = 26;
const START: &str = "starts here";

/// An address cut where the eye needs it: `module.app.` `data.aws_region` `current`.
pub struct AddressParts<'a> {
    pub module: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
}

impl<'a> AddressParts<'a> {
    pub fn of(address: &'a str) -> Self {
        let calls = split_calls(address).map(|call| call.path.len() + 1);
        let (module, rest) =
            address.split_at(calls.filter(|end| *end < address.len()).last().unwrap_or(0));
        let name = rest
            .strip_prefix("data.")
            .unwrap_or(rest)
            .split_once('.')
            .map_or(rest, |(_, name)| name);
        Self { module, kind: rest[..rest.len() - name.len()].trim_end_matches('.'), name }
    }
}

pub(super) fn origin(cause: &Cause) -> Label {
    let lines: Vec<_> = cause.edits.iter().map(|edit| edit.location.to_string()).collect();
    let kind = match &cause.edits[..] {
        [] => "cause".into(),
        [edit] if edit.side == Side::Base => "removed line".into(),
        [_] => "edited line".into(),
        edits => format!("first of {} edits", edits.len()),
    };
    let name = lines.first().map_or(cause.kind.label(), String::as_str);
    let listed: Vec<_> = lines.iter().take(8).map(|line| shorten(line, 200)).collect();
    Label {
        kind,
        name: shorten(name, LINE_LETTERS),
        note: START.into(),
        full: if listed.is_empty() { name.into() } else { listed.join("\n") },
        tone: "edit".into(),
    }
}

pub(super) fn of(vertices: &[&Vertex], cause: CauseKind) -> Label {
    let first = AddressParts::of(vertices[0].address);
    let one_kind =
        vertices.iter().all(|vertex| AddressParts::of(vertex.address).kind == first.kind);
    let steps =
        vertices.iter().map(|vertex| vertex.depth.abs_diff(vertices[0].depth)).max().unwrap_or(0);
    let name = match vertices.len() {
        1 => {
            let calls =
                split_calls(first.module).flat_map(|call| [call.name, call.key_text, " / "]);
            calls.chain([first.name]).collect()
        }
        many if steps > 0 => format!("{many} in between"),
        many if one_kind => format!("{many} resources"),
        many => format!("{many} more"),
    };
    let worst = vertices.iter().filter_map(|vertex| vertex.impact).max_by_key(|impact| impact.risk);
    let starts = vertices[0].depth == 0;
    let defers = cause == CauseKind::DeferredRead;
    let fate = match worst {
        Some(impact) if impact.loses == Loss::Nothing => action(vertices),
        Some(impact) => loss_phrase(impact.loses),
        None if starts => START,
        None if defers && first.kind.starts_with("data.") => "read deferred",
        None if vertices.iter().all(|vertex| vertex.through.is_none()) => "changes",
        None => "passes it on",
    };
    let through = vertices[0].through.filter(|&name| {
        !name.is_empty() && vertices.iter().all(|vertex| vertex.through == Some(name))
    });
    let alike =
        vertices.iter().all(|vertex| vertex.impact.map(|it| it.loses) == worst.map(|it| it.loses));
    let listed: Vec<_> =
        vertices.iter().take(8).map(|vertex| shorten(vertex.address, 200)).collect();
    Label {
        kind: if one_kind { first.kind.into() } else { "several types".into() },
        name,
        note: match through {
            _ if starts && worst.is_some() => format!("{START} → {fate}"),
            _ if !alike => format!("at worst: {fate}"),
            // The hop to an object's new address, type or workspace.
            Some(name) if worst.is_none() && name.starts_with("new ") => name.into(),
            Some(name) => format!("{} → {fate}", shorten(name, 20)),
            None => fate.into(),
        },
        full: listed.join("\n") + if vertices.len() > listed.len() { "\n…" } else { "" },
        tone: match worst {
            Some(impact) => impact.risk.to_string(),
            None => if starts { "edit" } else { "plain" }.into(),
        },
    }
}

/// What happens to objects that lose nothing. "Harmless" would seem to speak for what follows too.
fn action(vertices: &[&Vertex]) -> &'static str {
    let mut impacts = vertices.iter().filter_map(|vertex| vertex.impact);
    match impacts.clone().any(|impact| impact.action.replaces()) {
        false => "deleted",
        true if impacts.all(|impact| impact.action.replaces()) => "replaced",
        true => "replaced or deleted",
    }
}

/// Shortens the types and names of one drawing together, so that those that differ still do.
pub(super) fn fit(boxes: &mut [(usize, Label)], [kind, name]: [usize; 2]) {
    shorten_apart(boxes.iter_mut().map(|(_, label)| &mut label.kind), kind);
    shorten_apart(boxes.iter_mut().map(|(_, label)| &mut label.name), name);
}
