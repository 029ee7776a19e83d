//! Runs. Starting one queues a task for each merchant that may have something due, and moves the
//! idle ones along with one write. Every replica's workers take from that queue, so a run outlives
//! its caller and the replica that started it.

mod dry;
mod expected;
mod preview;
mod settle;
mod store;
pub mod summary;
pub mod worker;
mod write;

use std::time::Duration;

pub use dry::dry;
use jiff::{Timestamp, civil::Date};
use platform::{
    Result, audit::Entry, copy::column, db::Sql, events::Events, identity::Caller, input,
};
use proto::disbursement as wire;
use rules::calendar;
use serde_json::json;
use sqlx::PgPool;
use tokio::sync::watch;
use uuid::Uuid;

use self::{expected::Expected, store::tasks::NewTask};
use crate::{
    journal::Journal,
    locks::{self, Lock},
    merchants::Merchant,
    rejection::Rejection,
};

/// A merchant further behind is skipped, lest half-imported history be closed by accident.
pub const MAX_DAYS_BEHIND: i32 = 35;
/// How soon a caller learns that another replica finished its run.
const POLL_EVERY: Duration = Duration::from_millis(50);

/// Starts runs on this replica, and works on them. Cheap to clone.
#[derive(Clone)]
pub struct Runner {
    pub(super) pool: PgPool,
    pub(super) events: Events,
    journal: Journal,
    /// These spare this replica's workers and callers a wait for their next poll.
    started: watch::Sender<()>,
    finished: watch::Sender<()>,
}

impl Runner {
    pub fn new(pool: PgPool, events: Events, journal: Journal) -> Self {
        Self { pool, events, journal, started: Default::default(), finished: Default::default() }
    }
}

#[derive(Debug, Clone)]
pub struct Request {
    pub through: Date,
    pub backfill: bool,
    pub merchant: Option<Merchant>,
    /// Who started the run.
    pub actor: Caller,
    /// Of the preview that the run must not differ from.
    pub digest: Option<String>,
}

impl Request {
    fn merchant_id(&self) -> Option<i32> {
        self.merchant.as_ref().map(|merchant| merchant.id)
    }

    fn entry(&self, run_id: Uuid) -> Entry {
        let Self { through, backfill, .. } = self;
        let merchant = self.merchant.as_ref().map(|merchant| merchant.terms.reference.as_str());
        let mut values =
            json!({"through": through, "backfill": backfill, "merchant_reference": merchant});
        if let Some(digest) = &self.digest {
            values["digest"] = json!(digest);
        }
        let detail = format!("through {through}, for {}", merchant.unwrap_or("all merchants"));
        Entry::new("run.started", run_id).detail(detail).after(&values)
    }

    /// Why a merchant that needs no run up to `covered` is skipped, if it is.
    fn skip_reason(&self, covered: Date) -> Option<String> {
        let behind = calendar::days_between(covered, self.through);
        if self.backfill || behind <= MAX_DAYS_BEHIND {
            return None;
        }
        Some(format!(
            "{behind} days behind, which is more than {MAX_DAYS_BEHIND}; once its orders since \
             {covered} are imported, run it with backfill"
        ))
    }
}

/// Starts a run by hand, and waits for its end.
pub async fn manual(runner: &Runner, request: &Request, now: Timestamp) -> Result<wire::Run> {
    if request.through > input::utc_date(now) {
        return Err(Rejection::RunInFuture(request.through).into());
    }
    let id = Uuid::now_v7();
    let mut finished = runner.finished.subscribe();
    start(runner, id, request, None, now).await?;
    loop {
        let _ = tokio::time::timeout(POLL_EVERY, finished.changed()).await;
        let mut connection = runner.pool.acquire().await?;
        if !store::is_running(&mut connection, id).await? {
            return summary::get(&mut connection, id).await;
        }
    }
}

/// Queues a run. A scheduled one has an `attempt`, and is dropped if a replica has queued that.
pub async fn start(
    runner: &Runner,
    id: Uuid,
    request: &Request,
    attempt: Option<i32>,
    now: Timestamp,
) -> Result<()> {
    let expected = dry::expectation(runner, request).await?;
    let mut transaction = runner.pool.begin().await?;
    if !store::insert(&mut transaction, id, request, attempt, now).await? {
        return Ok(());
    }
    let is_of_all = request.merchant.is_none();
    // After the run's horizon is fixed, so that each file within it has woken its merchants.
    if is_of_all {
        locks::exclusive(&mut transaction, Lock::RunDay).await?;
        store::idle::stop_woken(&mut transaction, request).await?;
    }
    let to_run = store::idle::merchants_to_run(&mut transaction, request).await?;
    let tasks = new_tasks(request, &to_run, expected.as_ref())?;
    store::tasks::insert(&mut transaction, id, tasks).await?;
    if is_of_all {
        store::idle::advance(&mut transaction, request.through).await?;
    }
    request.entry(id).record(&mut transaction, &request.actor).await?;
    transaction.commit().await?;
    runner.started.send_replace(());
    Ok(())
}

/// Refuses where a merchant of the preview would get no task, as when another run has just paid it.
fn new_tasks(
    request: &Request,
    to_run: &[(i32, Sql<Date>)],
    expected: Option<&Expected>,
) -> Result<Vec<NewTask>> {
    let tasks = column(to_run, |&(merchant_id, Sql(covered))| NewTask {
        merchant_id,
        skip_reason: request.skip_reason(covered),
        expected_mark: expected.map(|expected| expected.mark_of(merchant_id)),
    });
    let queued = tasks.iter().filter(|task| task.skip_reason.is_none());
    if expected.is_some_and(|all| !all.is_covered_by(queued.map(|task| task.merchant_id))) {
        return Err(Rejection::RunPreviewChanged.into());
    }
    Ok(tasks)
}
