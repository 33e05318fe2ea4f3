//! A reviewed plan, encoded for the tables.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::PlanContext;
use super::columns::{name_of, storable};
use super::documents::{compress, with_compressor};
use super::new_review::NewReview;
use crate::plan::{Change, Plan};
use crate::review::Review;
use crate::review::rules::state_has_objects;

/// Few enough to unpack for one diff, and enough to compress well.
pub(super) const CHANGES_IN_A_BATCH: usize = 64;

/// Every row of a reviewed plan, ready to send.
pub struct NewPlan {
    pub context: PlanContext,
    pub review: NewReview,
    pub(super) has_objects: bool,
    pub(super) changes: ChangeColumns,
}

/// The plan itself. It needs no review, so it can be encoded while one waits for a lookup.
pub struct PlanDocument {
    pub(super) bytes: Vec<u8>,
    /// Equal for a repeat of the same upload.
    pub(super) digest: Vec<u8>,
}

#[derive(Default)]
pub(super) struct ChangeColumns {
    pub addresses: Vec<String>,
    pub types: Vec<String>,
    pub actions: Vec<String>,
    pub causes: Vec<Option<String>>,
    pub batches: Vec<Vec<u8>>,
    pub comes_from: Vec<Option<String>>,
}

impl NewPlan {
    /// Does all the encoding, so it belongs on a blocking thread.
    pub fn new(
        context: PlanContext,
        plan: &Plan,
        review: Review,
        had_objects: bool,
    ) -> io::Result<Self> {
        let changes = ChangeColumns::new(plan, &review)?;
        let review = NewReview::new(plan, review, had_objects)?;
        Ok(Self { context, review, has_objects: state_has_objects(plan), changes })
    }
}

impl PlanDocument {
    /// It belongs on a blocking thread.
    pub fn new(context: &PlanContext, plan: &Plan) -> io::Result<Self> {
        let (bytes, digest) = compressed_with_digest(plan)?;
        let digest = digest.chain_update(serde_json::to_vec(context)?).finalize().to_vec();
        Ok(Self { bytes, digest })
    }
}

fn compressed_with_digest(plan: &Plan) -> io::Result<(Vec<u8>, Sha256)> {
    struct Tee<'a>(zstd::Encoder<'a, Vec<u8>>, Sha256);
    impl Write for Tee<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.1.update(bytes);
            self.0.write_all(bytes).map(|()| bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    with_compressor(|compressor| {
        let tee =
            Tee(zstd::Encoder::with_context(Vec::new(), compressor.context_mut()), Sha256::new());
        let mut writer = BufWriter::with_capacity(64 << 10, tee);
        plan.write(&mut writer)?;
        let Tee(encoder, digest) = writer.into_inner()?;
        Ok((encoder.finish()?, digest))
    })
}

impl ChangeColumns {
    fn new(plan: &Plan, review: &Review) -> io::Result<Self> {
        let cause_of: HashMap<&str, &String> = (review.causes.iter())
            .flat_map(|cause| cause.members.iter().map(|member| (member.as_str(), &cause.id)))
            .collect();
        let listed = plan.changes.iter().filter(|change| change.matters());
        let changes: Vec<&Change> = listed.chain(&plan.outputs).collect();
        let batches = changes.par_chunks(CHANGES_IN_A_BATCH).map(|batch| Ok(compress(&batch)?.0));
        let mut columns = Self { batches: batches.collect::<io::Result<_>>()?, ..Self::default() };
        for change in changes {
            let address = change.key();
            columns.causes.push(cause_of.get(&*address).map(|id| id.to_string()));
            columns.addresses.push(storable(&address));
            columns.comes_from.push(change.comes_from().map(storable));
            columns.types.push(storable(&change.resource_type));
            columns.actions.push(name_of(change.action));
        }
        Ok(columns)
    }
}
