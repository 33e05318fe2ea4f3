//! What the comment says about the workspaces and their harmless changes.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::pieces::{MAX_NAMES, SENTENCE_BYTES, fold};
use crate::render::fit::{Budget, clip, cut};
use crate::render::report::{Likeness, Part, Planned, Report};
use crate::render::wording;
use crate::review::prose::{code, count, names};
use crate::review::{Counts, Status};
use crate::verdict::{PlanState, UNMAPPED, Workspace};

const TABLE_BYTES: usize = 12_000;
const NAME_BYTES: usize = 120;

/// All the plans' changes in a few words.
pub fn total(plans: &[Planned]) -> String {
    let changes = changes(plans.iter());
    match plans.iter().map(|plan| plan.workspace).collect::<BTreeSet<_>>().len() {
        0 | 1 => changes,
        many => format!("{changes} in {many} workspaces"),
    }
}

fn changes<'a>(plans: impl Iterator<Item = &'a Planned<'a>>) -> String {
    Some(wording::actions(&sum(plans)))
        .filter(|text| !text.is_empty())
        .unwrap_or("no changes".into())
}

fn sum<'a>(plans: impl Iterator<Item = &'a Planned<'a>>) -> Counts {
    plans.map(|plan| plan.review.counts).fold(Counts::default(), |a, b| Counts {
        create: a.create + b.create,
        update: a.update + b.update,
        delete: a.delete + b.delete,
        replace: a.replace + b.replace,
        read: a.read + b.read,
        forget: a.forget + b.forget,
        noop: a.noop + b.noop,
        unknown: a.unknown + b.unknown,
        import: a.import + b.import,
        moved: a.moved + b.moved,
        outputs: a.outputs + b.outputs,
    })
}

/// The totals, and the few workspaces that are not like the rest.
pub fn overview(report: &Report) -> String {
    // A failed run counts nothing, which must not read as "no changes".
    let sound = report.plans.iter().filter(|plan| plan.review.status != Status::Failed);
    let sound: Vec<Planned> = sound.copied().collect();
    if sound.is_empty() {
        return String::new();
    }
    let odd = odd_ones(&sound).map(|sentence| format!(" {}", clip(&sentence, SENTENCE_BYTES)));
    format!("**Plan:** {}.{}\n", total(&sound), odd.unwrap_or_default())
}

fn odd_ones(plans: &[Planned]) -> Option<String> {
    let mut numbers: HashMap<Likeness, usize> = HashMap::new();
    let mut contents: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for plan in plans {
        let content = contents.entry(plan.workspace).or_default();
        for part in Part::all_of(plan) {
            let next = numbers.len();
            content.insert(*numbers.entry(part.likeness()).or_insert(next));
        }
    }
    let mut alike: HashMap<&BTreeSet<usize>, HashSet<&str>> = HashMap::new();
    for (name, content) in &contents {
        alike.entry(content).or_default().insert(name);
    }
    let usual = alike.into_values().find(|usual| usual.len() * 2 > contents.len())?;
    let odd: Vec<&str> = contents.keys().copied().filter(|name| !usual.contains(name)).collect();
    let verb = if odd.len() == 1 { "differs" } else { "differ" };
    (!odd.is_empty()).then(|| {
        format!(
            "Take a look at {}, which **{verb} from the other {}**.",
            names(&odd, MAX_NAMES),
            usual.len()
        )
    })
}

/// A folded row for each workspace, the worst first.
pub fn table(report: &Report) -> String {
    let listed = report.verdict.workspaces.iter();
    let mut listed: Vec<&Workspace> =
        listed.filter(|one| one.name != UNMAPPED || one.state < PlanState::Awaited).collect();
    if listed.len() < 2 {
        return String::new();
    }
    listed.sort_by_key(|one| Reverse((one.state, one.risk)));
    let rows =
        Budget(TABLE_BYTES).take(listed.iter().map(|workspace| row(workspace, report.plans)));
    let mut text =
        format!("| Workspace | Plan | Risk | Changes |\n|---|---|---|---|\n{}", rows.concat());
    if rows.len() < listed.len() {
        text += &format!("| and {} more | | | |\n", listed.len() - rows.len());
    }
    fold(&count(listed.len(), "workspace", "workspaces"), &text)
}

fn row(workspace: &Workspace, plans: &[Planned]) -> String {
    // A pipe ends a cell even inside a code span, and parsers differ on how a backslash escapes it.
    let name = code(&cut(&workspace.name, NAME_BYTES)).replace('|', "\\u007c");
    let waived = if workspace.waiver.is_some() { ", waived" } else { "" };
    let (risk, changes) = if workspace.state <= PlanState::Partial {
        let own = plans.iter().filter(|plan| plan.workspace == workspace.name);
        (workspace.risk.to_string(), changes(own))
    } else {
        Default::default()
    };
    format!("| {name} | {}{waived} | {risk} | {changes} |\n", workspace.label())
}
