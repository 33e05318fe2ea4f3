//! `fix` for several plans: the remedies that edit two workspaces at once.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::additions::Additions;
use super::planner::Planner;
use super::report;
use super::verify::{address_in_state, objection};
use crate::cli::workspaces::{Workspace, ensure_reviewed, review_together};
use crate::plan::{Change, Plan, bucket};
use crate::review::prose::{code, count, names, sentences, visible};
use crate::review::{Cause, Hunk, Move, Remedy};

/// The fixes for objects that move between workspaces. They are made all together or not at all,
/// since half of one leaves an object in two states or in none.
pub struct Relocation<'a> {
    workspaces: &'a [Workspace],
    /// The folder that the workspaces' folders are in.
    top: Option<&'a Path>,
    edits: Vec<Additions<'a>>,
    /// Each with the workspace that the object leaves.
    moves: Vec<(&'a str, Move)>,
    /// The report's entry for each fix.
    entries: String,
    spared: usize,
}

impl<'a> Relocation<'a> {
    /// With `ids`, only for the causes whose ids start with one of them.
    pub fn of(workspaces: &'a [Workspace], top: Option<&'a Path>, ids: &[String]) -> Result<Self> {
        let reviews = review_together(workspaces);
        for (workspace, review) in workspaces.iter().zip(&reviews) {
            ensure_reviewed(&workspace.name, review)?;
        }
        let causes = reviews.iter().flat_map(|review| &review.causes);
        let remedies = causes.flat_map(|cause| cause.remedies.iter().map(move |it| (cause, it)));
        let mut remedies = Vec::from_iter(remedies.filter(|(_, it)| !it.additions.is_empty()));
        ensure!(
            !remedies.is_empty(),
            "no object moves between these {} plans, and each has its own folder: fix one at a time",
            workspaces.len()
        );
        for id in ids {
            let is_known = remedies.iter().any(|(cause, _)| cause.id.starts_with(id));
            ensure!(is_known, "no `relocated` cause has the id {}", visible(id));
        }
        let is_wanted =
            |cause: &Cause| ids.is_empty() || ids.iter().any(|id| cause.id.starts_with(id));
        remedies.retain(|(cause, _)| is_wanted(cause));

        let mut moves = Vec::new();
        for (workspace, review) in workspaces.iter().zip(&reviews) {
            let wanted = review.causes.iter().filter(|cause| is_wanted(cause));
            let chosen =
                wanted.flat_map(|cause| &cause.remedies).filter(|it| !it.additions.is_empty());
            let spared: HashSet<&String> = chosen.flat_map(|remedy| &remedy.spares).collect();
            let leaving = review
                .moved
                .iter()
                .filter(|it| it.workspace.is_some() && spared.contains(&it.from));
            moves.extend(leaving.map(|it| (&*workspace.name, it.clone())));
        }
        let additions =
            remedies.iter().flat_map(|(cause, it)| it.additions.iter().map(|it| (*cause, it)));
        let by_workspace = bucket(additions.map(|it| (&it.1.workspace, it))).into_iter();
        let edits = by_workspace
            .map(|(name, additions)| Additions::open(workspaces, name, top, &additions));
        Ok(Self {
            workspaces,
            top,
            edits: edits.collect::<Result<_>>()?,
            moves,
            entries: remedies.iter().map(|(cause, remedy)| entry(cause, remedy)).collect(),
            spared: remedies.iter().map(|(_, remedy)| remedy.spares.len()).sum(),
        })
    }

    /// Returns the report.
    pub fn make(&self, is_dry_run: bool) -> Result<String> {
        if !is_dry_run {
            self.write().inspect_err(|_| _ = self.undo())?;
        }
        let (diff, spared) = (self.diff(), count(self.spared, "destroy", "destroys"));
        let closing = match (diff.is_empty(), is_dry_run) {
            (true, _) => "The fixes are already there. Plan again to see the effect.".into(),
            (_, true) => format!("Nothing was changed. This should spare {spared}."),
            _ => format!("This should spare {spared}. Plan again to see the effect."),
        };
        Ok(format!("{}\n{diff}\n{closing} {}\n", self.entries, other_causes()))
    }

    /// Makes the edits, plans both ends of each move, and undoes the edits unless every plan
    /// confirms them. Each end can be planned before the other is applied, since `import` reads
    /// the real object. Returns the report, and whether the edits stay.
    pub fn verify(mut self, arguments: &[OsString]) -> Result<(String, bool)> {
        for name in self.moves.iter().filter_map(|(_, it)| it.workspace.as_deref()) {
            if !self.edits.iter().any(|edit| edit.workspace.name == name) {
                self.edits.push(Additions::open(self.workspaces, name, self.top, &[])?);
            }
        }
        let planners =
            self.edits.iter().map(|edit| Planner::new(&edit.dir, edit.workspace, arguments));
        let mut planners = planners.collect::<Result<Vec<_>>>()?;
        let outcome = self.write().and_then(|()| self.plan(&mut planners));
        if !matches!(outcome, Ok(Ok(_))) {
            self.undo()?;
        }
        let before = self.destroy_count();
        Ok(match outcome.context("the edits are undone")? {
            Ok(after) => {
                let closing = report::verified(before, Some(after));
                let others = if after == 0 { String::new() } else { other_causes() + "\n" };
                (format!("{}\n{}\n{closing}{others}", self.entries, self.diff()), true)
            }
            Err(why) => {
                (format!("{}\n{why}\n{}", self.entries, report::verified(before, None)), false)
            }
        })
    }

    /// How many destroys all the workspaces now have, or the report's entry on what is wrong.
    fn plan(&self, planners: &mut [Planner]) -> Result<Result<usize, String>> {
        let mut destroys = self.destroy_count();
        for (Additions { workspace, choice, patcher, .. }, planner) in
            self.edits.iter().zip(planners)
        {
            let planned = planner.plan(workspace, &patcher.sides(&patcher.pending(choice)))?;
            let confirmed = planned.and_then(|new| {
                let why = objection(&workspace.plan, &new.plan, &[]);
                why.or_else(|| self.unmoved(&workspace.name, &new.plan)).map_or(Ok(new), Err)
            });
            match confirmed {
                Ok(new) => {
                    destroys = destroys + new.plan.destroy_count() - workspace.plan.destroy_count()
                }
                Err(why) => {
                    return Ok(Err(report::entry(
                        "Undone",
                        &[visible(&workspace.name).into()],
                        &why,
                    )));
                }
            }
        }
        Ok(Ok(destroys))
    }

    /// What is wrong, unless the plan keeps all that leaves the workspace and imports all that arrives.
    fn unmoved(&self, workspace: &str, plan: &Plan) -> Option<String> {
        let destroyed = plan.changes.iter().filter(|change| change.action.destroys());
        let destroyed: HashSet<String> = destroyed.map(address_in_state).collect();
        let leaving = self.moves.iter().filter(|(source, _)| *source == workspace);
        let lost =
            Vec::from_iter(leaving.map(|(_, it)| &it.from).filter(|it| destroyed.contains(*it)));
        let existing = plan.changes.iter().filter(|change| !change.action.creates());
        let existing: HashSet<_> = existing.map(Change::key).collect();
        let arriving =
            self.moves.iter().filter(|(_, it)| it.workspace.as_deref() == Some(workspace));
        let new = Vec::from_iter(
            arriving.map(|(_, it)| &it.to).filter(|it| !existing.contains(it.as_str())),
        );
        match (lost.is_empty(), new.is_empty()) {
            (false, _) => Some(format!("The new plan still destroys {}.", names(lost, 3))),
            (_, false) => Some(format!(
                "The new plan does not import {}. Check that each has an `import` block.",
                names(new, 3)
            )),
            _ => None,
        }
    }

    fn destroy_count(&self) -> usize {
        self.workspaces.iter().map(|workspace| workspace.plan.destroy_count()).sum()
    }

    fn write(&self) -> Result<()> {
        self.edits.iter().try_for_each(|it| it.patcher.write(&it.patcher.pending(&it.choice)))
    }

    /// Tries every workspace, and returns the first error.
    fn undo(&self) -> Result<()> {
        self.edits.iter().map(|edit| edit.patcher.write(&[])).fold(Ok(()), Result::and)
    }

    fn diff(&self) -> String {
        let mut patch = Vec::new();
        for Additions { dir, choice, patcher, .. } in &self.edits {
            let path = |file| dir.strip_prefix(".").unwrap_or(dir).join(file).display().to_string();
            let hunks = patcher.patch(&patcher.pending(choice)).into_iter();
            patch.extend(hunks.map(|hunk| Hunk { file: path(hunk.file.clone()), ..hunk }));
        }
        report::diff(&patch)
    }
}

fn entry(cause: &Cause, remedy: &Remedy) -> String {
    let text = sentences([remedy.in_full()].into_iter().chain(cause.caveat.clone()));
    report::entry("Fix", std::slice::from_ref(&cause.id), &text)
}

fn other_causes() -> String {
    format!("For any other cause, give {} one plan at a time.", code("fix"))
}
