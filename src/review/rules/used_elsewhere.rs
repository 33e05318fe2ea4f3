//! What a plan takes away, and another workspace still uses.

use super::facts::noun;
use super::{Advice, Hit, Raised, Reads, Rule};
use crate::review::across::{Effect, Fate, How, Lost, Reach, Reached, Use};
use crate::review::graph::{Graph, ROOT};
use crate::review::prose::{code, count, names};
use crate::review::{Finding, Loss, Risk, User};

pub(super) const RULE: Rule = Rule {
    id: "used-elsewhere",
    title: "Another workspace uses what the plan destroys, or an output that it loses",
    risk: Risk::Medium,
    explanation: &[
        "A workspace that reads an object through a remote state, a Terragrunt dependency, a data source or an id in a policy \
         plans no change until the object is gone. The same holds for an output that is removed or becomes unknown. \
         The rule needs the other workspaces' plans: review them together, as in `plancause review FOLDER`.",
        "Objects are matched by whole identifiers, such as ids, ARNs and self links, and never by plain names. \
         A user that the same commit removes or repoints is no finding; the cause then says which workspace to apply first.",
        "The risk is `high` if a user loses data or keys in turn. It is `low` if a user only mentions the object, \
         or only may be updated.",
    ],
    fix: "Repoint or remove the users and apply their workspaces first. Keep an output until nothing reads it.",
    example: None,
    reads: &[Reads::names("google_", &["project"])],
    check: |_| Vec::new(),
    recognise: None,
};

/// A summary tells of so many users, and counts the rest.
const TOLD: usize = 3;

pub(in crate::review) fn raise(graph: &Graph<'_>, reach: &Reach<'_>) -> Vec<Raised> {
    reach.users.iter().map(|(lost, users)| finding(graph, lost, users)).collect()
}

fn finding(graph: &Graph<'_>, lost: &Lost, users: &[Reached<'_>]) -> Raised {
    let shown = Vec::from_iter(users.iter().filter(|it| !it.seen.is_hidden()));
    let hidden_users = users.len() - shown.len();
    let mut sentences = vec![opening(graph, lost, users.len())];
    sentences.extend(shown.iter().take(TOLD).map(|it| told(it)));
    if let Some(rest @ [_, ..]) = shown.get(TOLD..) {
        let workspaces = crate::plan::bucket(rest.iter().map(|it| (it.seen.workspace, ())));
        let workspaces = names(workspaces.into_iter().map(|it| it.0), TOLD);
        sentences.push(format!("{} in {workspaces}.", count(rest.len(), "more is", "more are")));
    }
    if hidden_users > 0 {
        let hidden =
            count(hidden_users, "is in a repository that is", "are in repositories that are");
        sentences.push(format!("{hidden} not named here."));
    }
    let advice = Advice::new(sentences.join(" "), fix(lost, users[0].effect));
    let hit = match lost {
        Lost::Object(id) => Hit::on(&graph.objects[*id], "", advice).following(&graph.objects[*id]),
        Lost::Output(name, fate) => {
            let output = graph.scopes[ROOT].module.and_then(|it| it.outputs.get(name.as_str()));
            Hit::at(format!("output.{name}"), output.and_then(|it| it.location.clone()), advice)
                .with_id_facts([if *fate == Fate::Removed { "removed" } else { "unknown" }])
        }
    };
    // Neither the age of the knowledge nor who may read it is a part of the damage.
    let mut facts = Vec::from_iter(users.iter().map(|it| (it.seen.user(), it.risk)));
    facts.sort();
    let facts = facts.into_iter().flat_map(|((repository, workspace, address), risk)| {
        [repository.unwrap_or_default(), workspace, address, risk.into()]
    });
    let raised = hit.with_id_facts(facts).with_risk(users[0].risk).raise(&RULE);
    let user = |Reached { seen, risk, .. }: &Reached<'_>| User {
        workspace: seen.workspace.into(),
        address: seen.used.address.clone(),
        attribute: seen.used.attribute.to_string(),
        risk: *risk,
        repository: seen.repository().map(String::from),
        as_of: seen.known.map(|known| known.as_of),
    };
    let users = shown.into_iter().map(user).collect();
    Raised { finding: Finding { users, hidden_users, ..raised.finding }, ..raised }
}

fn opening(graph: &Graph<'_>, lost: &Lost, users: usize) -> String {
    let what = match lost {
        Lost::Object(id) => {
            let object = &graph.objects[*id];
            let fate = if object.action().replaces() { "replaced" } else { "deleted" };
            format!("This {} is {fate}", noun(object))
        }
        Lost::Output(_, Fate::Removed) => "This output is removed".into(),
        Lost::Output(..) => "This output is known only after the apply".into(),
    };
    let users =
        count(users, "resource of another workspace uses", "resources of other workspaces use");
    format!("{what}, and {users} it.")
}

/// How a resource uses an object, to follow its address: "is inside it".
pub fn tie(used: &Use) -> String {
    let attribute = code(&used.attribute);
    match &used.how {
        How::Manages => "is the same object".into(),
        How::LivesIn => "is inside it".into(),
        How::Holds => format!("has it in {attribute}"),
        How::IsGiven(name) => {
            format!("has it in {attribute}, from {}", code(&format!("var.{name}")))
        }
        How::LooksUp if used.is_data() => "reads it".into(),
        How::LooksUp => format!("takes {attribute} from a data source"),
        How::Reads { path, .. } => {
            format!("takes {attribute} from the output {}", code(path.attribute()))
        }
    }
}

fn told(Reached { seen, effect, .. }: &Reached<'_>) -> String {
    let (used, tie) = (seen.used, tie(seen.used));
    let repository = seen.repository().map(|it| format!(" of {}", code(it))).unwrap_or_default();
    let age =
        seen.known.map(|it| format!(" (as of {})", it.as_of.date_naive())).unwrap_or_default();
    let loss = match used.loses {
        Loss::Data => ", and loses its data",
        Loss::Keys => ", and loses its key material",
        Loss::Contents => ", with everything in it",
        Loss::Address => ", and loses its address",
        _ => "",
    };
    let follows = match effect {
        Effect::GoesToo if used.how == How::LivesIn => {
            format!("so the delete fails or it goes too{loss}")
        }
        Effect::GoesToo => format!("so it goes too{loss}"),
        Effect::DeleteFails => "so the delete will fail".into(),
        Effect::Replaced => {
            format!("so it is replaced in the first plan that has the new value{loss}")
        }
        Effect::MayBeReplaced => format!("so a new value may replace it{loss}"),
        Effect::LockedOut => "so what it holds can no longer be decrypted".into(),
        Effect::PlanFails => "so its next plan fails, unless it has a fallback".into(),
        Effect::PlanMayFail => {
            "so its next plan fails if a dependency supplies that variable".into()
        }
        Effect::Breaks => "so it points at nothing until it is changed".into(),
        Effect::Revoked => {
            "and what that grants to the old one does not pass to the new one".into()
        }
        Effect::Gap => "so it has a gap until the new one exists, with the same identifier".into(),
        Effect::MayChange => "so its next plan may change it".into(),
        Effect::Mentions => "which only describes it".into(),
    };
    format!(
        "{} in {}{repository}{age} {tie}, {follows}.",
        code(&used.address),
        code(seen.workspace)
    )
}

fn fix(lost: &Lost, worst: Effect) -> &'static str {
    match (lost, worst) {
        (Lost::Output(_, Fate::Removed), _) => {
            "Keep the old output beside any new one, and remove it once its readers no longer use it."
        }
        (Lost::Output(..), _) | (_, Effect::Gap) => {
            "Plan the users' workspaces right after this apply, and read those plans before anyone applies them."
        }
        (_, Effect::Revoked) => {
            "Avoid the replacement, or apply the users' workspaces right after it, so that the access is granted again."
        }
        (_, Effect::GoesToo) => {
            "Keep this object, or move what the other workspace has in it first. If it is only to leave this state, forget it with a `removed` block."
        }
        _ => {
            "Keep this object for now. Create any new one beside it, repoint or remove the users and apply their workspaces, and only then destroy the old one."
        }
    }
}
