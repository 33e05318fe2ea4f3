//! Small pull requests in the shorthand of [`crate::terraform::expand`], each with its guilty lines.

mod beside_others;
mod keys;
mod moved;
mod new_code;
mod new_files;
mod reshaped;

use plancause::review::Review;

use crate::expected::blame;
use crate::support::check_all;
use crate::terraform::{Workspace, expand_all, init_command};

type Files<'a> = &'a [(&'a str, &'a str)];

/// A file that is blank in the base is a new one.
fn review(files: Files<'_>) -> Review {
    let mut base = expand_all(files, false);
    base.retain(|(_, text)| !text.trim().is_empty());
    let workspace = Workspace::with_remote_states();
    workspace.write_only(&base);
    workspace.shell(&format!("{}; terraform apply", init_command()));
    workspace.propose(&expand_all(files, true));
    workspace.review_with_base()
}

/// Each pull request comes with its causes, as [`blame`] gives them.
#[track_caller]
fn assert_blames(pull_requests: &[(Files<'_>, &[&str])]) {
    check_all(pull_requests, |(files, expected)| {
        let found = blame(&review(files));
        Vec::from_iter((found != *expected).then(|| format!("found {found:?}")))
    });
}
