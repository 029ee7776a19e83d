//! The SQL for run tasks. A task is one merchant's part of one run.

use jiff::civil::Date;
use money::Currency;
use platform::{
    Result,
    copy::{Rows, column},
    db::Sql,
};
use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

use crate::payouts::{
    positions::Cutoff,
    runs::{expected, settle::Totals},
};

/// Enough to spread a transaction's fixed cost, and few enough for workers to share a small run.
pub const MERCHANTS_AT_ONCE: i64 = 32;
/// In a backfill each merchant may have years of payouts, which are held in memory together.
pub const BACKFILLED_AT_ONCE: i64 = 8;
const MAX_TRIES: i32 = 4;
const FIRST_BACKOFF_MILLISECONDS: i32 = 250;

pub struct NewTask {
    pub merchant_id: i32,
    pub skip_reason: Option<String>,
    pub expected_mark: Option<i64>,
}

pub async fn insert(
    transaction: &mut PgConnection,
    run_id: Uuid,
    tasks: Vec<NewTask>,
) -> Result<()> {
    let mut rows = Rows::new(
        "copy run_tasks (run_id, merchant_id, state, reason, expected_mark) from stdin binary",
    );
    for NewTask { merchant_id, skip_reason, expected_mark } in tasks {
        let state = if skip_reason.is_some() { "skipped" } else { "waiting" };
        rows.row().add(run_id.as_bytes().as_slice()).add(merchant_id);
        rows.add(state).add(skip_reason.as_deref()).add(expected_mark);
    }
    rows.insert(transaction).await
}

/// Tasks of one run that a transaction has locked.
#[derive(Debug, FromRow)]
pub struct Claim {
    pub run_id: Uuid,
    #[sqlx(flatten)]
    pub cutoff: Cutoff,
    pub backfill: bool,
    pub actor: String,
    pub traceparent: String,
    /// Whether its tasks may pay only what a preview showed.
    pub is_previewed: bool,
    pub merchant_ids: Vec<i32>,
}

/// The row locks are the claim, so a worker that dies gives its tasks back by doing so. A task
/// that has failed is taken alone, so that it cannot fail others again.
pub async fn claim(transaction: &mut PgConnection) -> Result<Option<Claim>> {
    Ok(sqlx::query_as(
        "select r.id run_id, r.through, r.horizon, r.backfill, r.actor, r.traceparent,
                first.expected_mark is not null as is_previewed,
                case when first.failures > 0 then array[first.merchant_id] else array(
                    select merchant_id from run_tasks
                    where run_id = r.id and state = 'waiting' and failures = 0
                    order by merchant_id limit case when r.backfill then $2 else $1 end
                    for update skip locked) end merchant_ids
         from (select id, through, backfill, horizon, actor, traceparent from runs
               where status = 'running' order by sequence offset 0) r,
              lateral (select merchant_id, failures, expected_mark from run_tasks
                       where run_id = r.id and state = 'waiting' and due_at <= now()
                       order by merchant_id limit 1 for update skip locked) first
         limit 1",
    )
    .bind(MERCHANTS_AT_ONCE)
    .bind(BACKFILLED_AT_ONCE)
    .fetch_optional(transaction)
    .await?)
}

/// Each of `marks` is a merchant, and the mark of what it comes to now. Fails the tasks that expect
/// another, with no further try, and gives their merchants.
pub async fn fail_unexpected(
    transaction: &mut PgConnection,
    run_id: Uuid,
    marks: &[(i32, i64)],
) -> Result<Vec<i32>> {
    Ok(sqlx::query_scalar(
        "update run_tasks t set state = 'failed', reason = $4
         from unnest($2, $3) found (merchant_id, mark)
         where t.run_id = $1 and t.merchant_id = any($2) and t.merchant_id = found.merchant_id
           and t.expected_mark <> found.mark
         returning t.merchant_id",
    )
    .bind(run_id)
    .bind(column(marks, |&(merchant_id, _)| merchant_id))
    .bind(column(marks, |&(_, mark)| mark))
    .bind(expected::CHANGED)
    .fetch_all(transaction)
    .await?)
}

/// What one try at a task paid.
pub struct Outcome {
    pub merchant_id: i32,
    pub currency: Currency,
    pub totals: Totals,
    pub last_payout_day: Option<Date>,
    /// False where it stopped short, and must be tried again.
    pub is_done: bool,
}

/// A task that stopped short has paid all that its preview showed, so a further try may pay nothing.
pub async fn record(transaction: &mut PgConnection, run_id: Uuid, all: &[Outcome]) -> Result<()> {
    sqlx::query(
        "update run_tasks t
         set state = case when o.is_done then 'done' else t.state end, reason = null,
             currency = o.currency, disbursements = t.disbursements + o.disbursements,
             orders = t.orders + o.orders, gross = t.gross + o.gross, fees = t.fees + o.fees,
             refunds = t.refunds + o.refunds, adjustments = t.adjustments + o.adjustments,
             vat = t.vat + o.vat, reserve_held = t.reserve_held + o.reserve_held,
             reserve_released = t.reserve_released + o.reserve_released,
             amount = t.amount + o.amount, monthly_fees = t.monthly_fees + o.monthly_fees,
             monthly_fees_amount = t.monthly_fees_amount + o.monthly_fees_amount,
             last_payout_day = greatest(t.last_payout_day, o.last_payout_day),
             expected_mark = case when t.expected_mark is not null then $18 end
         from unnest($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17) o (
              merchant_id, is_done, currency, disbursements, orders, gross, fees, refunds,
              adjustments, vat, reserve_held, reserve_released, amount, monthly_fees,
              monthly_fees_amount, last_payout_day)
         where t.run_id = $1 and t.merchant_id = any($2) and t.merchant_id = o.merchant_id",
    )
    .bind(run_id)
    .bind(column(all, |one| one.merchant_id))
    .bind(column(all, |one| one.is_done))
    .bind(column(all, |one| one.currency.code()))
    .bind(column(all, |one| one.totals.disbursements))
    .bind(column(all, |one| one.totals.orders))
    .bind(column(all, |one| one.totals.gross))
    .bind(column(all, |one| one.totals.fees))
    .bind(column(all, |one| one.totals.refunds))
    .bind(column(all, |one| one.totals.adjustments))
    .bind(column(all, |one| one.totals.vat))
    .bind(column(all, |one| one.totals.reserve_held))
    .bind(column(all, |one| one.totals.reserve_released))
    .bind(column(all, |one| one.totals.amount))
    .bind(column(all, |one| one.totals.monthly_fees))
    .bind(column(all, |one| one.totals.monthly_fees_amount))
    .bind(column(all, |one| one.last_payout_day.map(Sql)))
    .bind(expected::NOTHING)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Puts tasks back, each time for twice as long, and gives them up after `MAX_TRIES`.
pub async fn fail(
    connection: &mut PgConnection,
    run_id: Uuid,
    merchant_ids: &[i32],
    reason: &str,
) -> Result<()> {
    sqlx::query(
        "update run_tasks
         set failures = failures + 1, reason = $3,
             state = case when failures + 1 < $4 then 'waiting' else 'failed' end,
             due_at = clock_timestamp() + ($5 << failures) * interval '1 millisecond'
         where run_id = $1 and merchant_id = any($2) and state = 'waiting'",
    )
    .bind(run_id)
    .bind(merchant_ids)
    .bind(reason)
    .bind(MAX_TRIES)
    .bind(FIRST_BACKOFF_MILLISECONDS)
    .execute(connection)
    .await?;
    Ok(())
}

/// A merchant that a run skipped or failed on.
#[derive(FromRow)]
pub struct Note {
    pub run_id: Uuid,
    pub failed: bool,
    pub merchant_reference: String,
    pub reason: String,
}

/// Up to `limit` skipped merchants for each run, and as many failed ones.
pub async fn notes(
    connection: &mut PgConnection,
    run_ids: &[Uuid],
    limit: i64,
) -> Result<Vec<Note>> {
    Ok(sqlx::query_as(
        "select run.id run_id, wanted.state = 'failed' failed, t.reason,
                (select reference from merchants where id = t.merchant_id) merchant_reference
         from unnest($1) run (id), unnest(array['skipped', 'failed']) wanted (state), lateral (
             select merchant_id, reason from run_tasks
             where run_id = run.id and state = wanted.state and state in ('skipped', 'failed')
             order by merchant_id limit $2) t
         order by t.merchant_id",
    )
    .bind(run_ids)
    .bind(limit)
    .fetch_all(connection)
    .await?)
}
