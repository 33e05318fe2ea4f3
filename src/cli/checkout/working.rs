//! The files on disk.

use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use super::tree::{MAX_FILE_BYTES, Tree};
use crate::config::Entry;

#[derive(Clone)]
pub struct WorkingTree {
    pub top: PathBuf,
}

impl WorkingTree {
    pub fn new(top: &Path) -> Self {
        Self { top: top.into() }
    }

    /// None for a link that names a place outside the repository.
    pub fn link(&self, target: &Path) -> Option<Entry> {
        Some(Entry::Link(match target.is_absolute() {
            true => format!("/{}", target.strip_prefix(&self.top).ok()?.to_str()?),
            false => target.to_str()?.into(),
        }))
    }

    /// None for a pipe or a device, where reading might never end.
    fn describe(&self, path: &Path, kind: FileType) -> Option<Entry> {
        if kind.is_symlink() {
            self.link(&fs::read_link(path).ok()?)
        } else if kind.is_dir() {
            Some(Entry::Folder)
        } else {
            kind.is_file().then_some(Entry::File)
        }
    }
}

impl Tree for WorkingTree {
    fn entry(&self, path: &str) -> Option<Entry> {
        let path = self.top.join(path);
        self.describe(&path, path.symlink_metadata().ok()?.file_type())
    }

    fn content(&self, file: &str) -> Option<Vec<u8>> {
        let path = self.top.join(file);
        let found = path.symlink_metadata().ok()?;
        (found.is_file() && found.len() <= MAX_FILE_BYTES).then(|| fs::read(path).ok())?
    }

    fn children(&self, folder: &str) -> Vec<(String, Entry)> {
        let child = |listed: fs::DirEntry| {
            let entry = self.describe(&listed.path(), listed.file_type().ok()?)?;
            Some((listed.file_name().into_string().ok()?, entry))
        };
        let entries = fs::read_dir(self.top.join(folder)).into_iter().flatten().flatten();
        entries.filter_map(child).collect()
    }
}
