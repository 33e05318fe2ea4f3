//! The configuration in a root module's folder.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::plan::{Source, SourceError, SourceFile};

/// The names of a folder's `.tf` files and the like.
pub fn configuration(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.filter(|name| SourceFile::is_configuration(name)).collect()
}

/// Whether Terraform or Terragrunt can plan there.
pub fn is_root_module(folder: &Path) -> bool {
    // A folder of thousands of plans is asked about once for each of them.
    static KNOWN: Mutex<BTreeMap<PathBuf, bool>> = Mutex::new(BTreeMap::new());
    let look = || !configuration(folder).is_empty() || is_terragrunt_unit(folder);
    *KNOWN.lock().expect("looking does not panic").entry(folder.into()).or_insert_with(look)
}

/// Where `init` keeps what it installs.
pub fn data_dir(root: &Path) -> PathBuf {
    root.join(std::env::var_os("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()))
}

pub fn is_terragrunt_unit(dir: &Path) -> bool {
    dir.join("terragrunt.hcl").is_file()
}

pub fn source(root: &Path) -> Result<Source, SourceError> {
    let files_in = |dir: &str| {
        let dir = root.join(dir);
        let file = |name: String| {
            let path = Some(dir.join(&name)).filter(|path| path.is_file())?;
            Some(SourceFile { name, bytes: fs::read(path).ok()? })
        };
        configuration(&dir).into_iter().filter_map(file).collect()
    };
    let manifest = fs::read(data_dir(root).join("modules/modules.json")).ok();
    match Source::from_folder(files_in, manifest.as_deref()) {
        // Its code is elsewhere, but its inputs are here.
        Err(SourceError::NoFiles) if is_terragrunt_unit(root) => Ok(Source::default()),
        source => source,
    }
}
