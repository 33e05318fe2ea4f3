//! The repository around a root module: its working tree, and the same files at the base commit.

mod base;
mod blobs;
mod tree;
mod working;

use std::path::Path;

use self::base::BaseTree;
use self::tree::View;
pub use self::tree::is_cache;
use self::working::WorkingTree;
use super::ci::MergeTarget;
use super::git;
use crate::config::{Base, Checkout};

/// Reads nothing and starts no process until it is asked for a file or for the base.
pub fn open(root_module: &Path, target: Option<MergeTarget>) -> Checkout {
    let folder = root_module.canonicalize().unwrap_or_else(|_| root_module.into());
    let repository = git::top(&folder).map(Path::to_path_buf);
    let top = repository.as_deref().unwrap_or(&folder);
    let root = git::slashed(folder.strip_prefix(top).unwrap_or(Path::new("")));
    let working = WorkingTree::new(top);
    let head = View::new(working.clone(), &root);
    Checkout::new(Box::new(head), root.clone(), move || match (target, repository) {
        (None, _) => Base::NotGiven,
        (Some(_), None) => Base::Missing("the root module is not in a git repository".into()),
        (Some(target), Some(top)) => {
            match target.base_in(&top).and_then(|commit| BaseTree::open(working, &commit)) {
                Ok(tree) => Base::Found(Box::new(base::BaseView::new(tree, &root))),
                Err(error) => Base::Missing(format!("{error:#}")),
            }
        }
    })
}

#[cfg(test)]
mod tests;
