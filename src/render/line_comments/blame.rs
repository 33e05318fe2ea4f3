//! What there is to say about the guilty lines, before the diff is known.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;

use crate::config::{Hunk, Side, unified_diff};
use crate::render::fit::clip;
use crate::render::paths::repository_path;
use crate::render::report::Report;
use crate::render::{answers, markdown, wording};
use crate::review::prose::names;
use crate::review::{Cause, Language, Remedy};
use crate::verdict::{Item, ItemStatus};

pub const MAX_COMMENTS: usize = 5;
const SENTENCE_BYTES: usize = 2000;
const MAX_FIX_BYTES: usize = 20_000;
const MAX_NAMES: usize = 5;

/// A line as the plan counts it, in a file whose path starts at the repository's root.
pub(super) type GuiltyLine = (String, Side, u32);

/// A cause, with those of its guilty lines that no riskier cause has. Its texts are Markdown.
#[derive(Debug, Default, Serialize)]
pub struct Blame {
    pub(super) places: Vec<GuiltyLine>,
    pub(super) workspaces: BTreeSet<String>,
    pub(super) heading: String,
    pub(super) account: String,
    /// The best remedy in words.
    pub(super) fix: String,
    pub(super) fix_with_code: String,
    /// That remedy's, if it is the same for every cause that has one of these lines.
    pub(super) patch: Vec<Hunk>,
    pub(super) url: String,
}

/// The riskiest first. Only lines in `changed_files` count, since no others can take a comment.
pub fn blames(report: &Report, changed_files: &[String]) -> Vec<Blame> {
    let changed: HashSet<&String> = changed_files.iter().collect();
    let mut owners: HashMap<GuiltyLine, usize> = HashMap::new();
    // Each with the titles of the other causes that have its lines.
    let mut found: Vec<(Blame, &Item, BTreeSet<&str>)> = Vec::new();
    for (item, workspace, cause) in causes_with_lines(report) {
        let directory = report.directory_of(workspace);
        let patch = cause.remedies.first().and_then(|it| patch_from_root(it, directory));
        let patch = patch.unwrap_or_default();
        let places = cause.edits.iter().filter_map(|edit| {
            let path = repository_path(directory, &edit.location.file)?;
            changed.contains(&path).then_some((path, edit.side, edit.location.line))
        });
        let (taken, free): (Vec<_>, Vec<_>) = places.partition(|it| owners.contains_key(it));
        for place in taken {
            let (blame, first, others) = &mut found[owners[&place]];
            blame.workspaces.insert(workspace.into());
            others.extend((item.title != first.title).then_some(&*item.title));
            if blame.patch != patch {
                blame.patch.clear();
            }
        }
        if !free.is_empty() && found.len() < MAX_COMMENTS {
            owners.extend(free.iter().map(|place| (place.clone(), found.len())));
            let (workspaces, url) = ([workspace.into()].into(), report.url.into());
            let blame = Blame { places: free, workspaces, url, ..worded(item, cause, patch) };
            found.push((blame, item, BTreeSet::new()));
        }
    }
    let has_several = report.verdict.workspaces.len() > 1;
    let finished = found.into_iter().map(|(mut blame, _, others)| {
        for title in others.into_iter().take(MAX_NAMES) {
            blame.account += &format!("\n\nAlso from this edit: {}.", clip(title, SENTENCE_BYTES));
        }
        if has_several {
            let workspaces = clip(&names(&blame.workspaces, MAX_NAMES), SENTENCE_BYTES);
            blame.account += &format!("\n\nIn {workspaces}.");
        }
        blame
    });
    finished.collect()
}

/// Those that the pull request brings and the policy does not accept. An approval does not change
/// their order, so that no comment moves for it.
fn causes_with_lines<'a>(report: &Report<'a>) -> Vec<(&'a Item, &'a str, &'a Cause)> {
    let items: HashMap<&str, &Item> = report.verdict.items.iter().map(|it| (&*it.id, it)).collect();
    let mut causes = Vec::new();
    for plan in report.plans {
        let brought = plan.review.causes.iter().filter(|cause| cause.introduced == Some(true));
        causes.extend(brought.filter_map(|it| Some((*items.get(&*it.id)?, plan.workspace, it))));
    }
    causes.retain(|(item, ..)| item.standing != ItemStatus::Accepted);
    causes.sort_by_key(|(item, ..)| Reverse(item.risk));
    causes
}

fn patch_from_root(remedy: &Remedy, directory: &str) -> Option<Vec<Hunk>> {
    let from_root =
        |hunk: &Hunk| Some(Hunk { file: repository_path(directory, &hunk.file)?, ..hunk.clone() });
    remedy.patch.iter().map(from_root).collect()
}

fn worded(item: &Item, cause: &Cause, patch: Vec<Hunk>) -> Blame {
    let short = |sentence: &String| clip(sentence, SENTENCE_BYTES);
    // The remedy comes last, beside its suggestion.
    let side_effects = cause.consequences.iter().flat_map(answers::side_effect);
    let answers = answers::before_remedy(cause).into_iter().chain(side_effects);
    let account = markdown::bullets(answers.map(|it| it.clipped(SENTENCE_BYTES)));
    let [fix, fix_with_code] = cause.remedies.first().map_or_else(Default::default, |remedy| {
        let (label, summary) = (wording::remedy_label(cause, 0), short(&remedy.summary));
        let fix = markdown::advice(label, &summary, None, None);
        let whole = match &patch[..] {
            [] => markdown::advice(label, &summary, remedy.code.as_deref(), remedy.language),
            _ => {
                markdown::advice(label, &summary, Some(&unified_diff(&patch)), Some(Language::Diff))
            }
        };
        let fits = whole.len() <= MAX_FIX_BYTES;
        [fix.clone(), if fits { whole } else { fix + " Its code is in the full review." }]
    });
    Blame {
        heading: format!("**{}: {}.**", wording::risk(item.risk), short(&item.title)),
        account,
        fix,
        fix_with_code,
        patch,
        ..Blame::default()
    }
}
