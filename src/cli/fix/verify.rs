//! `--verify`: keeps the fixes that a new plan confirms, and undoes the others.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;

use anyhow::{Context, Result};

use super::choice::{Choice, Fix};
use super::patcher::Patcher;
use super::planner::Planner;
use super::report;
use crate::cli::workspaces::Workspace;
use crate::plan::{Address, Change, Plan};
use crate::review::prose::names;
use crate::review::review;

/// A fix can bring another to light, as when an object that is spared makes a rename plain.
const MAX_ROUNDS: usize = 3;

/// Returns the report, and false if there were fixes and a plan confirmed none of them.
pub fn run(
    dir: &Path,
    mut workspace: Workspace,
    (mut choice, mut patcher): (Choice, Patcher),
    looks_for_more: bool,
    arguments: &[OsString],
) -> Result<(String, bool)> {
    let (before, mut report) = (workspace.plan.destroy_count(), String::new());
    if choice.fixes.iter().all(|fix| !patcher.can_make(fix)) {
        let outlook = report::outlook(&review(&workspace.plan), &patcher, &choice, false);
        let limit = report::stopped_early(&workspace.plan, &choice);
        return Ok((report::fixes(&patcher, &choice, &[]) + &outlook + limit, true));
    }
    let (mut planner, mut has_helped) = (Planner::new(dir, &workspace, arguments)?, false);
    for round in 1..=MAX_ROUNDS {
        let mut trial = Trial {
            planner: &mut planner,
            earlier: &workspace,
            patcher: &patcher,
            undone: String::new(),
        };
        let outcome = trial.keep_what_helps(patcher.pending(&choice));
        let undone = trial.undone;
        patcher.write(outcome.as_ref().map_or(&[], |(kept, _)| kept))?;
        let (kept, planned) = outcome.context("the edits that no plan had confirmed are undone")?;
        report += &(report::fixes(&patcher, &choice, &kept) + &undone);
        let Some(planned) = planned else { break };
        (workspace, has_helped) = (planned, true);
        if !looks_for_more || !undone.is_empty() || round == MAX_ROUNDS {
            break;
        }
        choice = Choice::of(&review(&workspace.plan), &[])?;
        patcher = Patcher::open(dir, &workspace, &choice)?;
        if patcher.pending(&choice).is_empty() {
            break;
        }
    }
    report += &report::left(&review(&workspace.plan), &HashSet::new());
    report += &report::verified(before, has_helped.then(|| workspace.plan.destroy_count()));
    report += report::stopped_early(&workspace.plan, &choice);
    Ok((report, has_helped))
}

struct Trial<'t, 'a> {
    planner: &'t mut Planner<'a>,
    earlier: &'t Workspace,
    patcher: &'t Patcher,
    /// The part of the report that says which fixes are undone, and why.
    undone: String,
}

impl Trial<'_, '_> {
    /// All at once, and one by one if that fails. Returns the good ones, and the plan that has them.
    fn keep_what_helps<'f>(
        &mut self,
        fixes: Vec<&'f Fix>,
    ) -> Result<(Vec<&'f Fix>, Option<Workspace>)> {
        let why = match self.plan(&fixes)? {
            Ok(workspace) => return Ok((fixes, Some(workspace))),
            Err(why) => why,
        };
        if fixes.is_empty() {
            self.undone = format!("The fixes are already there. {why}\n\n");
        }
        let (mut kept, mut planned) = (Vec::new(), None);
        for &fix in &fixes {
            let with_it = [&kept[..], &[fix]].concat();
            match if fixes.len() == 1 { Err(why.clone()) } else { self.plan(&with_it)? } {
                Ok(workspace) => (kept, planned) = (with_it, Some(workspace)),
                Err(why) => {
                    self.undone +=
                        &(report::entry("Undone", &fix.ids, &format!("{why} {}", fix.summary))
                            + "\n")
                }
            }
        }
        Ok((kept, planned))
    }

    /// The plan with these fixes, or what is wrong with it.
    fn plan(&mut self, fixes: &[&Fix]) -> Result<Result<Workspace, String>> {
        self.patcher.write(fixes)?;
        let planned = self.planner.plan(self.earlier, &self.patcher.sides(fixes))?;
        Ok(planned.and_then(|workspace| {
            objection(&self.earlier.plan, &workspace.plan, fixes).map_or(Ok(workspace), Err)
        }))
    }
}

/// What an object is known by across plans, wherever one of them moves it.
pub fn address_in_state(change: &Change) -> String {
    change.previous_address.clone().unwrap_or_else(|| change.address.to_string())
}

/// Why the new plan does not confirm the fixes, if it does not.
pub fn objection(old: &Plan, new: &Plan, fixes: &[&Fix]) -> Option<String> {
    let [was, is] = [old, new].map(|plan| {
        let destroyed = plan.changes.iter().filter(|change| change.action.destroys());
        destroyed.map(|it| (it.key().into_owned(), address_in_state(it))).collect::<HashMap<_, _>>()
    });
    // Undoing a shift destroys the item that left in place of the last one, so keys do not count.
    let block = |address: &String| Address::from(address.clone()).config_address();
    let blocks: HashSet<String> = was.values().map(block).collect();
    let is_new = |(key, address): &(&String, &String)| {
        !blocks.contains(&block(address)) || is.len() > was.len() && !was.contains_key(*key)
    };
    let mut others = Vec::from_iter(is.iter().filter(is_new).map(|(key, _)| key));
    others.sort();
    if !others.is_empty() {
        return Some(format!(
            "The new plan also destroys {}. If the first had `-target` or the like, give that after `--`.",
            names(others, 3)
        ));
    }
    let planned: HashSet<String> = new.changes.iter().map(address_in_state).collect();
    let is_left_out = |address: &&String| !planned.contains(*address);
    let mut left_out = Vec::from_iter(was.values().filter(is_left_out));
    left_out.sort();
    // A plan that does not reach an object proves nothing about it.
    if !left_out.is_empty() && new.complete != Some(true) {
        return Some(format!(
            "The new plan leaves out {}. After `--`, give the first plan's `-target` and no other.",
            names(left_out, 3)
        ));
    }
    let destroyed: HashSet<&String> = is.values().collect();
    let is_spared = |key: &String| was.get(key).is_some_and(|address| !destroyed.contains(address));
    let helps = |fix: &&Fix| fix.spares.is_empty() || fix.spares.iter().any(is_spared);
    (!fixes.iter().all(helps))
        .then(|| "The new plan still destroys all that it should spare.".into())
}
