//! The other units that a Terragrunt unit takes inputs from.

use super::terragrunt::{UNIT_FILE, Unit};
use crate::config::eval::evaluate;
use crate::config::syntax::Expr;
use crate::config::{Budget, Checkout, Commits, World};

/// Only paths are evaluated.
const STEPS: usize = 100_000;

#[derive(Default)]
pub struct Dependencies {
    /// Each `dependency` block's label, and its folder from the unit's. The one that wins is first.
    pub paths: Vec<(String, String)>,
    /// The `inputs` of the unit's file and of those that it includes, in the same order.
    pub inputs: Vec<Expr>,
}

impl Dependencies {
    /// None if the root module is no unit.
    pub fn of(checkout: &Checkout) -> Option<Self> {
        let commits = Commits::new(Some(&*checkout.head), None, &checkout.root);
        commits.body(UNIT_FILE, "")?;
        let (unit, world, budget) = (Unit::new(UNIT_FILE), World::HEAD, Budget::new(STEPS));
        let mut found = Self::default();
        for file in unit.files(&world, &commits, &budget) {
            found.paths.extend(file.blocks("dependency").filter_map(|(label, block)| {
                let path = evaluate(&block.arguments.get("config_path")?.value, &file);
                Some((label?.into(), file.relative(path.as_str()?)))
            }));
            found.inputs.extend(file.body.arguments.get("inputs").map(|it| Expr::clone(&it.value)));
        }
        Some(found)
    }
}
