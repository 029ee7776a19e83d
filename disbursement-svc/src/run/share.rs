//! The queue of `run_shares`: one merchant's part of one run.

use platform::{Result, copy::column};
use sqlx::PgConnection;
use uuid::Uuid;

use super::{load::Reach, settle::Settlement};

/// Enough to spread a transaction's fixed cost, and few enough for workers to share a small run.
pub const MERCHANTS_AT_ONCE: i64 = 8;
const MAX_TRIES: i32 = 4;
const FIRST_BACKOFF_MILLISECONDS: i32 = 250;

/// Shares of one run that a transaction has locked.
#[derive(Debug, sqlx::FromRow)]
pub struct Claim {
    pub run_id: Uuid,
    #[sqlx(flatten)]
    pub reach: Reach,
    pub traceparent: String,
    pub merchant_ids: Vec<i32>,
}

/// The row locks are the claim, so a worker that dies gives its shares back by doing so. A share
/// that has failed is taken alone, so that it cannot fail others again.
pub async fn claim(transaction: &mut PgConnection) -> Result<Option<Claim>> {
    Ok(sqlx::query_as(
        "select r.id run_id, r.through, r.horizon, r.traceparent,
                case when first.failures > 0 then array[first.merchant_id] else array(
                    select merchant_id from run_shares
                    where run_id = r.id and state = 'waiting' and failures = 0
                    order by merchant_id limit $1 for update skip locked) end merchant_ids
         from (select * from runs where status = 'running' order by sequence offset 0) r, lateral (
             select merchant_id, failures from run_shares
             where run_id = r.id and state = 'waiting' and due_at <= now()
             order by merchant_id limit 1 for update skip locked) first
         limit 1",
    )
    .bind(MERCHANTS_AT_ONCE)
    .fetch_optional(transaction)
    .await?)
}

pub async fn complete(transaction: &mut PgConnection, run: Uuid, all: &[Settlement]) -> Result<()> {
    let ids = column(all, |settlement| settlement.account.merchant.id);
    sqlx::query(
        "update run_shares s
         set state = 'done', reason = null, currency = t.currency, disbursements = t.disbursements,
             orders = t.orders, gross = t.gross, fees = t.fees, refunds = t.refunds,
             amount = t.amount, monthly_fees = t.monthly_fees, monthly_fees_amount = t.monthly_amount
         from unnest($2, $3, $4, $5, $6, $7, $8, $9, $10, $11) t (merchant_id, currency,
              disbursements, orders, gross, fees, refunds, amount, monthly_fees, monthly_amount)
         where s.run_id = $1 and s.merchant_id = any($2) and s.merchant_id = t.merchant_id",
    )
    .bind(run)
    .bind(ids)
    .bind(column(all, |settlement| settlement.account.merchant.terms.currency.code()))
    .bind(column(all, |settlement| settlement.totals.disbursements))
    .bind(column(all, |settlement| settlement.totals.orders))
    .bind(column(all, |settlement| settlement.totals.gross))
    .bind(column(all, |settlement| settlement.totals.fees))
    .bind(column(all, |settlement| settlement.totals.refunds))
    .bind(column(all, |settlement| settlement.totals.amount))
    .bind(column(all, |settlement| settlement.totals.monthly_fees))
    .bind(column(all, |settlement| settlement.totals.monthly_fees_amount))
    .execute(transaction)
    .await?;
    Ok(())
}

/// Puts shares back, each time for twice as long, and gives them up after `MAX_TRIES`.
pub async fn fail(
    connection: &mut PgConnection,
    run: Uuid,
    merchant_ids: &[i32],
    reason: &str,
) -> Result<()> {
    sqlx::query(
        "update run_shares
         set failures = failures + 1, reason = $3,
             state = case when failures + 1 < $4 then 'waiting' else 'failed' end,
             due_at = clock_timestamp() + ($5 << failures) * interval '1 millisecond'
         where run_id = $1 and merchant_id = any($2) and state = 'waiting'",
    )
    .bind(run)
    .bind(merchant_ids)
    .bind(reason)
    .bind(MAX_TRIES)
    .bind(FIRST_BACKOFF_MILLISECONDS)
    .execute(connection)
    .await?;
    Ok(())
}
