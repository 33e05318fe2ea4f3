//! Where root variables get their values. A plan holds the values but not `-var-file`, so the
//! checkout's files are matched against them.

mod declaration;
mod dependencies;
mod files;
mod terragrunt;

use std::collections::BTreeMap;

use compact_str::CompactString;
use foldhash::HashSet;

pub use declaration::{constant, convert_variable};

use super::eval::evaluate;
use super::{Argument, Commits, Module, Reads, RootCode, SourceFile, Value, World};
use crate::config::Budget;
use declaration::Constants;
pub use dependencies::Dependencies;
use files::{Layer, all_candidates, automatic_files, changed_candidates};
use terragrunt::{UNIT_FILE, Unit};

/// How many `-var-file` options are looked for.
const MAX_VARIABLE_FILES: usize = 4;

pub struct RootVariables<'a> {
    commits: &'a Commits<'a>,
    budget: &'a Budget,
    /// The one that wins comes first.
    layers: Vec<Layer>,
    external: HashSet<CompactString>,
    /// Other files would fit the plan as well as those that were chosen.
    pub is_ambiguous: bool,
    /// A changed file that was not chosen contradicts nothing, so it may have been used too.
    pub may_miss_edits: bool,
}

/// How a file fits the plan's variables.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Fit {
    explains: usize,
    contradicts: usize,
}

impl<'a> RootVariables<'a> {
    /// `planned` are the plan's values for the variables of `root`.
    pub fn find(
        commits: &'a Commits<'a>,
        root: &Module,
        planned: &BTreeMap<CompactString, Value>,
        budget: &'a Budget,
    ) -> Self {
        let layers = automatic_files(commits)
            .iter()
            .filter_map(|path| commits.body(path, "var."))
            .map(Layer::File)
            .collect();
        let mut found = Self {
            commits,
            budget,
            layers,
            external: HashSet::default(),
            is_ambiguous: false,
            may_miss_edits: false,
        };
        let convert = |name: &str, given| {
            Some(convert_variable(root.variables.get(name)?, given, &World::HEAD, budget))
        };
        let is_planned = |name: &CompactString, given| {
            convert(name, given) == convert(name, planned.get(name).cloned())
        };
        let unexplained = |found: &Self| -> HashSet<CompactString> {
            let assigned = |name: &str| found.assigned(name, &World::HEAD, &mut { Reads::NONE });
            planned.keys().filter(|name| !is_planned(name, assigned(name))).cloned().collect()
        };
        found.external = unexplained(&found);

        let mut candidates = if found.external.is_empty() {
            changed_candidates(commits)
        } else {
            all_candidates(commits)
        };
        let mut chosen = 0;
        while chosen < MAX_VARIABLE_FILES {
            let fit = |(_, layer): &(String, Layer)| {
                let mut fit = Fit::default();
                for name in planned.keys() {
                    let given = found
                        .given_by(layer, name, &World::HEAD, &mut { Reads::NONE })
                        .filter(Value::is_wholly_known);
                    let is_overridden = || {
                        found.layers[..chosen].iter().any(|earlier| {
                            found
                                .given_by(earlier, name, &World::HEAD, &mut { Reads::NONE })
                                .is_some()
                        })
                    };
                    match given.map(|given| is_planned(name, Some(given))) {
                        Some(true) => fit.explains += usize::from(found.external.contains(name)),
                        Some(false) => fit.contradicts += usize::from(!is_overridden()),
                        None => {}
                    }
                }
                fit
            };
            let fits: Vec<Fit> = candidates.iter().map(fit).collect();
            let is_changed =
                |path: &String| commits.base.is_some_and(|base| base.changed().contains(path));
            let rank = |&position: &usize| {
                (
                    fits[position].contradicts == 0,
                    fits[position].explains,
                    is_changed(&candidates[position].0),
                )
            };
            let best = (0..fits.len())
                .rev()
                .filter(|&position| fits[position].explains > fits[position].contradicts)
                .max_by_key(rank);
            let Some(best) = best else {
                found.may_miss_edits = candidates
                    .iter()
                    .zip(&fits)
                    .any(|((path, _), fit)| fit.contradicts == 0 && is_changed(path));
                break;
            };
            found.is_ambiguous |= fits[best].contradicts > 0
                || fits.iter().filter(|fit| **fit == fits[best]).count() > 1;
            found.layers.insert(chosen, candidates.remove(best).1);
            chosen += 1;
            found.external = unexplained(&found);
        }
        found
    }

    /// Where the planned root module's code is. None if the checkout does not hold it.
    pub fn root_code(&self, planned: &[SourceFile]) -> Option<RootCode> {
        if let Some(holds) = self.commits.holds("", planned) {
            return holds.then(|| RootCode::Local(String::new()));
        }
        let own = self.commits.body(UNIT_FILE, "").map(|_| Unit::new(UNIT_FILE));
        let chosen = self
            .layers
            .iter()
            .find_map(|layer| if let Layer::Terragrunt(unit) = layer { Some(unit) } else { None });
        match chosen.or(own.as_ref())?.code(self.commits, self.budget) {
            RootCode::Local(dir) => {
                self.commits.holds(&dir, planned)?.then_some(RootCode::Local(dir))
            }
            downloaded => Some(downloaded),
        }
    }

    /// Whether no file accounts for the value, so that it came by `-var` or the environment.
    pub fn is_external(&self, name: &str) -> bool {
        self.external.contains(name)
    }

    /// The value that the files give, if any. What decided that is added to `reads`.
    pub fn assigned(&self, name: &str, world: &World, reads: &mut Reads) -> Option<Value> {
        self.layers.iter().find_map(|layer| self.given_by(layer, name, world, reads))
    }

    /// Where a variable file gives the value.
    pub fn assignment(&self, name: &str) -> Option<&Argument> {
        let gives = |layer: &&Layer| {
            self.given_by(layer, name, &World::HEAD, &mut { Reads::NONE }).is_some()
        };
        match self.layers.iter().find(gives).filter(|_| !self.is_external(name))? {
            Layer::File(body) => body.arguments.get(name),
            Layer::Terragrunt(_) => None,
        }
    }

    fn given_by(
        &self,
        layer: &Layer,
        name: &str,
        world: &World,
        reads: &mut Reads,
    ) -> Option<Value> {
        match layer {
            Layer::File(body) => {
                let expr = world.pick(&body.arguments.get(name)?.value, reads)?;
                Some(evaluate(expr, &Constants { world, budget: self.budget }))
            }
            Layer::Terragrunt(unit) => unit.input(name, world, self.commits, self.budget, reads),
        }
    }
}
