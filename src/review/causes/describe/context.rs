//! What each kind is given, and what it gives back.

use super::phrases::pending_change;
use crate::config::Edit;
use crate::plan::facts::{Basis, Because, Evidence, Reason, forcing_leaves};
use crate::plan::{Action, Leaf, Location, Path};
use crate::review::causes::group::Group;
use crate::review::causes::trace::{Link, Trace};
use crate::review::graph::{Graph, Object, ObjectId, Symbol};
use crate::review::prose::{code, names};
use crate::review::{Hop, Remedy, impact};

/// All that is known of one cause.
pub struct Context<'a, 'p> {
    pub graph: &'a Graph<'p>,
    pub trace: &'a Trace<'a, 'p>,
    pub group: &'a Group<'p>,
    /// Upstream first.
    pub chain: Vec<Link<'p>>,
    /// The guilty ones, in the order of their lines. The summary starts with them, so no kind repeats them.
    pub edits: Vec<&'p Edit>,
}

#[derive(Default)]
pub struct Explanation {
    /// How the edit leads to the destroys. What is lost is added to it.
    pub summary: String,
    /// The line most at fault, for when no edit is known.
    pub location: Option<Location>,
    pub remedies: Vec<Remedy>,
    /// Hops that tracing does not give, such as from a variable or an old address.
    pub first_hops: Vec<Hop>,
    /// For an unexplained cause, the input that would explain it.
    pub caveat: Option<String>,
}

impl<'a, 'p> Context<'a, 'p> {
    pub fn root_id(&self) -> ObjectId {
        self.group.roots.first().copied().unwrap_or(self.group.members[0])
    }

    /// The first root.
    pub fn root(&self) -> &'a Object<'p> {
        &self.graph.objects[self.root_id()]
    }

    /// The reasons by which an object belongs to this cause.
    pub fn reasons(&self, id: ObjectId) -> &'a [&'p Reason] {
        self.trace.of(id).map_or(&[], |traced| &traced.via)
    }

    /// Whether the base commit was seen to give a value that has not been applied.
    pub fn is_unapplied(&self) -> bool {
        self.group.blame.outside.is_some_and(|reason| {
            reason.because == Because::Unapplied
                && matches!(
                    reason.evidence,
                    Evidence::Exact | Evidence::Guessed(Basis::UnappliedBase)
                )
        })
    }

    /// The differences that force its replacement for those reasons.
    pub fn leaves_of(&self, id: ObjectId) -> Vec<Leaf<'p>> {
        let mut leaves = forcing_leaves(&self.graph.objects[id]).0;
        leaves.retain(|leaf| {
            self.reasons(id).iter().any(|reason| reason.attribute == leaf.path.attribute())
        });
        leaves
    }

    /// What to add about the other replaced roots, after a sentence on the values of the `example`.
    pub fn likewise(&self, example: ObjectId, others: &[ObjectId]) -> String {
        let differences = |id| {
            let leaves = self.leaves_of(id).into_iter();
            Vec::from_iter(leaves.map(|leaf| (leaf.path, leaf.before, leaf.after)))
        };
        let (told, names) = (differences(example), self.names(others));
        match others {
            [] => String::new(),
            _ if others.iter().all(|&id| differences(id) == told) => {
                format!(" The same goes for {names}.")
            }
            [_] => format!(" {names} is also replaced."),
            _ => format!(" {names} are also replaced."),
        }
    }

    /// Where an argument is set. In a downloaded module, where the user's own call sets what it reads.
    pub fn location(&self, id: ObjectId, argument: &str) -> Option<Location> {
        let object = &self.graph.objects[id];
        if self.graph.downloaded_call(object.scope).is_none() {
            return object.location(argument);
        }
        let sources = object
            .block
            .map(|block| self.graph.sources_of(object.scope, block, &Path::dotted(argument)));
        self.graph.call_site(
            object.scope,
            sources.iter().flat_map(|sources| &sources.inputs).map(Symbol::from),
        )
    }

    /// The same for a block's `count` or `for_each`.
    pub fn location_of_keys(&self, block: Symbol<'p>) -> Option<Location> {
        let (_, expression, origin) = block.expression(self.graph)?;
        match self.graph.downloaded_call(block.scope) {
            // The last input is usually the list, and the first a switch that is on.
            Some(_) => self.graph.call_site(
                block.scope,
                self.graph.sources(block.scope, expression).inputs.iter().rev().map(Symbol::from),
            ),
            None => Some(origin?.at(expression.line)),
        }
    }

    /// The same for the argument that a link arrives at.
    pub fn location_of_link(&self, link: &Link<'p>) -> Option<Location> {
        let module = link.barrier.map_or(self.graph.objects[link.to].scope, |barrier| {
            let scope = barrier.scope(self.graph);
            self.graph.scopes[scope].parent.filter(|_| barrier.block.is_empty()).unwrap_or(scope)
        });
        match self.graph.downloaded_call(module) {
            Some(_) => self.location(link.to, &link.reason.attribute),
            None => link.location(self.graph),
        }
    }

    /// The pending change of an object as the subject of a sentence, without repeating the edits.
    pub fn pending_change(&self, id: ObjectId) -> String {
        let object = &self.graph.objects[id];
        let is_said = matches!(&self.edits[..], [edit] if edit.block == object.change.address.block() && !edit.name.is_empty());
        match object.action() {
            Action::Update if is_said => "That update".into(),
            Action::Update if !self.edits.is_empty() => {
                format!("Updating {}", code(object.address()))
            }
            _ => pending_change(self.graph, id),
        }
    }

    pub fn names(&self, ids: &[ObjectId]) -> String {
        names(ids.iter().map(|&id| self.graph.objects[id].address()), 2)
    }

    /// The links by which the effect first reaches destroyed objects, the worst loss first.
    pub fn first_hits(&self) -> Vec<&Link<'p>> {
        let destroys = |id: ObjectId| self.graph.objects[id].action().destroys();
        let mut hits: Vec<_> =
            self.chain.iter().filter(|link| destroys(link.to) && !destroys(link.from)).collect();
        hits.sort_by_cached_key(|link| impact::loss(&self.graph.objects[link.to]));
        hits
    }

    /// "`name` on 1 bucket and 1 topic", for the links that run as the first one does.
    pub fn targets(&self, links: &[&Link<'p>]) -> String {
        let Some(first) = links.first() else { return "the replacement".into() };
        let alike = links.iter().filter(|link| link.reason.attribute == first.reason.attribute);
        let mut hit: Vec<ObjectId> = alike.map(|link| link.to).collect();
        hit.dedup();
        let objects = match hit[..] {
            [_] => self.names(&hit),
            _ => impact::tally(hit.iter().map(|&id| &self.graph.objects[id])),
        };
        format!("{} on {objects}", code(&first.reason.attribute))
    }
}
