//! One cause, finding or failure, at each length that the comment can afford.

use std::collections::{BTreeMap, BTreeSet};

use super::pieces::{MAX_NAMES, SENTENCE_BYTES};
use crate::render::acquittal::Acquittal;
use crate::render::fit::clip;
use crate::render::group::Group;
use crate::render::paths::shown_cause;
use crate::render::report::{Part, Report};
use crate::render::{answers, markdown, wording};
use crate::review::prose::{code, names};
use crate::review::{Failure, Finding, Risk};
use crate::verdict::{ItemStatus, Subject};

const TITLE_BYTES: usize = 300;
/// A command with more ids than this is not offered: the page approves them.
const MAX_IDS: usize = 50;

/// Whether `/plancause` in a reply reaches us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Commands {
    Enabled,
    Disabled,
}

pub struct Entry<'a> {
    title: String,
    facts: String,
    about: About<'a>,
    /// How many have it.
    workspaces: usize,
    /// The folder of the one that it is told for.
    directory: Option<&'a str>,
    /// Who decided, or how to.
    closing: String,
    pub is_unfolded: bool,
    pub acquittal: Option<Acquittal>,
    /// `None` for a failed run, which comes first.
    pub subject: Option<Subject>,
    pub risk: Risk,
}

enum About<'a> {
    Part(Part<'a>),
    /// One, or several that read the same.
    Findings(Vec<&'a Finding>),
    Failure(&'a Failure),
    PullRequest,
}

impl<'a> Entry<'a> {
    pub fn of(group: &Group<'a>, planned: &BTreeSet<&str>, commands: Commands) -> Self {
        let item = group.item;
        let status = item.standing.label();
        let novelty =
            group.change.map(|change| format!("**{} since the last push**", change.label()));
        let facts = [
            Some(if item.standing.blocks() { format!("**{status}**") } else { status.into() }),
            group.part.map(|_| wording::risk(item.risk).into()),
            group.cause().map(|cause| cause.kind.label().into()),
            novelty,
            in_workspaces(&group.workspaces, planned),
            group.destroys_in_each(),
        ];
        let about = match &group.findings[..] {
            [] => group.part.map_or(About::PullRequest, About::Part),
            alike => About::Findings(alike.into()),
        };
        Self {
            title: clip(&group.title(), TITLE_BYTES),
            facts: facts.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            about,
            workspaces: group.workspaces.len(),
            directory: group.directory,
            acquittal: group.part.and_then(Part::acquittal),
            closing: closing(group, commands),
            is_unfolded: item.standing >= ItemStatus::Approved,
            subject: Some(item.subject),
            risk: item.risk,
        }
    }

    /// One for each way in which runs failed.
    pub fn failures(report: &Report<'a>) -> Vec<Self> {
        let mut alike: BTreeMap<&str, (&Failure, BTreeSet<&str>)> = BTreeMap::new();
        for plan in report.plans {
            if let Some(failure) = &plan.review.failure {
                let (_, workspaces) =
                    alike.entry(&failure.summary).or_insert((failure, BTreeSet::new()));
                workspaces.insert(plan.workspace);
            }
        }
        let planned = report.planned_workspaces();
        let entry = |(failure, workspaces): (&'a Failure, BTreeSet<&str>)| {
            let facts = [Some(code(&failure.rule)), in_workspaces(&workspaces, &planned)];
            Self {
                title: wording::failure_title(failure).into(),
                facts: facts.into_iter().flatten().collect::<Vec<_>>().join(" · "),
                about: About::Failure(failure),
                workspaces: workspaces.len(),
                directory: None,
                closing: match failure.is_over_budget() {
                    true => String::new(),
                    false => "Its log is in the full review.\n".into(),
                },
                is_unfolded: true,
                acquittal: None,
                subject: None,
                risk: Risk::High,
            }
        };
        alike.into_values().map(entry).collect()
    }

    fn heading(&self) -> String {
        format!("\n#### {}\n{}", self.title, self.facts)
    }

    /// The shortest form: its heading. A cause's title has no whole address, so one is added.
    pub fn brief(&self) -> String {
        let About::Part(Part::Cause(cause)) = self.about else { return self.heading() + "\n" };
        let doubt = if cause.caveat.is_some() { " · not proven" } else { "" };
        format!("{}{doubt} · {}\n", self.heading(), clip(&names(&cause.members, 1), TITLE_BYTES))
    }

    /// Its longer forms, longest first.
    pub fn fuller(&self) -> [String; 2] {
        let short = |sentence: &str| clip(sentence, SENTENCE_BYTES);
        let forms = match &self.about {
            About::Part(Part::Cause(cause)) => {
                let cause = &shown_cause(cause, self.directory);
                let clipped = answers::all(cause).into_iter().map(|it| it.clipped(SENTENCE_BYTES));
                [markdown::cause(cause, self.workspaces), markdown::bullets(clipped)]
            }
            About::Part(part) => [markdown::part(*part), short(part.summary())],
            About::Findings(all) => {
                [markdown::findings(all, self.directory), short(&all[0].summary)]
            }
            About::Failure(failure) => [markdown::failure(failure), short(&failure.summary)],
            About::PullRequest => Default::default(),
        };
        forms.map(|text| {
            let parts = [&self.heading(), text.trim(), self.closing.trim_end()];
            Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n") + "\n"
        })
    }
}

fn closing(group: &Group, commands: Commands) -> String {
    let detail = group.item.detail.as_ref().map(|detail| {
        format!("**{}.** {}\n\n", group.item.standing.label(), clip(detail, SENTENCE_BYTES))
    });
    let command = match group.item.standing {
        ItemStatus::NeedsApproval
            if commands == Commands::Disabled || group.ids.len() > MAX_IDS =>
        {
            "Approve it in the full review.\n".into()
        }
        ItemStatus::NeedsApproval => {
            format!(
                "To approve, comment:\n```text\n/plancause approve {}\n```\n",
                group.ids.join(" ")
            )
        }
        _ => String::new(),
    };
    detail.unwrap_or_default() + &command
}

/// Names the smaller side, so that the workspace that differs stands out.
fn in_workspaces(having: &BTreeSet<&str>, planned: &BTreeSet<&str>) -> Option<String> {
    let (some, all) = (having.len(), planned.len());
    let sentence = match all.saturating_sub(some) {
        _ if some == 0 || all < 2 => return None,
        0 if all == 2 => "in both workspaces".into(),
        0 => format!("in all {all} workspaces"),
        _ if some == 1 => format!("only in {}", names(having, 1)),
        lacking if lacking < some => {
            format!("in {some} of {all} workspaces, not in {}", names(planned - having, MAX_NAMES))
        }
        _ => format!("in {some} of {all} workspaces: {}", names(having, MAX_NAMES)),
    };
    Some(clip(&sentence, TITLE_BYTES))
}
