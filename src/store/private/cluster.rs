//! Making, starting and stopping the private Postgres. Every call blocks.

use std::fs::{self, DirBuilder, File, Permissions};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, chown};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User, geteuid};
use sqlx::postgres::{PgConnectOptions, PgSslMode};

const FOLDER: &str = "postgres";
const SOCKET: &str = ".s.PGSQL.5432";
const TIMEOUT: Duration = Duration::from_secs(300);
const PAUSE: Duration = Duration::from_millis(25);

/// The version that made the database, if there is one.
pub fn major_version(data_dir: &Path) -> Result<Option<u32>> {
    let path = data_dir.join(FOLDER).join("data/PG_VERSION");
    if !path.exists() {
        return Ok(None);
    }
    let version = fs::read_to_string(&path)?;
    let major = version.trim().split('.').next().unwrap_or_default().parse();
    major.map(Some).with_context(|| format!("{} holds no version", path.display()))
}

pub struct Cluster {
    binaries: PathBuf,
    /// Holds `data`, the socket and the log. On Linux it is the path of `_folder`, which is short
    /// enough for a socket and serves a user who may not enter the folder's parents.
    folder: PathBuf,
    _folder: File,
    /// Postgres refuses to run as root.
    user: Option<User>,
}

impl Cluster {
    pub fn new(data_dir: &Path, binaries: PathBuf) -> Result<Self> {
        let folder = data_dir.canonicalize()?.join(FOLDER);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        // This mode is all that keeps other users from the socket.
        fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
        let user = geteuid().is_root().then(|| unprivileged_user(&folder)).transpose()?;
        let handle = File::open(&folder)?;
        fcntl(&handle, FcntlArg::F_SETFD(FdFlag::empty()))?;
        let by_handle = PathBuf::from(format!("/proc/self/fd/{}", handle.as_raw_fd()));
        let folder = if by_handle.is_dir() { by_handle } else { folder };
        Ok(Self { binaries, folder, _folder: handle, user })
    }

    pub fn connect_options(&self) -> PgConnectOptions {
        PgConnectOptions::new_without_pgpass()
            .socket(&self.folder)
            .port(5432)
            .ssl_mode(PgSslMode::Disable)
            .username("plancause")
            .database("postgres")
    }

    /// Returns once Postgres takes connections.
    pub fn start(&self) -> Result<()> {
        if !self.folder.join("data").exists() {
            self.initialize()?;
        }
        let started = Instant::now();
        let mut launched: Option<thread::JoinHandle<_>> = None;
        let mut failures = 0;
        while !self.is_ready() {
            if launched.take_if(|waiter| waiter.is_finished()).is_some() {
                // After a crash, the old processes need a moment to notice and leave.
                failures += 1;
                thread::sleep(Duration::from_millis(500));
            }
            if failures == 10 || started.elapsed() > TIMEOUT {
                bail!("the private Postgres does not start: {}", self.last_log_lines());
            }
            if launched.is_none() && self.running_process().is_none() {
                let mut child = self.launch()?;
                launched = Some(thread::spawn(move || child.wait()));
            }
            thread::sleep(PAUSE);
        }
        Ok(())
    }

    pub fn stop(&self) -> Result<()> {
        let Some(process) = self.running_process() else { return Ok(()) };
        kill(process, Signal::SIGINT)?;
        let started = Instant::now();
        while self.running_process().is_some() {
            ensure!(started.elapsed() < TIMEOUT, "the private Postgres does not stop");
            thread::sleep(PAUSE);
        }
        Ok(())
    }

    /// Works in another folder, so that an interrupted run leaves no half of a database.
    fn initialize(&self) -> Result<()> {
        let draft = self.folder.join("data.new");
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        let output = (self.command("initdb").arg("-D").arg(&draft))
            .args(["--username=plancause", "--auth-local=trust", "--auth-host=reject"])
            .args(["--encoding=UTF8", "--locale=C"])
            .output()
            .with_context(|| format!("cannot run initdb from {}", self.binaries.display()))?;
        ensure!(output.status.success(), "initdb: {}", String::from_utf8_lossy(&output.stderr));
        Ok(fs::rename(draft, self.folder.join("data"))?)
    }

    fn launch(&self) -> Result<std::process::Child> {
        // Their process is gone, but Postgres would take a zombie or a reused id for it.
        for stale in ["data/postmaster.pid", &format!("{SOCKET}.lock")] {
            fs::remove_file(self.folder.join(stale)).ok();
        }
        let log = File::options().create(true).append(true).open(self.folder.join("log"))?;
        (self.command("postgres").arg("-D").arg(self.folder.join("data")))
            .args(["-k".as_ref(), self.folder.as_os_str()])
            .args(["-p5432", "--listen_addresses=", "--fsync=on", "--synchronous_commit=on"])
            .arg("--log_checkpoints=off")
            .stdout(Stdio::null())
            .stderr(log)
            // Out of reach of Ctrl-C, so that requests can still finish.
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run postgres from {}", self.binaries.display()))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.binaries.join(program));
        command.env_clear().env("LC_ALL", "C").current_dir("/").stdin(Stdio::null());
        if let Some(user) = &self.user {
            command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
        }
        command
    }

    fn pid_file(&self) -> String {
        fs::read_to_string(self.folder.join("data/postmaster.pid")).unwrap_or_default()
    }

    fn is_ready(&self) -> bool {
        let says_ready = self.pid_file().lines().nth(7).is_some_and(|line| line.trim() == "ready");
        says_ready && UnixStream::connect(self.folder.join(SOCKET)).is_ok()
    }

    fn running_process(&self) -> Option<Pid> {
        let id = self.pid_file().lines().next()?.parse().ok().filter(|id| *id > 0)?;
        let is_live = match fs::read_to_string(format!("/proc/{id}/stat")) {
            Ok(stat) => stat.contains(" (postgres) ") && !stat.contains(") Z "),
            Err(_) => kill(Pid::from_raw(id), None).is_ok(),
        };
        is_live.then_some(Pid::from_raw(id))
    }

    fn last_log_lines(&self) -> String {
        let log = fs::read_to_string(self.folder.join("log")).unwrap_or_default();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(3)..].join("\n")
    }
}

/// Gives the folder to a user who is not root, with its contents if root has restored them.
fn unprivileged_user(folder: &Path) -> Result<User> {
    use std::os::unix::fs::MetadataExt;
    let owner = nix::unistd::Uid::from_raw(fs::metadata(folder)?.uid());
    if let Some(user) = User::from_uid(owner)?.filter(|user| !user.uid.is_root()) {
        return Ok(user);
    }
    let user = ["postgres", "nobody"]
        .into_iter()
        .find_map(|name| User::from_name(name).ok().flatten())
        .context("Postgres cannot run as root, and there is no user postgres or nobody")?;
    for entry in walkdir::WalkDir::new(folder).contents_first(true) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            chown(entry.path(), Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        }
    }
    Ok(user)
}
