//! The words for each difference that nobody asked for.

use super::super::context::Context;
use super::super::phrases::at;
use super::super::values::from_to;
use super::recognise::{Difference, Unasked};
use crate::plan::facts::forcing_leaves;
use crate::plan::{Leaf, Step};
use crate::review::Loss;
use crate::review::catalogue::KnownDifference;
use crate::review::graph::Object;
use crate::review::impact::loss;
use crate::review::prose::{code, names, sentences};

/// A provider fills these in from its own block or its environment.
const PROVIDER_SETTINGS: [&str; 4] = ["project", "region", "zone", "account_id"];
/// How the types start that Terraform works out by itself, with no API to rewrite a value.
const WITHOUT_API: [&str; 8] =
    ["archive_", "cloudinit_", "local_", "null_", "random_", "terraform_", "time_", "tls_"];
const KEEPS_ITS_FORM: &str = "If the API keeps its own form, this comes back after every apply.";

pub struct Diagnosis {
    pub summary: String,
    /// Best first.
    pub fixes: Vec<String>,
    pub may_be_ignored: bool,
    /// Whether `ignore_changes` is better than the fixes.
    pub ignores_first: bool,
}

impl Diagnosis {
    fn new(summary: String, fixes: impl IntoIterator<Item = String>) -> Self {
        let fixes = fixes.into_iter().collect();
        Self { summary, fixes, may_be_ignored: true, ignores_first: false }
    }

    /// For an object with two such attributes.
    pub fn and(mut self, other: Self) -> Self {
        self.summary = format!("{} {}", self.summary, other.summary);
        let new: Vec<_> = other.fixes.into_iter().filter(|it| !self.fixes.contains(it)).collect();
        self.fixes.extend(new);
        // Each fix ends one difference, and `ignore_changes` ends them all.
        Self {
            may_be_ignored: self.may_be_ignored && other.may_be_ignored,
            ignores_first: true,
            ..self
        }
    }
}

/// With `is_unedited`, it is known that the change does not touch the value.
pub fn of(context: &Context<'_, '_>, difference: &Difference<'_>, is_unedited: bool) -> Diagnosis {
    let (root, leaf) = (context.root(), &difference.leaf);
    let name = code(&argument(leaf));
    let location = context.location(context.root_id(), leaf.path.attribute());
    let subject = format!("{name} of {}{}", code(root.address()), at(location.as_ref()));
    let is_one_value = !matches!(leaf.path.last(), Some(Step::Index(_)));
    let values =
        if is_one_value { from_to(root, leaf, context.is_unapplied()) } else { String::new() };
    let change = format!("{subject} changes{values}, which forces replacement.");
    let has_api = !WITHOUT_API.iter().any(|it| root.change.resource_type.starts_with(it));
    let alike = |how: &str, of_api: &str, fix: &str| {
        let difference = format!("The values differ only in {how}.");
        Diagnosis::new(
            sentences([&*change, &difference, if has_api { of_api } else { "" }]),
            [format!("Write {name} {fix}, and nothing is replaced.")],
        )
    };
    match difference.unasked {
        Unasked::Case if ignores_case(root, leaf) => alike(
            "letter case",
            "Azure ignores that, so this is needless.",
            "in the case that the state has",
        ),
        Unasked::Case => alike(
            "letter case",
            "If the API rewrites case, this comes back after every apply.",
            "in the case that the state has",
        ),
        Unasked::Order => alike(
            "the order of their items",
            "Unless the order matters to the API, this is needless.",
            "in the order that the state has, with `sort()` if a data source supplies it",
        ),
        Unasked::WhiteSpace => alike("white space", KEEPS_ITS_FORM, "exactly as the state has it"),
        Unasked::Spelling => {
            alike("how they are written", KEEPS_ITS_FORM, "exactly as the state has it")
        }
        Unasked::Known(difference) => known(change, &name, difference, is_unedited),
        Unasked::FromProvider => from_provider(change, &name, leaf, is_unedited),
    }
}

/// A path down to its last name: `zones` for `zones[2]`.
fn argument(leaf: &Leaf<'_>) -> String {
    let mut path = leaf.path.clone();
    path.0.truncate(path.iter().rposition(|step| step.as_key().is_some()).map_or(0, |it| it + 1));
    path.to_string()
}

/// Azure Resource Manager compares its ids, and the names of groups and locations, without case.
pub fn ignores_case(object: &Object<'_>, leaf: &Leaf<'_>) -> bool {
    let is_azure =
        ["azurerm_", "azapi_"].iter().any(|it| object.change.resource_type.starts_with(it));
    let is_id = leaf.before.text().to_lowercase().starts_with("/subscriptions/");
    let attribute = leaf.path.attribute();
    is_azure && (is_id || attribute.ends_with("resource_group_name") || attribute == "location")
}

fn known(change: String, name: &str, known: &KnownDifference, is_unedited: bool) -> Diagnosis {
    let lead = if is_unedited { "" } else { "If nobody edited it, that is a known difference." };
    let edited =
        format!("If {name} was edited and the new value is needed, so is the replacement.");
    let fixes = known.fix.clone().into_iter().chain((!is_unedited).then_some(edited));
    let diagnosis = Diagnosis::new(sentences([&*change, lead, &known.why]), fixes);
    Diagnosis { ignores_first: known.fix.is_none(), ..diagnosis }
}

fn from_provider(change: String, name: &str, leaf: &Leaf<'_>, is_unedited: bool) -> Diagnosis {
    let set = format!("Set {name} to the value that the object has.");
    let pin = "pin the provider to the release that last applied this state";
    let unset = format!("{change} The configuration does not set it");
    if leaf.path.len() == 1 && PROVIDER_SETTINGS.contains(&leaf.path.attribute()) {
        let summary =
            format!("{unset}, so the value comes from the provider's block or its environment.");
        let check =
            "Check that this run has the provider settings and the credentials of the last apply.";
        return Diagnosis { may_be_ignored: false, ..Diagnosis::new(summary, [check.into(), set]) };
    }
    if leaf.before.is_empty() {
        let summary = format!(
            "{change} Nothing sets it, so there is no edit to revert: it is the provider's default, probably new."
        );
        let refresh = format!(
            "Plan with a refresh, which may fill in the value. If the replacement stays, {pin}."
        );
        return Diagnosis::new(summary, [refresh]);
    }
    let own = match leaf.after.is_some_and(|after| after.is_empty()) {
        true => "the object has a value that the API or an earlier provider gave it",
        false => "the provider's default has changed",
    };
    let summary = match is_unedited {
        true => format!(
            "{unset}, and this change does not remove it. So {own}, or an earlier change removed the argument."
        ),
        false => format!("{unset}. Either the argument was removed, or {own}."),
    };
    Diagnosis::new(summary, [set, format!("If a new provider release brought this, {pin}.")])
}

pub fn import(context: &Context<'_, '_>) -> Diagnosis {
    let root = context.root();
    let leaves = forcing_leaves(root).0;
    let mut attributes: Vec<&str> = leaves.iter().map(|leaf| leaf.path.attribute()).collect();
    attributes.dedup();
    let what = names(&attributes, 3);
    let values = match &leaves[..] {
        [leaf] => from_to(root, leaf, false),
        _ => String::new(),
    };
    let summary = format!(
        "{} is imported and destroyed by the same plan. The block differs in {what} from what the import reads or assumes, and the change{values} forces replacement.",
        code(root.address())
    );
    // What an import cannot read, no value in the block can match and still be right.
    let is_unread = loss(root) == Loss::Keys || leaves.iter().all(|leaf| !leaf.before.is_set());
    let set = format!(
        "Set {what} to the value that the import records. If that is not the object that you meant, check the import's id."
    );
    Diagnosis { ignores_first: is_unread, ..Diagnosis::new(summary, [set]) }
}
