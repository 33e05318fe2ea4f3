//! The configuration's source, which shows what plan JSON omits: locals, dynamic blocks,
//! `lifecycle`, and lines. A plan takes only references and locations from it, never text.

mod archive;
mod blocks;
mod body;
mod edited;
pub(super) mod flow;
mod merge;
mod packed;
mod size;

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::Deserialize;

use super::redact::Found;
use super::{Plan, SourceGap, decode};
pub use crate::config::SourceFile;
pub use crate::config::join_paths;
use crate::config::{Checkout, ParseBudget, ParseError};
use blocks::Folder;

/// Past these, a module is treated as if it had no source. They stop a module that calls itself.
const MAX_MODULE_CALLS: usize = 20_000;
const MAX_MODULE_DEPTH: usize = 24;

#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("the source is not a saved plan, the file that `terraform plan -out=tfplan` writes")]
    NotASavedPlan,
    #[error("the saved plan is damaged: {0}")]
    Damaged(String),
    #[error("the saved plan has more than {0}")]
    TooLarge(&'static str),
    #[error("the folder has no .tf or .tofu files")]
    NoFiles,
}

#[derive(Default)]
pub struct Source {
    /// By the dotted names of the calls that lead to the module. The root's is empty.
    modules: BTreeMap<String, Arc<Folder>>,
    gaps: Vec<SourceGap>,
    /// What parsing its modules has left, for the files that evaluation reads.
    pub(super) budget: ParseBudget,
    /// The same checkout as Terraform reads it, where `.tofu` files make that differ.
    without_tofu: Option<Box<Self>>,
    /// Literals that are plainly secrets, which a log may repeat.
    pub(super) secrets: Found,
    /// Only a saved plan has these two.
    body: Option<body::Body>,
    previous_state: Option<packed::Packed>,
    pub(super) checkout: Option<Checkout>,
}

/// An entry of `modules.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    key: String,
    dir: String,
}

impl Source {
    /// A module and its files, by the dotted names of the calls that lead to it.
    pub(super) fn module(&self, key: &str) -> Option<(&Arc<crate::config::Module>, &[SourceFile])> {
        self.modules.get(key).map(|folder| (&folder.parsed, &folder.files[..]))
    }

    /// Adds the repository, for variable files, the files that functions read, and the base commit.
    pub fn with_checkout(self, checkout: Checkout) -> Self {
        Self { checkout: Some(checkout), ..self }
    }

    /// Reads a checkout. `files_in` lists a folder given relative to the root module, and
    /// `manifest` is `.terraform/modules/modules.json`, which says where other modules are installed.
    pub fn from_folder(
        files_in: impl Fn(&str) -> Vec<SourceFile>,
        manifest: Option<&[u8]>,
    ) -> Result<Self, SourceError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Manifest {
            modules: Vec<Installed>,
        }
        let manifest =
            manifest.and_then(|bytes| serde_json::from_str::<Manifest>(&decode(bytes).ok()?).ok());
        let installed = manifest.into_iter().flat_map(|manifest| manifest.modules);
        let installed: BTreeMap<_, _> = installed.map(|module| (module.key, module.dir)).collect();

        let has_tofu = Cell::new(false);
        let read = |dir: &str, keeps_tofu: bool| {
            let mut files = files_in(dir);
            has_tofu.set(has_tofu.get() || files.iter().any(SourceFile::is_tofu));
            files.retain(|file| keeps_tofu || !file.is_tofu());
            files
        };
        let mut source =
            Self::from_calls(|dir| read(dir, true), &installed, ParseBudget::default());
        if source.modules.is_empty() && source.gaps.is_empty() {
            return Err(SourceError::NoFiles);
        }
        if has_tofu.get() {
            let mut other =
                Self::from_calls(|dir| read(dir, false), &installed, source.budget.clone());
            source.budget = other.budget.clone();
            source.secrets.extend(std::mem::take(&mut other.secrets));
            source.without_tofu = Some(other.into());
        }
        Ok(source)
    }

    /// The source whose modules and gaps are those that the plan's tool saw.
    pub(super) fn as_planned(&self, plan: &Plan) -> &Self {
        self.without_tofu.as_deref().filter(|_| !plan.may_read_tofu_files()).unwrap_or(self)
    }

    /// Follows the calls from the root module.
    fn from_calls(
        files_in: impl Fn(&str) -> Vec<SourceFile>,
        installed: &BTreeMap<String, String>,
        budget: ParseBudget,
    ) -> Self {
        let mut source = Self { budget, ..Self::default() };
        let mut folders = BTreeMap::new();
        let mut pending = VecDeque::from([(String::new(), String::new(), 0)]);
        while let Some((key, dir, depth)) = pending.pop_front() {
            let parsed =
                folders.entry(dir.clone()).or_insert_with(|| source.parse(&dir, files_in(&dir)));
            let Some(folder) = parsed.clone() else { continue };
            for (name, call) in &folder.module.calls {
                let child = child_key(&key, name);
                let dir = if call.is_local() {
                    Some(join_paths(&dir, &call.source))
                } else {
                    installed.get(&child).map(|dir| join_paths("", dir))
                };
                if depth < MAX_MODULE_DEPTH
                    && source.modules.len() + pending.len() < MAX_MODULE_CALLS
                {
                    pending.extend(dir.map(|dir| (child, dir, depth + 1)));
                }
            }
            source.modules.insert(key, folder);
        }
        source
    }

    /// None for a folder without files, or with one that does not parse: half a module would mislead.
    fn parse(&mut self, dir: &str, files: Vec<SourceFile>) -> Option<Arc<Folder>> {
        if files.is_empty() {
            return None;
        }
        let folder = Folder::parse(dir, files, &mut self.secrets, &self.budget);
        let note =
            |ParseError { file, problem }| self.gaps.push(SourceGap::Refused { file, problem });
        folder.map(Arc::new).map_err(note).ok()
    }
}

fn child_key(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.into() } else { format!("{parent}.{name}") }
}
