//! The files of a checkout that may have given root variables their values.

use std::rc::Rc;

use super::terragrunt::{UNIT_FILE, Unit};
use crate::config::Commits;
use crate::config::syntax::Body;

/// In a larger repository, only the files nearest to the root module are tried.
const MAX_CANDIDATES: usize = 300;

/// A file that gives variables their values.
pub enum Layer {
    File(Rc<Body>),
    Terragrunt(Unit),
}

/// The files that Terraform loads by itself, the one that wins first.
pub fn automatic_files(commits: &Commits<'_>) -> Vec<String> {
    let mut names = commits.head.map(|head| head.names_in("")).unwrap_or_default();
    names.extend(
        commits
            .base
            .into_iter()
            .flat_map(|base| base.changed())
            .filter(|path| !path.contains('/'))
            .cloned(),
    );
    names.retain(|name| is_automatic(name));
    names.sort_by_cached_key(|name| std::cmp::Reverse((name.contains(".auto."), name.clone())));
    names.dedup();
    names
}

fn is_automatic(name: &str) -> bool {
    let stem = name.strip_suffix(".json").unwrap_or(name);
    !stem.contains('/') && (stem == "terraform.tfvars" || stem.ends_with(".auto.tfvars"))
}

pub fn changed_candidates(commits: &Commits<'_>) -> Vec<(String, Layer)> {
    candidates(commits, commits.base.map(|base| base.changed()).unwrap_or_default())
}

/// Without a base there are no edits to find, and the plan's values are all that is needed.
pub fn all_candidates(commits: &Commits<'_>) -> Vec<(String, Layer)> {
    candidates(commits, commits.base.and(commits.head).map(|head| head.all()).unwrap_or_default())
}

fn candidates(commits: &Commits<'_>, paths: &[String]) -> Vec<(String, Layer)> {
    let is_variable_file =
        |path: &str| path.strip_suffix(".json").unwrap_or(path).ends_with(".tfvars");
    let is_unit = |path: &str| path.rsplit('/').next() == Some(UNIT_FILE);
    let mut paths: Vec<&String> = paths
        .iter()
        .filter(|path| is_variable_file(path) && !is_automatic(path) || is_unit(path))
        .collect();
    paths.sort_by_key(|path| (path.matches("../").count(), path.matches('/').count()));
    // Where the root module is itself a unit, the other units are other workspaces.
    if paths.iter().any(|path| *path == UNIT_FILE) {
        paths.retain(|path| *path == UNIT_FILE || !is_unit(path));
    }
    let layer = |path: &String| {
        let layer = if is_unit(path) {
            Layer::Terragrunt(Unit::new(path))
        } else {
            Layer::File(commits.body(path, "var.")?)
        };
        Some((path.clone(), layer))
    };
    paths.into_iter().take(MAX_CANDIDATES).filter_map(layer).collect()
}
