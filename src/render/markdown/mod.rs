//! GitHub-flavoured Markdown. A plan's text appears only in code spans and fences, and a log's never.

mod cause;
mod syntax;

pub(super) use self::cause::cause;
pub use self::syntax::fence;
use self::syntax::listing;
pub(super) use self::syntax::{advice, bullets, fold};
use super::paths::{shown_cause, shown_findings};
use super::report::{Part, Planned};
use super::sections::{Detail, Section, failures, notes};
use super::wording::{self, headline};
use crate::review::prose::{code, names};
use crate::review::{Failure, Finding, Language, Review};

/// Past this many, causes and findings get a line each.
const MAX_IN_FULL: usize = 100;
/// More findings that read the same are listed in a fold.
const MAX_UNFOLDED: usize = 4;

pub fn review(review: &Review) -> String {
    let actions = Some(wording::actions(&review.counts)).filter(|actions| !actions.is_empty());
    let mut sections = vec![format!("## {}", headline(review))];
    sections.extend(actions.map(|actions| actions + "."));
    sections.extend(review.failure.iter().map(failure));
    sections.extend(written(&Section::all_in(review)));
    sections.extend(review.notes.iter().map(|note| format!("Note: {note}")));
    sections.join("\n\n") + "\n"
}

/// Several workspaces' reviews. What they have in common is told once.
pub fn reviews(plans: &[Planned<'_>]) -> String {
    let row = |Planned { workspace, review, .. }: &Planned<'_>| {
        let row = format!(
            "- {}: {} {}",
            code(workspace),
            headline(review),
            wording::actions(&review.counts)
        );
        row.trim_end().to_owned() + "\n"
    };
    let mut sections = vec![
        format!("## {}", wording::joint_headline(plans.iter().map(|plan| plan.review))),
        fold("Each workspace", &String::from_iter(plans.iter().map(row))),
    ];
    sections.extend(failures(plans).into_iter().map(|(it, workspaces)| {
        let (title, workspaces) = (wording::failure_title(it), names(workspaces, usize::MAX));
        format!("### {title} in {workspaces}\n\n{}", failure(it))
    }));
    sections.extend(written(&Section::all_among(plans, Detail::Full)));
    sections.extend(notes(plans));
    sections.join("\n\n") + "\n"
}

fn written(sections: &[Section<'_>]) -> Vec<String> {
    let section = |(position, it): (usize, &Section<'_>)| {
        let (heading, id) = (it.heading(), code(it.part.id()));
        let facts = match (it.part, it.findings.len()) {
            (Part::Cause(cause), _) => vec![cause.kind.label().into(), id.clone()],
            (_, 0 | 1) => vec![id.clone()],
            _ => Vec::new(),
        };
        let facts = Vec::from_iter(facts.into_iter().chain(it.in_workspaces.clone())).join(" · ");
        let body = match it.part {
            _ if position >= MAX_IN_FULL && it.findings.len() < 2 => {
                return format!("- **{heading}** {} {facts}", it.part.summary());
            }
            Part::Cause(one) => cause(&shown_cause(one, it.directory), it.plans),
            Part::Finding(_) => findings(&it.findings, it.directory),
            other => part(other),
        };
        format!("{}\n\n{body}", format!("### {heading}\n{facts}").trim_end())
    };
    let dividers = Section::dividers(sections).into_iter().map(|it| Some(format!("## {}", it?)));
    let texts = sections.iter().enumerate().map(section);
    dividers.zip(texts).flat_map(|(divider, text)| divider.into_iter().chain([text])).collect()
}

/// All of a part but its heading.
pub fn part(part: Part<'_>) -> String {
    match part {
        Part::Cause(it) => cause(it, 1),
        Part::Finding(finding) => findings(&[finding], None),
        Part::Partial(partial) => partial.summary.clone(),
    }
}

/// Findings that read the same, without their heading.
pub fn findings(all: &[&Finding], directory: Option<&str>) -> String {
    let all = shown_findings(all, directory);
    let first = &*all[0];
    let place = |finding: &Finding| {
        let place = finding.location.as_ref().map(|it| format!(" ({})", code(&it.to_string())));
        place.unwrap_or_default()
    };
    let row = |it: &Finding| format!("- {}{} · {}\n", code(&it.address), place(it), code(&it.id));
    let rows = || String::from_iter(all.iter().map(|it| row(it)));
    let opening = match all.len() {
        1 => first.summary.clone() + &place(first),
        ..=MAX_UNFOLDED => format!("{}\n{}", first.summary, rows().trim_end()),
        many => format!("{}\n\n{}", first.summary, fold(&format!("{many} objects"), &rows())),
    };
    format!("{opening}\n\n{}", fix(&first.fix, first.code.as_deref(), first.language))
}

/// A failure without its diagnostics, in which nothing marks secrets.
pub fn failure(failure: &Failure) -> String {
    format!(
        "{}\n\n{}",
        failure.summary,
        fix(&failure.fix, failure.code.as_deref(), failure.language)
    )
}

fn fix(sentence: &str, code: Option<&str>, language: Option<Language>) -> String {
    let code =
        code.map(|code| format!("\n\n{}", fold("The code of the fix", &listing(code, language))));
    advice("Fix", sentence, None, None) + &code.unwrap_or_default()
}
