//! Inviting and removing named reviewers.

use axum::extract::State;
use axum::response::Redirect;
use axum::{Extension, Form};
use axum_extra::extract::CookieJar;

use super::access::Operator;
use super::cookies::form_seed;
use super::parameters::Named;
use super::settings::SecretPage;
use super::shell::{Result, Tab, page};
use crate::review::prose::code;
use crate::service::{Error, RepositoryChoice, repositories_in_words};
use crate::web::AppState;

/// The form's value for every repository, which is no repository's name.
const EVERYTHING: &str = "*";

/// The fields come as pairs, because `repo` may be repeated.
pub async fn invite(
    State(app): State<AppState>,
    Extension(Operator(viewer)): Extension<Operator>,
    jar: CookieJar,
    Form(fields): Form<Vec<(String, String)>>,
) -> Result {
    let values = |name: &'static str| {
        let named = fields.iter().filter(move |(key, value)| key == name && !value.is_empty());
        named.map(|(_, value)| value.trim())
    };
    let [name, nonce] = ["name", "nonce"].map(|name| values(name).next().unwrap_or_default());
    let choice = match values("repo").collect::<Vec<_>>()[..] {
        [] => RepositoryChoice::Unchanged,
        [EVERYTHING] => RepositoryChoice::Everything,
        ref chosen if chosen.contains(&EVERYTHING) => {
            let message = "Choose either every repository or some of them.";
            return Err(Error::BadRequest(message.into()).into());
        }
        ref chosen => RepositoryChoice::Only(chosen.iter().map(|name| name.to_string()).collect()),
    };
    let invitation = app.invitations.invite(name, &choice, &form_seed(&app, &jar, nonce)).await?;
    let content = SecretPage {
        heading: format!("Send this link to {name}"),
        advice: format!(
            "Whoever opens it reads and approves as {} in {}. It works once, within 7 days, and \
             is not shown again. Earlier links for this name have ended.",
            code(name),
            repositories_in_words(&invitation.reviewer),
        ),
        secret: invitation.url,
        start: None,
        back: "/settings".into(),
    };
    Ok(page(&viewer, Tab::Settings, "New link", content))
}

pub async fn remove(State(app): State<AppState>, Form(form): Form<Named>) -> Result<Redirect> {
    app.invitations.remove_reviewer(&form.name).await?;
    Ok(Redirect::to("/settings"))
}
