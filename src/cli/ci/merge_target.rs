//! What a change is to be merged into, and from that its base commit.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::systems::{self, System, Variables};
use crate::cli::git;

#[derive(Debug, Clone, Default)]
pub struct MergeTarget {
    /// Revisions that name it, best first.
    names: Vec<String>,
    /// The pull request's own commit, by which a merge that the CI system made is recognised.
    head: Option<String>,
    /// Whether a person named it.
    pub is_given: bool,
}

impl MergeTarget {
    pub fn named(revision: &str) -> Self {
        Self { names: vec![revision.into()], head: None, is_given: true }
    }

    /// That of the pull request which this pipeline runs for, or has just merged. It starts no process.
    pub fn detect(var: Variables) -> Option<Self> {
        let branch = |name| {
            let name = var(name)?;
            Some(format!("origin/{}", name.strip_prefix("refs/heads/").unwrap_or(&name)))
        };
        let (names, head) = match System::of(var)? {
            System::Atlantis => (vec![branch("BASE_BRANCH_NAME")], var("HEAD_COMMIT")),
            System::Actions => {
                let event = systems::actions_event(var).ok()?;
                let text = |path| Some(event.pointer(path)?.as_str()?.to_owned());
                let default_branch =
                    text("/repository/default_branch").map(|name| format!("refs/heads/{name}"));
                let pushed_onto = before_push(text("/before"), text("/ref"), default_branch);
                let names = vec![
                    text("/pull_request/base/sha"),
                    text("/merge_group/base_sha"),
                    pushed_onto,
                ];
                (names, text("/pull_request/head/sha"))
            }
            System::GitLab => {
                // The first is set only where the merged result is checked out.
                let name = var("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")
                    .or_else(|| var("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
                    .or_else(|| var("CI_EXTERNAL_PULL_REQUEST_TARGET_BRANCH_SHA"));
                let pushed_onto = before_push(
                    var("CI_COMMIT_BEFORE_SHA"),
                    var("CI_COMMIT_BRANCH"),
                    var("CI_DEFAULT_BRANCH"),
                );
                (vec![name, pushed_onto], var("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"))
            }
            System::Buildkite => {
                let names = vec![
                    branch("BUILDKITE_PULL_REQUEST_BASE_BRANCH"),
                    var("BUILDKITE_MERGE_QUEUE_BASE_COMMIT"),
                ];
                (names, var("BUILDKITE_COMMIT"))
            }
            // No variable names the target, and a guess would blame the wrong lines.
            System::CircleCi => return var("CIRCLE_PULL_REQUEST").map(|_| Self::default()),
            System::Azure => (
                vec![branch("SYSTEM_PULLREQUEST_TARGETBRANCH")],
                var("SYSTEM_PULLREQUEST_SOURCECOMMITID"),
            ),
            System::Bitbucket => {
                (vec![var("BITBUCKET_PR_DESTINATION_COMMIT")], var("BITBUCKET_COMMIT"))
            }
            System::Jenkins => (
                vec![branch("CHANGE_TARGET"), branch("ghprbTargetBranch")],
                var("ghprbActualCommit").or_else(|| systems::jenkins_head(var)),
            ),
        };
        let names: Vec<_> = names.into_iter().flatten().collect();
        (!names.is_empty()).then_some(Self { names, head, is_given: false })
    }

    /// The commit at which the checkout left the target, or the target itself where the history is
    /// too shallow to tell. An error is the rest of a sentence that says why there is none.
    pub fn base_in(&self, repository: &Path) -> Result<String> {
        ensure!(!self.names.is_empty(), "this CI system does not name it, so pass --base");
        // This shows the parents in a shallow clone too, where `HEAD^` names nothing.
        let checked_out = git::output(repository, &["cat-file", "commit", "HEAD"])?;
        let names = self.merged_into(&checked_out, repository).map(|parent| vec![parent]);
        let names = names.as_ref().unwrap_or(&self.names);
        let target = names.iter().find_map(|name| git::commit_in(repository, name));
        let target =
            target.with_context(|| format!("this clone has no {}, so fetch it first", names[0]))?;
        let fork = git::output(repository, &["merge-base", &target, "HEAD"]);
        Ok(fork.map_or(target, |fork| fork.trim().into()))
    }

    /// The other parent of a merge with the pull request. The target may have moved on since the
    /// CI system named it, and this is what was really planned.
    fn merged_into(&self, commit: &str, repository: &Path) -> Option<String> {
        let header = commit.lines().take_while(|line| !line.is_empty());
        let parents: Vec<_> = header.filter_map(|line| line.strip_prefix("parent ")).collect();
        let [first, second] = parents[..] else { return None };
        let head = self.head.as_ref()?;
        let head = git::commit_in(repository, head).unwrap_or_else(|| head.clone());
        let pairs = [(first, second), (second, first)];
        pairs.into_iter().find(|(own, _)| own.starts_with(&head)).map(|(_, other)| other.into())
    }
}

/// Where the default branch was before a push, so that the gate groups a merged change as its pull
/// request did. On another branch, that commit is itself a part of the change.
fn before_push(
    before: Option<String>,
    branch: Option<String>,
    default_branch: Option<String>,
) -> Option<String> {
    before.filter(|commit| {
        branch.is_some() && branch == default_branch && commit.contains(|c| c != '0')
    })
}
