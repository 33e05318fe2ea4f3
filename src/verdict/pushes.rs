//! What came and went with a push. The comment and the list of pushes both show this.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};

use super::counted::{Counted, counted, reviewed};
use super::history::{History, Unread};
use super::items::{Occurrence, Rater};
use super::model::Subject;
use super::policy::Policy;
use super::records::{PlanRecord, PullHistory};
use crate::review::{Damage, Status};

/// How far back the last plan of a workspace is looked for.
const MAX_LOOKBACK: usize = 10;

/// One push, against the last earlier plan of each workspace.
#[derive(Debug, Clone, Default)]
pub struct Comparison {
    pub sha: String,
    pub seen_at: DateTime<Utc>,
    /// How many workspaces it has planned.
    pub planned: usize,
    /// The last earlier push that has plans.
    pub previous_sha: Option<String>,
    /// The last earlier plans of each workspace.
    pub baseline: Vec<Counted>,
    pub differences: Vec<Difference>,
}

/// Items that share a title and have changed in the same way.
#[derive(Debug, Clone)]
pub struct Difference {
    pub change: Change,
    pub title: String,
    pub subject: Subject,
    /// The address of the first one's first object.
    pub address: String,
    pub ids: BTreeSet<String>,
    pub workspaces: BTreeSet<String>,
}

/// Most alarming first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    New,
    /// It has more objects than before.
    Grown,
    /// The same objects, with other values or guards.
    Changed,
    /// Gone from these workspaces, while another still has it or has yet to say.
    PartlyGone,
    Gone,
}

impl Change {
    pub fn label(self) -> &'static str {
        match self {
            Self::New => "New",
            Self::Grown => "Larger",
            Self::Changed => "Changed",
            Self::PartlyGone => "Partly gone",
            Self::Gone => "Gone",
        }
    }
}

/// Compares each of the latest `limit` pushes with those before it, newest first. `head` is the
/// verdict's commit.
pub fn compare(
    history: &History,
    pull: &PullHistory,
    head: &str,
    limit: usize,
) -> Result<Vec<Comparison>, Unread> {
    let mut pushes: Vec<_> = pull.pushes.iter().rev().collect();
    pushes.sort_by_key(|push| push.sha != head);
    pushes.truncate(limit + MAX_LOOKBACK);
    history.need_commits(pushes.iter().map(|push| &*push.sha))?;
    let plans = pushes.iter().map(|push| counted(history, &push.sha, Some(&pull.pull)));
    let plans = plans.collect::<Result<Vec<_>, _>>()?;
    let pairs: Vec<_> = (0..pushes.len().min(limit))
        .map(|place| (&plans[place], baseline(plans[place + 1..].iter().take(MAX_LOOKBACK))))
        .collect();
    let all = pairs.iter().flat_map(|(now, baseline)| now.iter().chain(baseline));
    history.need_reviews(all.copied())?;
    let mut comparisons = Vec::new();
    for (place, (now, baseline)) in pairs.into_iter().enumerate() {
        let (now, baseline) = (reviewed(history, now)?, reviewed(history, &baseline)?);
        let mut earlier = pushes.iter().zip(&plans).skip(place + 1);
        comparisons.push(Comparison {
            sha: pushes[place].sha.clone(),
            seen_at: pushes[place].seen_at,
            planned: now.chunk_by(|a, b| a.plan.workspace == b.plan.workspace).count(),
            previous_sha: earlier.find(|(_, it)| !it.is_empty()).map(|(push, _)| push.sha.clone()),
            differences: differences(&baseline, &now),
            baseline,
        });
    }
    Ok(comparisons)
}

/// The latest plans of each workspace in the earlier pushes. A failed run shows no damage, so it is
/// passed over.
fn baseline<'a>(earlier: impl Iterator<Item = &'a Vec<&'a PlanRecord>>) -> Vec<&'a PlanRecord> {
    let (mut baseline, mut settled) = (Vec::new(), HashSet::new());
    for plans in earlier {
        let start = baseline.len();
        let sound = plans.iter().filter(|plan| plan.status != Status::Failed && !plan.is_removed);
        baseline.extend(sound.copied().filter(|plan| !settled.contains(&plan.workspace)));
        settled.extend(baseline[start..].iter().map(|plan| &plan.workspace));
    }
    baseline
}

fn items(plans: &[Counted]) -> Vec<Occurrence> {
    let (policy, now) = (&Policy::default(), DateTime::default());
    let of = |Counted { plan, reviewed }: &Counted| {
        Rater { policy, workspace: &plan.workspace, now }.items(&reviewed.review, &reviewed.damage)
    };
    plans.iter().flat_map(of).collect()
}

fn by_subject(items: &[Occurrence]) -> HashMap<(&str, &str), Vec<&Damage>> {
    let mut index: HashMap<_, Vec<_>> = HashMap::new();
    for item in items {
        for damage in item.damage() {
            index.entry((&*item.workspace, &*damage.subject)).or_default().push(damage);
        }
    }
    index
}

/// What is new, changed or gone. It compares object by object, so a cause that is only grouped or
/// named differently is no difference.
fn differences(baseline: &[Counted], plans: &[Counted]) -> Vec<Difference> {
    let (earlier, later) = (items(baseline), items(plans));
    let (before, after) = (by_subject(&earlier), by_subject(&later));
    let came = later.iter().filter_map(|item| {
        let known: Vec<_> =
            item.damage().map(|it| (it, before.get(&(&*item.workspace, &*it.subject)))).collect();
        let is_same =
            known.iter().all(|(now, then)| then.iter().copied().flatten().any(|it| it.covers(now)));
        let change = match known.iter().filter(|(_, then)| then.is_some()).count() {
            0 => Change::New,
            count if count < known.len() => Change::Grown,
            _ if is_same => return None,
            _ => Change::Changed,
        };
        Some((change, item))
    });
    // Only a complete plan shows that something is no longer there.
    let workspaces = plans.chunk_by(|a, b| a.plan.workspace == b.plan.workspace);
    let complete: HashSet<&str> = workspaces
        .filter(|plans| plans.iter().all(|it| it.plan.status == Status::Complete))
        .map(|plans| &*plans[0].plan.workspace)
        .collect();
    let unsettled = before.keys().filter(|(workspace, _)| !complete.contains(workspace));
    let remaining: HashSet<&str> =
        after.keys().chain(unsettled).map(|(_, subject)| *subject).collect();
    let went =
        earlier.iter().filter(|item| complete.contains(&*item.workspace)).filter_map(|item| {
            let mut subjects = item.damage().map(|damage| &*damage.subject);
            if subjects.clone().any(|subject| after.contains_key(&(&item.workspace, subject))) {
                return None;
            }
            let is_elsewhere = subjects.any(|subject| remaining.contains(subject));
            Some((if is_elsewhere { Change::PartlyGone } else { Change::Gone }, item))
        });
    let mut by_title: BTreeMap<_, Difference> = BTreeMap::new();
    for (change, item) in came.chain(went) {
        let address = item.damage().next().map_or("", |damage| &damage.subject);
        let difference =
            by_title.entry((change, &item.title, address)).or_insert_with(|| Difference {
                change,
                title: item.title.clone(),
                subject: item.subject,
                address: address.into(),
                ids: BTreeSet::new(),
                workspaces: BTreeSet::new(),
            });
        difference.ids.insert(item.id.clone());
        difference.workspaces.insert(item.workspace.clone());
    }
    by_title.into_values().collect()
}
