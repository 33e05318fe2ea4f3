//! The path map: which workspaces a changed file calls for.

use std::collections::{BTreeMap, BTreeSet};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;

use super::pattern::{OneOrMore, Patterns};
use super::{POLICY_FILE, Policy};

pub type WorkspaceMap = BTreeMap<String, Paths>;

/// Files that several workspaces use, such as a module.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Shared {
    path: Paths,
    /// All of them, unless it says which.
    workspace: Option<Patterns>,
}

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
    fn match_any(&self, files: &[String]) -> bool {
        files.iter().any(|file| self.0.is_match(file))
    }
}

impl Policy {
    /// The workspaces whose plans these files can change, by the path map.
    pub fn workspaces_of(&self, files: &[String]) -> BTreeSet<String> {
        let shared = self.shared.iter().map(toml::Spanned::get_ref);
        let changed: Vec<&Shared> = shared.filter(|entry| entry.path.match_any(files)).collect();
        let is_reached = |name: &str| {
            changed
                .iter()
                .any(|entry| entry.workspace.as_ref().is_none_or(|only| only.matches(name)))
        };
        self.workspaces
            .iter()
            .filter(|(name, paths)| is_reached(name) || paths.match_any(files))
            .map(|(name, _)| name.clone())
            .collect()
    }

    pub fn mapped_workspaces(&self) -> impl Iterator<Item = &String> + Clone {
        self.workspaces.keys()
    }

    /// Whether the file configures Terraform and the policy does not say what it belongs to.
    pub fn is_unmapped_terraform(&self, file: &str) -> bool {
        let shared = self.shared.iter().map(|entry| &entry.get_ref().path);
        let mut known = self.workspaces.values().chain(shared).chain([&self.unplanned]);
        is_terraform(file) && !known.any(|paths| paths.0.is_match(file))
    }

    /// Whether Terraform might read the file, as it does YAML, JSON, scripts and templates.
    pub fn may_be_read(&self, file: &str) -> bool {
        const FOR_PEOPLE: [&str; 8] =
            [".md", ".rst", ".adoc", ".png", ".jpg", ".svg", "LICENSE", "CODEOWNERS"];
        file != POLICY_FILE
            && !FOR_PEOPLE.iter().any(|end| file.ends_with(end))
            && !self.unplanned.0.is_match(file)
    }

    /// The offset and fault of a `[[shared]]` entry that reaches no workspace.
    pub(super) fn invalid_shared_entry(&self) -> Option<(usize, String)> {
        self.shared.iter().find_map(|entry| {
            let fault = match &entry.get_ref().workspace {
                Some(patterns) => {
                    let unmatched = patterns.first_unmatched(self.mapped_workspaces())?;
                    format!("{unmatched:?} matches no name under [workspaces]")
                }
                None if self.workspaces.is_empty() => "[[shared]] needs [workspaces]".into(),
                None => return None,
            };
            Some((entry.span().start, fault))
        })
    }
}

fn is_terraform(file: &str) -> bool {
    let name = file.strip_suffix(".json").unwrap_or(file);
    let is_test =
        [".tftest.hcl", ".tofutest.hcl", ".tflint.hcl"].iter().any(|end| name.ends_with(end));
    !is_test && [".tf", ".tofu", ".tfvars", ".tftpl", ".hcl"].iter().any(|end| name.ends_with(end))
}
