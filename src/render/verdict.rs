//! A verdict in a few lines, to follow a review.

use super::{text, wording};
use crate::verdict::{ItemStatus, Verdict};

const MAX_ITEMS: usize = 20;

/// Each item that blocks or that the policy or a person let through, then the reasons.
fn sentences(verdict: &Verdict) -> Vec<String> {
    let notable = verdict.items.iter().filter(|item| item.standing != ItemStatus::BelowThreshold);
    let left_out = notable.clone().count().saturating_sub(MAX_ITEMS);
    let items = notable.take(MAX_ITEMS).map(|item| {
        let detail = item.detail.as_ref().map(|detail| format!(" {detail}")).unwrap_or_default();
        format!("{}: {} (`{}`).{detail}", item.standing.label(), item.title, item.id)
    });
    items
        .chain((left_out > 0).then(|| format!("And {left_out} more.")))
        .chain(verdict.notices())
        .collect()
}

pub fn text(verdict: &Verdict) -> String {
    let lines = sentences(verdict).into_iter().map(|sentence| text::paragraph(2, &sentence));
    format!("Verdict: {}\n{}", wording::verdict_title(verdict), lines.collect::<String>())
}

pub fn markdown(verdict: &Verdict) -> String {
    let lines = sentences(verdict).into_iter().map(|sentence| format!("- {sentence}\n"));
    format!("**Verdict: {}**\n\n{}", wording::verdict_title(verdict), lines.collect::<String>())
}
