//! One workspace's files to its redacted plans. Every command reads plans through here.

mod file;
mod folder;
mod terraform;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;

pub use self::file::{kind, name, read};
pub use self::folder::{configuration, data_dir, is_root_module, is_terragrunt_unit};
pub use self::terraform::{TOOL_VARIABLE, tool_command, tools};
use super::checkout;
use super::ci::MergeTarget;
use crate::config::Overlay;
use crate::plan::{self, Plan, ReadError, Source};
use crate::review;
use crate::review::prose::visible;

/// Takes the place of a log when a saved plan has errors and `show -json` cannot read it.
const UNSHOWN_FAILURE: &[u8] = b"Error: The plan was saved with errors. The run's log has them.";

#[derive(Debug, Clone)]
pub struct Input {
    /// Plan JSON, a saved plan, a log, or `-` for standard input.
    pub plan: PathBuf,
    /// The saved plan or the configuration's folder.
    pub source: Option<PathBuf>,
    pub log: Option<PathBuf>,
    /// The root module's folder.
    pub root: PathBuf,
    pub(super) target: Option<MergeTarget>,
    /// Keeps the [`Original`], and takes the checkout's configuration for the planned one, for a
    /// caller that compares them itself.
    pub(super) keeps_original: bool,
}

pub struct Loaded {
    pub plans: Vec<Plan>,
    /// The Terraform workspace that they were made in, if a saved plan tells.
    pub terraform_workspace: Option<String>,
    pub original: Option<Original>,
}

/// What plans were read from. It is full of secrets.
pub struct Original {
    pub input: Input,
    pub json: Bytes,
    pub source: Option<Source>,
}

/// Reads one file and its source, without a log or a base.
pub fn load(path: &Path, source: Option<&Path>) -> Result<Vec<Plan>> {
    let root = source.filter(|source| source.is_dir()).unwrap_or(Path::new(".")).into();
    let source = source.map(PathBuf::from);
    Ok(Input { plan: path.into(), source, log: None, root, target: None, keeps_original: false }
        .load()?
        .plans)
}

impl Input {
    pub fn load(&self) -> Result<Loaded> {
        match &self.log {
            Some(log) if self.plan != Path::new("-") && !self.plan.exists() => {
                let context = || {
                    format!("{} is missing, and no error in the log says why", self.plan.display())
                };
                self.read(log, None).with_context(context)
            }
            log => self.read(&self.plan, log.as_deref()),
        }
    }

    /// A plan is sealed if it is encrypted, or only the bookmark of a remote run.
    fn read(&self, path: &Path, log: Option<&Path>) -> Result<Loaded> {
        let (bytes, log) = (file::read(path)?, log.map(file::read).transpose()?);
        let mut sealed = None;
        let (json, source) = if plan::is_saved_plan(&bytes) {
            let source = Source::from_archive(&bytes).with_context(|| name(path))?;
            let json = match self.show(&bytes, path) {
                Err(_) if source.errored() => UNSHOWN_FAILURE.into(),
                shown => shown?,
            };
            (json, Some(source))
        } else if plan::is_sealed(&bytes) {
            (self.show(&bytes, path)?, self.root_source()?)
        } else {
            let source = match &self.source {
                None if self.target.is_some() || self.keeps_original => self.root_source()?,
                None => None,
                Some(given) => self
                    .given_source(given, &mut sealed)
                    .with_context(|| format!("the source {}", given.display()))?,
            };
            (bytes, source)
        };
        if source.is_none() && self.target.as_ref().is_some_and(|target| target.is_given) {
            eprintln!(
                "note: the base commit is not used for {}, since there is no source: pass --source",
                visible(&name(path))
            );
        }
        let source = source.map(|source| {
            let mut checkout = checkout::open(&self.root, self.target.clone());
            if self.keeps_original {
                let there =
                    source.own_files().filter(|(path, _)| checkout.head.read(path).is_some());
                let texts = there.map(|(path, bytes)| (path, bytes.to_vec())).collect();
                checkout.head = Box::new(Overlay { files: checkout.head, texts });
            }
            source.with_checkout(checkout)
        });
        let kept = self.keeps_original.then(|| json.clone());
        let plans = review::read_with_log(json, log.as_deref(), source.as_ref());
        let plans = plans.with_context(|| name(path))?;
        if let Some((saved, source)) = sealed.zip(self.source.as_deref()) {
            self.compare(&plans, &saved, source).with_context(|| name(path))?;
        }
        let terraform_workspace = source.as_ref().and_then(Source::workspace).map(String::from);
        let original = kept.map(|json| Original { input: self.clone(), json, source });
        Ok(Loaded { plans, terraform_workspace, original })
    }

    /// A sealed plan shows no source, so the folder stands in, and the plan is left in `sealed`.
    fn given_source(&self, path: &Path, sealed: &mut Option<Bytes>) -> Result<Option<Source>> {
        if path.is_dir() {
            return Ok(Some(folder::source(path)?));
        }
        let bytes = file::read(path)?;
        if plan::is_sealed(&bytes) {
            *sealed = Some(bytes);
            return self.root_source();
        }
        Ok(Some(Source::from_archive(&bytes)?))
    }

    fn root_source(&self) -> Result<Option<Source>> {
        Ok(is_root_module(&self.root).then(|| folder::source(&self.root)).transpose()?)
    }

    /// Checks that the sealed plan makes the same changes as `plans`. JSON is often given because
    /// the sealed plan cannot be opened here, so that is no error.
    fn compare(&self, plans: &[Plan], sealed: &[u8], path: &Path) -> Result<()> {
        let Ok(json) = self.show(sealed, path) else {
            let name = name(path);
            let name = visible(&name);
            eprintln!(
                "note: {name} is encrypted or remote and cannot be opened, so it is not used"
            );
            return Ok(());
        };
        let outline = |plans: &[Plan]| -> Vec<_> {
            let changes = plans.iter().flat_map(|plan| &plan.changes);
            changes.map(|change| (change.address.clone(), change.action)).collect()
        };
        let is_same = outline(plans) == outline(&review::read(&json, None)?);
        ensure!(is_same, ReadError::NotOnePlan("they make different changes"));
        Ok(())
    }

    fn show(&self, saved_plan: &[u8], path: &Path) -> Result<Bytes> {
        let here = Path::new(".");
        let beside = here.join(path.parent().unwrap_or(here));
        let is_initialised = |folder: &&Path| data_dir(folder).is_dir();
        let initialised = || [&beside, &self.root, here].into_iter().find(is_initialised);
        let given = self.source.as_deref().filter(|source| source.is_dir());
        let folder = given.or_else(initialised).unwrap_or(&self.root);
        terraform::show(saved_plan, folder).map(Bytes::from).with_context(|| name(path))
    }
}
