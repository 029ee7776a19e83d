//! A batch counts as one request, but is up to 1000 transfers. These limits make up for that.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use http::StatusCode;
use parking_lot::Mutex;
use platform::shares::{AtMost, Share, Shares};
use proto::payment::TransferResult;

use crate::Problem;

/// Transfers on their way to the ledger in batches. Its queue holds four times as many, so single
/// transfers always find room there, and do not wait long.
const MAX_TRANSFERS: usize = 16_000;
/// How far a key may run ahead of its rate of refusals.
const BURST: Duration = Duration::from_secs(5);
/// The one refusal that the ledger stores, and keeps for good.
const STORED_REFUSAL: &str = "insufficient_funds";

pub(crate) struct Batches {
    transfers: Shares<String>,
    /// Stored refusals that one key may cause in a second. 0 for no limit.
    rate: u32,
    /// For each key that is ahead of that rate, when it no longer is.
    ahead_until: Mutex<HashMap<String, Instant>>,
}

impl Batches {
    pub fn new(rate: u32) -> Self {
        let transfers = Shares::new(MAX_TRANSFERS, AtMost::Half);
        Self { transfers, rate, ahead_until: Mutex::default() }
    }

    pub async fn take_turn(&self, key_id: &str, count: usize) -> Result<Share<String>, Problem> {
        let turn = self.transfers.take(key_id.to_owned(), count.max(1)).await;
        let turn = turn.map_err(Problem::internal)?;
        // Only now, so that the batches which this one waited for are counted.
        let ahead_until = self.ahead_until.lock().get(key_id).copied();
        if ahead_until.is_some_and(|until| until > Instant::now() + BURST) {
            let detail = format!(
                "this key's batches may have {} transfers a second refused for lack of funds",
                self.rate
            );
            return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, "rate_limited", detail));
        }
        Ok(turn)
    }

    pub fn count_refusals(&self, key_id: &str, results: &[TransferResult]) {
        let refusals = results.iter().filter_map(|result| result.refusal.as_ref());
        let stored = refusals.filter(|it| it.code == STORED_REFUSAL && !it.replayed).count();
        if stored == 0 || self.rate == 0 {
            return;
        }
        let now = Instant::now();
        let mut ahead_until = self.ahead_until.lock();
        ahead_until.retain(|_, until| *until > now);
        let until = ahead_until.entry(key_id.to_owned()).or_insert(now);
        *until += Duration::from_secs(stored as u64) / self.rate;
    }
}
