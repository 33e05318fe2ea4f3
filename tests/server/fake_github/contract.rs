//! Holds each request against GitHub's OpenAPI description, which is in `../shared`.
//! Without that folder, the run says once that this was skipped.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Call;

/// Documented routes that the subset leaves out.
const OUTSIDE_THE_SUBSET: [&str; 6] = [
    "/app/hook/config",
    "/repos/{}/{}/actions/runs",
    "/repos/{}/{}/pulls/{}/commits",
    "/repos/{}/{}/pulls/{}/comments",
    "/repos/{}/{}/pulls/comments/{}",
    "/repos/{}/{}/compare/{}",
];

pub fn reference() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference/github")
}

static DESCRIPTION: LazyLock<Option<Value>> = LazyLock::new(|| {
    if !reference().exists() {
        // The test harness would swallow `eprintln!` in a test that passes.
        let notice = "Skipped: holding requests to GitHub's contract, which needs ../shared.\n";
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
        return None;
    }
    let bytes = std::fs::read(reference().join("openapi/api.github.com.subset.json")).unwrap();
    Some(serde_json::from_slice(&bytes).unwrap())
});

fn matches(template: &str, call: &Call) -> bool {
    let (template, segments): (Vec<&str>, _) =
        (template.split('/').skip(1).collect(), call.segments());
    template.len() == segments.len()
        && template
            .iter()
            .zip(segments)
            .all(|(part, segment)| part.starts_with('{') || *part == segment)
}

/// What is wrong with the call, if anything.
pub fn breach(call: &Call) -> Option<String> {
    let description = DESCRIPTION.as_ref()?;
    if !call.is_api || OUTSIDE_THE_SUBSET.iter().any(|template| matches(template, call)) {
        return None;
    }
    fault(description, call).map(|fault| format!("{call}: {fault}"))
}

fn fault(description: &Value, call: &Call) -> Option<String> {
    let paths = description["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(template, _)| matches(template, call));
    let Some(operation) = paths.filter_map(|(_, item)| item.get(call.method.to_lowercase())).next()
    else {
        return Some("there is no such operation".into());
    };
    let parameters = operation["parameters"].as_array().into_iter().flatten().map(|parameter| {
        parameter["$ref"]
            .as_str()
            .and_then(|link| description.pointer(&link[1..]))
            .unwrap_or(parameter)
    });
    let parameters: Vec<&Value> =
        parameters.filter(|parameter| parameter["in"] == "query").collect();
    for (name, text) in &call.query {
        let Some(parameter) = parameters.iter().find(|parameter| parameter["name"] == **name)
        else {
            return Some(format!("there is no parameter {name}"));
        };
        let number = text.parse::<i64>().ok().filter(|_| parameter["schema"]["type"] == "integer");
        if let Some(fault) =
            validate(description, &parameter["schema"], &number.map_or(json!(text), Value::from))
        {
            return Some(fault);
        }
    }
    let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
    let mut fields = call.body.as_object().into_iter().flatten();
    if let Some((name, _)) = fields.find(|(name, _)| schema["properties"][name].is_null()) {
        return Some(format!("there is no field {name}"));
    }
    if schema.is_null() { None } else { validate(description, schema, &call.body) }
}

fn validate(description: &Value, schema: &Value, value: &Value) -> Option<String> {
    let mut schema = schema.clone();
    if schema.to_string().contains("$ref") {
        schema["components"] = description["components"].clone();
    }
    jsonschema::draft4::validate(&schema, value).err().map(|error| error.to_string())
}
