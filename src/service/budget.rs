//! A bound on the bytes that are worked on at once.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{JoinHandle, spawn_blocking};

use super::error::{Error, Result};

/// Small uploads have a lane of their own, so that they never queue behind large ones.
#[derive(Clone)]
pub struct Budget {
    small: Arc<Semaphore>,
    large: Arc<Semaphore>,
    large_kib: usize,
    /// The least that a small and a large reservation count for.
    least_kib: [usize; 2],
}

/// Gives its bytes back when dropped.
pub struct Reservation {
    _permit: OwnedSemaphorePermit,
}

impl Reservation {
    /// The thread shares the reservation, since it goes on when the client hangs up.
    pub fn compute<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> JoinHandle<T> {
        let room = self.clone();
        spawn_blocking(move || (work(), room).0)
    }
}

impl Budget {
    pub const SMALL: usize = 2 << 20;
    const SMALL_LANE: usize = 64 << 20;

    pub fn new(bytes: usize) -> Self {
        let lane = |bytes: usize| Arc::new(Semaphore::new(bytes >> 10));
        Self {
            small: lane(Self::SMALL_LANE),
            large: lane(bytes),
            large_kib: bytes >> 10,
            least_kib: [16, 0],
        }
    }

    /// Also allows one large reservation for each core. More would take memory and end no sooner.
    /// Small ones count as the largest of them, since each may take the whole base of a budget of work.
    pub fn for_computing(bytes: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { least_kib: [Self::SMALL >> 10, (bytes >> 10) / cores], ..Self::new(bytes) }
    }

    /// What a review counts for beside its upload, if that has up to so many bytes of source. A plan
    /// takes up to nine times its size, so this is a ninth of what the engine lets source take.
    pub fn for_source(bytes: usize) -> usize {
        (48 << 20) + bytes.saturating_mul(12).min(180 << 20)
    }

    /// Waits its turn. More than the whole budget waits until it is alone.
    pub async fn reserve(&self, bytes: usize, timeout: Duration) -> Result<Reservation> {
        let kib = bytes.div_ceil(1 << 10);
        let (lane, kib) = match bytes {
            ..=Self::SMALL => (&self.small, kib.max(self.least_kib[0])),
            _ => (&self.large, kib.clamp(self.least_kib[1], self.large_kib)),
        };
        match tokio::time::timeout(timeout, lane.clone().acquire_many_owned(kib as u32)).await {
            Ok(Ok(permit)) => Ok(Reservation { _permit: permit }),
            _ => Err(Error::Busy {
                message: "the server is busy with other uploads".into(),
                retry_after: Duration::from_secs(5),
            }),
        }
    }

    /// Reads a reply's body once there is room for it. `None` if it has over `most` bytes.
    pub async fn download(
        &self,
        mut response: reqwest::Response,
        most: usize,
        timeout: Duration,
    ) -> Result<Option<(Bytes, Reservation)>> {
        let length = response.content_length().map(|it| usize::try_from(it).unwrap_or(usize::MAX));
        let reserved = length.unwrap_or(most);
        if reserved > most {
            return Ok(None);
        }
        let reservation = self.reserve(reserved, timeout).await?;
        let mut bytes = Vec::with_capacity(length.unwrap_or_default());
        loop {
            // A download's link is a credential, so it stays out of logs.
            let chunk = response.chunk().await.map_err(reqwest::Error::without_url);
            match chunk.context("the download broke off")? {
                Some(chunk) if bytes.len() + chunk.len() > reserved => return Ok(None),
                Some(chunk) => bytes.extend_from_slice(&chunk),
                None => return Ok(Some((bytes.into(), reservation))),
            }
        }
    }
}
