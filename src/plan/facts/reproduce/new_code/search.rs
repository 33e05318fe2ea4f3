//! Looks for the terms in new code that give the old value back when a literal stands in for them.

use std::cell::Cell;
use std::rc::Rc;

use crate::config::convert::to_text;
use crate::config::syntax::{Op, parse_json};
use crate::config::{Budget, Data, Location, Read, Term, TermId, Terms, Value, World};
use crate::plan::facts::reproduce::blame::{Probe, is_valid};

/// The steps that all searches of a plan may take, so that they leave the budget to the other facts.
const MAX_STEPS: usize = 2_000_000;
/// With more terms than this on a side that the other lacks, the value was rewritten and not moved.
const MAX_DIFFERING: usize = 16;
/// Stands in for a term, to show where its text ends up.
const MARK: &str = "\u{e000}";

pub struct Search<'s> {
    pub probe: &'s Probe<'s>,
    pub is_for_a_value: bool,
    /// A traced world in which only the move keeps the value from being the old one.
    pub world: World,
    pub old: Value,
    /// The value in that world.
    pub new: Value,
    /// The terms that the value reads in that world, and those that it read in the base.
    pub head: Vec<Rc<Term>>,
    pub base: Vec<Rc<Term>>,
    pub is_complete: bool,
    /// Those of the edits that forward to the new code.
    pub own_lines: Vec<Location>,
    pub budget: &'s Budget,
    pub steps_taken: &'s Cell<usize>,
}

pub struct Found {
    pub term: Rc<Term>,
    pub literal: Op,
    /// Where the base had that literal.
    pub old: Option<Rc<Term>>,
}

impl Search<'_> {
    /// The terms to blame, and whether that is sure. None are if the forwarding edits do it themselves.
    pub fn run(&self) -> (Vec<Found>, bool) {
        let (come, mut gone) = (surplus(&self.head, &self.base), surplus(&self.base, &self.head));
        gone.retain(|term| term.is_literal());
        if !self.is_complete || come.len().max(gone.len()) > MAX_DIFFERING {
            return (Vec::new(), !self.has_moved(&gone));
        }
        let (literals, expressions): (Vec<_>, Vec<_>) =
            come.into_iter().partition(|term| term.is_literal());
        let mut changed = literals.clone();
        changed.retain(|term| !self.is_other_entry(term));
        let mut found = Vec::from_iter(changed.iter().filter_map(|term| self.alone(term, &gone)));
        if found.is_empty() {
            match self.together(&changed, &gone) {
                Some(all) if all.iter().any(|it| self.may_have_shifted(it)) => {
                    return (found, false);
                }
                Some(all) => return (all, true),
                None => found = self.innermost(&expressions, &literals, &gone),
            }
        }
        match &found[..] {
            _ if self.steps_taken.get() > MAX_STEPS => (Vec::new(), !self.has_moved(&gone)),
            _ if found.iter().any(|it| self.may_have_shifted(it)) => (Vec::new(), false),
            [] => (found, !self.has_moved(&gone)),
            _ if found.iter().any(|it| self.is_own(&it.term)) => (Vec::new(), true),
            [first, others @ ..] => {
                let is_one_line = others.iter().all(|it| it.term.location == first.term.location);
                (found, is_one_line)
            }
        }
    }

    pub fn restores(&self, replaced: &[(TermId, Op)]) -> bool {
        self.value_with(replaced) == self.old
    }

    /// Whether the old value comes back also with a switch on the side of the plan.
    pub fn restores_despite(&self, found: &[Found], switch: Read) -> bool {
        let replaced = Vec::from_iter(found.iter().map(|it| (it.term.id, it.literal.clone())));
        let mut world = self.world_with(&replaced);
        world.flipped.retain(|read| *read != switch);
        self.value_in(&world) == self.old
    }

    /// Whether undoing an edit leaves a value, and not the old one.
    pub fn differs_without(&self, edit: Read) -> bool {
        let value = self.value_in(&self.world.untraced().undoing(edit));
        is_valid(&value) && value != self.old
    }

    fn value_with(&self, replaced: &[(TermId, Op)]) -> Value {
        self.value_in(&self.world_with(replaced))
    }

    fn world_with(&self, replaced: &[(TermId, Op)]) -> World {
        let mut world = self.world.clone();
        world.tracer.iter_mut().for_each(|tracer| tracer.replaced = replaced.to_vec());
        world
    }

    fn value_in(&self, world: &World) -> Value {
        if self.steps_taken.get() > MAX_STEPS {
            return Data::Opaque.into();
        }
        let left = self.budget.steps_left();
        let value = (self.probe)(world);
        self.steps_taken.set(self.steps_taken.get() + left - self.budget.steps_left());
        value
    }

    fn terms(&self) -> Option<&Terms> {
        self.world.tracer.as_ref().map(|tracer| &*tracer.terms)
    }

    fn is_other_entry(&self, term: &Term) -> bool {
        !self.is_own(term)
            && self.terms().is_some_and(|terms| terms.is_other_entry(term, &self.base))
    }

    fn is_own(&self, term: &Term) -> bool {
        self.own_lines.contains(&term.location)
    }

    /// Whether the term may be an unchanged item, which only took the position of another. It is
    /// not if the value also reads something of that item that stays, such as its name.
    fn may_have_shifted(&self, Found { term, literal, old }: &Found) -> bool {
        if !self.is_for_a_value || self.is_own(term) {
            return false;
        }
        let Some(item) = term.item else {
            // The list has become a map, and another of its items had this value.
            return self
                .terms()
                .zip(old.as_ref())
                .is_some_and(|(terms, old)| terms.was_beside(term, old));
        };
        let old_length = old.as_ref().and_then(|old| old.item).map_or(1, |it| it.list_length);
        let stays = |it: &Rc<Term>| self.base.iter().any(|old| old.expr == it.expr);
        // Where the list is joined into what was one text, the other items are seen to keep their places.
        let is_beside = |it: &Rc<Term>| it.item.is_some_and(|other| other.is_beside(item));
        let is_joined = old.is_none() && self.head.iter().any(is_beside) && !self.was_an_item();
        item.list_length != old_length
            && !is_joined
            && *literal != Op::Null
            && !self.head.iter().any(|it| it.item == Some(item) && stays(it))
    }

    /// Whether the base took any of the value from a list.
    fn was_an_item(&self) -> bool {
        self.base.iter().any(|term| term.item.is_some())
    }

    /// Whether the value has left the forwarding lines, and is not only added to there.
    fn has_moved(&self, gone: &[Rc<Term>]) -> bool {
        let own = || self.head.iter().filter(|term| self.is_own(term));
        let stays = |old: &Rc<Term>| {
            let text = old.expr.as_str();
            text.is_some_and(|old| {
                own().filter_map(|it| it.expr.as_str()).any(|it| it.contains(old))
            })
        };
        let reads_new_code = !self.is_complete || own().count() < self.head.len();
        reads_new_code
            && (own().all(|term| term.is_literal() || term.only_refers())
                || !gone.iter().all(stays))
    }

    /// The literal that gives the old value back in the place of this one term.
    fn alone(&self, term: &Rc<Term>, gone: &[Rc<Term>]) -> Option<Found> {
        let attempt = |literal: Op, old: Option<&Rc<Term>>| {
            let is_right = self.restores(&[(term.id, literal.clone())]);
            is_right.then(|| Found { term: term.clone(), literal, old: old.cloned() })
        };
        let opposite = match term.expr.op {
            Op::Bool(flag) => Some(Op::Bool(!flag)),
            _ => None,
        };
        let whole = || literal_of(&self.old).filter(|_| self.is_for_a_value);
        let mut olds = gone.iter().filter(|_| term.is_literal());
        olds.find_map(|old| attempt(old.expr.op.clone(), Some(old)))
            .or_else(|| attempt(opposite?, None))
            .or_else(|| attempt(whole()?, None))
            .or_else(|| attempt(self.part_of_old_text(term)?, None))
            .or_else(|| attempt(self.with_old_text(term)?, None))
    }

    /// What the old text has in the place where the term's text ends up.
    fn part_of_old_text(&self, term: &Term) -> Option<Op> {
        let old = to_text(&self.old.data).filter(|_| self.is_for_a_value)?;
        let marked = self.value_with(&[(term.id, Op::String(MARK.into()))]);
        let (start, end) = marked.as_str()?.split_once(MARK)?;
        let between = |start: &str, end: &str| old.strip_prefix(start)?.strip_suffix(end);
        let Some(part) = between(start, end) else {
            // An encoder quotes the mark, as it did not the number or the flag that stood there.
            let part = between(start.strip_suffix('"')?, end.strip_prefix('"')?)?;
            let literal = parse_json(part).ok()?.op;
            return matches!(literal, Op::Number(_) | Op::Bool(_)).then_some(literal);
        };
        // A line of text can be new by itself. Any other addition is made by the line that puts it in.
        let is_line = term.expr.as_str().is_some_and(|text| text.ends_with('\n'));
        (is_line || !part.is_empty()).then(|| Op::String(part.into()))
    }

    /// The term's text with the old value where it has the new one, as for a field in a line of a table.
    fn with_old_text(&self, term: &Term) -> Option<Op> {
        // A line may only have taken the position of an item that is left out.
        let text = term.expr.as_str().filter(|_| self.is_for_a_value && !self.was_an_item())?;
        let (old, new) = (to_text(&self.old.data)?, to_text(&self.new.data)?);
        let (start, end) = text.split_once(&*new).filter(|_| !new.is_empty())?;
        Some(Op::String([start, &old, end].concat().into()))
    }

    /// Several literals that changed, paired with the old ones by their names and else in order.
    fn together(&self, come: &[Rc<Term>], gone: &[Rc<Term>]) -> Option<Vec<Found>> {
        fn last_name(term: &Term) -> Option<&str> {
            term.name.rsplit('.').next()
        }
        let (mut pairs, mut come, mut gone) = (Vec::new(), come.to_vec(), gone.to_vec());
        come.retain(|new| {
            let namesake = gone.iter().position(|old| last_name(old) == last_name(new));
            namesake.map(|position| pairs.push((new.clone(), gone.remove(position)))).is_none()
        });
        pairs.extend(come.into_iter().zip(gone));
        let restores = |pairs: &[(Rc<Term>, Rc<Term>)]| {
            let replaced = pairs.iter().map(|(new, old)| (new.id, old.expr.op.clone()));
            pairs.len() > 1 && self.restores(&Vec::from_iter(replaced))
        };
        restores(&pairs).then_some(())?;
        for position in (0..pairs.len()).rev() {
            let pair = pairs.remove(position);
            if !restores(&pairs) {
                pairs.insert(position, pair);
            }
        }
        let found = |(term, old): (_, Rc<Term>)| Found {
            term,
            literal: old.expr.op.clone(),
            old: Some(old),
        };
        Some(pairs.into_iter().map(found).collect())
    }

    /// The expressions that are to blame themselves. The old value fits in the place of any that it
    /// passes through, so one counts only if nothing that it reads may be the reason.
    fn innermost(
        &self,
        expressions: &[Rc<Term>],
        literals: &[Rc<Term>],
        gone: &[Rc<Term>],
    ) -> Vec<Found> {
        let mut found = Vec::from_iter(expressions.iter().filter_map(|it| self.alone(it, gone)));
        let suspects = literals.iter().chain(found.iter().map(|it| &it.term));
        let suspects = Vec::from_iter(suspects.map(|term| term.id));
        found.retain(|Found { term, literal, .. }| {
            let left = self.value_with(&[(term.id, literal.clone())]).deep_reads();
            let mut behind = (self.head.iter())
                .filter(|it| it.location != term.location && !left.contains(Read::Term(it.id)));
            !behind.any(|it| term.only_refers() || suspects.contains(&it.id))
        });
        found
    }
}

/// The terms whose expression occurs more often among `ours` than among `theirs`.
fn surplus(ours: &[Rc<Term>], theirs: &[Rc<Term>]) -> Vec<Rc<Term>> {
    let mut counts = foldhash::HashMap::<_, isize>::default();
    for (terms, each) in [(ours, 1), (theirs, -1)] {
        terms.iter().for_each(|term| *counts.entry(&term.expr).or_default() += each);
    }
    ours.iter().filter(|term| counts[&term.expr] > 0).cloned().collect()
}

fn literal_of(value: &Value) -> Option<Op> {
    match &value.data {
        Data::Null => Some(Op::Null),
        Data::Bool(flag) => Some(Op::Bool(*flag)),
        Data::Number(number) => Some(Op::Number(*number)),
        Data::String(text) => Some(Op::String(text.clone())),
        _ => None,
    }
}
