//! `plancause serve`

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::service::{App, Job, Settings, Worker};
use crate::web;

/// Under the 30 seconds that container runtimes commonly allow.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(25);

pub fn run(settings: Settings) -> Result<ExitCode> {
    run_with(settings, async |_| Ok(()))
}

/// Calls `prepare` once the database is up and the port is bound, before the first request.
pub fn run_with(
    settings: Settings,
    prepare: impl AsyncFnOnce(&Arc<App>) -> Result<()>,
) -> Result<ExitCode> {
    start_logging(settings.log_json);
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(serve(settings, prepare));
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(
    settings: Settings,
    prepare: impl AsyncFnOnce(&Arc<App>) -> Result<()>,
) -> Result<()> {
    let stop = stop_on_signal()?;
    let listener = TcpListener::bind(&settings.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {}", settings.listen))?;
    let (address, client_timeout) = (listener.local_addr()?, settings.client_timeout());
    let database = settings.database.clone();
    let work = async |store| {
        let app = App::new(store, settings, address).await?;
        prepare(&app).await?;
        app.queue.enqueue([Job::Sweep]).await?;
        let router = web::router(app.clone());
        tracing::info!("listening on http://{address}");
        let worker = tokio::spawn(Worker::new(app).work(stop.clone()));
        let abandon = worker.abort_handle();
        let ended = async {
            tokio::join!(web::listen(listener, router, client_timeout, stop.clone()), worker)
        };
        let grace = async {
            stop.cancelled().await;
            tokio::time::sleep(SHUTDOWN_GRACE).await;
        };
        tokio::select! {
            (_, worker) = ended => worker?,
            () = grace => abandon.abort(),
        }
        Ok(())
    };
    database.with_store(work).await
}

fn stop_on_signal() -> Result<CancellationToken> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let stop = CancellationToken::new();
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        tracing::info!("stopping once the open requests and jobs have ended");
        drop(guard);
    });
    Ok(stop)
}

fn start_logging(as_json: bool) {
    let filter = EnvFilter::try_from_env("PLANCAUSE_LOG");
    let filter = filter.unwrap_or_else(|_| EnvFilter::new("info,sqlx=warn,octocrab=off"));
    let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    if as_json {
        logger.json().init();
    } else {
        logger.with_target(false).with_ansi(stderr().is_terminal()).init();
    }
}
