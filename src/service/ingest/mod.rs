//! From an upload's bytes to a committed review.

mod again;
mod artifacts;
mod prepare;
mod storing;
mod unpack;

use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::spawn_blocking;

pub use artifacts::Artifacts;

use self::prepare::{Received, read};
use self::storing::{Stored, Storing};
use crate::ids::PlanId;
use crate::plan::Source;
use crate::review::Review;
use crate::service::across::{Across, Due};
use crate::service::budget::{Budget, Reservation};
use crate::service::error::{Error, Result};
use crate::service::installations::Installations;
use crate::service::settings::Settings;
use crate::service::verdicts::Verdicts;
use crate::store::{PlanContext, Store};

/// Each part may be compressed.
#[derive(Default)]
pub struct Upload {
    pub context: PlanContext,
    /// Every workspace that the pipeline will plan for this commit, if it says.
    pub declared: Vec<String>,
    pub plan: Bytes,
    /// The saved plan.
    pub source: Bytes,
    /// The source from elsewhere, for an upload without a saved plan.
    pub configuration: Option<Source>,
    pub log: Bytes,
    /// Held for as long as the bytes are.
    pub reservation: Option<Reservation>,
}

pub struct Ingested {
    pub id: PlanId,
    /// False for a repeat.
    pub is_new: bool,
    pub review: Arc<Review>,
}

#[derive(Clone)]
pub struct Ingest {
    store: Store,
    settings: Arc<Settings>,
    installations: Installations,
    /// Bytes of downloaded archives. Their holders go on to take from `receiving`, so the two are
    /// apart, and nobody who holds from `receiving` may wait for this one.
    pub archives: Budget,
    verdicts: Verdicts,
    across: Across,
    /// Bytes of uploads that have been received and not yet reviewed.
    pub receiving: Budget,
    /// Bytes of plans under review, after decompression.
    reviewing: Budget,
    /// Turns at reading compressed data, each of which may take a large window.
    decompressing: Arc<Semaphore>,
}

impl Ingest {
    pub fn new(
        store: Store,
        settings: Arc<Settings>,
        installations: Installations,
        verdicts: Verdicts,
        across: Across,
    ) -> Self {
        Self {
            archives: Budget::new(settings.max_bytes_in_flight() / 4),
            receiving: Budget::new(settings.max_bytes_in_flight()),
            reviewing: Budget::for_computing(settings.max_bytes_in_flight()),
            decompressing: Arc::new(Semaphore::new(4)),
            store,
            settings,
            installations,
            verdicts,
            across,
        }
    }

    /// Returns once the plan is committed, together with the job that publishes it.
    pub async fn ingest(&self, upload: Upload) -> Result<Ingested> {
        let started = Instant::now();
        let Upload { context, declared, plan, source, configuration, log, reservation } = upload;
        let parts = [plan, source, log];
        let sizes = self.measure(&parts).await?;
        let timeout = self.settings.client_timeout();
        let size = self.with_unpacked_source(&parts[1], sizes).await?;
        let size = size
            + match configuration {
                _ if sizes[1] > 0 => Budget::for_source(size - sizes[0] - sizes[2]),
                // Links can make its functions read any amount.
                Some(_) => Budget::for_source(usize::MAX),
                None => 0,
            };
        let room = Arc::new(self.reviewing.reserve(size, timeout).await?);
        let reading = room.compute(move || {
            let plan = read(parts, sizes, configuration)?;
            drop(reservation);
            Result::Ok(Arc::new(Received::new(plan)))
        });
        let known = self.store.known_workspace(&context).await?;
        let Self { store, installations, verdicts, across, .. } = self;
        let storing = Storing {
            store,
            installations,
            verdicts,
            across,
            context: &context,
            declared: &declared,
            known,
            room: &room,
        };
        let received = reading.await??;
        let Stored { id, is_new, mut review, outlined, foreseen } = storing.run(&received).await?;

        let (repository, lookups) = (context.repository_id, outlined.lookups.as_ref());
        let cross_check = async {
            let due = match is_new {
                true => self.across.due_after(&context, lookups, foreseen.as_deref()).await?,
                false => Due::All,
            };
            let at_hand = Some((id, received.plan.clone(), outlined.outline.clone()));
            self.across.cross_check_with(at_hand, repository, &context.sha, due).await
        };
        match cross_check.await {
            Ok(false) => {}
            Ok(true) => {
                if let Some(plan) = self.store.plan(id).await?.filter(|plan| plan.revision > 0) {
                    review = self.store.review(&plan).await?;
                }
            }
            // The plan is safe, and its verdict is pending until a job has done this.
            Err(error) if !context.gate => {
                tracing::warn!(%error, plan_id = %id, "not yet cross-checked")
            }
            Err(error) => return Err(error),
        }
        // Freeing a large plan takes too long for an async thread.
        room.compute(move || drop((received, outlined, foreseen)));
        metrics::counter!("plancause_plans_total", "risk" => <&str>::from(review.risk))
            .increment(is_new.into());
        metrics::histogram!("plancause_ingest_seconds").record(started.elapsed());
        Ok(Ingested { id, is_new, review })
    }

    /// The parts' sizes after decompression, if together they are within the limit.
    async fn measure(&self, parts: &[Bytes; 3]) -> Result<[usize; 3]> {
        let most = self.settings.max_plan_bytes();
        let mut sizes = parts.each_ref().map(Bytes::len);
        for (part, size) in parts.iter().zip(&mut sizes).filter(|(part, _)| unpack::is_packed(part))
        {
            let turn = self.turn_to_decompress().await?;
            let part = part.clone();
            *size = spawn_blocking(move || (unpack::measure(&part, most), turn).0).await??;
        }
        if sizes.iter().sum::<usize>() > most { Err(self.too_large()) } else { Ok(sizes) }
    }

    /// The upload's size with its saved plan, which is an archive, counted as it unpacks.
    async fn with_unpacked_source(&self, source: &Bytes, sizes: [usize; 3]) -> Result<usize> {
        let [plan, packed, log] = sizes;
        if packed == 0 {
            return Ok(plan + log);
        }
        let room = self.reviewing.reserve(packed, self.settings.client_timeout()).await?;
        let source = source.clone();
        let unpacked = spawn_blocking(move || {
            let _room = room;
            unpack::unpack(source, packed).map(|archive| Source::unpacked_size(&archive))
        });
        let size = unpacked.await??.max(packed).saturating_add(plan + log);
        if size > self.settings.max_plan_bytes() { Err(self.too_large()) } else { Ok(size) }
    }

    /// Hold it while parsing source of unknown size.
    pub async fn room_to_parse(&self) -> Result<Reservation> {
        self.reviewing.reserve(Budget::for_source(usize::MAX), self.settings.client_timeout()).await
    }

    /// Hold it while decompressing what is not yet known to be small.
    pub async fn turn_to_decompress(&self) -> anyhow::Result<OwnedSemaphorePermit> {
        self.decompressing.clone().acquire_owned().await.context("shutting down")
    }

    pub fn too_large(&self) -> Error {
        let most = self.settings.max_plan_mib;
        Error::TooLarge(format!("an upload may have {most} MiB, after decompression"))
    }
}
