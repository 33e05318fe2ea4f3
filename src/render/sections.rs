//! The parts of one review or of several in reading order, each of them once.

use std::cmp::Reverse;

use super::acquittal::Acquittal;
use super::alike::alike_findings;
use super::report::{Part, Planned};
use super::wording;
use crate::plan::bucket;
use crate::review::prose::{code, listed, names};
use crate::review::{Failure, Finding, Review};

/// More workspaces than this are counted, unless all are asked for.
const NAMED_WORKSPACES: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Short,
    Full,
}

/// What stands under one heading.
pub struct Section<'a> {
    pub part: Part<'a>,
    /// For a finding: it and the others that read the same.
    pub findings: Vec<&'a Finding>,
    /// Among several workspaces, a sentence that names those that have it.
    pub in_workspaces: Option<String>,
    /// How many plans have it.
    pub plans: usize,
    /// Among several workspaces, the folder of the one that `part` is from.
    pub directory: Option<&'a str>,
}

impl<'a> Section<'a> {
    /// What the change did not bring comes last.
    pub fn all_in(review: &'a Review) -> Vec<Self> {
        let alone = |part| Self {
            part,
            findings: Vec::new(),
            in_workspaces: None,
            plans: 1,
            directory: None,
        };
        let findings = alike_findings(review, None, usize::MAX).into_iter().map(|findings| {
            let first = Part::Finding(findings[0]);
            Self { findings, ..alone(first) }
        });
        let partial = review.partial.iter().map(Part::Partial);
        let parts = partial.chain(review.causes.iter().map(Part::Cause));
        let mut all = Vec::from_iter(parts.map(alone).chain(findings));
        all.sort_by_key(|it| it.part.acquittal());
        all
    }

    /// What several workspaces share becomes one section. The riskiest come first.
    pub fn all_among(plans: &[Planned<'a>], detail: Detail) -> Vec<Self> {
        let all = plans.iter().flat_map(|plan| {
            Self::all_in(plan.review).into_iter().map(|it| {
                let rank = (it.part.acquittal(), Reverse(it.part.risk()));
                let it = Self { directory: plan.directory, ..it };
                ((rank, it.part.likeness(), it.finding_keys()), (plan.workspace, it))
            })
        });
        let mut groups = bucket(all);
        groups.sort_by_key(|((rank, ..), alike)| (*rank, alike.len()));
        let merged = groups.into_iter().map(|(_, mut alike)| Self {
            in_workspaces: Some(in_workspaces(&alike, detail)),
            plans: alike.len(),
            ..alike.swap_remove(0).1
        });
        merged.collect()
    }

    /// For each section, the heading that divides it from those before, if there is one.
    pub fn dividers(all: &[Self]) -> Vec<Option<String>> {
        Acquittal::headings(all.iter().map(|it| it.part.acquittal()))
    }

    pub fn heading(&self) -> String {
        let title = match self.part {
            Part::Cause(cause) => cause.title.clone(),
            Part::Finding(_) => wording::findings_title(&self.findings),
            Part::Partial(_) => return "Partial plan".into(),
        };
        format!("{}: {title}", wording::risk(self.part.risk()))
    }

    fn ids(&self) -> Vec<&'a str> {
        match &self.findings[..] {
            [] => vec![self.part.id()],
            findings => findings.iter().map(|finding| &*finding.id).collect(),
        }
    }

    /// The rule and the address of each finding in the section.
    fn finding_keys(&self) -> Vec<(&'a str, &'a str)> {
        let Part::Cause(cause) = self.part else {
            return self.findings.iter().map(|it| (&*it.rule, &*it.address)).collect();
        };
        let consequences = cause.consequences.iter();
        consequences
            .flat_map(|it| it.addresses.iter().map(|address| (&*it.rule, &**address)))
            .collect()
    }
}

/// "In `a` and `b`: 1 destroy in each, 2 in all." The section shows the first one's ids, so any
/// that differ are given here.
fn in_workspaces(alike: &[(&str, Section<'_>)], detail: Detail) -> String {
    let (first, told) = &alike[0];
    let place = |(workspace, it): &(&str, Section<'_>)| match it.ids() {
        ids if ids == told.ids() => code(workspace),
        ids => format!("{} ({})", code(workspace), ids.join(" ")),
    };
    let limit = if detail == Detail::Full { alike.len() } else { NAMED_WORKSPACES };
    let places = listed(alike, limit, place);
    let differs = alike.iter().any(|(_, it)| it.part.summary() != told.part.summary());
    let values = differs.then(|| format!(", with the values of {}", code(first)));
    let destroys = match told.part {
        Part::Cause(cause) => wording::destroys_in_each(cause, alike.len()),
        _ => None,
    };
    let destroys = destroys.map(|destroys| format!(": {destroys}"));
    format!("In {places}{}{}.", values.unwrap_or_default(), destroys.unwrap_or_default())
}

/// Each failure once, with the workspaces whose runs fail with the same errors.
pub fn failures<'a>(plans: &[Planned<'a>]) -> Vec<(&'a Failure, Vec<&'a str>)> {
    let failed = plans.iter().filter_map(|plan| {
        let failure = plan.review.failure.as_ref()?;
        let errors =
            failure.diagnostics.iter().map(|it| (&it.summary, &it.detail, &it.address, &it.values));
        Some(((&failure.summary, &failure.code, Vec::from_iter(errors)), (failure, plan.workspace)))
    });
    let alike = bucket(failed).into_iter().map(|(_, alike)| alike);
    alike.map(|all| (all[0].0, all.iter().map(|it| it.1).collect())).collect()
}

/// Each note once, with the workspaces that have it.
pub fn notes(plans: &[Planned<'_>]) -> Vec<String> {
    let notes =
        plans.iter().flat_map(|plan| plan.review.notes.iter().map(|it| (it, plan.workspace)));
    let told =
        |(note, workspaces)| format!("Note on {}: {note}", names(workspaces, NAMED_WORKSPACES));
    bucket(notes).into_iter().map(told).collect()
}
