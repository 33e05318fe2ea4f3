//! The repository, commit and run that a plan belongs to.

use clap::Args;

/// What a plan was made from. Whatever is not given comes from the CI system.
#[derive(Debug, Clone, Default, PartialEq, Eq, Args)]
#[command(next_help_heading = "Commit (found by itself in a known CI)")]
pub struct RunContext {
    /// The repository
    #[arg(long, value_name = "OWNER/NAME")]
    pub repo: Option<String>,
    /// The commit that was planned: a pull request's head, not its merge commit [default: the CI system's, or else that of a checkout without edits]
    #[arg(long)]
    pub sha: Option<String>,
    /// The pull request's number
    #[arg(long, value_name = "NUMBER", value_parser = clap::value_parser!(u64).range(1..))]
    pub pr: Option<u64>,
    /// A link to the pipeline's run
    #[arg(long, value_name = "URL")]
    pub run_url: Option<String>,
    /// The pipeline's name. A plan replaces only those of earlier runs under the same name
    #[arg(long, value_name = "NAME", requires = "run")]
    pub workflow: Option<String>,
    /// A number that grows with each run of that pipeline
    #[arg(long, value_name = "NUMBER", requires = "workflow")]
    pub run: Option<u64>,
    /// Whether the commit is on the default branch. Only then does a plan outside any pull request
    /// tell the server what its workspace uses
    #[arg(long, value_name = "true|false")]
    pub on_default_branch: Option<bool>,
    #[arg(skip)]
    pub attempt: Option<u64>,
}
