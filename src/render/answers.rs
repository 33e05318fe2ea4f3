//! What a reviewer asks of a cause, answered in one order for every output. Its title says what is
//! lost. Then come the line that did it, whether it has to, and what to do.

use super::fit::clip;
use super::wording;
use crate::plan::bucket;
use crate::review::prose::names;
use crate::review::{Cause, Confidence, Consequence, Impact};

/// A title never only counts so few objects that lose data.
const IN_TITLE: usize = 1;
const NAMED_LOSSES: usize = 8;

#[derive(Debug, Clone)]
pub struct Answer {
    pub label: &'static str,
    /// Prose.
    pub text: String,
}

impl Answer {
    /// With its text shortened to about `limit` bytes.
    pub fn clipped(self, limit: usize) -> Self {
        Self { text: clip(&self.text, limit), ..self }
    }
}

fn answer(label: &'static str, text: impl Into<String>) -> Answer {
    Answer { label, text: text.into() }
}

/// Every answer that stays in view. No short form may leave one of them out.
pub fn all(cause: &Cause) -> Vec<Answer> {
    let side_effects = cause.consequences.iter().flat_map(side_effect);
    before_remedy(cause).into_iter().chain(remedy(cause)).chain(side_effects).collect()
}

/// What is lost beyond the title, which line did it, how, and whether it has to.
pub fn before_remedy(cause: &Cause) -> Vec<Answer> {
    data_loss(cause).into_iter().chain(warnings(cause)).chain(reasons(cause)).collect()
}

/// That more is lost than the plan lists.
pub fn warnings(cause: &Cause) -> impl Iterator<Item = Answer> {
    let warnings = cause.impacts.iter().filter_map(|it| Some((it.warning()?, it)));
    notes(cause, warnings).into_iter().map(|text| answer("Warning", text))
}

/// Each note once, after the members that it is about.
pub fn notes<'a>(cause: &Cause, notes: impl Iterator<Item = (&'a str, &'a Impact)>) -> Vec<String> {
    let losses = losses_beyond_title(cause);
    let worded = |(note, impacts): (&str, Vec<&Impact>)| match cause.impacts.len() {
        1 => note.into(),
        _ if impacts.iter().map(|it| &*it.address).eq(losses.iter().copied()) => {
            format!("For each that loses data: {note}")
        }
        _ => format!("{}: {note}", names(impacts.iter().map(|it| &it.address), 1)),
    };
    bucket(notes).into_iter().map(worded).collect()
}

fn data_loss(cause: &Cause) -> Option<Answer> {
    let addresses = losses_beyond_title(cause);
    (!addresses.is_empty()).then(|| answer("Data lost", names(addresses, NAMED_LOSSES) + "."))
}

/// The members that the answer "Data lost" gives by address.
pub fn named_losses(cause: &Cause) -> Vec<&str> {
    losses_beyond_title(cause).into_iter().take(NAMED_LOSSES).collect()
}

/// All objects that lose data, if the title only counts some of them.
fn losses_beyond_title(cause: &Cause) -> Vec<&str> {
    let losers = Vec::from_iter(cause.impacts.iter().filter(|it| it.loses.is_data_loss()));
    let named = cause.title.split("; ").next().map_or(0, |first| first.matches('`').count() / 2);
    let is_counted = losers.len() > named.max(IN_TITLE);
    losers.into_iter().filter(|_| is_counted).map(|it| &*it.address).collect()
}

/// The line, how it leads to the destroys, how sure that is, and whether they have to happen.
pub fn reasons(cause: &Cause) -> Vec<Answer> {
    let (texts, avoidable) = match &cause.account {
        Some(account) => (vec![&account.edit, &account.effect], Some(&*account.avoidable)),
        None => (vec![&cause.summary], cause.avoidable.then_some("Yes.")),
    };
    let texts = texts.into_iter().filter(|text| !text.is_empty());
    let told = ["Cause", "How"].into_iter().zip(texts).map(|(label, text)| answer(label, text));
    let doubt = if cause.confidence == Confidence::Unknown { "Unexplained" } else { "Not proven" };
    told.chain(cause.caveat.iter().map(|caveat| answer(doubt, caveat)))
        .chain(avoidable.map(|text| answer("Avoidable", text)))
        .collect()
}

/// The best remedy.
pub fn remedy(cause: &Cause) -> Option<Answer> {
    Some(answer(wording::remedy_label(cause, 0), &cause.remedies.first()?.summary))
}

/// What happens, and its fix.
pub fn side_effect(consequence: &Consequence) -> [Answer; 2] {
    [
        answer(wording::SIDE_EFFECT, wording::consequence(consequence)),
        answer("Its fix", &consequence.fix),
    ]
}
