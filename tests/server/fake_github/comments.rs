//! Comments on pull requests.

use serde_json::{Value, json};

use super::app::SLUG;
use super::{APP_ID, Call, Reply, Repository, State, user};

const LONGEST_BODY: usize = 65_536;

#[derive(Debug, Clone)]
pub struct Comment {
    pub id: i64,
    pub number: i64,
    pub login: String,
    /// The App that it was made through.
    pub app_id: Option<i64>,
    pub body: String,
}

impl Comment {
    pub fn json(&self) -> Value {
        let app = self.app_id.map(|id| json!({ "id": id }));
        json!({ "id": self.id, "body": self.body, "user": user(&self.login), "performed_via_github_app": app })
    }

    fn is_ours(&self) -> bool {
        self.login == format!("{SLUG}[bot]")
    }
}

impl Repository {
    pub fn own_comments(&self, number: i64) -> Vec<String> {
        let own = self.comments.iter().filter(|it| it.number == number && it.is_ours());
        own.map(|it| it.body.clone()).collect()
    }
}

impl State {
    /// Adds somebody's comment, and gives the event that is still to be delivered.
    pub fn comment_as(&mut self, login: &str, number: i64, body: &str) -> Value {
        let comment = Comment {
            id: self.new_id(),
            number,
            login: login.into(),
            app_id: None,
            body: body.into(),
        };
        let issue = json!({ "number": number, "pull_request": {} });
        let mut event = json!({ "action": "created", "issue": issue, "comment": comment.json(), "sender": user(login) });
        event["comment"]["created_at"] = json!(chrono::Utc::now().format("%FT%TZ").to_string());
        self.repo().comments.push(comment);
        event
    }
}

pub(super) fn answer(
    state: &mut State,
    place: usize,
    call: &Call,
    route: &[&str],
) -> Option<Reply> {
    let ["issues", route @ ..] = route else { return None };
    let body = call.body["body"].as_str().unwrap_or_default();
    if body.len() > LONGEST_BODY {
        return Some(Reply::error(422, "Body is too long"));
    }
    let id = state.new_id();
    let comments = &mut state.repositories[place].comments;
    Some(match (call.method.as_str(), route) {
        (_, ["comments", id, rest @ ..]) => {
            let Some(at) = comments.iter().position(|it| it.id.to_string() == *id) else {
                return Some(Reply::found(None));
            };
            match (call.method.as_str(), rest) {
                ("POST", ["reactions"]) => {
                    state.reactions.insert(comments[at].id, call.body["content"].as_str()?.into());
                    Reply::new(201, json!({}))
                }
                // GitHub allows it, and we must never do it.
                _ if !comments[at].is_ours() => {
                    Reply::error(422, "That is somebody else's comment")
                }
                ("PATCH", []) => {
                    comments[at].body = body.trim_end().into();
                    Reply::ok(comments[at].json())
                }
                ("DELETE", []) => {
                    comments.remove(at);
                    Reply { status: 204, headers: Vec::new(), body: Vec::new() }
                }
                _ => return None,
            }
        }
        ("GET", [number, "comments"]) => {
            let listed = comments.iter().filter(|it| it.number.to_string() == *number);
            call.page(listed.map(Comment::json).collect(), None)
        }
        ("POST", [number, "comments"]) => {
            let (number, login) = (number.parse().ok()?, format!("{SLUG}[bot]"));
            comments.push(Comment {
                id,
                number,
                login,
                app_id: Some(APP_ID),
                body: body.trim_end().into(),
            });
            Reply::new(201, comments.last()?.json())
        }
        _ => return None,
    })
}
