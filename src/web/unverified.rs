//! Memory for webhook bodies, which anybody can send.
//!
//! A signature can be checked only once the whole body is here, so nobody may hold room that others
//! then wait for. A body takes room as its bytes arrive, and when there is none left, the oldest
//! body is dropped. A sound delivery arrives within moments, so it is never the oldest for long.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::Problem;
use super::body::{cut_off, too_large, too_slow};

const MAX_BYTES: usize = 64 << 20;
/// GitHub waits no longer.
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Unverified(Mutex<Held>);

#[derive(Default)]
struct Held {
    /// By order of their first bytes, each with its size and the means to drop it.
    bodies: BTreeMap<u64, (usize, CancellationToken)>,
    bytes: usize,
    arrivals: u64,
}

/// One body's room, given back when this is dropped.
struct Share<'a> {
    all: &'a Unverified,
    arrival: Option<u64>,
    dropped: CancellationToken,
}

impl Unverified {
    /// Reads a body of at most `max_bytes` bytes, and counts it until `handle` is done with it.
    pub async fn receive<T, Handled: Future<Output = Result<T, Problem>>>(
        &self,
        body: Body,
        max_bytes: usize,
        handle: impl FnOnce(Vec<u8>) -> Handled,
    ) -> Result<T, Problem> {
        let dropped = CancellationToken::new();
        let mut share = Share { all: self, arrival: None, dropped: dropped.clone() };
        let work = async {
            let bytes =
                timeout(TIMEOUT, share.read(body, max_bytes)).await.map_err(|_| too_slow())??;
            handle(bytes).await
        };
        dropped.run_until_cancelled(work).await.unwrap_or_else(|| {
            Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "newer deliveries needed the room"))
        })
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().expect("no holder panics")
    }
}

impl Share<'_> {
    async fn read(&mut self, body: Body, max_bytes: usize) -> Result<Vec<u8>, Problem> {
        if body.size_hint().lower() > max_bytes as u64 {
            return Err(too_large(max_bytes));
        }
        let (mut bytes, mut chunks) = (Vec::new(), body.into_data_stream());
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| cut_off())?;
            if bytes.len() + chunk.len() > max_bytes {
                return Err(too_large(max_bytes));
            }
            self.grow(chunk.len());
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    fn grow(&mut self, more: usize) {
        let held = &mut *self.all.held();
        let arrival = *self.arrival.get_or_insert_with(|| {
            held.arrivals += 1;
            held.arrivals
        });
        held.bodies.entry(arrival).or_insert_with(|| (0, self.dropped.clone())).0 += more;
        held.bytes += more;
        while held.bytes > MAX_BYTES
            && let Some((_, (bytes, dropped))) = held.bodies.pop_first()
        {
            held.bytes -= bytes;
            dropped.cancel();
        }
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut held = self.all.held();
        if let Some((bytes, _)) = self.arrival.and_then(|arrival| held.bodies.remove(&arrival)) {
            held.bytes -= bytes;
        }
    }
}
