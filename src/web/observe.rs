//! A log line and a measurement for each request.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

const BUCKETS: [f64; 10] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];

/// The process's one recorder, installed on first use.
pub fn recorder() -> &'static PrometheusHandle {
    static RECORDER: OnceLock<PrometheusHandle> = OnceLock::new();
    RECORDER.get_or_init(|| {
        let builder = PrometheusBuilder::new().set_buckets(&BUCKETS).expect("there are buckets");
        tokio::spawn(async {
            loop {
                tokio::time::sleep(Duration::from_secs(5)).await;
                recorder().run_upkeep();
            }
        });
        builder.install_recorder().expect("nothing else installs one")
    })
}

/// Records the route's pattern and never the address, which may hold a sign-in secret.
pub async fn record(route: Option<MatchedPath>, request: Request, next: Next) -> Response {
    let (started, method) = (Instant::now(), request.method().clone());
    let response = next.run(request).await;
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    let (status, elapsed) = (response.status().as_u16(), started.elapsed());
    metrics::histogram!("plancause_request_seconds", "route" => route.to_owned(), "status" => status.to_string())
        .record(elapsed);
    if !matches!(route, "/healthz" | "/readyz" | "/metrics") {
        tracing::info!(%method, route, status, ms = elapsed.as_millis() as u64, "request");
    }
    response
}
