//! What every use case works with.

use std::sync::Arc;

use platform::{Result, events::Events, grpc::Upstream};
use proto::payment::postings_client::PostingsClient;
use sqlx::{PgPool, PgTransaction};
use tokio::sync::Semaphore;

use crate::{intake, outbox::Outbox, run, schedule::Schedule};

/// Cheap to clone. The gRPC services are implemented on it.
#[derive(Clone)]
pub struct App {
    pub pool: PgPool,
    pub events: Events,
    pub outbox: Outbox,
    pub runs: run::Signals,
    /// Turns at taking a file.
    pub intakes: Arc<Semaphore>,
    /// None where runs are started only by hand.
    pub schedule: Option<Schedule>,
    payment: Upstream,
}

impl App {
    pub fn new(
        pool: PgPool,
        payment: Upstream,
        events: Events,
        schedule: Option<Schedule>,
    ) -> Self {
        // One import can make a table a million times larger, so a plan made before must not be kept.
        let options = (*pool.connect_options()).clone();
        pool.set_connect_options(options.options([("plan_cache_mode", "force_custom_plan")]));
        let intakes = Arc::new(Semaphore::new(intake::MAX_AT_ONCE));
        let (outbox, runs) = Default::default();
        Self { pool, events, outbox, runs, intakes, schedule, payment }
    }

    /// payment-svc, called under this service's own identity.
    pub fn ledger(&self) -> PostingsClient<Upstream> {
        PostingsClient::new(self.payment.clone())
    }

    /// A transaction whose cost must follow its own rows. Given thousands of keys, the planner
    /// would rather scan a whole table, once for each batch.
    pub async fn begin_by_index(&self) -> Result<PgTransaction<'static>> {
        Ok(self.pool.begin_with("begin; set local enable_seqscan = off").await?)
    }
}
