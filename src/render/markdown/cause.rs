//! One cause in Markdown: its answers, and then the rest in folds.

use super::syntax::{advice, bullets, fence, fold, listing};
use crate::render::{answers, tree, wording};
use crate::review::prose::{and, code, count, names, visible};
use crate::review::{Cause, Remedy};

const MAX_ROWS: usize = 16;
const MAX_MEMBERS: usize = 50;

/// All but its heading, for a cause that so many `workspaces` have.
pub fn cause(cause: &Cause, workspaces: usize) -> String {
    let folds =
        cause.remedies.first().and_then(best_remedy).into_iter().chain([rest(cause, workspaces)]);
    format!("{}\n\n{}", bullets(answers::all(cause)), Vec::from_iter(folds).join("\n"))
}

/// A fold with what its answer leaves out.
fn best_remedy(remedy: &Remedy) -> Option<String> {
    let code = remedy.code.as_deref().map(|code| listing(code, remedy.language));
    Some(match (code, &remedy.reasoning) {
        (Some(code), Some(why)) => {
            fold("The code of the remedy, and why it works", &format!("{why}\n\n{code}"))
        }
        (Some(code), None) => fold("The code of the remedy", &code),
        (None, why) => fold("The reason for the remedy", why.as_ref()?),
    })
}

fn rest(cause: &Cause, workspaces: usize) -> String {
    let objects = count(cause.impacts.len(), "destroyed object", "destroyed objects");
    let mut contents = vec![objects + if workspaces > 1 { " in each workspace" } else { "" }];
    let mut parts = vec![members(cause)];
    if !cause.chain.is_empty() {
        contents.push("the chain".into());
        parts.push(chain(cause));
    }
    if let Some(others @ [_, ..]) = cause.remedies.get(1..) {
        contents.push(count(others.len(), "other remedy", "other remedies"));
        parts.extend(
            others.iter().map(|it| advice("Or", &it.in_full(), it.code.as_deref(), it.language)),
        );
    }
    let side_effects =
        cause.consequences.iter().filter(|it| it.addresses.len() > 1 || it.code.is_some());
    contents.extend(side_effects.clone().next().map(|_| "side effects".into()));
    parts.extend(side_effects.map(|it| {
        let objects = format!("{} on {}.", code(&it.rule), names(&it.addresses, MAX_MEMBERS));
        advice(wording::SIDE_EFFECT, &objects, it.code.as_deref(), it.language)
    }));
    fold(&and(&contents), &parts.join("\n\n"))
}

fn chain(cause: &Cause) -> String {
    let (rows, left_out) = tree::rows(cause, MAX_ROWS);
    let line = |row: &tree::Row<'_>| {
        let route = row.route().map(|route| format!("  ({route})")).unwrap_or_default();
        visible(&[&row.branches, row.address, &route].concat()).into_owned()
    };
    let more = (left_out > 0).then(|| format!("… and {left_out} more"));
    fence("text", &rows.iter().map(line).chain(more).collect::<Vec<_>>().join("\n"))
}

fn members(cause: &Cause) -> String {
    let impacts = cause.gravest_first();
    let rows = impacts.iter().take(MAX_MEMBERS).map(|impact| {
        let notes = String::from_iter(impact.notes.iter().flat_map(|note| [" ", note]));
        format!("- {}: {}.{notes}", code(&impact.address), wording::fate(impact))
    });
    let more = (impacts.len() > MAX_MEMBERS)
        .then(|| format!("- and {} more", impacts.len() - MAX_MEMBERS));
    Vec::from_iter(rows.chain(more)).join("\n")
}
