//! `plancause fix` and the patches behind it, each proven by a new plan of real Terraform.

mod command;
mod downloaded;
mod inputs;
mod lists;
mod ordering;
mod samples;
mod traps;

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Run, plancause, sorted};
use crate::terraform::{WITH_BASE, Workspace, expand_all};

/// As [`Workspace::pull_request`], with files that `terraform fmt` has laid out.
fn formatted(files: &[(&str, &str)]) -> Workspace {
    let workspace = Workspace::applied(&expand_all(files, false));
    workspace.shell("terraform fmt -recursive");
    workspace.commit();
    workspace.write(&expand_all(files, true));
    workspace.shell("terraform fmt -recursive");
    workspace.commit();
    workspace.save_plan("");
    workspace
}

/// Applies a file with `old` in the place of `EDIT`, and proposes `new`. Nothing else is expanded.
fn literal(files: &[(&str, &str)], [old, new]: [&str; 2]) -> Workspace {
    let with =
        |it| Vec::from_iter(files.iter().map(|(name, text)| (*name, text.replace("EDIT", it))));
    let workspace = Workspace::applied(&with(old));
    workspace.propose(&with(new));
    workspace
}

impl Workspace {
    fn fix(&self, more: &[&str]) -> Run {
        plancause(self.path(), [&["fix"], WITH_BASE, more].concat(), b"")
    }

    /// Fixes twice, of which the second time must change nothing, and returns what is then destroyed.
    #[track_caller]
    fn fixed(&self) -> Vec<String> {
        let before = self.files();
        let run = self.fix(&[]);
        let after = self.files();
        assert!(run.status == 0 && before != after, "{}{}", run.stdout, run.stderr);
        let again = self.fix(&[]);
        assert!(again.status == 0 && self.files() == after, "{}{}", again.stdout, again.stderr);
        self.destroyed()
    }

    fn destroyed(&self) -> Vec<String> {
        sorted(self.plan("").causes.into_iter().flat_map(|cause| cause.members))
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    /// Every file but git's.
    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let all = walkdir::WalkDir::new(self.path())
            .into_iter()
            .filter_entry(|it| it.file_name() != ".git");
        let files = all.map(Result::unwrap).filter(|it| it.file_type().is_file());
        files.map(|it| (it.path().display().to_string(), fs::read(it.path()).unwrap())).collect()
    }

    /// Whether Terraform applies one resource only after another.
    fn waits(&self, later: &str, earlier: &str) -> bool {
        self.shell("terraform graph > graph.dot");
        let graph = self.text("graph.dot");
        let edges =
            graph.lines().filter_map(|line| line.trim().trim_end_matches(';').split_once(" -> "));
        let edges =
            Vec::from_iter(edges.map(|(from, to)| [from, to].map(|it| it.trim_matches('"'))));
        let (mut reached, mut next) = (vec![later], 0);
        while let Some(&node) = reached.get(next) {
            reached.extend(edges.iter().filter(|[from, _]| *from == node).map(|[_, to]| *to));
            next += 1;
        }
        reached.contains(&earlier)
    }
}

const NOTHING: [&str; 0] = [];
