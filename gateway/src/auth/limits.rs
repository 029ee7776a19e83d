//! How fast a key may call, and how fast an address may guess.

use std::{hash::Hash, net::IpAddr, num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use http::StatusCode;
use moka::{policy::EvictionPolicy, sync::Cache};
use tokio::{sync::Mutex, time::sleep};

use super::Fingerprint;
use crate::Problem;

const FORGET_EVERY: Duration = Duration::from_secs(10);
const FAILURE_BURST_SECONDS: u32 = 5;
/// How long an address stays slowed after it last went over its limit.
const SUSPECT_FOR: Duration = Duration::from_secs(5);
const PAUSE_BETWEEN_GUESSES: Duration = Duration::from_millis(10);
const LONGEST_WAIT_FOR_TURN: Duration = Duration::from_secs(2);
const MAX_SUSPECTS: u64 = 10_000;
const MAX_FAMILIAR: u64 = 50_000;

pub(super) struct RateLimit<Key: Hash + Eq + Clone> {
    pub rate: u32,
    limiter: Option<Arc<DefaultKeyedRateLimiter<Key>>>,
}

impl<Key: Hash + Eq + Clone + Send + Sync + 'static> RateLimit<Key> {
    /// `rate` a second, of which `burst_seconds` worth may come at once. A rate of 0 admits all.
    pub fn new(rate: u32, burst_seconds: u32) -> Self {
        let burst = NonZeroU32::new(rate.saturating_mul(burst_seconds));
        let limiter = NonZeroU32::new(rate).zip(burst).map(|(rate, burst)| {
            let limiter = Arc::new(RateLimiter::keyed(Quota::per_second(rate).allow_burst(burst)));
            tokio::spawn(forget_the_quiet(limiter.clone()));
            limiter
        });
        Self { rate, limiter }
    }

    pub fn admits(&self, key: &Key) -> bool {
        self.limiter.as_ref().is_none_or(|limiter| limiter.check_key(key).is_ok())
    }
}

async fn forget_the_quiet<Key: Hash + Eq + Clone>(limiter: Arc<DefaultKeyedRateLimiter<Key>>) {
    loop {
        sleep(FORGET_EVERY).await;
        limiter.retain_recent();
        limiter.shrink_to_fit();
    }
}

/// Slows an address that keeps failing, without shutting out the honest callers who share it.
///
/// Past the limit a wrong credential is 429, and the address's new credentials are checked one at
/// a time with a pause between. Those that have worked before skip that queue.
pub(super) struct FailureLimit {
    failures: RateLimit<IpAddr>,
    suspects: Cache<IpAddr, Arc<Mutex<()>>>,
    familiar: Cache<Fingerprint, ()>,
}

impl FailureLimit {
    pub fn new(rate: u32) -> Self {
        Self {
            failures: RateLimit::new(rate, FAILURE_BURST_SECONDS),
            suspects: Cache::builder().max_capacity(MAX_SUSPECTS).time_to_live(SUSPECT_FOR).build(),
            familiar: Cache::builder()
                .max_capacity(MAX_FAMILIAR)
                .eviction_policy(EvictionPolicy::lru())
                .build(),
        }
    }

    pub async fn wait_for_turn(
        &self,
        address: IpAddr,
        credential: &Fingerprint,
    ) -> Result<(), Problem> {
        let queue = self.suspects.get(&address).filter(|_| !self.familiar.contains_key(credential));
        if let Some(queue) = queue {
            let turn = tokio::time::timeout(LONGEST_WAIT_FOR_TURN, queue.lock()).await;
            let _turn = turn.map_err(|_| too_many_failures())?;
            sleep(PAUSE_BETWEEN_GUESSES).await;
        }
        Ok(())
    }

    pub fn note_success(&self, credential: Fingerprint) {
        self.familiar.insert(credential, ());
    }

    pub fn note_failure(&self, address: IpAddr, credential: &Fingerprint) -> Result<(), Problem> {
        self.familiar.invalidate(credential);
        if self.failures.admits(&address) {
            return Ok(());
        }
        let queue = self.suspects.get(&address).unwrap_or_default();
        self.suspects.insert(address, queue);
        Err(too_many_failures())
    }
}

fn too_many_failures() -> Problem {
    let detail = "too many wrong keys or tokens came from this address";
    Problem::new(StatusCode::TOO_MANY_REQUESTS, "too_many_failures", detail)
}
