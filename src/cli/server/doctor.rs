//! `plancause doctor`

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use crate::cli::output::{BLOCKED, print};
use crate::github::{EVENTS, GitHub, PERMISSIONS};
use crate::outbound;
use crate::review::prose::visible;
use crate::service::{App, Settings, Vault};

const TIMEOUT: Duration = Duration::from_secs(10);

/// What was examined, and how it is or what to do about it.
type Diagnosis = (&'static str, Result<String>);

#[tokio::main(flavor = "current_thread")]
pub async fn run(settings: Settings) -> Result<ExitCode> {
    let mut addresses =
        tokio::net::lookup_host(settings.listen.clone()).await.into_iter().flatten();
    let listening = addresses.next().context("--listen is no address, such as 127.0.0.1:8080")?;
    let public_url = settings.public_url(listening);
    let database = settings.database.clone();
    let examined = database.with_store(async |store| {
        let mut found: Vec<Diagnosis> = vec![("database", queue(store.job_counts().await?))];
        match App::new(store, settings, listening).await {
            Ok(app) => found.extend(examine(&app).await),
            Err(error) => found.push(("GitHub App", Err(error.into()))),
        }
        Ok(found)
    });
    let mut found = examined.await.unwrap_or_else(|error| vec![("database", Err(error))]);
    found.push(("public URL", reach(&public_url).await));
    for (subject, outcome) in &found {
        let line = match outcome {
            Ok(state) => format!("ok    {subject}: {state}"),
            Err(fault) => format!("FAIL  {subject}: {fault:#}"),
        };
        print(format!("{}\n", visible(&line)).as_bytes())?;
    }
    let is_sound = found.iter().all(|(_, outcome)| outcome.is_ok());
    Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::from(BLOCKED) })
}

fn queue((waiting, given_up): (i64, i64)) -> Result<String> {
    ensure!(
        given_up == 0,
        "it answers, but jobs were given up ({given_up}); retry or dismiss them under Settings"
    );
    Ok(format!("its schema is current, with jobs waiting: {waiting}"))
}

async fn examine(app: &App) -> Vec<Diagnosis> {
    let mut found = Vec::new();
    if app.settings.hcp.is_on() {
        found.push((
            "run task",
            Vault::of_server(&app.settings).map(|_| "it has its keys".into()).map_err(Into::into),
        ));
    }
    match app.installations.github().await {
        Ok(Some(github)) => found.extend([
            ("GitHub App", registration(&github).await),
            ("installations", installations(&github).await),
            ("webhook", webhook(&github, app.links.public_url()).await),
        ]),
        Ok(None) => {
            found.push(("GitHub App", Ok("none, so there are no comments or checks".into())))
        }
        Err(error) => found.push(("GitHub App", Err(error.into()))),
    }
    found
}

/// What an App or an installation has yet to be given.
fn lacking(grant: &Value) -> Vec<String> {
    let has = |name: &str, level: &str| {
        grant["permissions"][name].as_str().is_some_and(|held| held == level || held != "read")
    };
    let is_organization =
        grant["target_type"].as_str().or(grant["owner"]["type"].as_str()) != Some("User");
    let permissions = PERMISSIONS.iter().filter(|(name, _)| is_organization || *name != "members");
    let permissions = permissions.filter(|(name, level)| !has(name, level));
    let events = grant["events"].as_array().map_or(&[][..], Vec::as_slice);
    // GitHub sends the events of checks to whoever may write them.
    let unsubscribed = EVENTS
        .iter()
        .filter(|event| !event.starts_with("check_") && !events.contains(&(**event).into()));
    let permissions = permissions.map(|(name, level)| format!("the permission {name}: {level}"));
    permissions.chain(unsubscribed.map(|event| format!("the event {event}"))).collect()
}

async fn registration(github: &GitHub) -> Result<String> {
    let app: Value = github.app.get("/app").await.context("check its id and private key")?;
    let lacking = lacking(&app);
    ensure!(lacking.is_empty(), "in its settings on GitHub, add {}", lacking.join(", "));
    Ok(format!("{} has every permission and event", app["slug"].as_str().unwrap_or("it")))
}

async fn installations(github: &GitHub) -> Result<String> {
    let all: Vec<Value> = github.app.list("/app/installations", None).await?;
    ensure!(!all.is_empty(), "install the App on the repositories to review");
    let account = |installation: &Value| {
        installation["account"]["login"].as_str().unwrap_or("an account").to_owned()
    };
    for installation in &all {
        let (account, lacking) = (account(installation), lacking(installation));
        ensure!(installation["suspended_at"].is_null(), "{account} has suspended the App");
        ensure!(lacking.is_empty(), "{account} has yet to accept {}", lacking.join(", "));
    }
    Ok(all.iter().map(account).collect::<Vec<_>>().join(", "))
}

async fn webhook(github: &GitHub, public_url: &str) -> Result<String> {
    ensure!(github.credentials.webhook_secret.is_some(), "set PLANCAUSE_GITHUB_WEBHOOK_SECRET");
    let hook: Value = github.app.get("/app/hook/config").await?;
    let (url, wanted) =
        (hook["url"].as_str().unwrap_or("nowhere"), format!("{public_url}/webhooks/github"));
    ensure!(url == wanted, "GitHub delivers to {url}, not to {wanted}");
    let latest: Vec<Value> = github.app.get("/app/hook/deliveries?per_page=1").await?;
    match latest.first().and_then(|delivery| delivery["status_code"].as_u64()) {
        Some(401) => bail!("the last delivery was refused: GitHub has another webhook secret"),
        Some(status) if !(200..300).contains(&status) => {
            bail!("the last delivery to {url} failed with {status}")
        }
        _ => Ok(format!("GitHub delivers to {url}")),
    }
}

async fn reach(public_url: &str) -> Result<String> {
    let ask = async {
        let request =
            outbound::client()?.get(format!("{public_url}/api/openapi.json")).timeout(TIMEOUT);
        let response = request.send().await.map_err(reqwest::Error::without_url)?;
        ensure!(response.status().is_success(), "it answered {}", response.status());
        let document: Value = response.json().await.unwrap_or_default();
        ensure!(document["info"]["title"] == "plancause", "something other than plancause answers");
        Ok(format!("plancause answers at {public_url}"))
    };
    ask.await.with_context(|| format!("is `serve` running, and is {public_url} right?"))
}
