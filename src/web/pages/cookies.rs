//! What a browser keeps for us.

use std::time::Duration;

use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};

use crate::render::html::Draft;
use crate::service::{App, FormSeed};

/// How long somebody has to sign in and find their page and their words again.
pub const RESUME_WITHIN: Duration = Duration::from_hours(1);

#[derive(Clone, Copy)]
pub enum CookieKind {
    Session,
    /// Ties GitHub's answer to the browser that left to sign in.
    SignIn,
    /// The same, for making the App.
    Setup,
    /// The page to show after signing in.
    Return,
    Draft,
}

impl CookieKind {
    pub fn read(self, app: &App, jar: &CookieJar) -> Option<String> {
        jar.get(self.cookie(app, String::new()).name()).map(|cookie| cookie.value().into())
    }

    pub fn keep(self, app: &App, jar: CookieJar, value: String, life: Duration) -> CookieJar {
        let mut cookie = self.cookie(app, value);
        cookie.set_max_age(life.try_into().ok());
        jar.add(cookie)
    }

    pub fn forget(self, app: &App, jar: CookieJar) -> CookieJar {
        jar.remove(self.cookie(app, String::new()))
    }

    /// `Lax`, because links from a pull request and GitHub's redirects must arrive signed in. The
    /// prefix keeps other hosts of the domain from setting it.
    fn cookie(self, app: &App, value: String) -> Cookie<'static> {
        let is_https = app.links.public_url().starts_with("https:");
        let purpose = match self {
            Self::Session => "session",
            Self::SignIn => "sign_in",
            Self::Setup => "setup",
            Self::Return => "return",
            Self::Draft => "draft",
        };
        let name = format!("{}plancause_{purpose}", if is_https { "__Host-" } else { "" });
        Cookie::build((name, value))
            .path("/")
            .http_only(true)
            .secure(is_https)
            .same_site(SameSite::Lax)
            .build()
    }
}

/// For a form with this `nonce`, sent by somebody who is signed in.
pub fn form_seed(app: &App, jar: &CookieJar, nonce: &str) -> FormSeed {
    let session = CookieKind::Session.read(app, jar);
    session.map_or_else(FormSeed::random, |secret| FormSeed::new(&secret, nonce))
}

pub fn keep_draft(app: &App, jar: CookieJar, Draft { form, reason }: Draft) -> CookieJar {
    CookieKind::Draft.keep(app, jar, format!("{form}.{reason}"), RESUME_WITHIN)
}

pub fn draft(app: &App, jar: &CookieJar) -> Option<Draft> {
    let kept = CookieKind::Draft.read(app, jar)?;
    kept.split_once('.').map(|(form, reason)| Draft { form: form.into(), reason: reason.into() })
}
