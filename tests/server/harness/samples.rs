//! Plans to upload, and dumps to restore.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub const CASCADE: &str = "gcp-module-depends-on-cascade";

pub fn cases() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/cases")
}

/// Dumps of the databases that releases made.
pub fn dumps() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/stored")
}

pub fn case_file(case: &str, file: &str) -> Vec<u8> {
    std::fs::read(cases().join(case).join(file)).unwrap()
}

/// A `.tar.gz` that has the folder's contents under `name`.
pub fn packed(name: &str, folder: &Path) -> Vec<u8> {
    let gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    let mut tar = tar::Builder::new(gzip);
    tar.follow_symlinks(false);
    tar.append_dir_all(name, folder).unwrap();
    tar.into_inner().unwrap().finish().unwrap()
}

/// One cause of high risk, with six members.
pub fn cascade() -> Vec<u8> {
    case_file(CASCADE, "plan.json")
}

pub fn harmless() -> Vec<u8> {
    case_file("no-changes", "plan.json")
}

/// The log of a run that saved no plan.
pub fn failed() -> Vec<u8> {
    case_file("unsupported-argument-saves-no-plan", "log.jsonl")
}

/// One cause, which deletes these instances of a bucket.
pub fn deleting<T: AsRef<str>>(keys: &[T]) -> Vec<u8> {
    let change = |key: &T| {
        let key = key.as_ref();
        json!({
            "address": format!("aws_s3_bucket.data[{}]", json!(key)),
            "mode": "managed", "type": "aws_s3_bucket", "name": "data", "index": key,
            "action_reason": "delete_because_no_resource_config",
            "change": { "actions": ["delete"], "before": { "bucket": format!("data-{key}") }, "after": null },
        })
    };
    plan_of(&Vec::from_iter(keys.iter().map(change)))
}

/// A complete plan of these entries of `resource_changes`.
pub fn plan_of(changes: &[Value]) -> Vec<u8> {
    let plan = json!({
        "format_version": "1.2", "terraform_version": "1.11.4", "planned_values": { "root_module": {} },
        "resource_changes": changes, "configuration": { "root_module": {} }, "complete": true, "errored": false,
    });
    plan.to_string().into()
}

/// Deletes `aws_s3_bucket.b[2]`, which is the bucket of this name.
pub fn third_bucket(name: &str) -> Value {
    json!({
        "address": "aws_s3_bucket.b[2]", "mode": "managed", "type": "aws_s3_bucket", "name": "b", "index": 2,
        "action_reason": "delete_because_count_index",
        "change": { "actions": ["delete"], "before": { "id": name, "bucket": name }, "after": null },
    })
}

/// Replaces the database that has this generated id, for a change of one attribute.
pub fn database(name: &str, id: &str, (attribute, old, new): (&str, &str, &str)) -> Value {
    json!({
        "address": format!("aws_db_instance.{name}"), "mode": "managed", "type": "aws_db_instance", "name": name,
        "action_reason": "replace_because_cannot_update",
        "change": {
            "actions": ["delete", "create"], "replace_paths": [[attribute]], "after_unknown": { "id": true },
            "before": { "id": id, "identifier": name, attribute: old }, "after": { "identifier": name, attribute: new },
        },
    })
}
