//! A run's configuration, which HCP Terraform keeps as a `.tar.gz`. It is read in memory.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Read};

use anyhow::{Context, Result, ensure};
use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use crate::config::{Base, Checkout, Entry, Files, follow_links, join_paths, relative_path};
use crate::plan::{Source, SourceFile};

const MAX_ENTRIES: usize = 200_000;
const MAX_PATH_BYTES: usize = 1024;
const MAX_SOURCE_BYTES: u64 = 128 << 20;
/// Other files matter only if a function reads them, so those past these limits are left out.
const MAX_OTHER_FILE_BYTES: u64 = 1 << 20;
const MAX_OTHER_BYTES: u64 = 64 << 20;

/// A run from the command line sends the modules that were installed there.
const MANIFEST: &str = ".terraform/modules/modules.json";

/// The source of the root module in `directory`. At most `max_bytes` are decompressed.
pub fn source(archive: &[u8], directory: &str, max_bytes: usize) -> Result<Source> {
    let tree = Tree::unpack(archive, directory, max_bytes)?;
    // Links can offer one folder under any number of names.
    let handed_out = Cell::new(0);
    let has_room = || handed_out.get() <= MAX_SOURCE_BYTES;
    let file = |dir: &str, name: String| {
        let bytes = has_room().then(|| tree.read(&format!("{dir}/{name}")))??;
        handed_out.update(|sum| sum + bytes.len() as u64);
        Some(SourceFile { name, bytes })
    };
    let files_in = |dir: &str| {
        let names = tree.names_in(dir).into_iter().filter(|it| SourceFile::is_configuration(it));
        names.filter_map(|name| file(dir, name)).collect()
    };
    let source = Source::from_folder(files_in, tree.read(MANIFEST).as_deref())?;
    ensure!(has_room(), "the source is too large");
    let root = tree.root.clone();
    Ok(source.with_checkout(Checkout::new(Box::new(tree), root, || Base::NotGiven)))
}

enum Member {
    /// `None` if it was left out for its size.
    File(Option<Vec<u8>>),
    /// With its target, as in [`Entry::Link`].
    Link(String),
}

struct Tree {
    /// By their paths from the archive's top.
    entries: BTreeMap<String, Member>,
    root: String,
    all: Vec<String>,
}

impl Tree {
    fn unpack(archive: &[u8], directory: &str, max_bytes: usize) -> Result<Self> {
        let mut stream = MultiGzDecoder::new(archive).take(max_bytes as u64);
        let entries = read_entries(&mut stream);
        // Cut off between two entries, a tar looks whole. gzip's checksum comes only at its end.
        let rest = io::copy(&mut stream, &mut io::sink());
        ensure!(stream.limit() > 0, "the archive unpacks to over {} MiB", max_bytes >> 20);
        let mut tree = Self { entries: entries?, root: String::new(), all: Vec::new() };
        rest?;
        tree.root = tree.folder(directory).context("the archive lacks the working directory")?;
        let is_listed = |path: &&String| {
            !path.split('/').any(|part| matches!(part, ".terraform" | ".git"))
                && tree.file(&relative_path(&tree.root, path)).is_some()
        };
        let listed = tree.entries.keys().filter(is_listed);
        let mut all: Vec<String> = listed.map(|path| relative_path(&tree.root, path)).collect();
        all.sort();
        Ok(Self { all, ..tree })
    }

    /// An archive need not list its folders, so a folder is whatever has something below it.
    fn entry(&self, path: &str) -> Option<Entry> {
        match self.entries.get(path) {
            Some(Member::File(_)) => Some(Entry::File),
            Some(Member::Link(target)) => Some(Entry::Link(target.clone())),
            None => {
                let prefix = format!("{path}/");
                let (next, _) = self.entries.range::<String, _>(&prefix..).next()?;
                next.starts_with(&prefix).then_some(Entry::Folder)
            }
        }
    }

    /// A path from the root module as one from the archive's top, with every link followed.
    fn resolve(&self, path: &str) -> Option<(String, Entry)> {
        follow_links(&join_paths(&self.root, path), |real| self.entry(real))
    }

    fn folder(&self, path: &str) -> Option<String> {
        self.resolve(path).filter(|(_, entry)| *entry == Entry::Folder).map(|(real, _)| real)
    }

    fn file(&self, path: &str) -> Option<&Option<Vec<u8>>> {
        match self.entries.get(&self.resolve(path)?.0)? {
            Member::File(bytes) => Some(bytes),
            Member::Link(_) => None,
        }
    }
}

impl Files for Tree {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        self.file(path)?.clone()
    }

    fn names_in(&self, dir: &str) -> Vec<String> {
        let Some(folder) = self.folder(dir) else { return Vec::new() };
        let prefix = if folder.is_empty() { folder } else { folder + "/" };
        let paths = self.entries.range(prefix.clone()..).map(|(path, _)| path);
        let names = paths.map_while(|path| path.strip_prefix(&prefix));
        let is_file =
            |name: &&str| !name.contains('/') && self.file(&format!("{dir}/{name}")).is_some();
        names.filter(is_file).map(String::from).collect()
    }

    fn all(&self) -> &[String] {
        &self.all
    }
}

fn read_entries(stream: impl Read) -> Result<BTreeMap<String, Member>> {
    let (mut archive, mut entries) = (tar::Archive::new(stream), BTreeMap::new());
    let (mut source_room, mut other_room) = (MAX_SOURCE_BYTES, MAX_OTHER_BYTES);
    for (count, entry) in archive.entries()?.enumerate() {
        ensure!(count < MAX_ENTRIES, "the archive has over {MAX_ENTRIES} entries");
        let mut entry = entry?;
        let path = join_paths("", &text(&entry.path_bytes())?);
        let name = path.rsplit_once('/').map_or(&*path, |(_, name)| name);
        let target = text(&entry.link_name_bytes().unwrap_or_default())?.replace('\\', "/");
        let size = entry.size();
        let content = match entry.header().entry_type() {
            _ if is_outside(&path) || target.starts_with('/') => continue,
            EntryType::Symlink => Member::Link(target),
            EntryType::Link => Member::Link(format!("/{target}")),
            EntryType::Regular if SourceFile::is_configuration(name) => {
                source_room = source_room.checked_sub(size).context("the source is too large")?;
                Member::File(Some(read_all(&mut entry)?))
            }
            EntryType::Regular if size <= other_room.min(MAX_OTHER_FILE_BYTES) => {
                other_room -= size;
                Member::File(Some(read_all(&mut entry)?))
            }
            EntryType::Regular => Member::File(None),
            _ => continue,
        };
        entries.insert(path, content);
    }
    Ok(entries)
}

fn read_all(mut entry: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    entry.read_to_end(&mut bytes).map(|_| bytes)
}

fn text(path: &[u8]) -> Result<String> {
    ensure!(path.len() <= MAX_PATH_BYTES, "the archive has a path of over {MAX_PATH_BYTES} bytes");
    Ok(String::from_utf8_lossy(path).into())
}

fn is_outside(path: &str) -> bool {
    path.is_empty() || path.split('/').next() == Some("..")
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// A content that starts with `-> ` makes a link.
    fn packed(files: &[(&str, &str)]) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, content) in files {
            let mut header = tar::Header::new_gnu();
            if let Some(target) = content.strip_prefix("-> ") {
                header.set_entry_type(EntryType::Symlink);
                header.set_size(0);
                tar.append_link(&mut header, path, target).unwrap();
            } else {
                header.set_size(content.len() as u64);
                tar.append_data(&mut header, path, content.as_bytes()).unwrap();
            }
        }
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&tar.into_inner().unwrap()).unwrap();
        gzip.finish().unwrap()
    }

    #[test]
    fn links_are_followed_within_the_archive_and_no_further() {
        let archive = packed(&[
            ("./envs/prod/main.tf", "main"),
            ("envs/prod/shared.tf", "-> ../../common/shared.tf"),
            ("envs/prod/modules", "-> ../../common"),
            ("envs/prod/absolute.tf", "-> /common/shared.tf"),
            ("envs/prod/above.tf", "-> ../../../common/shared.tf"),
            ("envs/prod/loop.tf", "-> loop.tf"),
            ("envs/prod/.terraform/modules/modules.json", "{}"),
            ("envs/prod/beside.tf", "-> modules/../top.tf"),
            ("envs/prod/login.tf", "-> ../../.git/config"),
            ("common/shared.tf", "shared"),
            ("top.tf", "top"),
            (".git/config", "password"),
        ]);
        let tree = Tree::unpack(&archive, "envs/prod/", 1 << 20).unwrap();
        assert_eq!(tree.names_in(""), ["beside.tf", "main.tf", "shared.tf"]);
        assert_eq!(tree.names_in("modules"), ["shared.tf"]);
        for path in ["shared.tf", "modules/shared.tf", "../../common/shared.tf"] {
            assert_eq!(tree.read(path).unwrap(), b"shared");
        }
        assert_eq!(
            tree.all(),
            ["../../common/shared.tf", "../../top.tf", "beside.tf", "main.tf", "shared.tf"]
        );
        assert_eq!(tree.read("beside.tf").unwrap(), b"top");
        assert!(Tree::unpack(&archive, "envs/absent", 1 << 20).is_err());
    }

    #[test]
    fn part_of_an_archive_never_passes_for_all_of_it() {
        let large = " ".repeat(2 << 20);
        let archive = packed(&[("main.tf", ""), ("lambda.zip", &large), ("override.tf", "")]);
        let tree = Tree::unpack(&archive, ".", 4 << 20).unwrap();
        assert_eq!(tree.names_in(""), ["lambda.zip", "main.tf", "override.tf"]);
        assert_eq!(tree.read("lambda.zip"), None);
        for max_bytes in [512, 1 << 20] {
            let error = Tree::unpack(&archive, ".", max_bytes).err().unwrap();
            assert!(error.to_string().contains("unpacks to over"), "{error}");
        }
        assert!(Tree::unpack(&archive[..archive.len() - 4], ".", 4 << 20).is_err());
    }
}
