//! What a cause destroys, by name and weightiest first.

use std::cmp::Reverse;

use super::{is_abandoned, noun};
use crate::plan::bucket;
use crate::review::graph::Object;
use crate::review::prose::{and, capitalised, code, count, names};
use crate::review::{Impact, Loss, Risk};

/// A title names at most so many objects that lose the same thing.
const MAX_NAMED: usize = 3;
/// After the first, a name is given only while all of them fit in this.
const NAME_BYTES: usize = 72;
/// Data losses whose first name is longer are only counted. The answer below the title names them.
const LONGEST_NAME: usize = 96;
/// What modules call their one object of a type. The module's own name says more.
const GENERIC_NAMES: [&str; 3] = ["this", "default", "main"];

#[derive(Clone, Copy)]
pub struct Destroyed<'a, 'p> {
    pub object: &'a Object<'p>,
    pub impact: &'a Impact,
    pub is_root: bool,
}

/// The members of one cause, weightiest first.
pub struct Losses<'a, 'p>(Vec<Destroyed<'a, 'p>>);

impl<'a, 'p> Losses<'a, 'p> {
    pub fn of(members: impl Iterator<Item = Destroyed<'a, 'p>>) -> Self {
        let mut members = Vec::from_iter(members);
        members.sort_by_key(|it| (Reverse(weight(it)), !it.is_root, it.impact.loses));
        Self(members)
    }

    /// Every member is in it once, by name or in a count.
    pub fn title(&self) -> String {
        let groups = Vec::from_iter(self.0.chunk_by(|a, b| weight(a) == weight(b)));
        let Some(worst) = groups.first() else { return String::new() };
        let Some(first) = harm(worst) else {
            return capitalised(format!("{} {}", subject(worst, self.0.len()), fate(&self.0)));
        };
        let named = counted_losses(worst).unwrap_or_else(|| subject(worst, worst.len()));
        let mut title = format!("{named} {first}");
        let mut counted = worst.len();
        if let Some(next) = groups.get(1).filter(|next| weight(&next[0]).0 == Risk::High) {
            title += &format!("; {} {}", subject(next, next.len()), harm(next).unwrap_or_default());
            counted += next.len();
        }
        if let rest @ [_, ..] = &self.0[counted..] {
            title +=
                &format!("; {} {}", count(rest.len(), "more object", "more objects"), fate(rest));
        }
        capitalised(title)
    }

    /// The same by address, for a text that has no title above it.
    pub fn by_address(&self) -> String {
        let addresses = names(self.0.iter().map(|it| &it.impact.address), 2);
        if self.0.iter().all(|it| is_abandoned(it.object)) {
            return format!("The plan only removes {addresses} from the state.");
        }
        let losers = &self.0[..self.0.partition_point(|it| it.impact.loses.is_data_loss())];
        let with = match (losers.len(), self.0.len()) {
            (0, _) => String::new(),
            (1, 1) => format!(", with its {}", held(losers)),
            (1, _) => format!(", the first with its {}", held(losers)),
            (some, all) if some == all => format!(", with their {}", held(losers)),
            (some, _) => format!(", the first {some} with their {}", held(losers)),
        };
        format!("The plan destroys {addresses}{with}.")
    }
}

fn weight(member: &Destroyed<'_, '_>) -> (Risk, bool) {
    (member.impact.loses.risk(), member.impact.loses.is_data_loss())
}

/// "2 buckets", where their names would crowd out what happens to them.
fn counted_losses(members: &[Destroyed<'_, '_>]) -> Option<String> {
    let [first, _, ..] = members else { return None };
    let is_long = short_name(first.object, members).len() > LONGEST_NAME;
    (is_long && first.impact.loses.is_data_loss()).then(|| {
        let is_one_sort = members.iter().all(|it| noun(it.object) == noun(first.object));
        let [_, many] = noun(first.object);
        format!("{} {}", members.len(), if is_one_sort { &*many } else { "objects" })
    })
}

/// "bucket `logs`, tables `a` and `b` and 4 more objects", for `total` objects that start with these.
fn subject(members: &[Destroyed<'_, '_>], total: usize) -> String {
    let (mut named, mut bytes) = (Vec::new(), 0);
    for member in members.iter().take(MAX_NAMED) {
        let name = short_name(member.object, members);
        bytes += name.len();
        if bytes > NAME_BYTES && !named.is_empty() {
            break;
        }
        named.push((noun(member.object), code(&name)));
    }
    let rest = total - named.len();
    let by_noun = bucket(named);
    let is_one_sort =
        total == members.len() && members.iter().all(|it| noun(it.object) == by_noun[0].0);
    let mut parts = Vec::new();
    for ([one, many], mut names) in by_noun {
        let noun = if names.len() > 1 || is_one_sort && rest > 0 { many } else { one };
        names[0] = format!("{noun} {}", names[0]);
        parts.extend(names);
    }
    parts.extend((rest > 0).then(|| match is_one_sort {
        true => format!("{rest} more"),
        false => count(rest, "more object", "more objects"),
    }));
    and(&parts)
}

/// The address without its type and the word `module`: `ingest.landing`.
fn short_name(object: &Object<'_>, among: &[Destroyed<'_, '_>]) -> String {
    let address = &object.change.address;
    let mut parts = Vec::from_iter(address.calls().map(|call| [call.name, call.key_text].concat()));
    let name = object.local_block().rsplit('.').next().unwrap_or_default();
    let instances = among.iter().filter(|it| it.object.change.address.block() == address.block());
    let is_generic = GENERIC_NAMES.contains(&name) || parts.last().is_some_and(|last| last == name);
    match parts.last_mut().filter(|_| is_generic) {
        Some(_) if address.key_text() == "[0]" && instances.count() == 1 => {}
        Some(module) => module.push_str(address.key_text()),
        // Without a module's name before it, `this` would name nothing.
        None if name == "this" && address.calls().next().is_none() => {
            return address.as_str().into();
        }
        None => parts.push([name, address.key_text()].concat()),
    }
    parts.join(".")
}

/// "is replaced", "are deleted".
fn fate(members: &[Destroyed<'_, '_>]) -> String {
    let be = if members.len() == 1 { "is" } else { "are" };
    let verb = match members.iter().filter(|it| it.object.action().replaces()).count() {
        _ if members.iter().all(|it| is_abandoned(it.object)) => "left in place, unmanaged",
        0 => "deleted",
        replaced if replaced == members.len() => "replaced",
        _ => "replaced or deleted",
    };
    format!("{be} {verb}")
}

/// What all of these lose, if that is more than their fate says.
fn harm(members: &[Destroyed<'_, '_>]) -> Option<String> {
    let loses = members[0].impact.loses;
    let is_alike = members.iter().all(|it| it.impact.loses == loses);
    let [be, lose, its, it] = match members.len() {
        1 => ["is", "loses", "its", "it"],
        _ => ["are", "lose", "their", "them"],
    };
    let fate = fate(members);
    Some(match loses {
        Loss::Keys if is_alike => format!("{be} lost for good"),
        Loss::Data | Loss::Keys => format!("{lose} {its} {}", held(members)),
        Loss::Contents => format!("{fate}, with everything in {it}"),
        Loss::Function if is_alike => format!("{be} deleted for good"),
        Loss::Address if is_alike => format!("{fate}, which gives up {its} IP address or DNS name"),
        Loss::Access if is_alike => format!("{fate}, which affects access"),
        Loss::Unknown if is_alike => format!("{fate}, and plancause does not know {its} type"),
        _ => return None,
    })
}

/// What goes with objects that lose data or keys.
fn held<'a>(members: &[Destroyed<'a, '_>]) -> &'a str {
    let own = |it: &Destroyed<'a, '_>| it.impact.held();
    match members.iter().filter(|it| it.impact.loses == Loss::Keys).count() {
        _ if members.iter().all(|it| own(it) == own(&members[0])) => own(&members[0]),
        0 => "data",
        _ => "data or keys",
    }
}
