//! Runs as they are shown: what their shares add up to, and who was skipped or failed.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::{Result, copy::column, db::Sql, page::Page};
use proto::disbursement as wire;
use sqlx::PgConnection;
use uuid::Uuid;

use super::settle::Totals;
use crate::rejection::Rejection;

/// The most skipped merchants, and the most failed ones, in one answer. It must fit in a message.
pub const MAX_NOTES: usize = 2500;

#[derive(sqlx::FromRow)]
struct Stored {
    id: Uuid,
    sequence: i64,
    through: Sql<Date>,
    backfill: bool,
    merchant_reference: Option<String>,
    attempt: Option<i32>,
    status: String,
    started_at: Sql<Timestamp>,
    finished_at: Option<Sql<Timestamp>>,
}

#[derive(sqlx::FromRow)]
struct Share {
    run_id: Uuid,
    currency: Sql<Currency>,
    #[sqlx(flatten)]
    totals: Totals,
}

/// A run's totals by currency. The amounts of many merchants may pass what one merchant's can.
#[derive(Default)]
pub struct Sums(BTreeMap<Currency, Sum>);

#[derive(Default)]
struct Sum {
    disbursements: u64,
    orders: u64,
    gross: i128,
    fees: i128,
    refunds: i128,
    amount: i128,
    monthly_fees: u64,
    monthly_fees_amount: i128,
}

impl Sums {
    pub fn add(&mut self, currency: Currency, totals: Totals) {
        if totals == Totals::default() {
            return;
        }
        let sum = self.0.entry(currency).or_default();
        sum.disbursements += totals.disbursements.unsigned_abs();
        sum.orders += totals.orders.unsigned_abs();
        sum.gross += i128::from(totals.gross);
        sum.fees += i128::from(totals.fees);
        sum.refunds += i128::from(totals.refunds);
        sum.amount += i128::from(totals.amount);
        sum.monthly_fees += totals.monthly_fees.unsigned_abs();
        sum.monthly_fees_amount += i128::from(totals.monthly_fees_amount);
    }

    pub fn show_in(self, run: &mut wire::Run) {
        for (currency, sum) in self.0 {
            run.disbursements += sum.disbursements;
            run.monthly_fees += sum.monthly_fees;
            run.totals.push(wire::RunTotal {
                currency: currency.to_string(),
                disbursements: sum.disbursements,
                orders: sum.orders,
                gross: currency.format(sum.gross),
                fees: currency.format(sum.fees),
                refunds: currency.format(sum.refunds),
                amount: currency.format(sum.amount),
                monthly_fees_amount: currency.format(sum.monthly_fees_amount),
            });
        }
    }
}

pub fn set_times(run: &mut wire::Run, started_at: Timestamp, finished_at: Option<Timestamp>) {
    run.started_at = started_at.to_string();
    run.finished_at = finished_at.map(|at| at.to_string());
    run.duration_ms = finished_at.map(|at| at.duration_since(started_at).as_millis() as u64);
}

pub async fn get(connection: &mut PgConnection, id: Uuid) -> Result<wire::Run> {
    let stored = sqlx::query_as(
        "select r.*, (select reference from merchants where id = r.merchant_id) merchant_reference
         from runs r where id = $1",
    )
    .bind(id)
    .fetch_all(&mut *connection)
    .await?;
    Ok(show(connection, stored).await?.pop().ok_or(Rejection::UnknownRun(id.to_string()))?)
}

pub async fn list(
    connection: &mut PgConnection,
    page: Page<i64>,
    newest_first: bool,
) -> Result<wire::RunList> {
    let (beyond, order) = if newest_first { ("<", "desc") } else { (">", "asc") };
    let mut stored: Vec<Stored> = sqlx::query_as(sqlx::AssertSqlSafe(format!(
        "select r.*, (select reference from merchants where id = r.merchant_id) merchant_reference
         from runs r where $1 is null or sequence {beyond} $1 order by sequence {order} limit $2"
    )))
    .bind(page.after)
    .bind(page.fetch())
    .fetch_all(&mut *connection)
    .await?;
    let next_cursor = page.finish(&mut stored, |run| run.sequence);
    Ok(wire::RunList { data: show(connection, stored).await?, next_cursor })
}

async fn show(connection: &mut PgConnection, stored: Vec<Stored>) -> Result<Vec<wire::Run>> {
    let ids = column(&stored, |run| run.id);
    let mut sums = sums(connection, &ids).await?;
    let notes: Vec<(Uuid, bool, String, String)> = sqlx::query_as(
        "select run.id, s.state = 'failed', m.reference, s.reason
         from unnest($1) run (id), unnest(array['skipped', 'failed']) wanted (state), lateral (
             select * from run_shares where run_id = run.id and state = wanted.state
             order by merchant_id limit $2) s
         join merchants m on m.id = s.merchant_id order by m.id",
    )
    .bind(&ids)
    .bind((MAX_NOTES / ids.len().max(1)) as i64)
    .fetch_all(connection)
    .await?;
    let one = |stored: Stored| {
        let noted = |failures: bool| {
            let own =
                notes.iter().filter(|note| (note.0, note.1) == (stored.id, failures)).cloned();
            own.map(|(.., merchant_reference, reason)| wire::MerchantNote {
                merchant_reference,
                reason,
            })
            .collect()
        };
        let mut run = wire::Run {
            id: stored.id.to_string(),
            through: stored.through.to_string(),
            skipped: noted(false),
            failures: noted(true),
            status: stored.status,
            trigger: if stored.attempt.is_some() { "schedule" } else { "manual" }.to_owned(),
            backfill: stored.backfill,
            merchant_reference: stored.merchant_reference,
            ..wire::Run::default()
        };
        set_times(&mut run, *stored.started_at, stored.finished_at.map(Into::into));
        sums.remove(&stored.id).unwrap_or_default().show_in(&mut run);
        run
    };
    Ok(stored.into_iter().map(one).collect())
}

async fn sums(connection: &mut PgConnection, ids: &[Uuid]) -> Result<BTreeMap<Uuid, Sums>> {
    let mut shares = sqlx::query_as(
        "select * from run_shares where run_id = any($1) and (disbursements > 0 or monthly_fees > 0)",
    )
    .bind(ids)
    .fetch(connection);
    let mut sums = BTreeMap::<_, Sums>::new();
    while let Some(Share { run_id, currency, totals }) = shares.try_next().await? {
        sums.entry(run_id).or_default().add(*currency, totals);
    }
    Ok(sums)
}
