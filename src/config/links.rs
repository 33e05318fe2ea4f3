//! Following symbolic links in a tree of files, and never out of it.

/// How many parts a path and the targets of its links may have together. This also ends a loop.
const MAX_PARTS: usize = 512;

/// What a tree of files has at a path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    /// The target is relative to the link's folder, or to the top if it starts with a slash.
    Link(String),
}

/// Where a path from the tree's top really leads, and the file or folder there. `entry_at` is asked
/// only for paths that lead through no link.
pub fn follow_links(
    path: &str,
    entry_at: impl Fn(&str) -> Option<Entry>,
) -> Option<(String, Entry)> {
    let mut pending: Vec<String> = path.rsplit('/').map(String::from).collect();
    let mut room = MAX_PARTS.checked_sub(pending.len())?;
    let (mut real, mut entry) = (String::new(), Entry::Folder);
    let leave = |real: &mut String| real.truncate(real.rfind('/').unwrap_or(0));
    while let Some(part) = pending.pop() {
        match part.as_str() {
            _ if entry != Entry::Folder => return None,
            "" | "." => {}
            ".." if real.is_empty() => return None,
            ".." => leave(&mut real),
            // A CI system may keep its credentials in there.
            _ if part.eq_ignore_ascii_case(".git") => return None,
            name => {
                real.extend([if real.is_empty() { "" } else { "/" }, name]);
                match entry_at(&real)? {
                    Entry::Link(target) => {
                        room = room.checked_sub(target.split('/').count())?;
                        if target.starts_with('/') {
                            real.clear()
                        } else {
                            leave(&mut real)
                        }
                        pending.extend(target.rsplit('/').map(String::from));
                    }
                    found => entry = found,
                }
            }
        }
    }
    Some((real, entry))
}
