//! The review comments on a pull request's guilty lines, and their suggestions.

mod blame;
mod diff;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use self::blame::{Blame, MAX_COMMENTS, blames};
pub use self::diff::{Anchor, ChangedFile, Lines, PullDiff};
use crate::review::prose::{and, code, visible};

const MAX_SUGGESTION_BYTES: usize = 20_000;

/// What is left of a comment that has replies, once it no longer applies.
pub const WITHDRAWN: &str = "This comment no longer applies here. \
    plancause's main comment has what the latest plans show.";

#[derive(Debug)]
pub struct LineComment<'a> {
    pub anchor: Anchor,
    pub text: String,
    pub has_suggestion: bool,
    pub workspaces: &'a BTreeSet<String>,
}

struct Draft {
    /// The position of its blame.
    blame: usize,
    anchor: Anchor,
    /// False for one that is there only for its suggestion.
    is_guilty: bool,
    /// The position of the hunk that it suggests.
    hunk: Option<usize>,
}

/// One for each guilty line, and one for each part of a fix that lies elsewhere in the diff.
pub fn line_comments<'a>(blames: &'a [Blame], diff: &PullDiff) -> Vec<LineComment<'a>> {
    let mut drafts = on_guilty_lines(blames, diff);
    for (position, blame) in blames.iter().enumerate() {
        suggest(&mut drafts, position, blame, diff);
    }
    let comment = |draft: &Draft| LineComment {
        anchor: draft.anchor.clone(),
        text: text(draft, &blames[draft.blame], &drafts),
        has_suggestion: draft.hunk.is_some(),
        workspaces: &blames[draft.blame].workspaces,
    };
    drafts.iter().map(comment).collect()
}

/// Each cause gets a comment before any gets a second.
fn on_guilty_lines(blames: &[Blame], diff: &PullDiff) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = Vec::new();
    for round in 0..MAX_COMMENTS {
        for (position, blame) in blames.iter().enumerate() {
            let place = blame.places.get(round);
            let Some(anchor) = place.and_then(|(path, side, line)| diff.line(path, *side, *line))
            else {
                continue;
            };
            if !drafts.iter().any(|it| it.blame == position && it.anchor == anchor) {
                drafts.push(Draft { blame: position, anchor, is_guilty: true, hunk: None });
            }
        }
    }
    drafts.truncate(MAX_COMMENTS);
    drafts
}

/// Suggests every hunk of the patch, or none.
fn suggest(drafts: &mut Vec<Draft>, position: usize, blame: &Blame, diff: &PullDiff) {
    let anchors = blame.patch.iter().map(|it| diff.replaced_by(it).filter(|_| is_plain(&it.text)));
    let Some(anchors) = anchors.collect::<Option<Vec<Anchor>>>() else { return };
    let host = |drafts: &[Draft], anchor: &Anchor| {
        drafts.iter().position(|it| it.blame == position && it.anchor.overlaps(anchor))
    };
    let is_taken = |anchor| drafts.iter().any(|it| it.hunk.is_some() && it.anchor.overlaps(anchor));
    let more = anchors.iter().filter(|anchor| host(drafts, anchor).is_none()).count();
    let is_told = drafts.iter().any(|it| it.blame == position);
    if !is_told || anchors.iter().any(is_taken) || drafts.len() + more > MAX_COMMENTS {
        return;
    }
    for (hunk, anchor) in anchors.into_iter().enumerate() {
        let host = host(drafts, &anchor);
        let draft = Draft { blame: position, anchor, is_guilty: host.is_some(), hunk: Some(hunk) };
        match host {
            Some(host) => drafts[host] = draft,
            None => drafts.push(draft),
        }
    }
}

/// A suggestion is committed as it stands, so nothing in it can be escaped. One empty line would
/// read as no line at all.
fn is_plain(text: &str) -> bool {
    let is_visible = |part: &str| visible(part) == part;
    text.len() <= MAX_SUGGESTION_BYTES
        && text != "\n"
        && (text.is_empty() || text.ends_with('\n'))
        && !text.contains("```")
        && text.split(['\n', '\t']).all(is_visible)
}

fn text(draft: &Draft, blame: &Blame, drafts: &[Draft]) -> String {
    let own = || drafts.iter().filter(|it| it.blame == draft.blame);
    let suggestions = Vec::from_iter(own().filter(|it| it.hunk.is_some()).map(place));
    let lead = own().next().unwrap_or(draft);
    let mut parts = vec![blame.heading.clone()];
    parts.extend(draft.is_guilty.then(|| blame.account.clone()));
    match draft.hunk {
        Some(hunk) => {
            parts.push(blame.fix.clone());
            parts.extend((suggestions.len() > 1).then(|| {
                format!(
                    "**This suggestion is part {} of {}, and they work only together.** Add those \
                     on {} to one batch, and commit that.",
                    hunk + 1,
                    suggestions.len(),
                    and(&suggestions)
                )
            }));
            parts.push(format!("```suggestion\n{}```", blame.patch[hunk].text));
        }
        None if !suggestions.is_empty() => {
            parts.push(format!("{} It is suggested on {}.", blame.fix, and(&suggestions)))
        }
        None if std::ptr::eq(lead, draft) || blame.fix == blame.fix_with_code => {
            parts.push(blame.fix_with_code.clone());
        }
        None => parts.push(format!("{} Its code is in the comment on {}.", blame.fix, place(lead))),
    }
    parts.push(format!("[Full review](<{}>)", blame.url));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn place(draft: &Draft) -> String {
    let Anchor { path, lines } = &draft.anchor;
    code(&lines.map_or(path.clone(), |lines| format!("{path}:{}", lines.first)))
}
