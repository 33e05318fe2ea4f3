//! A checkout to run commands in, and a scripted server that records what they send.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri};
use bytes::Bytes;
use serde_json::{Value, json};

use crate::common::{PAGE, SHA, Scene, harmless};

pub const BINARY: &str = env!("CARGO_BIN_EXE_plancause");
pub const CASCADE: &str = "gcp-module-depends-on-cascade";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn case(name: &str, file: &str) -> Vec<u8> {
    std::fs::read(project("samples/cases").join(name).join(file)).unwrap()
}

pub fn stored(review: plancause::review::Review) -> Value {
    json!({"id": uuid::Uuid::nil(), "url": PAGE, "review": review})
}

#[derive(Debug, Clone)]
pub struct Received {
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub bearer: String,
    /// Decompressed.
    pub body: String,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<(u16, Value)>,
    received: Vec<Received>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stdout.contains(words) || self.stderr.contains(words), "{self:#?}");
        self
    }
}

pub struct Runner {
    pub url: String,
    pub variables: BTreeMap<String, String>,
    folder: tempfile::TempDir,
    script: Arc<Mutex<Script>>,
    _server: tokio::runtime::Runtime,
}

impl Runner {
    /// In a fresh repository, with a token. The server takes every plan unless told otherwise.
    pub fn new() -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let shared = script.clone();
        let handle = async move |uri: Uri, Query(query), headers: HeaderMap, body: Bytes| {
            let body = zstd::decode_all(&*body).map(|bytes| String::from_utf8(bytes).unwrap());
            let bearer = headers["authorization"].to_str().unwrap().replace("Bearer ", "");
            let mut script = shared.lock().unwrap();
            let (path, body) = (uri.path().into(), body.unwrap_or_default());
            script.received.push(Received { path, query, bearer, body });
            let receipt = (201, stored(harmless()));
            let (status, reply) = script.replies.pop_front().unwrap_or(receipt);
            let headers = [("retry-after", "0"), ("location", "/elsewhere")];
            (StatusCode::from_u16(status).unwrap(), headers, axum::Json(reply))
        };
        let verdict = async || axum::Json(Scene::new("").plan("prod", harmless()).verdict());
        let router =
            axum::Router::new().route("/api/v1/plans/{id}/verdict", axum::routing::get(verdict));
        let server = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();
        let listener = server.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        server.spawn(axum::serve(listener, router.fallback(handle)).into_future());

        let folder = tempfile::tempdir().unwrap();
        let mut runner =
            Self { url: url.clone(), variables: BTreeMap::new(), folder, script, _server: server };
        let binaries = Path::new(BINARY).parent().unwrap().display();
        let path = format!("{binaries}:{}", std::env::var("PATH").unwrap());
        let home = runner.path("").display().to_string();
        runner.set(&[("PATH", &path), ("HOME", &home), ("CHECKPOINT_DISABLE", "1")]);
        runner.set(&[("PLANCAUSE_URL", &url), ("PLANCAUSE_TOKEN", "upload-token")]);
        runner.set(&[("COMMIT", &format!("--repo acme/infra --sha {SHA}"))]);
        runner.write("plan.json", case(CASCADE, "plan.json"));
        runner.sh("git init -q").exits(0);
        runner
    }

    pub fn set(&mut self, variables: &[(&str, &str)]) {
        self.variables
            .extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        std::fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn sh(&self, script: &str) -> Ran {
        let mut shell = Command::new("sh");
        shell.args(["-c", script]).current_dir(self.path("")).env_clear().envs(&self.variables);
        let output = shell.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran {
            status: output.status.code().unwrap(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Makes a commit and gives its id.
    pub fn commit(&self) -> String {
        let commit = "git -c user.name=author -c user.email=author@example.com commit -q --allow-empty -m edit";
        self.sh(&format!("{commit} && git rev-parse HEAD")).exits(0).stdout.trim().into()
    }

    pub fn reply(&self, status: u16, body: Value) -> &Self {
        self.script.lock().unwrap().replies.push_back((status, body));
        self
    }

    /// The requests since it was last asked.
    pub fn received(&self) -> Vec<Received> {
        std::mem::take(&mut self.script.lock().unwrap().received)
    }

    /// One query parameter of each request since it was last asked.
    pub fn sent(&self, parameter: &str) -> Vec<String> {
        self.received().iter().map(|request| request.query[parameter].clone()).collect()
    }
}
