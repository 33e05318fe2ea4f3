//! What a rule is, and what it gives.

use super::facts::context::RuleContext;
use super::facts::diagnostic::ParsedDiagnostic;
use crate::plan::{Location, has_secret};
use crate::review::catalogue::top_level;
use crate::review::fingerprint::Fingerprint;
use crate::review::graph::Object;
use crate::review::snippets::replace_command;
use crate::review::{Finding, Hunk, Language, Risk};

/// Its texts are prose, and make both its page in the manual and `plancause explain`.
pub struct Rule {
    pub id: &'static str,
    pub title: &'static str,
    /// The usual risk. The explanation says when a finding has another.
    pub risk: Risk,
    pub explanation: &'static [&'static str],
    pub fix: &'static str,
    pub example: Option<(Language, &'static str)>,
    /// What it reads besides changes and the catalogue's attributes. Nothing else is sent.
    pub(in crate::review) reads: &'static [Reads],
    pub(super) check: fn(&RuleContext<'_, '_>) -> Vec<Hit>,
    /// Explains this rule's errors in a failed run.
    pub(super) recognise: Option<Recogniser>,
}

pub(in crate::review) struct Reads {
    /// How the resource types' names start.
    pub types: &'static str,
    pub need: Need,
    pub attributes: &'static [&'static str],
}

/// Which list of [`crate::plan::Wanted`] the attributes go into.
pub(in crate::review) enum Need {
    Names,
    Texts,
    Arguments,
}

impl Reads {
    pub(super) const fn names(types: &'static str, attributes: &'static [&'static str]) -> Self {
        Self { types, need: Need::Names, attributes }
    }
}

type Recogniser = for<'p> fn(&RuleContext<'_, 'p>, &ParsedDiagnostic<'p>) -> Option<Advice>;

/// What will happen, or did, and what to do about it.
pub(in crate::review) struct Advice {
    pub summary: String,
    pub fix: String,
    pub code: Option<(Language, String)>,
    /// Where the code is a plan with `-replace`: the address that it names.
    pub replaces: Option<String>,
}

impl Advice {
    pub fn new(summary: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { summary: summary.into(), fix: fix.into(), code: None, replaces: None }
    }

    /// Code with an address in it is `None` where the address is not safe to paste.
    pub(super) fn with_hcl(self, code: impl Into<Option<String>>) -> Self {
        Self { code: code.into().map(|code| (Language::Hcl, code)), ..self }
    }

    pub(super) fn with_command(self, words: &[&str]) -> Self {
        let command = shlex::try_join(words.iter().copied()).ok().filter(|line| !has_secret(line));
        Self { code: command.map(|command| (Language::Shell, command)), ..self }
    }

    pub(super) fn with_replacement_of(self, address: &str) -> Self {
        let code = replace_command([address]).map(|command| (Language::Shell, command));
        Self { replaces: code.is_some().then(|| address.into()), code, ..self }
    }
}

/// A finding before it has its rule and its id.
pub(super) struct Hit {
    pub address: String,
    pub location: Option<Location>,
    pub advice: Advice,
    /// All that an approval of it covers, also what the summary only counts.
    pub id_facts: Vec<String>,
    /// Where it differs from the rule's.
    pub risk: Option<Risk>,
    /// Planning cannot get past it, so it explains an errored plan that comes without a log.
    pub stops_plan: bool,
    pub patch: Vec<Hunk>,
    /// See [`Raised::follows`].
    pub follows: Option<String>,
}

/// A finding before it has its cause.
pub(in crate::review) struct Raised {
    pub finding: Finding,
    /// The key of the object whose destroy, or disappearance, it follows from.
    pub follows: Option<String>,
    /// See [`Advice::replaces`].
    pub replaces: Option<String>,
}

impl Hit {
    pub(super) fn at(
        address: impl Into<String>,
        location: Option<Location>,
        advice: Advice,
    ) -> Self {
        let (address, id_facts) = (address.into(), Vec::new());
        Self {
            address,
            location,
            advice,
            id_facts,
            risk: None,
            stops_plan: false,
            patch: Vec::new(),
            follows: None,
        }
    }

    /// Points at the argument of the object's block that a dotted path starts with.
    pub(super) fn on(object: &Object<'_>, path: &str, advice: Advice) -> Self {
        Self::at(object.change.key(), object.location(top_level(path)), advice)
            .with_id_facts([<&str>::from(object.action())])
    }

    pub(super) fn with_id_facts(mut self, facts: impl IntoIterator<Item = impl ToString>) -> Self {
        self.id_facts.extend(facts.into_iter().map(|fact| fact.to_string()));
        self
    }

    pub(super) fn with_risk(self, risk: Risk) -> Self {
        Self { risk: Some(risk), ..self }
    }

    /// If the object is destroyed, the finding belongs to the cause of that.
    pub(super) fn following(self, object: &Object<'_>) -> Self {
        Self { follows: object.action().destroys().then(|| object.change.key().into()), ..self }
    }

    pub(super) fn raise(self, rule: &Rule) -> Raised {
        let mut fingerprint = Fingerprint::of(rule.id);
        for fact in [&self.address].into_iter().chain(&self.id_facts) {
            fingerprint.add(fact);
        }
        let (language, code) = self.advice.code.unzip();
        let finding = Finding {
            id: fingerprint.id(),
            rule: rule.id.into(),
            address: self.address,
            cause: None,
            risk: self.risk.unwrap_or(rule.risk),
            summary: self.advice.summary,
            fix: self.advice.fix,
            code,
            language,
            location: self.location,
            patch: self.patch,
            users: Vec::new(),
            hidden_users: 0,
        };
        Raised { finding, follows: self.follows, replaces: self.advice.replaces }
    }
}
