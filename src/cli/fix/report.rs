//! What `fix` prints.

use std::collections::HashSet;

use super::choice::{Choice, Fix};
use super::patcher::Patcher;
use crate::config::unified_diff;
use crate::plan::Plan;
use crate::render::text::paragraph;
use crate::review::prose::{count, names, visible};
use crate::review::{Hunk, Review};

/// Each fix in words, and then their diff.
pub fn fixes(patcher: &Patcher, choice: &Choice, made: &[&Fix]) -> String {
    let mut report = String::new();
    for fix in made {
        report += &entry("Fix", &fix.ids, &fix.summary);
        if let Some(caveat) = &fix.caveat {
            report += &paragraph(2, &format!("This rename is only inferred. {caveat}"));
        }
    }
    for fix in choice.fixes.iter().filter(|fix| !patcher.can_make(fix)) {
        report += &entry(
            "Not fixed",
            &fix.ids,
            &format!("It takes an edit outside the checkout. {}", fix.summary),
        );
    }
    let diff = diff(&patcher.patch(made));
    let gap = |text: &str| if text.is_empty() { "" } else { "\n" };
    [&report, gap(&report), &diff, gap(&diff)].concat()
}

/// A unified diff that is safe to print.
pub fn diff(patch: &[Hunk]) -> String {
    let shown = |line: &str| Vec::from_iter(line.split('\t').map(visible)).join("\t") + "\n";
    unified_diff(patch).lines().map(shown).collect()
}

/// The last line of `--verify`. `after` is `None` if no plan confirmed a fix.
pub fn verified(before: usize, after: Option<usize>) -> String {
    let destroys = count(before, "destroy becomes", "destroys become");
    match after {
        Some(0) if before == 0 => "Planned again: still nothing is destroyed.\n".into(),
        Some(after) => format!("Planned again: {destroys} {after}.\n"),
        None => "No plan confirmed a fix, so the files are as they were.\n".into(),
    }
}

/// A label with the ids of causes or findings, and a paragraph below it.
pub fn entry(label: &str, ids: &[String], text: &str) -> String {
    format!("{label}: {}\n{}", ids.join(", "), paragraph(2, text))
}

/// What a new plan should show.
pub fn outlook(review: &Review, patcher: &Patcher, choice: &Choice, is_dry_run: bool) -> String {
    let made = choice.fixes.iter().filter(|fix| patcher.can_make(fix));
    let spared: HashSet<&String> = made.clone().flat_map(|fix| &fix.spares).collect();
    let before: usize = review.causes.iter().map(|cause| cause.members.len()).sum();
    let (destroys, after) = (count(before, "destroy", "destroys"), before - spared.len());
    let effect = if spared.is_empty() {
        String::new()
    } else {
        format!(" {destroys} should become {after}.")
    };
    let closing = match (patcher.pending(choice).len(), is_dry_run) {
        (0, _) if made.count() == 0 => "There is nothing that `fix` can do for this plan.".into(),
        (0, _) => "The fixes are already there. Plan again to see the effect.".into(),
        (_, true) => format!("Nothing was changed.{effect}"),
        (fixes, false) => {
            format!("Made {}.{effect} Plan again to see the effect.", count(fixes, "fix", "fixes"))
        }
    };
    format!("{}{closing}\n", left(review, &spared))
}

/// Says so if the search for fixes did not get to every cause.
pub fn stopped_early(plan: &Plan, choice: &Choice) -> &'static str {
    let spared: HashSet<&String> = choice.fixes.iter().flat_map(|fix| &fix.spares).collect();
    let mut destroyed = plan.changes.iter().filter(|change| change.action.destroys());
    let has_more = destroyed.any(|change| !spared.contains(&change.key().into_owned()));
    match plan.facts.remedies.is_out_of_steps && has_more {
        false => "",
        true if spared.is_empty() => {
            "The search for fixes stopped at its limit of work, so there may be some that it did not find.\n"
        }
        true => {
            "The search for fixes stopped at its limit of work, so what is still destroyed may have a fix too.\n\
             With these fixes made, plan again and run `fix` on the new plan: it goes on with the rest.\n"
        }
    }
}

/// The causes that still destroy something, each with its best advice.
pub fn left(review: &Review, spared: &HashSet<&String>) -> String {
    let mut report = String::new();
    for cause in &review.causes {
        let left = Vec::from_iter(cause.members.iter().filter(|it| !spared.contains(it)));
        if left.is_empty() {
            continue;
        }
        let advice = cause.remedies.first().filter(|_| left.len() == cause.members.len());
        let advice = advice.map(|remedy| format!(" {}", remedy.summary)).unwrap_or_default();
        report += &format!("Still destroyed: {}  {}\n", cause.kind.label(), cause.id);
        report += &paragraph(2, &format!("{}.{advice}", names(left, 5)));
    }
    if report.is_empty() { report } else { report + "\n" }
}
