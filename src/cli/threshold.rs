//! `--fail-on`

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::review::{Review, Risk, Status};
use crate::verdict::Verdict;

#[derive(clap::Args)]
pub struct Threshold {
    /// Exit with 1 when a plan has this risk or more
    #[arg(long, value_name = "RISK")]
    #[arg(value_parser = PossibleValuesParser::new(["low", "medium", "high"]).try_map(|risk| risk.parse::<Risk>()))]
    fail_on: Option<Risk>,
}

impl Threshold {
    /// A failed run always reaches it. A verdict has the risk as the policy sets it.
    pub fn is_reached(&self, review: &Review, verdict: Option<&Verdict>) -> bool {
        let risk = verdict.map_or(review.risk, |verdict| verdict.risk);
        review.status == Status::Failed || self.fail_on.is_some_and(|least| risk >= least)
    }
}
