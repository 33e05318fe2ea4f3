//! Paths from the root module to files, through symbolic links, and never out of the repository.

use std::sync::OnceLock;

use crate::config::{Entry, Files, follow_links, join_paths, relative_path};

pub const MAX_FILE_BYTES: u64 = 64 << 20;
const MAX_LISTED: usize = 1_000_000;

/// Folders that tools fill with downloads and copies. Nobody keeps their own files there.
const CACHES: [&str; 4] = [".git", ".terraform", ".terragrunt-cache", "node_modules"];

pub fn is_cache(name: &str) -> bool {
    CACHES.contains(&name)
}

/// One side of the repository. Its paths start at the top and lead through no link.
pub trait Tree: Send + Sync {
    fn entry(&self, path: &str) -> Option<Entry>;
    fn content(&self, file: &str) -> Option<Vec<u8>>;
    fn children(&self, folder: &str) -> Vec<(String, Entry)>;
}

/// A tree as the root module sees it.
pub struct View<T> {
    pub tree: T,
    root: String,
    listing: OnceLock<Listing>,
}

#[derive(Default)]
pub struct Listing {
    all: Vec<String>,
    /// Those that are reached through a link, each with the path in the tree where it really is.
    pub linked: Vec<(String, String)>,
}

impl<T: Tree> View<T> {
    pub fn new(tree: T, root: &str) -> Self {
        Self { tree, root: root.into(), listing: OnceLock::new() }
    }

    /// The way from the root module to a path of the tree.
    pub fn relative(&self, path: &str) -> String {
        relative_path(&self.root, path)
    }

    /// Like Terraform, this drops `..` as text before it follows links.
    fn find(&self, path: &str) -> Option<(String, Entry)> {
        if path.starts_with('/') { None } else { self.resolve(&join_paths(&self.root, path)) }
    }

    fn resolve(&self, path: &str) -> Option<(String, Entry)> {
        follow_links(path, |real| self.tree.entry(real))
    }

    /// Each child's name, where it really is, and what is there.
    fn entries(&self, folder: &str) -> impl Iterator<Item = (String, String, Entry)> {
        self.tree.children(folder).into_iter().filter_map(move |(name, entry)| {
            let path = below(folder, &name);
            let (real, entry) = match entry {
                _ if name == ".git" => return None,
                Entry::Link(_) => self.resolve(&path)?,
                entry => (path, entry),
            };
            Some((name, real, entry))
        })
    }

    pub fn listing(&self) -> &Listing {
        self.listing.get_or_init(|| {
            let mut listing = Listing::default();
            self.list("", &mut vec![String::new()], &mut { MAX_LISTED }, &mut listing);
            listing.all.sort();
            listing
        })
    }

    /// `trail` holds the real folders on the way here, which a link must not lead back to.
    fn list(&self, shown: &str, trail: &mut Vec<String>, room: &mut usize, listing: &mut Listing) {
        let folder = trail.last().cloned().unwrap_or_default();
        for (name, real, entry) in self.entries(&folder) {
            let Some(left) = room.checked_sub(1) else { return };
            *room = left;
            let path = below(shown, &name);
            if entry == Entry::File {
                listing.all.push(self.relative(&path));
                listing.linked.extend((path != real).then(|| (self.relative(&path), real)));
            } else if !is_cache(&name) && !trail.contains(&real) {
                trail.push(real);
                self.list(&path, trail, room, listing);
                trail.pop();
            }
        }
    }
}

impl<T: Tree> Files for View<T> {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        let (file, _) = self.find(path).filter(|(_, entry)| *entry == Entry::File)?;
        self.tree.content(&file)
    }

    fn names_in(&self, dir: &str) -> Vec<String> {
        let Some((folder, Entry::Folder)) = self.find(dir) else { return Vec::new() };
        let files = self.entries(&folder).filter(|(_, _, entry)| *entry == Entry::File);
        let mut names: Vec<_> = files.map(|(name, ..)| name).collect();
        names.sort();
        names
    }

    fn all(&self) -> &[String] {
        &self.listing().all
    }
}

pub fn below(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}
