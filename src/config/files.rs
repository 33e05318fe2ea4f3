//! The files of a commit, as the caller supplies them.

use std::sync::LazyLock;

/// Paths have forward slashes and are relative to the root module. They may start with `../`, but
/// nothing outside the repository is ever returned, also not through a symbolic link.
pub trait Files: Send + Sync {
    fn read(&self, path: &str) -> Option<Vec<u8>>;

    /// The names of the files directly in a folder.
    fn names_in(&self, dir: &str) -> Vec<String>;

    /// The paths of all files in the repository, in order, without caches such as `.terraform`.
    fn all(&self) -> &[String];
}

/// The repository in which a plan was made.
pub struct Checkout {
    /// The working tree.
    pub head: Box<dyn Files>,
    base: LazyLock<Base, Box<dyn FnOnce() -> Base + Send>>,
    /// The root module's path from the top of the repository.
    pub root: String,
}

impl Checkout {
    pub fn new(
        head: Box<dyn Files>,
        root: String,
        find_base: impl FnOnce() -> Base + Send + 'static,
    ) -> Self {
        Self { head, root, base: LazyLock::new(Box::new(find_base)) }
    }

    /// The first call runs git, so ask only when the plan destroys something.
    pub fn base(&self) -> &Base {
        &self.base
    }
}

pub enum Base {
    NotGiven,
    /// Why it cannot be had, as the rest of a sentence that starts "The base commit is not used:".
    Missing(String),
    Found(Box<dyn BaseFiles>),
}

pub trait BaseFiles: Files {
    /// The paths at which the working tree differs from this commit, in order. A file that git
    /// tracks on neither side, such as a downloaded module, is the same on both.
    fn changed(&self) -> &[String];
}

/// Joins relative paths and resolves `.` and `..` as text.
pub fn join_paths(dir: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in dir.split('/').chain(relative.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// The way from the folder `from` to `path`. Both start at the same folder, and have no `..`.
pub fn relative_path(from: &str, path: &str) -> String {
    let mut from = from.split('/').filter(|part| !part.is_empty()).peekable();
    let mut path = path.split('/').peekable();
    while from.next_if(|part| path.peek() == Some(part)).is_some() {
        path.next();
    }
    from.map(|_| "..").chain(path).collect::<Vec<_>>().join("/")
}

/// Whether a module's `source` is a path, and so in the caller's own repository.
pub fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix))
}
