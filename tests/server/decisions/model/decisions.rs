//! The steps of a history in which somebody approves, rejects, revokes or withdraws.

use serde_json::{Value, json};

use super::estate::WORKSPACES;
use super::{Decided, History, Pull, Sent, Stage};
use crate::decisions::pull_page;
use crate::harness::{REPO, eventually, sha};

/// What a decision is about.
#[derive(Debug, Clone, Copy)]
enum Place {
    Pull(usize),
    /// A pull request, and one of its plans.
    Plan(usize, usize),
    Gate(usize),
}

impl History {
    fn place(&mut self) -> Option<Place> {
        let mut places = Vec::new();
        for (index, pull) in self.pulls.iter().enumerate().filter(|(_, it)| !it.is_merged) {
            let last = pull.plans.len() - 1;
            places.extend([Place::Pull(index); 2]);
            places.extend((!pull.plans[last].is_removed).then_some(Place::Plan(index, last)));
        }
        let gate =
            self.gates.iter().rposition(|it| !it.plan.harms.is_empty() && !it.plan.is_removed);
        places.extend(gate.map(Place::Gate).into_iter().cycle().take(2));
        self.random.choice(places)
    }

    /// Its page, its path in the API, and the plans that may count for it.
    fn locate(&self, place: Place) -> (String, String, Vec<&Sent>) {
        let plan = match place {
            Place::Pull(pull) => {
                let Pull { number, plans, .. } = &self.pulls[pull];
                return (pull_page(*number), format!("pulls/{number}"), plans.iter().collect());
            }
            Place::Plan(pull, plan) => &self.pulls[pull].plans[plan],
            Place::Gate(gate) => &self.gates[gate].plan,
        };
        (format!("/plans/{}", plan.id), format!("plans/{}", plan.id), vec![plan])
    }

    /// Presses one button of a page, writes a comment, or calls the API.
    pub async fn decide(&mut self, stage: &Stage<'_>, is_approval: bool) -> &'static str {
        let Some(place) = self.place() else { return "nothing" };
        let (verb, surface) = (if is_approval { "approve" } else { "reject" }, self.random.u8(..3));
        let pick = self.random.usize(..8);
        let (page, path, _) = self.locate(place);
        let mut screen = stage.person.get(&page).await.expect(200);
        let forms =
            screen.text.split("<form").filter(|it| it.contains(&format!(r#"value="{verb}""#)));
        let forms: Vec<&str> = forms.collect();
        // The last form approves all that the page shows.
        let Some(form) = forms.get(pick).or(forms.last()) else { return "nothing" };
        screen.text = format!("<form{form}");
        let items = screen.between(r#"name="items" value=""#, "\"");
        self.log.push(format!("{verb} {items} on {page}, by way {surface}"));
        let kind = match (stage.world, surface, place) {
            (Some(world), 0, Place::Pull(pull)) => {
                let command = format!("/plancause {verb} {items}");
                let comment =
                    world.github.state().comment_as("colleague", self.pulls[pull].number, &command);
                let id = comment["comment"]["id"].as_i64().unwrap();
                world.github.deliver("issue_comment", comment).await;
                let reaction = eventually("a reaction", async || {
                    world.github.state().reactions.get(&id).cloned()
                });
                let reaction = reaction.await;
                self.require(reaction == "+1", || "the command was refused".into());
                "decide by comment"
            }
            (Some(world), 1, _) => {
                let mut request = json!({ "repo": REPO, "action": verb, "items": Vec::from_iter(items.split(' ')) });
                match path.split_once('/').unwrap() {
                    ("pulls", number) => request["pr"] = number.parse::<i64>().unwrap().into(),
                    (_, id) => request["plan"] = id.into(),
                }
                crate::api::decide(world, "admin", request).await.expect(204);
                "decide by API"
            }
            _ => {
                stage.person.decide_on(&screen, verb, "").await.expect(303);
                "decide on a page"
            }
        };
        self.note_decisions(stage, place, &items, is_approval).await;
        kind
    }

    /// Keeps the new rows, each with the damage that its item showed in its workspace.
    async fn note_decisions(
        &mut self,
        stage: &Stage<'_>,
        place: Place,
        items: &str,
        is_approval: bool,
    ) {
        let (_, path, plans) = self.locate(place);
        let verdict = stage.pipeline.read(&format!("{path}/verdict")).await.json;
        let mut new = Vec::new();
        for id in items.split(' ') {
            let item =
                verdict["items"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap();
            let expected: &[&str] =
                if is_approval { &["approved", "rejected"] } else { &["rejected"] };
            self.require(expected.iter().any(|it| item["standing"] == *it), || {
                format!("it had no effect: {item}")
            });
            for workspace in 0..WORKSPACES {
                let rows = format!(
                    "approvals?item={id}&workspace={}&limit=200",
                    self.workspace(workspace)
                );
                let rows = stage.pipeline.read(&rows).await.json;
                let rows = rows["items"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .filter(|row| row["revoked_at"].is_null());
                let ids =
                    rows.map(|row| (row["id"].as_i64().unwrap(), row["pull_request"].as_i64()));
                let shown = plans
                    .iter()
                    .filter(|it| it.workspace == workspace && verdict["sha"] == sha(it.commit));
                let shown: Vec<_> = shown.collect();
                for (row, pull_request) in
                    ids.filter(|(row, _)| !self.decisions.iter().any(|it| it.id == *row))
                {
                    self.require(!shown.is_empty(), || {
                        format!("row {row} is in a workspace that was not shown")
                    });
                    let last =
                        shown.iter().rfind(|it| !members(&it.review, id).is_empty()).unwrap();
                    let members = members(&last.review, id);
                    let harms = last
                        .harms
                        .iter()
                        .filter(|it| members.contains(&it.address().into()))
                        .copied();
                    let (harms, commit) = (harms.collect(), last.commit);
                    new.push(Decided {
                        id: row,
                        is_approval,
                        harms,
                        pull_request,
                        commit,
                        days: 0,
                        may_be_applied: false,
                    });
                }
            }
        }
        self.decisions.extend(new);
    }

    pub async fn end_decision(&mut self, stage: &Stage<'_>) -> &'static str {
        let Some(place) = self.place() else { return "nothing" };
        let page = self.locate(place).0;
        let mut screen = stage.person.get(&page).await.expect(200);
        let forms: Vec<&str> =
            screen.text.split("<form").filter(|it| it.contains(r#"value="end">"#)).collect();
        let Some(form) = self.random.choice(forms) else { return "nothing" };
        screen.text = format!("<form{form}");
        let (label, ids) = (
            screen.between(r#"value="end">"#, "<"),
            screen.between(r#""decisions" value=""#, "\""),
        );
        self.log.push(format!("{label} {ids} on {page}"));
        stage.person.end_on(&screen, &label).await.expect(303);
        self.decisions.retain(|it| !ids.split(' ').any(|id| id == it.id.to_string()));
        "revoke or withdraw"
    }
}

fn members<'a>(review: &'a Value, id: &str) -> &'a [Value] {
    let cause = review["causes"].as_array().unwrap().iter().find(|it| it["id"] == id);
    cause.map_or(&[], |it| it["members"].as_array().unwrap())
}
