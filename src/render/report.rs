//! One commit's plans and their verdict, arranged for the comment and the check.

use std::collections::BTreeSet;

use super::acquittal::Acquittal;
use super::fit::{cut, plain};
use super::paths::likely_directory;
use super::wording;
use crate::plan::{Action, Location};
use crate::review::rules::USED_ELSEWHERE;
use crate::review::{Cause, CauseKind, Finding, Loss, Partial, Review, Risk};
use crate::verdict::{Comparison, Counted, Verdict};

const PLAIN_SENTENCE_BYTES: usize = 4000;

#[derive(Debug, Clone, Copy)]
pub struct Report<'a> {
    pub verdict: &'a Verdict,
    /// The plans that the verdict was given.
    pub plans: &'a [Planned<'a>],
    pub sha: &'a str,
    /// The page with everything that is left out here.
    pub url: &'a str,
    /// What came and went with this commit.
    pub comparison: Option<&'a Comparison>,
    /// Workspaces whose files the base branch has changed since they were planned.
    pub base_changed: &'a [String],
}

/// A review, and the workspace that it is of.
#[derive(Debug, Clone, Copy)]
pub struct Planned<'a> {
    pub workspace: &'a str,
    /// Its root module's folder in the repository, where that is known.
    pub directory: Option<&'a str>,
    pub review: &'a Review,
}

impl<'a> Planned<'a> {
    pub fn all(plans: &'a [Counted]) -> Vec<Self> {
        plans
            .iter()
            .map(|it| Self {
                workspace: &it.plan.workspace,
                directory: it.plan.directory.as_deref(),
                review: &it.reviewed.review,
            })
            .collect()
    }
}

/// The part of a review that an item stands for.
#[derive(Debug, Clone, Copy)]
pub enum Part<'a> {
    Cause(&'a Cause),
    Finding(&'a Finding),
    Partial(&'a Partial),
}

/// What makes two parts the same to a reader. Their ids also hold values, such as a bucket's
/// name, which differ from one workspace to the next.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Likeness<'a> {
    /// With the roots, and each member's address, action, loss and forcing attributes.
    Cause(CauseKind, &'a [String], Vec<(&'a str, Action, Loss, &'a [String])>),
    Finding(&'a str, &'a str),
    /// Its text names other workspaces, so it is like another only if that text is the same.
    Across(&'a str, &'a str),
    Other(&'a str),
}

impl<'a> Part<'a> {
    pub fn all_of(plan: &Planned<'a>) -> impl Iterator<Item = Self> + use<'a> {
        Self::all_in(plan.review)
    }

    /// A finding that follows from a cause is a part of that cause.
    pub fn all_in(review: &'a Review) -> impl Iterator<Item = Self> {
        let causes = review.causes.iter().map(Self::Cause);
        let findings = review.separate_findings().map(Self::Finding);
        causes.chain(findings).chain(review.partial.iter().map(Self::Partial))
    }

    pub fn id(self) -> &'a str {
        match self {
            Self::Cause(cause) => &cause.id,
            Self::Finding(finding) => &finding.id,
            Self::Partial(partial) => &partial.id,
        }
    }

    pub fn summary(self) -> &'a str {
        match self {
            Self::Cause(cause) => &cause.summary,
            Self::Finding(finding) => &finding.summary,
            Self::Partial(partial) => &partial.summary,
        }
    }

    pub fn acquittal(self) -> Option<Acquittal> {
        match self {
            Self::Cause(cause) => Acquittal::of(cause),
            _ => None,
        }
    }

    /// Before any policy.
    pub fn risk(self) -> Risk {
        match self {
            Self::Cause(cause) => cause.risk,
            Self::Finding(finding) => finding.risk,
            Self::Partial(_) => Risk::Medium,
        }
    }

    /// The best fix, in a sentence.
    pub fn fix(self) -> Option<&'a str> {
        match self {
            Self::Cause(cause) => cause.remedies.first().map(|remedy| remedy.summary.as_str()),
            Self::Finding(finding) => Some(&finding.fix),
            Self::Partial(_) => None,
        }
    }

    /// The summary, the best fix and the side effects, for a place that shows no Markdown.
    pub fn plain_text(self) -> String {
        let short = |sentence: &str| cut(&plain(sentence), PLAIN_SENTENCE_BYTES);
        let fix = self.fix().map(|fix| format!("\n\nFix: {}", short(fix)));
        let mut text = short(self.summary()) + &fix.unwrap_or_default();
        if let Self::Cause(cause) = self {
            for it in &cause.consequences {
                let effect = format!("{}: {}", wording::SIDE_EFFECT, wording::consequence(it));
                text += &format!("\n\n{}\n\nFix: {}", short(&effect), short(&it.fix));
            }
        }
        text
    }

    pub fn location(self) -> Option<&'a Location> {
        match self {
            Self::Cause(cause) => cause.location.as_ref(),
            Self::Finding(finding) => finding.location.as_ref(),
            Self::Partial(_) => None,
        }
    }

    pub fn likeness(self) -> Likeness<'a> {
        let is_across = |rule: &str| rule == USED_ELSEWHERE;
        match self {
            Self::Cause(cause)
                if let Some(it) = cause.consequences.iter().find(|it| is_across(&it.rule)) =>
            {
                Likeness::Across(&cause.id, &it.summary)
            }
            Self::Cause(it) if it.kind == CauseKind::Relocated => {
                Likeness::Across(&it.id, &it.summary)
            }
            Self::Finding(it) if is_across(&it.rule) => Likeness::Across(&it.id, &it.summary),
            Self::Cause(cause) => {
                let members = cause
                    .impacts
                    .iter()
                    .map(|it| (&*it.address, it.action, it.loses, &it.forced_by[..]));
                Likeness::Cause(cause.kind, &cause.roots, members.collect())
            }
            Self::Finding(finding) => Likeness::Finding(&finding.rule, &finding.address),
            Self::Partial(partial) => Likeness::Other(&partial.summary),
        }
    }
}

impl<'a> Report<'a> {
    pub fn planned_workspaces(&self) -> BTreeSet<&'a str> {
        self.plans.iter().map(|plan| plan.workspace).collect()
    }

    /// The workspace's root module, from the repository's root.
    pub fn directory_of(&self, workspace: &'a str) -> &'a str {
        let own = self.plans.iter().filter(|plan| plan.workspace == workspace);
        own.rev().find_map(|plan| plan.directory).unwrap_or_else(|| likely_directory(workspace))
    }
}
