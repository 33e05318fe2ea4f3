//! The Postgres that `serve` runs when it has no `DATABASE_URL`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use crate::harness::{Answer, Database, REPO, Server, cascade, eventually, plancause, sha};

/// A folder that only its owner can enter, as a home folder often is.
pub fn closed_folder() -> TempDir {
    tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir().unwrap()
}

pub async fn serve_in(data_dir: &Path) -> Server {
    Server::start([("PLANCAUSE_DATA_DIR", data_dir.to_str().unwrap())]).await
}

pub fn postgres_process(data_dir: &Path) -> Option<Pid> {
    let text = fs::read_to_string(data_dir.join("postgres/data/postmaster.pid")).ok()?;
    Some(Pid::from_raw(text.lines().next()?.parse().ok()?))
}

#[tokio::test]
async fn plans_outlive_a_stop_and_the_killing_of_either_process() {
    let folder = closed_folder();
    let data_dir =
        folder.path().join("a name with spaces, longer than the path of a socket may be".repeat(2));
    let mut server = serve_in(&data_dir).await;
    let token = server.token(REPO);
    let id = Answer::to(server.upload(&token, &sha(1), "").body(cascade())).await.expect(201).id();
    let read = async |server: &Server| {
        Answer::to(server.get(&format!("/api/v1/plans/{id}")).bearer_auth(&token)).await.status
    };

    assert!(server.stop().await.success());
    assert_eq!(postgres_process(&data_dir), None);
    server.token("acme/while-stopped");
    assert_eq!(postgres_process(&data_dir), None);
    server.start_again().await;
    assert_eq!(read(&server).await, 200);

    server.kill();
    server.start_again().await;
    assert_eq!(read(&server).await, 200);

    server.kill();
    kill(postgres_process(&data_dir).unwrap(), Signal::SIGKILL).unwrap();
    server.start_again().await;
    assert_eq!(read(&server).await, 200);

    let killed = postgres_process(&data_dir);
    kill(killed.unwrap(), Signal::SIGKILL).unwrap();
    eventually("Postgres to return", async || {
        (postgres_process(&data_dir) != killed && read(&server).await == 200).then_some(())
    })
    .await;
    assert!(server.stop().await.success());
    assert_eq!(postgres_process(&data_dir), None);
}

#[tokio::test]
async fn it_syncs_and_is_closed_to_other_users() {
    let folder = closed_folder();
    let _server = serve_in(folder.path()).await;
    let database = Database::private(folder.path());
    for (setting, value) in
        [("fsync", "on"), ("synchronous_commit", "on"), ("listen_addresses", "")]
    {
        assert_eq!(database.texts(&format!("SHOW {setting}")).await, [value]);
    }
    let mode = fs::metadata(folder.path().join("postgres")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn a_database_of_another_major_version_is_left_untouched() {
    let folder = closed_folder();
    let data = folder.path().join("postgres/data");
    fs::create_dir_all(&data).unwrap();
    fs::write(data.join("PG_VERSION"), "99\n").unwrap();

    let mut serve = plancause();
    let output = serve
        .args(["serve", "--listen", "127.0.0.1:0", "--data-dir"])
        .arg(folder.path())
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2));
    assert!(message.contains("made by Postgres 99") && message.contains("untouched"), "{message}");
    assert_eq!(walkdir::WalkDir::new(folder.path()).into_iter().count(), 4);
}
