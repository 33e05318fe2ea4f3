//! The base commit, as the working tree with git's differences undone.
//!
//! What git does not report is read from disk on both sides. So a file that a pipeline wrote is no
//! edit, and neither is one that git converts or decrypts as it checks it out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, bail};
use memchr::memmem;

use super::blobs::{Blob, Blobs};
use super::tree::{Tree, View, below};
use super::working::WorkingTree;
use crate::cli::git;
use crate::config::{BaseFiles, Entry, Files};

const MAX_CHANGED_BYTES: usize = 512 << 20;

// The modes of git's tree entries.
const ABSENT: &str = "000000";
const LINK: &str = "120000";
const SUBMODULE: &str = "160000";

/// What the base has at a path where the working tree has something else.
enum Old {
    Nothing,
    /// Without content if it is too large.
    File(Option<Vec<u8>>),
    Link(Option<Entry>),
}

pub struct BaseTree {
    working: WorkingTree,
    old: BTreeMap<String, Old>,
}

impl BaseTree {
    pub fn open(working: WorkingTree, commit: &str) -> Result<Self> {
        let mut tree = Self { working, old: BTreeMap::new() };
        tree.undo("", commit, &mut { MAX_CHANGED_BYTES })?;
        Ok(tree)
    }

    /// Takes in the differences of the repository, or of the submodule in `folder`.
    fn undo(&mut self, folder: &str, commit: &str, room: &mut usize) -> Result<()> {
        let repository = self.working.top.join(folder);
        // Unlike `git diff`, this never rewrites the index. It also lists files that were only touched.
        let diff = ["diff-index", "--raw", "-z", "--ignore-submodules=untracked", commit, "--"];
        let listing = git::output(&repository, &diff)?;
        let mut blobs = Blobs::start(&repository)?;
        let mut fields = listing.split('\0');
        while let Some((entry, name)) = fields.next().zip(fields.next()) {
            let words: Vec<_> = entry.trim_start_matches(':').split(' ').collect();
            let [mode, new_mode, id, ..] = words[..] else { bail!("git's answer does not parse") };
            let path = below(folder, name);
            match (mode, new_mode) {
                (SUBMODULE, SUBMODULE) if !repository.join(name).join(".git").exists() => {}
                (SUBMODULE, SUBMODULE) => self
                    .undo(&path, id, room)
                    .with_context(|| format!("the submodule {path} lacks its old commit"))?,
                (ABSENT | SUBMODULE, _) => _ = self.old.insert(path, Old::Nothing),
                _ => {
                    let old = match blobs.read(id)? {
                        Blob::Missing => bail!("this partial clone lacks the old {path}"),
                        Blob::TooLarge => Some(Old::File(None)),
                        Blob::Content(target) if mode == LINK => self.old_link(&path, &target),
                        Blob::Content(content) => self.old_file(&path, content, || {
                            blobs.read(&format!(":0:{name}")).unwrap_or(Blob::Missing)
                        }),
                    };
                    if let Some(Old::File(Some(content))) = &old {
                        *room = room.checked_sub(content.len()).context("too much has changed")?;
                    }
                    self.old.extend(old.map(|old| (path, old)));
                }
            }
        }
        Ok(())
    }

    fn old_link(&self, path: &str, target: &[u8]) -> Option<Old> {
        let link = self.working.link(Path::new(&*String::from_utf8_lossy(target)));
        (link != self.working.entry(path)).then_some(Old::Link(link))
    }

    /// Where git gave the present file its CRLF, it would have done the same to the old one.
    fn old_file(&self, path: &str, old: Vec<u8>, staged: impl FnOnce() -> Blob) -> Option<Old> {
        let has_crlf = |bytes: &[u8]| memmem::find(bytes, b"\r\n").is_some();
        let new = self.working.content(path);
        let is_converted = new.as_deref().is_some_and(has_crlf)
            && !has_crlf(&old)
            && matches!(staged(), Blob::Content(staged) if !has_crlf(&staged));
        let old = match is_converted {
            true => old.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]),
            false => old,
        };
        // A file can be equal and still lie elsewhere, behind a folder that has become a link.
        let is_in_place = folders_above(path).all(|f| self.working.entry(f) == Some(Entry::Folder));
        (!is_in_place || new.as_ref() != Some(&old)).then_some(Old::File(Some(old)))
    }

    /// The paths below a folder at which the base has something, without the folder's own path.
    fn old_below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = below(folder, "");
        let later = self.old.range(start.clone()..);
        let inside = later.map_while(move |(path, old)| Some((path.strip_prefix(&start)?, old)));
        inside.filter(|(_, old)| !matches!(old, Old::Nothing)).map(|(rest, _)| rest)
    }
}

fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end])
}

impl Tree for BaseTree {
    fn entry(&self, path: &str) -> Option<Entry> {
        match self.old.get(path) {
            Some(Old::File(_)) => Some(Entry::File),
            Some(Old::Link(link)) => link.clone(),
            _ if self.old_below(path).next().is_some() => Some(Entry::Folder),
            Some(Old::Nothing) => None,
            None => {
                let is_shared = |folder| {
                    !self.old.contains_key(folder)
                        && self.working.entry(folder) == Some(Entry::Folder)
                };
                folders_above(path).all(is_shared).then(|| self.working.entry(path))?
            }
        }
    }

    fn content(&self, file: &str) -> Option<Vec<u8>> {
        match self.old.get(file) {
            Some(Old::File(content)) => content.clone(),
            _ => self.working.content(file),
        }
    }

    fn children(&self, folder: &str) -> Vec<(String, Entry)> {
        let present = self.working.children(folder);
        let start = below(folder, "");
        let is_touched = |(path, _): (&String, _)| path.starts_with(&start);
        if !self.old.range(start.clone()..).next().is_some_and(is_touched) {
            return present;
        }
        let old = self.old_below(folder).filter_map(|rest| rest.split('/').next());
        let names: BTreeSet<_> = present.iter().map(|(name, _)| &**name).chain(old).collect();
        let child = |name: &str| Some((name.into(), self.entry(&below(folder, name))?));
        names.into_iter().filter_map(child).collect()
    }
}

/// The base as the root module sees it, and how the working tree differs.
pub struct BaseView {
    base: View<BaseTree>,
    head: View<WorkingTree>,
    changed: OnceLock<Vec<String>>,
}

impl BaseView {
    pub fn new(tree: BaseTree, root: &str) -> Self {
        let head = View::new(tree.working.clone(), root);
        Self { base: View::new(tree, root), head, changed: OnceLock::new() }
    }
}

impl Files for BaseView {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.base.read(path)
    }

    fn names_in(&self, dir: &str) -> Vec<String> {
        self.base.names_in(dir)
    }

    fn all(&self) -> &[String] {
        self.base.all()
    }
}

impl BaseFiles for BaseView {
    /// A file counts under each of its names, since a module may read it through a link.
    fn changed(&self) -> &[String] {
        self.changed.get_or_init(|| {
            let Self { base, head, .. } = self;
            let old = &base.tree.old;
            let has = |all: &[String], path: &String| all.binary_search(path).is_ok();
            let mut paths: BTreeSet<_> = old.keys().map(|path| base.relative(path)).collect();
            paths.extend(head.all().iter().filter(|path| !has(base.all(), path)).cloned());
            let [before, after] = [base.listing(), head.listing()]
                .map(|listing| listing.linked.iter().collect::<BTreeSet<_>>());
            let linked = before.union(&after).filter(|link| {
                old.contains_key(&link.1) || !(before.contains(*link) && after.contains(*link))
            });
            paths.extend(linked.map(|(path, _)| path.clone()));
            paths.into_iter().filter(|path| base.read(path) != head.read(path)).collect()
        })
    }
}
