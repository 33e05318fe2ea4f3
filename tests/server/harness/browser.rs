//! Chromium, run by a script of `tests/browser` or driven step by step.

use std::path::Path;
use std::process::Stdio;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::{Mutex, MutexGuard};

use super::{Server, World};

/// Browsers take turns, since several at once starve a small machine.
static ONE_BROWSER: Mutex<()> = Mutex::const_new(());

fn node(script: &str) -> Command {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(root.join("node_modules").exists(), "the browser tests need `npm ci`");
    let mut node = Command::new("node");
    node.arg(root.join("tests/browser").join(script));
    node
}

/// Gives what the script printed.
pub async fn run_script(name: &str, arguments: &[&str]) -> String {
    let _turn = ONE_BROWSER.lock().await;
    let output = node(name).args(arguments).stdin(Stdio::null()).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub struct Browser {
    server: String,
    node: Child,
    answers: Lines<BufReader<ChildStdout>>,
    _turn: MutexGuard<'static, ()>,
}

/// What a person sees of a page.
#[derive(Debug, Deserialize)]
pub struct Screen {
    pub text: String,
    pub buttons: Vec<String>,
}

impl Screen {
    #[track_caller]
    pub fn shows(self, wanted: &[&str], unwanted: &[&str]) -> Self {
        let text = self.text.split_whitespace().collect::<Vec<_>>().join(" ");
        wanted.iter().for_each(|it| assert!(text.contains(it), "no {it:?} in {text}"));
        unwanted.iter().for_each(|it| assert!(!text.contains(it), "{it:?} in {text}"));
        self
    }

    pub fn has(&self, button: &str) -> bool {
        self.buttons.iter().any(|it| it == button)
    }
}

impl Browser {
    async fn start(server: &Server) -> Self {
        let _turn = ONE_BROWSER.lock().await;
        let mut node =
            node("drive.js").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(node.stdout.take().unwrap()).lines();
        Self { server: server.url.clone(), node, answers, _turn }
    }

    pub async fn as_operator(server: &Server) -> Self {
        let mut browser = Self::start(server).await;
        browser.go(&server.link(&[])).await;
        browser
    }

    pub async fn on_github(world: &World, login: &str) -> Self {
        let mut browser = Self::start(&world.server).await;
        browser.become_user(world, login).await;
        browser
    }

    pub async fn become_user(&mut self, world: &World, login: &str) {
        world.github.state().users.at_the_browser = login.into();
        self.go("/sign-in/github?next=/").await;
    }

    pub async fn go(&mut self, path: &str) -> Screen {
        self.send(json!({ "go": format!("{}{path}", self.server) })).await
    }

    pub async fn press(&mut self, button: &str) -> Screen {
        self.send(json!({ "press": button })).await
    }

    /// Checks the page for accessibility, and at a phone's width.
    pub async fn inspect(&mut self, name: &str) {
        self.send(json!({ "inspect": name })).await;
    }

    pub async fn send(&mut self, command: Value) -> Screen {
        let line = format!("{command}\n");
        self.node.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        let answer = self.answers.next_line().await.unwrap();
        serde_json::from_str(&answer.unwrap_or_else(|| panic!("the browser failed at {command}")))
            .unwrap()
    }
}
