//! What holds a run to its preview. The digest is checked before the run starts, and each task checks
//! its own merchant's mark under that merchant's lock, so nothing that arrives in between is paid.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::{Request, preview::Warning, settle::Settled};

/// The mark of a merchant that has no payout and no monthly fee.
pub const NOTHING: i64 = 0;
/// Why a task whose mark differs has failed.
pub const CHANGED: &str = "its payouts changed after the preview, so this run paid it nothing; \
                           preview and run again";

/// A hash of what a settlement pays and charges. It need only last from a preview to its run, so it
/// may follow the figures' debug form, and then takes in any figure that is added.
pub fn mark(settled: &Settled) -> i64 {
    let Settled { merchant, settlement, .. } = settled;
    if settlement.payouts.is_empty() && settlement.monthly_fees.is_empty() {
        return NOTHING;
    }
    let currency = merchant.terms.currency;
    let mut hash = Sha256::new_with_prefix(format!("{currency}{:?}", settlement.monthly_fees));
    for payout in &settlement.payouts {
        hash.update(format!("{}{:?}", payout.date, payout.figures));
    }
    let mut first_bytes = [0; 8];
    first_bytes.copy_from_slice(&hash.finalize()[..8]);
    // Odd, and so never `NOTHING`.
    i64::from_be_bytes(first_bytes) | 1
}

/// All that a preview stands for, also beyond the lines that it shows.
#[derive(Debug, Clone, Default)]
pub struct Expected(BTreeMap<i32, (i64, Vec<Warning>)>);

impl Expected {
    pub(super) fn add(&mut self, merchant_id: i32, mark: i64, warnings: Vec<Warning>) {
        self.0.insert(merchant_id, (mark, warnings));
    }

    pub(super) fn mark_of(&self, merchant_id: i32) -> i64 {
        self.0.get(&merchant_id).map_or(NOTHING, |(mark, _)| *mark)
    }

    /// Whether each merchant of the preview is among these, none of which is given twice.
    pub(super) fn is_covered_by(&self, merchant_ids: impl Iterator<Item = i32>) -> bool {
        merchant_ids.filter(|id| self.0.contains_key(id)).count() == self.0.len()
    }

    pub(super) fn digest(&self, request: &Request) -> String {
        let asked = (request.through, request.backfill, request.merchant_id());
        let mut hash = Sha256::new_with_prefix(format!("{asked:?}"));
        for merchant in &self.0 {
            hash.update(format!("{merchant:?}"));
        }
        hex::encode(hash.finalize())
    }
}
