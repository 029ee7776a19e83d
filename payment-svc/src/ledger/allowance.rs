//! Bounds the refusals that batches store. A refusal for lack of funds is kept for good and costs
//! its sender nothing, and a batch of a thousand counts as one request against the rate limit.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use crate::{account::AccountId, rejection::Rejection};

const REFUSALS_IN_A_PERIOD: u32 = 10_000;
const PERIOD: SignedDuration = SignedDuration::from_hours(1);

/// What each account has used of its allowance on this replica.
#[derive(Debug, Default)]
pub struct Allowance {
    renews_at: Timestamp,
    used: BTreeMap<AccountId, u32>,
}

impl Allowance {
    pub fn spend(&mut self, account: &AccountId, now: Timestamp) -> Result<(), Rejection> {
        if now >= self.renews_at {
            self.used.clear();
            self.renews_at = now + PERIOD;
        }
        let used = self.used.entry(account.clone()).or_default();
        if *used >= REFUSALS_IN_A_PERIOD {
            return Err(Rejection::TooManyRefusals(account.clone()));
        }
        *used += 1;
        Ok(())
    }
}
