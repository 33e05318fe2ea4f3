//! Joins what a plan takes away with the other workspaces' uses.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};

use super::audience::{Audience, Reading};
use super::commit::{Seen, Surroundings};
use super::effect::Effect;
use super::losses::{Fate, Lost, Part};
use super::outline::Outline;
use super::usage::{How, Tense};
use crate::review::graph::{Graph, ObjectId};
use crate::review::prose::names;
use crate::review::{Cause, Risk};

/// One resource that a loss reaches, by the worst of its uses.
pub struct Reached<'a> {
    pub seen: Seen<'a>,
    pub effect: Effect,
    pub risk: Risk,
}

#[derive(Default)]
pub struct Reach<'a> {
    /// Each loss with its users, riskiest first.
    pub users: BTreeMap<Lost, Vec<Reached<'a>>>,
    /// By a destroyed object's key, the workspaces that stop using it in this commit.
    leavers: HashMap<String, BTreeSet<&'a str>>,
}

/// About what one user of one loss takes, here and in the finding.
const BYTES_PER_USER: usize = 400;

type Users<'a> = BTreeMap<(Option<&'a str>, &'a str, &'a str), Vec<Seen<'a>>>;

pub fn reach<'a>(
    graph: &Graph<'_>,
    outline: &Outline,
    surroundings: Surroundings<'a>,
) -> Reach<'a> {
    let Some(losses) = &outline.losses else { return Reach::default() };
    let finder = surroundings.finder();
    let find = |key: &str| {
        Some(finder(key))
            .filter(|it| graph.budget.keep(BYTES_PER_USER * it.len()))
            .unwrap_or_default()
    };
    let leaving = surroundings.leaving().into_iter();
    let targets: HashMap<&str, &str> = leaving.map(|it| (&*it.from, &*it.target)).collect();
    let target = |id: ObjectId| targets.get(graph.objects[id].address()).copied();
    let (mut all, mut reach) = (BTreeMap::<Lost, Users<'a>>::new(), Reach::default());

    for (key, &id) in &losses.objects {
        for seen in find(key) {
            // The workspace that takes an object over may well have used it before.
            if seen.repository().is_none() && target(id) == Some(seen.workspace) {
                continue;
            }
            if seen.known.is_some() || seen.used.tense != Tense::Ends {
                add(&mut all, Lost::Object(id), seen);
            } else if seen.used.how != How::Manages && target(id).is_none() {
                let key = graph.objects[id].change.key().into();
                reach.leavers.entry(key).or_default().insert(seen.workspace);
            }
        }
    }
    // An alias can be pointed at a new key, but what was encrypted through it needs the old one.
    for (key, id) in &losses.aliases {
        let lost = Lost::Object(*id);
        let is_locked_out = |seen: &Seen<'_>| {
            (seen.known.is_some() || seen.used.tense != Tense::Ends)
                && Effect::is_locked_out(&graph.objects[*id], seen.used)
        };
        find(key).into_iter().filter(is_locked_out).for_each(|it| add(&mut all, lost.clone(), it));
    }
    for (key, id) in &losses.relays {
        let takes_the_value =
            |seen: &Seen<'_>| seen.used.how == How::LooksUp && !seen.used.is_data();
        find(key)
            .into_iter()
            .filter(takes_the_value)
            .for_each(|it| add(&mut all, Lost::Object(*id), it));
    }
    let audience = if losses.parts.is_empty() {
        Audience::default()
    } else {
        Audience::of(&losses.identity, surroundings.workspace, find)
    };
    let mut told_unknown = HashSet::default();
    for part in &losses.parts {
        let objects =
            Vec::from_iter(part.objects.iter().copied().filter(|&id| target(id).is_none()));
        for (reading, readers) in audience.at(&part.path) {
            // Every further unknown part would say the same to the same readers.
            let is_plain_unknown = part.fate == Fate::Unknown && objects.is_empty();
            let is_new = !is_plain_unknown || told_unknown.insert((reading, part.path.len()));
            if is_new && graph.budget.keep(BYTES_PER_USER * readers.len() * objects.len().max(1)) {
                add_readers(&mut all, (part, &objects), reading, readers);
            }
        }
        for key in losses.only_in(part).filter(|_| objects.is_empty()) {
            let is_given = |seen: &Seen<'_>| {
                matches!(seen.used.how, How::IsGiven(_)) && seen.used.tense != Tense::Ends
            };
            find(key)
                .into_iter()
                .filter(is_given)
                .for_each(|seen| add(&mut all, output(part), seen));
        }
    }
    for (lost, users) in all {
        let mut users = Vec::from_iter(users.values().filter_map(|it| worst(graph, &lost, it)));
        users.sort_by_key(|it| (Reverse(it.risk), it.effect));
        reach.users.insert(lost, users);
    }
    reach
}

fn add<'a>(all: &mut BTreeMap<Lost, Users<'a>>, lost: Lost, seen: Seen<'a>) {
    all.entry(lost).or_default().entry(seen.user()).or_default().push(seen);
}

fn output(part: &Part) -> Lost {
    Lost::Output(part.path.attribute().into(), part.fate)
}

/// An output that tells of a destroyed object is only the way by which that object is used.
fn add_readers<'a>(
    all: &mut BTreeMap<Lost, Users<'a>>,
    (part, objects): (&Part, &[ObjectId]),
    reading: Reading<'_>,
    readers: &[Seen<'a>],
) {
    // Of a list of subnets, a reader uses those that it holds. Its `for_each` adds nothing to that.
    let is_exact = reading.shows_identifier && !part.keys.is_empty();
    for &id in objects.iter().filter(|_| !is_exact && !reading.is_repetition) {
        readers.iter().for_each(|&seen| add(all, Lost::Object(id), seen));
    }
    let is_inside = reading.path.len() >= part.path.len();
    let is_hit = match part.fate {
        Fate::Removed => is_inside,
        Fate::Unknown => objects.is_empty() && (is_inside || !reading.is_repetition),
        Fate::Known => false,
    };
    for &seen in if is_hit { readers } else { &[] } {
        let uses = |id: &ObjectId| {
            all.get(&Lost::Object(*id)).is_some_and(|it| it.contains_key(&seen.user()))
        };
        if !objects.iter().any(uses) {
            add(all, output(part), seen);
        }
    }
}

fn worst<'a>(graph: &Graph<'_>, lost: &Lost, uses: &[Seen<'a>]) -> Option<Reached<'a>> {
    let weighed = uses.iter().map(|&seen| {
        let effect = Effect::of(graph, lost, seen.used);
        Reached { seen, effect, risk: effect.risk(seen.used.loses) }
    });
    // The commit is newer than what is only known, and a user's id only repeats its arguments.
    weighed.min_by_key(|&Reached { seen, effect, risk }| {
        (Reverse(risk), effect, seen.known.is_some(), seen.used.attribute == "id", seen.used)
    })
}

impl Reach<'_> {
    /// Says at each destroy which workspaces must be applied before it.
    pub fn add_order(&self, causes: &mut [Cause]) {
        for impact in causes.iter_mut().flat_map(|cause| &mut cause.impacts) {
            impact.notes.extend(self.leavers.get(&impact.address).map(|workspaces| {
                format!(
                    "Apply {} first, where this commit removes or repoints what uses it.",
                    names(workspaces, 5)
                )
            }));
        }
    }
}
