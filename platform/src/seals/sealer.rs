//! Links the recorded changes into the chain. Every replica does, and they take turns.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use prometheus::IntGauge;
use sqlx::PgPool;

use super::store::chain;
use crate::{Result, telemetry::metrics};

const SEAL_EVERY: Duration = Duration::from_secs(1);
const MAX_CHANGES_IN_A_SEAL: i64 = 5000;

static LAG: LazyLock<IntGauge> = LazyLock::new(|| {
    metrics::gauge(
        "remit_seal_lag_seconds",
        "All that was committed longer ago than this is sealed",
    )
});

pub(crate) async fn seal_forever(pool: PgPool) {
    let sealed_through = Mutex::new(Instant::now());
    let seal = async {
        loop {
            let started = Instant::now();
            match seal_all(&pool).await {
                Ok(()) => *sealed_through.lock() = started,
                Err(error) => tracing::warn!(%error, "recorded changes could not be sealed"),
            }
            tokio::time::sleep(SEAL_EVERY).await;
        }
    };
    // A loop of its own, so that the figure grows while sealing hangs.
    let report = async {
        loop {
            let lag = sealed_through.lock().elapsed();
            LAG.set(lag.as_secs().cast_signed());
            tokio::time::sleep(SEAL_EVERY).await;
        }
    };
    tokio::select! {
        () = seal => {}
        () = report => {}
    }
}

/// Returns once all that was committed before the call is sealed.
pub(super) async fn seal_all(pool: &PgPool) -> Result<()> {
    loop {
        if chain::add_seal(pool, MAX_CHANGES_IN_A_SEAL).await? < MAX_CHANGES_IN_A_SEAL {
            return Ok(());
        }
    }
}
