//! A pull request's one comment: the verdict, then causes and findings by risk.

mod entry;
mod history;
mod pieces;
mod warnings;
mod workspaces;

use std::cmp::Reverse;

use self::entry::{Commands, Entry};
use self::pieces::{MAX_NAMES, bullet, fold, short_sha};
pub use self::warnings::warnings;
use super::acquittal::Acquittal;
use super::fit::Budget;
use super::group::Group;
use super::report::Report;
use super::wording;
use crate::review::prose::{code, count, names};
use crate::verdict::{Outcome, PlanState};

/// Starts every comment of ours, so that it can be found again.
pub const MARKER: &str = "<!-- plancause -->";

/// GitHub's limits are 65,536 for a comment and 65,535 for a check's summary. The rest is for
/// the marker and the few fixed words around the sections.
const MAX_BYTES: usize = 64_000;
const MAX_ENTRIES: usize = 60;

pub fn comment(report: &Report) -> String {
    format!("{MARKER}\n{}", body(report))
}

/// The comment without its marker, which serves the check too.
pub fn body(report: &Report) -> String {
    compose(report, Commands::Enabled)
}

/// The comment for another code host, where decisions are made on the page.
pub fn for_other_hosts(report: &Report) -> String {
    format!("{MARKER}\n{}", compose(report, Commands::Disabled))
}

fn compose(report: &Report, commands: Commands) -> String {
    let sign = match report.verdict.outcome {
        Outcome::Pass => "✅",
        Outcome::Pending => "⏳",
        Outcome::Block => "⛔",
    };
    let title = wording::verdict_title(report.verdict);
    let link = format!("[Full review](<{}>) of {}", report.url, short_sha(report.sha));
    let notices = notices(report, commands);
    let gone = history::gone(report);
    if notices.is_empty()
        && report.verdict.items.is_empty()
        && report.verdict.outcome == Outcome::Pass
    {
        let counts = (!report.plans.is_empty()).then(|| workspaces::total(report.plans) + " · ");
        return format!("{sign} **{title}** · {}{link}\n{gone}", counts.unwrap_or_default());
    }
    let head = format!("### {sign} {title}\n{}{notices}", workspaces::overview(report));
    let tail =
        format!("{gone}{}{}\n{link}\n", history::outdated(report), workspaces::table(report));
    let mut budget = Budget(MAX_BYTES.saturating_sub(head.len() + tail.len()));
    format!("{head}{}{tail}", entries(report, commands, &mut budget))
}

/// Why it does not pass, and whatever else a reader must know first.
fn notices(report: &Report, commands: Commands) -> String {
    let verdict = report.verdict;
    let mut sentences = Vec::from_iter(history::outdated_notice(report));
    sentences.extend(verdict.notices());
    if !report.base_changed.is_empty() {
        let changed = names(report.base_changed, MAX_NAMES);
        sentences
            .push(format!("The base branch has since changed files of {changed}. Plan again."));
    }
    let waivers: Vec<_> = verdict.workspaces.iter().filter_map(|one| one.waiver.as_ref()).collect();
    sentences.extend(waivers.iter().take(MAX_NAMES).map(|waiver| {
        let (by, workspace) = (code(&waiver.by), code(&waiver.workspace));
        format!("{by} waived the plan of {workspace}: {}.", code(&waiver.reason))
    }));
    if waivers.len() > MAX_NAMES {
        sentences.push(format!("{} are waived in all.", count(waivers.len(), "plan", "plans")));
    }
    let held = |state| verdict.workspaces.iter().any(|one| one.is_held_by(state));
    if commands == Commands::Enabled && (held(PlanState::Failed) || held(PlanState::Missing)) {
        let command = code("/plancause waive WORKSPACE reason");
        let is_too_much = verdict.workspaces.iter().any(|one| one.is_unreviewed);
        let remedy = if is_too_much { "Plan less at once" } else { "Run the pipeline again" };
        sentences.push(format!("{remedy}, or excuse it for this commit: {command}."));
    }
    sentences.iter().map(|sentence| bullet(sentence)).collect()
}

/// Every entry gets a line before any gets its detail, and the riskiest choose first.
fn entries(report: &Report, commands: Commands, budget: &mut Budget) -> String {
    let groups = Group::all(report.verdict, report.plans, report.comparison);
    let groups = Group::merge_findings(groups, usize::MAX);
    let planned = report.planned_workspaces();
    let failures = Entry::failures(report);
    let total = failures.len() + groups.len();
    let groups = groups.iter().map(|group| Entry::of(group, &planned, commands));
    let entries: Vec<Entry> = failures.into_iter().chain(groups).take(MAX_ENTRIES).collect();

    let mut shown = Budget(budget.0 / 2).take(entries.iter().map(Entry::brief));
    budget.spend(shown.iter().map(String::len).sum());
    for (entry, text) in entries.iter().zip(&mut shown) {
        let mut fuller = entry.fuller().into_iter();
        if let Some(better) =
            fuller.find(|better| budget.spend(better.len().saturating_sub(text.len())))
        {
            *text = better;
        }
    }
    let left_out = total - shown.len();
    let mut placed: Vec<(&Entry, String)> = entries.iter().zip(shown).collect();
    placed.sort_by_key(|(entry, _)| (entry.acquittal, entry.subject, Reverse(entry.risk)));
    let (open, folded): (Vec<_>, Vec<_>) =
        placed.into_iter().partition(|(entry, _)| entry.is_unfolded);
    let mut text = joined(open);
    if !folded.is_empty() {
        let summary = count(folded.len(), "change needs no approval", "changes need no approval");
        text += &fold(&summary, &joined(folded));
    }
    if left_out > 0 {
        text += &format!("\nThe full review has **{left_out} more**.\n");
    }
    text
}

/// What the pull request did not bring comes last, under a heading that says how sure that is.
fn joined(entries: Vec<(&Entry, String)>) -> String {
    let headings = Acquittal::headings(entries.iter().map(|(entry, _)| entry.acquittal));
    let headings = headings.into_iter().map(|it| it.map(|heading| format!("\n### {heading}\n")));
    headings.zip(entries).map(|(heading, (_, text))| heading.unwrap_or_default() + &text).collect()
}
