//! A verdict's items, merged where a reader would see the same thing twice.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::iter::repeat;

use super::alike::{finding_key, in_groups};
use super::report::{Likeness, Part, Planned};
use super::wording;
use crate::review::{Cause, Finding};
use crate::verdict::{Change, Comparison, Item, Verdict};

/// Items that read the same, at the same risk and status, in whichever workspaces.
#[derive(Debug)]
pub struct Group<'a> {
    /// The first of them. It is shown for all.
    pub item: &'a Item,
    /// `None` for what concerns the whole pull request.
    pub part: Option<Part<'a>>,
    /// The folder of the workspace that `part` is from.
    pub directory: Option<&'a str>,
    /// For a finding: it, and after [`Self::merge_findings`] the others that read the same.
    pub findings: Vec<&'a Finding>,
    pub ids: Vec<&'a str>,
    pub workspaces: BTreeSet<&'a str>,
    /// What the last push did to it, if anything.
    pub change: Option<Change>,
}

impl<'a> Group<'a> {
    /// What blocks comes first, then the riskiest, then what the fewest workspaces have.
    pub fn all(
        verdict: &'a Verdict,
        plans: &[Planned<'a>],
        comparison: Option<&Comparison>,
    ) -> Vec<Self> {
        let placed = |plan: &Planned<'a>| Part::all_of(plan).zip(repeat(plan.directory));
        let mut parts = Vec::from_iter(plans.iter().flat_map(placed));
        // Where the change brings an id to one workspace only, the map must keep that one: the last.
        parts.sort_by_key(|(part, _)| Reverse(part.acquittal()));
        let parts: HashMap<&str, _> = parts.into_iter().map(|it| (it.0.id(), it)).collect();
        // In the first push everything is new, so nothing is marked.
        let differences =
            comparison.iter().filter(|it| it.previous_sha.is_some()).flat_map(|it| &it.differences);
        let came = differences.filter(|it| it.change <= Change::Changed).rev();
        let changes: HashMap<&String, Change> =
            came.flat_map(|it| it.ids.iter().map(|id| (id, it.change))).collect();
        let mut places = HashMap::new();
        let mut groups: Vec<Group> = Vec::new();
        for item in &verdict.items {
            let (part, directory) = parts.get(item.id.as_str()).copied().unzip();
            let likeness = part.map_or(Likeness::Other(&item.id), Part::likeness);
            let place = *places
                .entry((
                    likeness,
                    part.and_then(Part::acquittal),
                    item.risk,
                    item.standing,
                    &item.detail,
                ))
                .or_insert_with(|| {
                    groups.push(Group {
                        item,
                        part,
                        directory: directory.flatten(),
                        findings: match part {
                            Some(Part::Finding(finding)) => vec![finding],
                            _ => Vec::new(),
                        },
                        ids: Vec::new(),
                        workspaces: BTreeSet::new(),
                        change: None,
                    });
                    groups.len() - 1
                });
            let group = &mut groups[place];
            group.ids.push(&item.id);
            group.workspaces.extend(item.workspaces.iter().map(String::as_str));
            group.change = group.change.into_iter().chain(changes.get(&item.id).copied()).min();
        }
        groups.sort_by_key(|Group { item, workspaces, .. }| {
            (!item.standing.blocks(), Reverse(item.risk), item.subject, workspaces.len())
        });
        groups
    }

    /// Makes one group of up to `limit` findings that differ only in their addresses.
    pub fn merge_findings(groups: Vec<Self>, limit: usize) -> Vec<Self> {
        let keyed = groups.into_iter().enumerate().map(|(position, group)| {
            let key = group.findings.first().map(|it| finding_key(it, Some(group.item)));
            // What is no finding stays alone.
            (
                (key.ok_or(position), group.change.map(Change::label), group.workspaces.clone()),
                group,
            )
        });
        let merge = |mut all: Self, next: Self| {
            all.ids.extend(next.ids);
            all.findings.extend(next.findings);
            all
        };
        let groups = in_groups(keyed, limit).into_iter();
        groups.filter_map(|alike| alike.into_iter().reduce(merge)).collect()
    }

    pub fn title(&self) -> String {
        match &self.findings[..] {
            [] | [_] => self.item.title.clone(),
            several => wording::findings_title(several),
        }
    }

    /// How a cause's destroys add up, if several workspaces have it.
    pub fn destroys_in_each(&self) -> Option<String> {
        wording::destroys_in_each(self.cause()?, self.workspaces.len())
    }

    pub fn cause(&self) -> Option<&'a Cause> {
        match self.part? {
            Part::Cause(cause) => Some(cause),
            _ => None,
        }
    }
}
