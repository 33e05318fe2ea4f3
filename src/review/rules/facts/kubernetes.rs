//! How the providers for Kubernetes name things.

pub const PROVIDERS: [&str; 3] = ["kubernetes", "helm", "kubectl"];

/// Where a role binding has its role, its subjects and its namespace: as blocks, and as a manifest.
pub const BINDING_FORMS: [[&str; 3]; 2] = [
    ["role_ref.0", "subject", "metadata.0.namespace"],
    ["manifest.roleRef", "manifest.subjects", "manifest.metadata.namespace"],
];

/// Kubernetes has most types both with and without a version.
pub fn unversioned(resource_type: &str) -> &str {
    resource_type.strip_suffix("_v1").unwrap_or(resource_type)
}
