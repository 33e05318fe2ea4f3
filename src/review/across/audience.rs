//! The resources that read a workspace's outputs, to be found by what they read.

use std::collections::{BTreeMap, BTreeSet};

use super::commit::Seen;
use super::state::Identity;
use super::usage::How;
use crate::plan::Step;

/// How some readers read. Thousands of instances mostly do so in one way.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reading<'a> {
    pub path: &'a [Step],
    pub shows_identifier: bool,
    /// It is their `count` or `for_each` that reads.
    pub is_repetition: bool,
}

#[derive(Default)]
pub struct Audience<'a>(BTreeMap<Reading<'a>, Vec<Seen<'a>>>);

impl<'a> Audience<'a> {
    pub fn of(identity: &Identity, workspace: &str, find: impl Fn(&str) -> Vec<Seen<'a>>) -> Self {
        let mut audience = Self::default();
        for seen in BTreeSet::from_iter(identity.keys(workspace)).iter().flat_map(|key| find(key)) {
            let How::Reads { path, state, shows_identifier } = &seen.used.how else { continue };
            let reader = seen.repository().is_none().then_some(seen.workspace);
            if identity.is_read_by(workspace, reader, state) {
                let is_repetition = matches!(&*seen.used.attribute, "count" | "for_each");
                let reading = Reading { path, shows_identifier: *shows_identifier, is_repetition };
                audience.0.entry(reading).or_default().push(seen);
            }
        }
        audience
    }

    /// Those that read this part of an output, something around it, or something in it.
    pub fn at<'s>(
        &'s self,
        part: &'s [Step],
    ) -> impl Iterator<Item = (Reading<'s>, &'s [Seen<'a>])> {
        let all: &'s BTreeMap<Reading<'s>, _> = &self.0;
        (1..=part.len()).flat_map(move |length| {
            let path = &part[..length];
            let from = all.range(Reading { path, shows_identifier: false, is_repetition: false }..);
            let fits = move |it: &[Step]| {
                if length == part.len() { it.starts_with(path) } else { it == path }
            };
            from.take_while(move |(it, _)| fits(it.path)).map(|(it, readers)| (*it, &readers[..]))
        })
    }
}
