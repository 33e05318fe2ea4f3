//! Reading a request's body within limits of size, memory and time.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::time::{Instant, timeout_at};

use super::Problem;
use crate::service::{Budget, Reservation};

/// After `timeout`, a client has to keep up this many bytes a second.
const SLOWEST_RATE: f64 = 64.0 * 1024.0;

/// The body, with its share of `budget`. Keep that for as long as the bytes.
pub async fn read_body(
    body: Body,
    max_bytes: usize,
    budget: &Budget,
    timeout: Duration,
) -> Result<(Bytes, Reservation), Problem> {
    let length =
        body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
    if length.is_some_and(|length| length > max_bytes) {
        return Err(too_large(max_bytes));
    }
    let mut reserved = length.unwrap_or(Budget::SMALL.min(max_bytes));
    let mut reservation = budget.reserve(reserved, timeout).await?;
    let mut bytes = Vec::with_capacity(length.unwrap_or_default());
    let (mut chunks, mut started) = (body.into_data_stream(), Instant::now());
    loop {
        let earned = started + Duration::from_secs_f64(bytes.len() as f64 / SLOWEST_RATE);
        let chunk = match timeout_at(earned.min(Instant::now()) + timeout, chunks.next()).await {
            Ok(None) => return Ok((bytes.into(), reservation)),
            Ok(Some(Ok(chunk))) => chunk,
            Ok(Some(Err(_))) => return Err(cut_off()),
            Err(_) => return Err(too_slow()),
        };
        if bytes.len() + chunk.len() > max_bytes {
            return Err(too_large(max_bytes));
        }
        if bytes.len() + chunk.len() > reserved {
            // A body of unknown length has outgrown its small share, so reserve the limit.
            (reserved, reservation) = (max_bytes, budget.reserve(max_bytes, timeout).await?);
            started = Instant::now();
        }
        bytes.extend_from_slice(&chunk);
    }
}

pub(super) fn too_large(max_bytes: usize) -> Problem {
    Problem::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("the body may have {} MiB", max_bytes >> 20),
    )
}

pub(super) fn cut_off() -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, "the body is cut off")
}

pub(super) fn too_slow() -> Problem {
    Problem::new(StatusCode::REQUEST_TIMEOUT, "the body comes too slowly")
}
