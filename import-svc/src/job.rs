//! Runs imports to their end. An attempt is one transaction, so one that dies leaves nothing, and
//! any replica starts it again from the stored file.

mod bank_file;
mod intake;
pub mod notes;
pub mod pass;
mod pipeline;
mod remarks;
mod signals;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

pub use intake::{Taken, remote_error};
use money::Currency;
use platform::{
    Error, Result,
    error::Refusal,
    events::Events,
    grpc::Upstream,
    telemetry::{metrics, trace},
};
use prometheus::IntCounterVec;
use sqlx::{Connection, PgConnection, PgPool};
use strum::VariantArray;
use tracing::Instrument;

use crate::{
    imports::{Import, Status, resolution, store},
    kind::Kind,
};

/// How soon an import is noticed whose own replica died before starting it.
const POLL_EVERY: Duration = Duration::from_secs(1);
/// An import that fails this often, or takes a service down each time, is given up. Waiting for a
/// service that is down counts for nothing.
const MAX_ATTEMPTS: i32 = 30;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(5);

static ROWS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter("remit_import_rows_total", "Rows of completed imports", &["kind", "outcome"])
});
static FAILED: LazyLock<IntCounterVec> = LazyLock::new(|| {
    metrics::counter("remit_imports_failed_total", "Imports that ended as failed", &[])
});

/// Imports in one lane run one at a time, in the order they were sent: orders need their merchants
/// and refunds their orders, and of two rows with one identity the first must win.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Payouts,
    Collections,
}

impl Lane {
    pub const ALL: [Self; 2] = [Self::Payouts, Self::Collections];

    fn of(kind: Kind) -> Self {
        if kind == Kind::Collections { Self::Collections } else { Self::Payouts }
    }

    fn kinds(self) -> Vec<&'static str> {
        let kinds = Kind::VARIANTS.iter().filter(|kind| Self::of(**kind) == self);
        kinds.map(|kind| kind.name()).collect()
    }
}

pub struct Jobs {
    pub pool: PgPool,
    pub disbursement: Upstream,
    pub events: Events,
    pub batch_size: usize,
    pub default_currency: Currency,
    pub signals: signals::Signals,
}

impl Jobs {
    pub async fn work(self: Arc<Self>, lane: Lane) {
        // An alert on a counter's increase misses the first one unless it starts from zero.
        FAILED.with_label_values::<&str>(&[]).reset();
        lane.kinds().into_iter().for_each(|kind| count_rows(kind, [0; 4]));
        let mut pause = FIRST_PAUSE;
        loop {
            match self.run_next(lane).await {
                Ok(true) => pause = FIRST_PAUSE,
                Ok(false) => self.signals.until_queued(lane, POLL_EVERY).await,
                Err(error) => {
                    tracing::warn!(%error, ?lane, "imports will be tried again");
                    tokio::time::sleep(pause).await;
                    pause = (pause * 2).min(MAX_PAUSE);
                }
            }
        }
    }

    /// Whether there may be more to do at once.
    async fn run_next(&self, lane: Lane) -> Result<bool> {
        let at_hand = self.signals.file_at_hand(lane);
        if store::oldest_running(&self.pool, &lane.kinds()).await?.is_none() {
            self.signals.forget_file(lane, at_hand);
            return Ok(false);
        }
        if lane == Lane::Payouts && !self.disbursement.is_healthy().await {
            tracing::warn!("imports are waiting for disbursement-svc");
            return Ok(false);
        }
        let mut connection = self.pool.acquire().await?;
        let outcome = self.claim_and_run(&mut connection, lane).await;
        if outcome.is_err() {
            // It may have been left in the middle of a COPY.
            connection.close_on_drop();
        }
        outcome.map(|()| true)
    }

    async fn claim_and_run(&self, connection: &mut PgConnection, lane: Lane) -> Result<()> {
        let mut transaction = connection.begin().await?;
        store::lock_lane(&mut transaction, lane as i64).await?;
        let Some(import) = store::oldest_running(&mut *transaction, &lane.kinds()).await? else {
            return Ok(transaction.commit().await?);
        };
        let span = trace::resume("import", &import.traceparent);
        let run = async {
            let ended = self.attempt(&mut transaction, &import).await.inspect_err(|error| {
                tracing::warn!(import = %import.id, %error, "the attempt did not finish");
            })?;
            let ended = proto::imports::Import::from(ended);
            if !ended.dry_run {
                let event = format!("import.{}", ended.status);
                self.events.emit(&mut transaction, &event, &ended).await?;
            }
            transaction.commit().await?;
            self.signals.ended();
            record(&ended);
            Ok(())
        };
        run.instrument(span).await
    }

    /// An error means that it is worth another attempt.
    async fn attempt(&self, transaction: &mut PgConnection, import: &Import) -> Result<Import> {
        if import.attempts >= MAX_ATTEMPTS {
            let detail = format!(
                "the import was given up after {MAX_ATTEMPTS} attempts; the log has the causes. \
                 Sending the file again adds no row twice"
            );
            return store::fail(transaction, import.id, &Refusal::by_rule("gave_up", detail)).await;
        }
        store::count_attempt(&self.pool, import.id).await?;
        let mut work = transaction.begin().await?;
        match pipeline::run(self, &mut work, import).await {
            Ok(summary) => {
                work.commit().await?;
                let completed = store::complete(transaction, import.id, summary).await?;
                resolution::note_mended(transaction, &completed).await?;
                Ok(completed)
            }
            Err(Error::Refused(refusal)) => {
                work.rollback().await?;
                store::fail(transaction, import.id, &refusal).await
            }
            Err(error) => Err(error),
        }
    }
}

fn record(import: &proto::imports::Import) {
    let proto::imports::Import { id, kind, status, accepted, duplicates, rejected, .. } = import;
    let error = import.error_code();
    tracing::info!(
        import = id,
        kind,
        status,
        accepted,
        duplicates,
        rejected,
        error,
        "import ended"
    );
    if import.dry_run {
        return;
    }
    count_rows(kind, [*accepted, *duplicates, *rejected, import.skipped]);
    if *status == Status::Failed.to_string() {
        FAILED.with_label_values::<&str>(&[]).inc();
    }
}

fn count_rows(kind: &str, counts: [u64; 4]) {
    for (outcome, count) in ["accepted", "duplicate", "rejected", "skipped"].into_iter().zip(counts)
    {
        ROWS.with_label_values(&[kind, outcome]).inc_by(count);
    }
}
