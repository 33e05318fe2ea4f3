//! Numbers the subjects that reasons point at, so that each is explained once.

use std::cell::RefCell;

use indexmap::IndexSet;

use super::{Because, Carries, Edge, Evidence, NodeId, Reason, Subject};
use crate::plan::graph::{Graph, ObjectId};
use crate::plan::{Action, Path, Step};

pub struct Subjects<'g, 'p> {
    pub graph: &'g Graph<'p>,
    all: RefCell<IndexSet<Subject, foldhash::fast::RandomState>>,
    /// Paths inside arguments. They can hold a secret's keys, so the facts only number them.
    parts: RefCell<IndexSet<Path>>,
}

impl<'g, 'p> Subjects<'g, 'p> {
    pub fn new(graph: &'g Graph<'p>) -> Self {
        Self { graph, all: RefCell::default(), parts: RefCell::default() }
    }

    pub fn add(&self, subject: Subject) -> NodeId {
        self.all.borrow_mut().insert_full(subject).0
    }

    pub fn get(&self, id: NodeId) -> Option<Subject> {
        self.all.borrow().get_index(id).cloned()
    }

    fn part(&self, path: &[Step]) -> usize {
        let literal = path.iter().take_while(|step| matches!(step, Step::Key(_) | Step::Index(_)));
        let path = Path(literal.cloned().collect());
        if path.len() > 1 { self.parts.borrow_mut().insert_full(path).0 + 1 } else { 0 }
    }

    /// The path that a [`Subject::Argument`] means.
    pub fn path(&self, name: &str, part: usize) -> Path {
        part.checked_sub(1).map_or_else(
            || Path(vec![Step::Key(name.into())]),
            |position| self.parts.borrow()[position].clone(),
        )
    }

    /// A reason that arrives at `attribute` from a whole subject.
    pub fn edge(
        &self,
        from: Subject,
        carries: Carries,
        attribute: &str,
        evidence: Evidence,
    ) -> Reason {
        Reason::new(
            Because::Upstream(Edge { from: self.add(from), carries, supplied: None }),
            attribute,
            evidence,
        )
    }

    /// A reason that arrives at `attribute` from a path of an object.
    pub fn read(
        &self,
        (from, path): (ObjectId, &Path),
        carries: Carries,
        attribute: &str,
        evidence: Evidence,
    ) -> Reason {
        let (object, supplied) = (&self.graph.objects[from], path.attribute());
        let is_forcing = object.change.replace_paths.iter().any(|forcing| forcing.overlaps(path));
        let has_own_reasons =
            object.block.is_some_and(|block| block.arguments.part(supplied).is_some())
                && match object.action() {
                    Action::Update => true,
                    Action::Create => carries == Carries::UnknownValue,
                    action => {
                        action.replaces() && !is_forcing && !object.change.replace_paths.is_empty()
                    }
                };
        let subject = if has_own_reasons {
            Subject::Argument(from, supplied.into(), self.part(path))
        } else {
            Subject::Object(from)
        };
        let supplied = (!supplied.is_empty()).then(|| supplied.into());
        Reason::new(
            Because::Upstream(Edge { from: self.add(subject), carries, supplied }),
            attribute,
            evidence,
        )
    }
}
