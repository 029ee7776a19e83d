//! Runs. Starting one queues a share for each merchant, and every replica's workers take from that
//! queue, so a run outlives its caller and the replica that started it.

mod load;
mod settle;
mod share;
pub mod summary;
pub mod worker;
mod write;

use std::time::Duration;

use jiff::{Timestamp, civil::Date};
use platform::{Result, copy::Rows, db::Sql, input, page::Page, telemetry::trace};
use proto::disbursement as wire;
use sqlx::PgConnection;
use tokio::sync::watch;
use uuid::Uuid;

use self::{load::Reach, summary::Sums};
use crate::{
    app::App,
    calendar,
    merchant::{self, Merchant, store::Filter},
    rejection::Rejection,
};

/// A merchant further behind is skipped, lest half-imported history be closed by accident.
pub const MAX_DAYS_BEHIND: i32 = 35;
/// How soon a caller learns that another replica finished its run.
const POLL_EVERY: Duration = Duration::from_millis(50);

/// Spares this replica's workers and callers a wait for their next poll.
#[derive(Clone, Default)]
pub struct Signals {
    started: watch::Sender<()>,
    finished: watch::Sender<()>,
}

#[derive(Debug, Clone)]
pub struct Request {
    pub through: Date,
    pub backfill: bool,
    pub merchant: Option<Merchant>,
}

impl Request {
    /// Why a merchant that needs no run up to `covered` is skipped, if it is.
    fn skip_reason(&self, covered: Date) -> Option<String> {
        let behind = calendar::days_between(covered, self.through);
        (!self.backfill && behind > MAX_DAYS_BEHIND).then(|| {
            format!(
                "{behind} days behind, which is more than {MAX_DAYS_BEHIND}; once its orders since \
                 {covered} are imported, run it with backfill"
            )
        })
    }
}

/// Starts a run by hand, and waits for its end.
pub async fn manual(app: &App, request: &Request, now: Timestamp) -> Result<wire::Run> {
    if request.through > input::utc_date(now) {
        return Err(Rejection::RunInFuture(request.through).into());
    }
    let (id, mut finished) = (Uuid::now_v7(), app.runs.finished.subscribe());
    start(app, id, request, None, now).await?;
    loop {
        let _ = tokio::time::timeout(POLL_EVERY, finished.changed()).await;
        let mut connection = app.pool.acquire().await?;
        let running = sqlx::query_scalar("select status = 'running' from runs where id = $1");
        if !running.bind(id).fetch_one(&mut *connection).await? {
            return summary::get(&mut connection, id).await;
        }
    }
}

/// Queues a run. A scheduled one has an `attempt`, and is dropped if a replica has queued that.
pub async fn start(
    app: &App,
    id: Uuid,
    request: &Request,
    attempt: Option<i32>,
    now: Timestamp,
) -> Result<()> {
    let merchant_id = request.merchant.as_ref().map(|merchant| merchant.id);
    let mut transaction = app.pool.begin().await?;
    let inserted = sqlx::query(
        "insert into runs (id, through, backfill, merchant_id, attempt, traceparent, started_at,
                           horizon)
         values ($1, $2, $3, $4, $5, $6, $7, (select coalesce(max(id), 0) from intakes))
         on conflict (through, attempt) do nothing",
    )
    .bind(id)
    .bind(Sql(request.through))
    .bind(request.backfill)
    .bind(merchant_id)
    .bind(attempt)
    .bind(trace::traceparent())
    .bind(Sql(now))
    .execute(&mut *transaction)
    .await?;
    if inserted.rows_affected() == 0 {
        return Ok(());
    }
    let due: Vec<(i32, Sql<Date>)> = sqlx::query_as(
        "select id, greatest(live_on, run_through) from merchants
         where greatest(live_on, run_through) < $1 and ($2 is null or id = $2) order by id",
    )
    .bind(Sql(request.through))
    .bind(merchant_id)
    .fetch_all(&mut *transaction)
    .await?;
    let mut shares =
        Rows::new("copy run_shares (run_id, merchant_id, state, reason) from stdin binary");
    for (merchant_id, covered) in due {
        let reason = request.skip_reason(*covered);
        let state = if reason.is_some() { "skipped" } else { "waiting" };
        shares.row().add(id.as_bytes().as_slice()).add(merchant_id);
        shares.add(state).add(reason.as_deref());
    }
    shares.insert(&mut transaction).await?;
    transaction.commit().await?;
    app.runs.started.send_replace(());
    Ok(())
}

/// Settles the merchants as a run would, over one snapshot, and writes nothing.
pub async fn dry(app: &App, request: &Request, now: Timestamp) -> Result<wire::Run> {
    let mut run = wire::Run {
        id: Uuid::now_v7().to_string(),
        through: request.through.to_string(),
        trigger: "manual".to_owned(),
        backfill: request.backfill,
        dry_run: true,
        merchant_reference: request.merchant.as_ref().map(|m| m.terms.reference.clone()),
        ..wire::Run::default()
    };
    let mut snapshot =
        app.pool.begin_with("begin isolation level repeatable read read only").await?;
    let filter = Filter { id: request.merchant.as_ref().map(|m| m.id), ..Filter::default() };
    let mut page = Page { after: None, limit: share::MERCHANTS_AT_ONCE as usize };
    let mut sums = Sums::default();
    loop {
        let merchants = merchant::store::page(&mut *snapshot, &filter, &page).await?;
        let Some(last) = merchants.last() else { break };
        page.after = Some(last.id);
        rehearse(&mut snapshot, request, merchants, &mut run, &mut sums).await?;
    }
    sums.show_in(&mut run);
    run.status = if run.failures.is_empty() { "completed" } else { "failed" }.to_owned();
    summary::set_times(&mut run, now, Some(Timestamp::now().max(now)));
    Ok(run)
}

async fn rehearse(
    snapshot: &mut PgConnection,
    request: &Request,
    merchants: Vec<Merchant>,
    run: &mut wire::Run,
    sums: &mut Sums,
) -> Result<()> {
    let note = |notes: &mut Vec<_>, merchant: &Merchant, reason| {
        if notes.len() < summary::MAX_NOTES {
            let merchant_reference = merchant.terms.reference.clone();
            notes.push(wire::MerchantNote { merchant_reference, reason });
        }
    };
    let mut due = Vec::new();
    for merchant in merchants {
        match request.skip_reason(merchant.covered()) {
            Some(reason) => note(&mut run.skipped, &merchant, reason),
            None => due.push(merchant),
        }
    }
    let reach = Reach { through: Sql(request.through), horizon: i64::MAX };
    // Both are in id order.
    let settled = load::settle(snapshot, due.clone(), reach).await?;
    for (merchant, (_, settlement)) in due.iter().zip(settled) {
        match settlement {
            Ok(settlement) => sums.add(merchant.terms.currency, settlement.totals),
            Err(error) => note(&mut run.failures, merchant, worker::why(error)),
        }
    }
    Ok(())
}
