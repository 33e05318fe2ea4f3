//! A running `plancause serve`, and calls to it.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tempfile::NamedTempFile;

use super::{Database, REPO, eventually};

/// A command that nothing in the caller's environment can configure.
pub(super) fn clean_command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    let kept = ["PATH", "PLANCAUSE_POSTGRES_BIN"].map(|name| Some((name, std::env::var_os(name)?)));
    command.env_clear().envs(kept.into_iter().flatten()).stdin(Stdio::null());
    command
}

pub fn plancause() -> Command {
    clean_command(env!("CARGO_BIN_EXE_plancause"))
}

/// Ends with the test, and shows its log if that fails.
pub struct Server {
    pub url: String,
    /// Its environment. Changes hold from the next start.
    pub settings: BTreeMap<String, String>,
    client: reqwest::Client,
    process: Child,
    log: NamedTempFile,
}

/// A whole reply.
#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// Null unless the text is JSON.
    pub json: Value,
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Self {
        Self::try_to(request).await.unwrap()
    }

    pub async fn try_to(request: RequestBuilder) -> reqwest::Result<Self> {
        let response = request.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    /// The plan's id, in the reply to an upload.
    pub fn id(&self) -> String {
        self.json["id"].as_str().unwrap().into()
    }

    /// The id of its first cause.
    pub fn cause(&self) -> String {
        self.json["review"]["causes"][0]["id"].as_str().unwrap().into()
    }
}

impl Server {
    pub async fn on(database: &Database, settings: &[(&str, &str)]) -> Self {
        Self::start([("DATABASE_URL", database.url.as_str())].iter().chain(settings).copied()).await
    }

    pub async fn start<T: Into<String>>(settings: impl IntoIterator<Item = (T, T)>) -> Self {
        let settings =
            settings.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let log = NamedTempFile::new().unwrap();
        let client =
            reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
        let process = spawn(&settings, &log);
        let mut server =
            Self { url: String::new(), settings, client: client.build().unwrap(), process, log };
        server.await_address(0).await;
        server
    }

    /// Another process on the same database, behind the same public URL.
    pub async fn replica(&self) -> Self {
        let mut settings = self.settings.clone();
        settings.insert("PLANCAUSE_PUBLIC_URL".into(), self.public_url());
        Self::start(settings).await
    }

    pub fn public_url(&self) -> String {
        self.settings.get("PLANCAUSE_PUBLIC_URL").unwrap_or(&self.url).clone()
    }

    /// After [`Self::stop`] or [`Self::kill`]. The port changes, and the public URL stays.
    pub async fn start_again(&mut self) {
        self.settings.insert("PLANCAUSE_PUBLIC_URL".into(), self.public_url());
        let logged = self.log().len();
        self.process = spawn(&self.settings, &self.log);
        self.await_address(logged).await;
    }

    async fn await_address(&mut self, logged: usize) {
        self.url = eventually("the server to listen", async || {
            assert_eq!(self.process.try_wait().unwrap(), None, "the server ended at its start");
            let log = self.log();
            let (address, _) = log[logged..].split_once("listening on ")?.1.split_once('\n')?;
            Some(address.into())
        })
        .await;
    }

    pub fn process_id(&self) -> u32 {
        self.process.id()
    }

    pub fn ask_to_stop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            kill(Pid::from_raw(self.process.id() as i32), Signal::SIGTERM).unwrap();
        }
    }

    pub async fn stop(&mut self) -> ExitStatus {
        self.ask_to_stop();
        eventually("the server to stop", async || self.process.try_wait().unwrap()).await
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into()
    }

    /// `plancause` with this server's settings.
    pub fn command(&self) -> Command {
        let mut command = plancause();
        command.envs(&self.settings);
        command
    }

    pub fn token(&self, repo: &str) -> String {
        let output = self.command().args(["token", "create", "--repo", repo]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    }

    /// It follows no redirect and keeps no cookie.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    /// An upload for [`REPO`] that still needs its body. `query` is such as `pr=1&workspace=prod`.
    pub fn upload(&self, token: &str, sha: &str, query: &str) -> RequestBuilder {
        self.request(Method::POST, &format!("/api/v1/plans?repo={REPO}&sha={sha}&{query}"))
            .bearer_auth(token)
    }
}

fn spawn(settings: &BTreeMap<String, String>, log: &NamedTempFile) -> Child {
    let log = || std::fs::File::options().append(true).open(log.path()).unwrap();
    let mut command = plancause();
    command.args(["serve", "--listen", "127.0.0.1:0"]).envs(settings);
    command.stdout(log()).stderr(log()).spawn().unwrap()
}

impl Drop for Server {
    fn drop(&mut self) {
        if self.settings.contains_key("DATABASE_URL") {
            self.process.kill().ok();
        } else {
            // It has its own Postgres to stop.
            self.ask_to_stop();
        }
        self.process.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!(
                "The server's log ends:\n{}",
                lines[lines.len().saturating_sub(30)..].join("\n")
            );
        }
    }
}
