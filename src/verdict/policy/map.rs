//! The path map: which workspaces a changed file calls for.

use std::collections::BTreeSet;

use super::entries::Shared;
use super::{POLICY_FILE, Policy};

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

    pub fn mapped_workspaces(&self) -> impl Iterator<Item = &String> {
        self.workspaces.keys()
    }

    /// Whether the file configures Terraform and the policy does not say what it belongs to.
    pub fn is_unmapped_terraform(&self, file: &str) -> bool {
        let shared = self.shared.iter().map(|entry| &entry.get_ref().path);
        let mut known = self.workspaces.values().chain(shared).chain([&self.unplanned]);
        is_terraform(file) && !known.any(|paths| paths.matches(file))
    }

    /// Whether Terraform might read the file, as it does YAML, JSON, scripts and templates.
    pub fn may_be_read(&self, file: &str) -> bool {
        const FOR_PEOPLE: [&str; 8] =
            [".md", ".rst", ".adoc", ".png", ".jpg", ".svg", "LICENSE", "CODEOWNERS"];
        file != POLICY_FILE
            && !FOR_PEOPLE.iter().any(|end| file.ends_with(end))
            && !self.unplanned.matches(file)
    }
}

fn is_terraform(file: &str) -> bool {
    let name = file.strip_suffix(".json").unwrap_or(file);
    let is_test =
        [".tftest.hcl", ".tofutest.hcl", ".tflint.hcl"].iter().any(|end| name.ends_with(end));
    !is_test && [".tf", ".tofu", ".tfvars", ".tftpl", ".hcl"].iter().any(|end| name.ends_with(end))
}
