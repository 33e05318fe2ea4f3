//! Finds the repository, commit and pull request that a pipeline is running for.

mod context;
mod merge_target;
mod planned_commit;
mod systems;

use std::path::Path;

use anyhow::{Context, Result, ensure};

pub use self::context::RunContext;
pub use self::merge_target::MergeTarget;

impl RunContext {
    /// The query parameters that place the plans which are read from these paths.
    pub fn query(self, paths: &[&Path]) -> Result<Vec<(&'static str, String)>> {
        let found = systems::detect(&variable)?;
        let lacks =
            |what, flag| format!("cannot tell the {what} from this environment: pass {flag}");
        let repo =
            self.repo.or(found.repo).with_context(|| lacks("repository", "--repo OWNER/NAME"))?;
        let sha = match self.sha.or(found.sha) {
            Some(sha) => sha,
            None => planned_commit::of(paths).with_context(|| lacks("commit", "--sha"))?,
        };
        ensure!(
            matches!(sha.len(), 40 | 64) && sha.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "{sha:?} is not a full commit id: pass --sha \"$(git rev-parse HEAD)\""
        );
        let mut query = vec![("repo", repo), ("sha", sha.to_ascii_lowercase())];
        query.extend(self.pr.or(found.pr).map(|number| ("pr", number.to_string())));
        query.extend(self.run_url.or(found.run_url).map(|url| ("run_url", url)));
        let on_default_branch = self.on_default_branch.or(found.on_default_branch);
        query.extend(on_default_branch.map(|is| ("on_default_branch", is.to_string())));
        let own_run = self.workflow.zip(self.run).map(|named| (named, None));
        if let Some(((workflow, run), attempt)) =
            own_run.or(found.workflow.zip(found.run).map(|named| (named, found.attempt)))
        {
            query.extend([("workflow", workflow.trim().into()), ("run", run.to_string())]);
            query.extend(attempt.map(|attempt| ("attempt", attempt.to_string())));
        }
        Ok(query)
    }
}

/// CI systems set a variable that does not apply to the empty string as often as they leave it out.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The name that Atlantis gives this project, if it has one.
pub fn project_name() -> Option<String> {
    variable(systems::ATLANTIS).and_then(|_| variable("PROJECT_NAME"))
}

/// The Terraform workspace that the environment selects.
pub fn terraform_workspace() -> Option<String> {
    let of_atlantis = variable(systems::ATLANTIS).and_then(|_| variable("WORKSPACE"));
    of_atlantis.or_else(|| variable("TF_WORKSPACE"))
}

/// The name under which Atlantis installs the version that this project uses.
pub fn terraform_program() -> Option<String> {
    let version = variable(systems::ATLANTIS)?;
    let tool = variable("ATLANTIS_TERRAFORM_DISTRIBUTION").unwrap_or_else(|| "terraform".into());
    Some(tool + &version)
}
