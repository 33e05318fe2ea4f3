//! The sentence that starts a summary: which line did it, or that no line of this change did.

use super::values::{quoted, spaced};
use crate::config::{Edit, Extent, Side};
use crate::plan::Location;
use crate::plan::facts::{Because, Reason};
use crate::review::CauseKind;
use crate::review::prose::{code, count};

/// More edits than this are only counted.
const MAX_DESCRIBED: usize = 2;

/// One sentence for each edit.
pub fn describe(edits: &[&Edit], side: Side) -> String {
    let more = edits.len().checked_sub(MAX_DESCRIBED).filter(|more| *more > 0);
    let more =
        more.map(|more| format!("{} a part.", count(more, "more edit plays", "more edits play")));
    let described = edits.iter().take(MAX_DESCRIBED).map(|edit| sentence(edit, side));
    Vec::from_iter(described.chain(more)).join(" ")
}

/// The line on the side that is preferred, or else on the other.
pub fn place(edit: &Edit, side: Side) -> Option<(&Location, Side)> {
    edit.base
        .as_ref()
        .filter(|_| side == Side::Base)
        .map(|location| (location, side))
        .or(edit.place())
}

fn sentence(edit: &Edit, side: Side) -> String {
    // A text that is cut short may differ in more than it shows.
    let texts = [&edit.old, &edit.new].map(|text| text.as_deref().filter(|it| !it.ends_with('…')));
    let spacing = texts[0].zip(texts[1]).and_then(|(old, new)| spaced([old, new]));
    let [old, new] = match spacing.clone() {
        Some(sides) => sides.map(Some),
        None => [&edit.old, &edit.new].map(|text| text.as_deref().map(quoted)),
    };
    let what = match (&*edit.name, &*edit.block) {
        ("", "") => None,
        (name, "") | ("", name) => Some(code(name)),
        (name, block) => Some(format!("{} of {}", code(name), code(block))),
    };
    let is_file = edit.place().is_some_and(|(location, _)| location.file == edit.block);
    let deed = match (edit.base.is_some(), edit.head.is_some(), what, old, new, edit.extent) {
        (is_old, is_there, ..) if is_file => match (is_old, is_there) {
            (false, _) => "is a new file",
            (_, false) => "is deleted",
            _ => "is edited",
        }
        .into(),
        (true, true, _, Some(old), Some(new), _) if edit.is_block() => {
            format!("changes the block {old} to {new}")
        }
        (true, true, what, Some(old), Some(new), _) if old == new => {
            format!("moves {new} within {}", what.unwrap_or("the file".into()))
        }
        (true, true, Some(what), Some(old), Some(new), Extent::Key) => {
            format!("renames the key {old} of {what} to {new}")
        }
        (true, true, Some(what), Some(old), Some(new), Extent::Whole) if !edit.name.is_empty() => {
            format!("changes {what} from {old} to {new}")
        }
        (true, true, Some(what), Some(old), Some(new), _) => {
            format!("changes {old} to {new} in {what}")
        }
        (true, true, None, Some(old), Some(new), _) => format!("changes {old} to {new}"),
        (true, true, Some(what), ..) if !edit.name.is_empty() => {
            format!("changes {what} (the values are not shown)")
        }
        (true, true, what, ..) => what.map_or("is edited".into(), |what| format!("changes {what}")),
        (false, _, Some(what), ..) if edit.is_block() => format!("adds {what}"),
        (false, _, Some(what), _, Some(new), Extent::Whole) => format!("sets {what} to {new}"),
        (false, _, Some(what), _, None, Extent::Whole) => format!("sets {what}"),
        (false, _, Some(what), _, Some(new), Extent::Part) => format!("puts {new} in {what}"),
        (false, _, Some(what), _, new, _) => {
            format!("adds {} to {what}", new.unwrap_or("an item".into()))
        }
        (false, _, None, _, new, _) => new.map_or("is new".into(), |new| format!("adds {new}")),
        (_, false, Some(what), ..) if edit.is_block() => format!("removes {what}"),
        (_, false, Some(what), Some(old), _, Extent::Whole) => {
            format!("no longer sets {what} to {old}")
        }
        (_, false, Some(what), None, _, Extent::Whole) => format!("no longer sets {what}"),
        (_, false, Some(what), old, ..) => {
            format!("removes {} from {what}", old.unwrap_or("an item".into()))
        }
        (_, false, None, old, ..) => {
            old.map_or("is removed".into(), |old| format!("removes {old}"))
        }
    };
    let deed = match &edit.versions {
        Some([old, new]) => format!(
            "{deed}, and so changes the module's version from {} to {}",
            code(old),
            code(new)
        ),
        None if spacing.is_some() && !is_file => format!("{deed}: only white space differs"),
        None => deed,
    };
    match place(edit, side).map(|(location, side)| (code(&location.to_string()), side)) {
        Some((line, Side::Head)) => format!("{line} {deed}."),
        Some((line, Side::Base)) if deed.starts_with("is ") => {
            format!("{line} of the base commit {deed}.")
        }
        Some((line, Side::Base)) if edit.head.is_some() => {
            format!("The edit of the old {line} {deed}.")
        }
        Some((line, Side::Base)) => format!("This change {deed} ({line} in the base commit)."),
        None => format!("An edit {deed}."),
    }
}

/// That the change did not do it: as an answer, and as the start of a summary.
pub fn not_to_blame(is_proven: bool) -> [&'static str; 2] {
    match is_proven {
        true => {
            ["Not this change.", "This change is not to blame, though applying it does the damage."]
        }
        false => [
            "Probably not this change.",
            "This change is probably not to blame, though applying it does the damage.",
        ],
    }
}

/// What is to blame, where the change is not. Empty if the kind's own explanation says so, and
/// `None` for a reason such as a taint, which nobody would take for an edit.
pub fn source(reason: &Reason, kind: CauseKind, is_proven: bool) -> Option<String> {
    let argument = if reason.attribute.is_empty() { "it".into() } else { code(&reason.attribute) };
    Some(match &reason.because {
        Because::Unapplied if !is_proven => {
            "The base commit may plan it too, if an earlier change was merged but not applied."
                .into()
        }
        Because::Unapplied => {
            "The base commit plans it too: an earlier change was merged but not applied.".into()
        }
        Because::Variable(name) => format!(
            "{} has a new value, from `-var` or the environment: no variable file gives it.",
            code(&format!("var.{name}"))
        ),
        Because::ProviderDefault => format!(
            "Neither commit sets {argument}, so the provider's default is new, or an earlier change removed it."
        ),
        Because::NewResult if kind == CauseKind::DataChanged => String::new(),
        Because::NewResult => "A data source returns something new for the same arguments.".into(),
        Because::Function => "Every plan does this.".into(),
        Because::Drift if kind == CauseKind::Drift => String::new(),
        Because::Drift => "It follows from a change made outside Terraform.".into(),
        _ => return None,
    })
}
