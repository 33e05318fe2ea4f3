//! The web flow that signs people in, and the routes that take a user's token.

use std::collections::HashMap;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Call, Reply, State, user};

pub(super) const CLIENT_ID: &str = "client-id";
pub(super) const CLIENT_SECRET: &str = "client-secret-of-the-tests";

#[derive(Default)]
pub struct Users {
    /// Whose browser comes to authorize the App.
    pub at_the_browser: String,
    /// Each token's login. Taking one out revokes it.
    pub tokens: HashMap<String, String>,
    /// Each code's login and the query that asked for it.
    codes: HashMap<String, (String, HashMap<String, String>)>,
}

impl State {
    pub fn user_token(&mut self, login: &str) -> String {
        let token = format!("ghu_{}", uuid::Uuid::new_v4().simple());
        self.users.tokens.insert(token.clone(), login.into());
        token
    }
}

pub(super) fn answer(state: &mut State, call: &Call) -> Option<Reply> {
    match (call.method.as_str(), &call.segments()[..]) {
        ("GET", ["login", "oauth", "authorize"]) if !call.is_api => Some(authorize(state, call)),
        ("POST", ["login", "oauth", "access_token"]) if !call.is_api => Some(redeem(state, call)),
        ("GET", ["user", rest @ ..]) => match state.users.tokens.get(call.bearer()) {
            Some(login) => as_user(state, call, login, rest),
            None => Some(Reply::error(401, "Bad credentials")),
        },
        ("GET", ["repos", owner, name]) => {
            let login = state.users.tokens.get(call.bearer())?;
            let repository = state.find(owner, name).ok().map(|place| &state.repositories[place]);
            let seen = repository.filter(|it| !it.private || it.roles.contains_key(login));
            Some(Reply::found(seen.map(super::Repository::json)))
        }
        _ => None,
    }
}

fn authorize(state: &mut State, call: &Call) -> Reply {
    let query = &call.query;
    if query["client_id"] != CLIENT_ID
        || query["code_challenge_method"] != "S256"
        || query["code_challenge"].len() != 43
    {
        return Reply::error(422, "Not a request of this App");
    }
    let code = format!("code-{}", state.new_id());
    state.users.codes.insert(code.clone(), (state.users.at_the_browser.clone(), query.clone()));
    Reply::redirect(302, format!("{}?code={code}&state={}", query["redirect_uri"], query["state"]))
}

fn redeem(state: &mut State, call: &Call) -> Reply {
    let field = |name: &str| call.body[name].as_str().unwrap_or_default();
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(field("code_verifier")));
    let granted = state.users.codes.remove(field("code")).filter(|(_, asked)| {
        (field("client_id"), field("client_secret")) == (CLIENT_ID, CLIENT_SECRET)
            && (field("redirect_uri"), &challenge)
                == (&asked["redirect_uri"], &asked["code_challenge"])
            && call.headers["accept"] == "application/json"
    });
    Reply::ok(match granted {
        Some((login, _)) => {
            json!({ "access_token": state.user_token(&login), "expires_in": 28_800 })
        }
        None => json!({ "error": "bad_verification_code" }),
    })
}

fn as_user(state: &State, call: &Call, login: &str, route: &[&str]) -> Option<Reply> {
    Some(match route {
        [] => Reply::ok(user(login)),
        ["installations"] => {
            call.page(vec![json!({ "id": state.installation_id })], Some("installations"))
        }
        ["installations", _, "repositories"] => {
            let listed =
                state.repositories.iter().filter(|it| it.installed).filter_map(|repository| {
                    let role = repository
                        .roles
                        .get(login)
                        .copied()
                        .or((!repository.private).then_some("read"))?;
                    let mut entry = repository.json();
                    entry["permissions"] =
                        json!({ "admin": role == "admin", "push": role != "read", "pull": true });
                    Some(entry)
                });
            call.page(listed.collect(), Some("repositories"))
        }
        _ => return None,
    })
}
