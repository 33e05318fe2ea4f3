//! Groups every destroy by its root cause.

use super::graph::Graph;
use super::{Cause, CauseKind, Confidence, Move, stakes};

pub struct Explained {
    pub causes: Vec<Cause>,
    pub moved: Vec<Move>,
}

pub fn explain(graph: &Graph<'_>) -> Explained {
    let causes =
        graph.changes().filter(|(_, object)| object.action().destroys()).map(|(_, object)| {
            let impact = stakes::impact(object);
            Cause {
                id: super::Fingerprint::of(&impact.address).id(),
                kind: CauseKind::Unexplained,
                risk: impact.risk,
                avoidable: false,
                confidence: Confidence::Unknown,
                caveat: None,
                roots: Vec::new(),
                members: vec![impact.address.clone()],
                title: stakes::worst_loss(&[(object, impact.loses)]).0,
                summary: "The plan does not show why.".into(),
                location: None,
                chain: Vec::new(),
                remedies: Vec::new(),
                impacts: vec![impact],
            }
        });
    Explained { causes: causes.collect(), moved: Vec::new() }
}
