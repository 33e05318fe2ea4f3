//! Lists and maps that Helm's `--set` cannot carry.

use super::{Advice, Hit, Need, ParsedDiagnostic, Reads, Rule, RuleContext};
use crate::plan::{Json, Shape, Step, has_secret, quote, secret_shape};
use crate::review::graph::Object;
use crate::review::prose::names;
use crate::review::{Language, Risk};

pub(super) const RULE: Rule = Rule {
    id: "helm-set-structured",
    title: "JSON or YAML is passed to a Helm chart through `set`",
    risk: Risk::Medium,
    explanation: &[
        "`set` is Helm's `--set`: it splits a value at commas, and hands the chart a string. JSON fails with \"failed parsing key\", and YAML with \"got string, expected array\" or the like. \
         The plan passes, and only the apply fails. Helm's own `{a,b}` list is fine, and so is an entry with `type = \"literal\"`.",
    ],
    fix: "Pass the structure through `values` with `yamlencode`, nested under the full key path that `set` named. Under any other key Helm ignores it without a word.",
    example: Some((Language::Hcl, EXAMPLE)),
    reads: &[
        Reads::names("helm_release", &["status"]),
        Reads { types: "helm_release", need: Need::Texts, attributes: &ARGUMENTS },
    ],
    check,
    recognise: Some(recognise),
};

const EXAMPLE: &str = "# in place of a set entry named \"collector.tolerations\"\nvalues = [\n  yamlencode({ collector = { tolerations = local.tolerations } }),\n]";
const ARGUMENTS: [&str; 3] = ["set", "set_sensitive", "set_string"];
const MAX_KEY_BYTES: usize = 200;

fn check(context: &RuleContext<'_, '_>) -> Vec<Hit> {
    let releases =
        context.changing.iter().filter(|object| object.change.resource_type == "helm_release");
    releases.filter_map(|release| hit(release)).collect()
}

fn entries(release: Json<'_>) -> impl Iterator<Item = (&'static str, Json<'_>)> {
    let all = ARGUMENTS
        .into_iter()
        .flat_map(move |name| release.get(name).items().map(move |entry| (name, entry)));
    all.filter(|(_, entry)| {
        entry.get("type").text() != "literal" && is_structured(&entry.get("value").text())
    })
}

fn is_structured(value: &str) -> bool {
    secret_shape(value).unwrap_or_else(|| Shape::of(value)) != Shape::Literal
}

fn hit(release: &Object<'_>) -> Option<Hit> {
    let pair = |entry: Json<'_>| ["name", "value"].map(|key| entry.get(key).text().into_owned());
    // What an earlier apply got through, the chart takes as text.
    let is_working = release.change.before().get("status").text() != "failed";
    let applied: foldhash::HashSet<_> = entries(release.change.before())
        .filter(|_| is_working)
        .map(|(_, entry)| pair(entry))
        .collect();
    let new = entries(release.change.after()).map(|(argument, entry)| (argument, pair(entry)));
    let new: Vec<_> = new.filter(|(_, pair)| !applied.contains(pair)).collect();
    let (argument, _) = new.first()?;
    let keys = new.iter().map(|(_, [key, _])| key.as_str());
    let shown: Vec<_> = keys.filter(|key| !has_secret(key) && key.len() <= MAX_KEY_BYTES).collect();
    let what = if shown.is_empty() { "a sensitive entry".into() } else { names(&shown, 3) };
    let summary = format!(
        "This release passes {what} through `{argument}` as JSON or YAML. Helm splits it at commas or hands it to the chart as one string, so the plan passes and the apply fails."
    );
    let lines: String =
        shown.iter().map(|key| format!("  yamlencode({}),\n", nested(key))).collect();
    let code: String = if shown.is_empty() {
        EXAMPLE.into()
    } else {
        format!(
            "# each local holds the list or map itself, not its encoded text\nvalues = [\n{lines}]"
        )
    };
    let advice = Advice::new(summary, RULE.fix).with_hcl(code);
    Some(Hit::on(release, argument, advice).with_id_facts(new.iter().flat_map(|(_, pair)| pair)))
}

/// `a.b[0].c` as `{ a = { b = [{ c = local.c }] } }`.
fn nested(key: &str) -> String {
    // `\.` is a dot within a name.
    let parts: Vec<_> =
        key.replace("\\.", "\0").split('.').map(|part| part.replace('\0', ".")).collect();
    let name_of = |part: &str| part.split('[').next().unwrap_or_default().to_owned();
    let last = parts.last().map(|part| name_of(part)).unwrap_or_default();
    let is_identifier = |name: &str| Step::Key(name.into()).to_string().starts_with('.');
    let value = format!("local.{}", if is_identifier(&last) { &last } else { "value" });
    parts.iter().rev().fold(value, |inner, part| {
        let (name, depth) = (name_of(part), part.matches('[').count());
        let name = if is_identifier(&name) { name } else { quote(&name) };
        format!("{{ {name} = {}{inner}{} }}", "[".repeat(depth), "]".repeat(depth))
    })
}

fn recognise(_: &RuleContext<'_, '_>, diagnostic: &ParsedDiagnostic<'_>) -> Option<Advice> {
    let wants_structure = diagnostic.says(&["of type []", "of type map[", "of type v1."]);
    let got_text = diagnostic
        .says(&["cannot unmarshal string into", "cannot unmarshal array into"])
        && wants_structure
        || diagnostic.says(&[
            "got string, expected array",
            "got string, expected map",
            "got string, expected object",
            "got string, want array",
            "got string, want object",
        ])
        || diagnostic.says(&[
            "got \"string\", expected \"array\"",
            "got \"string\", expected \"map\"",
            "got \"array\", expected \"map\"",
        ])
        || diagnostic.says(&[
            "expected: array, given: string",
            "expected: object, given: string",
            "range can't iterate over",
        ]);
    let is_split = diagnostic.says(&["failed parsing key"]);
    let uses_set = diagnostic.block.is_none_or(|(_, block)| {
        block.origin.is_none()
            || block.arguments.parts.iter().any(|(name, _)| name.starts_with("set"))
    });
    let release = diagnostic.subject("a release");
    let summary = match (is_split, got_text) {
        _ if diagnostic.provider().is_some_and(|name| name != "helm") || !uses_set => return None,
        (true, _) => format!(
            "Helm could not parse a `set` value of {release}. It splits values at commas, so JSON cannot go through `set`, and a plain comma must be escaped."
        ),
        (_, true) => format!(
            "The chart of {release} got a string where it needs a list or a map, as happens when JSON or YAML goes through `set`."
        ),
        _ => return None,
    };
    let fix = format!(
        "{} A first install that failed can keep its name taken: `helm uninstall` it before you apply again.",
        RULE.fix
    );
    Some(Advice::new(summary, fix).with_hcl(EXAMPLE.to_owned()))
}
