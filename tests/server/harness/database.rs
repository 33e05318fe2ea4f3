//! A database for each test, in one Postgres for the whole run.

use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::LazyLock;

use plancause::store::Store;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool};

use super::eventually;
use super::server::clean_command;

/// `plancause serve` keeps this Postgres. Nothing drops a static, so a shell ends it when the
/// test process's end closes the pipe.
static HOST: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
    let dir = tempfile::tempdir().unwrap().keep();
    let script = r#""$0" serve --listen 127.0.0.1:0 --data-dir "$1" & read -r _; kill $!; wait; rm -rf "$1""#;
    let mut shell = clean_command("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_plancause")]).arg(&dir);
    (dir, shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
});

pub struct Database {
    pub url: String,
    pub pool: PgPool,
}

impl Database {
    /// A new, empty one.
    pub async fn new() -> Self {
        Self::create_in(&HOST.0).await
    }

    /// A new, empty one in the private Postgres under `data_dir`.
    pub async fn create_in(data_dir: &Path) -> Self {
        let url = Self::private(data_dir).url;
        let mut admin =
            eventually("Postgres", async || PgConnection::connect(&url).await.ok()).await;
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        sqlx::query(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut admin)
            .await
            .unwrap();
        Self::named(data_dir, &name)
    }

    /// The one that `serve` itself uses under `data_dir`.
    pub fn private(data_dir: &Path) -> Self {
        Self::named(data_dir, "postgres")
    }

    fn named(data_dir: &Path, name: &str) -> Self {
        let url = format!("postgres:///{name}?user=plancause&host={}/postgres", data_dir.display());
        let pool = sqlx::postgres::PgPoolOptions::new().max_connections(2);
        Self { pool: pool.connect_lazy(&url).unwrap(), url }
    }

    /// Applies the migrations that it lacks.
    pub async fn store(&self) -> Store {
        Store::open(self.url.parse().unwrap(), 2).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&self.pool).await.unwrap();
    }

    /// The rows of `SELECT * FROM {from}`.
    pub async fn count(&self, from: &str) -> i64 {
        let sql = AssertSqlSafe(format!("SELECT count(*) FROM {from}"));
        sqlx::query_scalar(sql).fetch_one(&self.pool).await.unwrap()
    }

    /// Waits until the inbox and the search have caught up.
    pub async fn await_lists(&self) {
        let jobs = r#"jobs WHERE job ~ '"kind":"(inbox|index|uses|cross_check|read_states|rejudge|review|sweep)"' AND last_error IS NULL"#;
        eventually("the lists", async || (self.count(jobs).await == 0).then_some(())).await;
    }

    /// The one text column of a query.
    pub async fn texts(&self, sql: &str) -> Vec<String> {
        sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&self.pool).await.unwrap()
    }

    /// Loads what `pg_dump` printed.
    pub fn restore(&self, dump: &[u8]) {
        let script = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&script, dump).unwrap();
        let mut psql = clean_command(postgres_program("psql"));
        psql.args(["-X", "-v", "ON_ERROR_STOP=1", "-d", &self.url, "-f"]).arg(script.path());
        let output = psql.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// What `pg_dump` prints.
    pub fn dump(&self, options: &[&str]) -> Vec<u8> {
        let output = clean_command(postgres_program("pg_dump"))
            .args(options)
            .arg(&self.url)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

/// A client program of the same version as the tests' Postgres.
pub fn postgres_program(name: &str) -> PathBuf {
    // It starts with the server's own path.
    let options = std::fs::read_to_string(HOST.0.join("postgres/data/postmaster.opts")).unwrap();
    Path::new(options.split(" \"").next().unwrap()).with_file_name(name)
}
