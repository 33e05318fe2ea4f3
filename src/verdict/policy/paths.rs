//! Paths in the policy, which changed files are matched against.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::pattern::OneOrMore;

/// Files, folders and globs from the repository's root. A folder stands for all that is below it.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(try_from = "OneOrMore<String>")]
pub struct Paths(GlobSet);

impl TryFrom<OneOrMore<String>> for Paths {
    type Error = String;

    fn try_from(OneOrMore(paths): OneOrMore<String>) -> Result<Self, String> {
        let mut set = GlobSetBuilder::new();
        for path in paths {
            // Each of these would quietly match no file, and so leave a workspace unexpected.
            let parts = path.trim().split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
            let parts: Vec<&str> = parts.collect();
            if path.trim().is_empty() || path.starts_with('!') || parts.contains(&"..") {
                return Err(format!(
                    "{path:?} is not a path from the repository's root, such as \"envs/prod\" or \".\""
                ));
            }
            for glob in [parts.join("/"), [&parts[..], &["**"]].concat().join("/")] {
                let glob = GlobBuilder::new(&glob).literal_separator(true).build();
                set.add(glob.map_err(|error| error.to_string())?);
            }
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }
}

impl Paths {
    pub fn matches(&self, file: &str) -> bool {
        self.0.is_match(file)
    }

    pub fn match_any(&self, files: &[String]) -> bool {
        files.iter().any(|file| self.matches(file))
    }
}
