//! Reads a `count` that is the length of a collection, perhaps only under a condition.

use std::rc::Rc;

use super::TrialContext;
use crate::config::rewrite::{Body, Entry, File, Tokens};
use crate::plan::graph::ModuleId;

/// A `count` is followed through so many locals.
const MAX_LOCALS: usize = 4;

pub struct Count {
    pub file: Rc<File>,
    pub body: Body,
    pub entry: Entry,
    /// What is counted.
    pub list: Written,
    pub condition: Option<Written>,
}

/// An expression, which may stand in another file than the `count`.
pub struct Written {
    file: Rc<File>,
    tokens: Tokens,
}

impl Count {
    pub fn of(context: &TrialContext<'_, '_, '_>, scope: ModuleId, address: &str) -> Option<Self> {
        context.block(scope, address)?.arguments.get("count")?;
        let (file, body) =
            context.site(scope, address, "count").filter(|(file, _)| !file.is_json)?;
        let entry = file.entry(body, "count")?;
        let whole = Written { file: file.clone(), tokens: entry.value.clone() };
        let whole = whole.resolved(context, scope)?;
        let (condition, length) = match &whole.file.split(whole.tokens.clone(), "?")[..] {
            [_] => (None, whole),
            [condition, rest] if whole.file.words(rest.clone()).ends_with(&[":", "0"]) => {
                let length = whole.part(rest.start..rest.end - 2).resolved(context, scope)?;
                (Some(whole.part(condition.clone())), length)
            }
            _ => return None,
        };
        let (text, Tokens { start, end }) = (&length.file, length.tokens.clone());
        text.reads(start, &["length", "("]).filter(|_| text.partner(start + 1) + 1 == end)?;
        let list = Some(text.inside(start + 1)).filter(|list| !list.is_empty())?;
        Some(Self { file, body, entry, list: length.part(list), condition })
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let [own, others] =
            [self, other].map(|it| (it.list.words(), it.condition.as_ref().map(Written::words)));
        own == others
    }
}

impl Written {
    pub fn text(&self) -> &str {
        self.file.source(&self.tokens)
    }

    pub fn words(&self) -> Vec<&str> {
        self.file.words(self.tokens.clone())
    }

    fn part(&self, tokens: Tokens) -> Self {
        Self { file: self.file.clone(), tokens }
    }

    /// The definition of the local that this is, or else itself.
    fn resolved(mut self, context: &TrialContext<'_, '_, '_>, scope: ModuleId) -> Option<Self> {
        for _ in 0..MAX_LOCALS {
            let ["local", ".", name] = self.words()[..] else { break };
            let defined = context.module(scope)?.locals.get(name)?;
            let file = context.file(scope, &defined.file).filter(|file| !file.is_json)?;
            let blocks = file.entries_in(file.all()).into_iter();
            let mut locals = blocks.filter(|it| it.is_block && file.name(it) == "locals");
            let tokens = locals.find_map(|it| file.entry(Body(it.value.start), name))?.value;
            self = Self { file, tokens };
        }
        Some(self)
    }
}
