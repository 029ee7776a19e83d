//! The SQL that reads disbursements. Runs write them, in `runs::write`.

use jiff::civil::Date;
use money::Currency;
use platform::{Result, db::Sql, input::DateRange, page::Page};
use rules::{payment_state::Status, payout::Figures};
use sqlx::{
    AssertSqlSafe, FromRow, PgConnection, PgExecutor, PgPool, QueryBuilder, Row, postgres::PgRow,
};
use uuid::Uuid;

use super::{Disbursement, LatestPayment, reference};
use crate::{
    database::{self, Columns, cursor_date, direction},
    merchants::Merchant,
};

const SELECT_DISBURSEMENTS: &str = "
    select reference, merchant_id, date, currency, order_count, gross, fees, refunds, minimum_fees,
           adjustments, vat, reserve_held, reserve_released, debt_in, debt_out, amount, charges,
           status, latest.end_to_end_id, latest.paid_on, latest.bank_file_id, latest.return_reason,
           (select reference from merchants where id = d.merchant_id) merchant_reference
    from disbursements d
    left join lateral (
        select case when p.method = 'bank' then p.end_to_end_id end end_to_end_id,
               case when d.status = 'paid' then p.paid_on end paid_on,
               case when p.status <> 'cancelled' then p.file_id end bank_file_id, p.return_reason
        from bank_payments p where p.end_to_end_id = d.latest_payment limit 1
    ) latest on true";

impl FromRow<'_, PgRow> for Disbursement {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            reference: row.try_get("reference")?,
            merchant_id: row.try_get("merchant_id")?,
            merchant_reference: row.try_get("merchant_reference")?,
            date: row.date("date")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            figures: Figures {
                order_count: row.try_get("order_count")?,
                gross: row.try_get("gross")?,
                fees: row.try_get("fees")?,
                refunds: row.try_get("refunds")?,
                minimum_fees: row.try_get("minimum_fees")?,
                adjustments: row.try_get("adjustments")?,
                vat: row.try_get("vat")?,
                reserve_held: row.try_get("reserve_held")?,
                reserve_released: row.try_get("reserve_released")?,
                debt_in: row.try_get("debt_in")?,
                debt_out: row.try_get("debt_out")?,
                amount: row.try_get("amount")?,
                charges: row.try_get("charges")?,
            },
            status: row.word("status")?,
            payment: LatestPayment::from_row(row)?,
        })
    }
}

pub async fn find(database: impl PgExecutor<'_>, reference: &str) -> Result<Option<Disbursement>> {
    let query = AssertSqlSafe(format!("{SELECT_DISBURSEMENTS} where reference = $1"));
    Ok(sqlx::query_as(query).bind(reference).fetch_optional(database).await?)
}

pub async fn by_references(
    connection: &mut PgConnection,
    references: &[String],
) -> Result<Vec<Disbursement>> {
    let query = format!("{SELECT_DISBURSEMENTS} where reference = any($1) order by reference");
    Ok(sqlx::query_as(AssertSqlSafe(query)).bind(references).fetch_all(connection).await?)
}

pub async fn was_sent_under(pool: &PgPool, end_to_end_id: &str) -> Result<bool> {
    let query = "select exists (select from bank_payments where end_to_end_id = $1)";
    Ok(sqlx::query_scalar(query).bind(end_to_end_id).fetch_one(pool).await?)
}

/// The files that have a payment to the merchant which is not yet known to be paid.
pub async fn unpaid_files(transaction: &mut PgConnection, merchant_id: i32) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select distinct file_id::text from bank_payments
         where merchant_id = $1 and status = 'sent' order by 1",
    )
    .bind(merchant_id)
    .fetch_all(transaction)
    .await?)
}

pub struct Filter {
    pub merchant: Option<Merchant>,
    pub dates: DateRange,
    pub status: Option<Status>,
    pub run_id: Option<Uuid>,
    pub newest_first: bool,
}

pub async fn page(
    pool: &PgPool,
    filter: Filter,
    page: &Page<(Date, i32)>,
) -> Result<Vec<Disbursement>> {
    let Filter { merchant, dates: DateRange { from, to }, status, newest_first, .. } = filter;
    let (beyond, order) = direction(newest_first);
    let after = page.after.map(|(date, merchant_id)| (cursor_date(date), merchant_id));
    let mut query = QueryBuilder::new(SELECT_DISBURSEMENTS);
    query.push(" where true");
    if let Some(status) = status {
        query.push(" and status = ").push_bind(status.to_string());
    }
    if let Some(Merchant { code, .. }) = merchant {
        // One merchant's references are in order of date.
        query.push(" and reference between ").push_bind(reference(&code, from));
        query.push(" and ").push_bind(reference(&code, to));
        if let Some((date, _)) = after {
            query.push(format!(" and reference {beyond} ")).push_bind(reference(&code, *date));
        }
        query.push(format!(" order by reference {order}"));
    } else {
        query.push(" and date between ").push_bind(Sql(from)).push(" and ").push_bind(Sql(to));
        if let Some((date, merchant_id)) = after {
            query.push(format!(" and (date, merchant_id) {beyond} (")).push_bind(date);
            query.push(", ").push_bind(merchant_id).push(")");
        }
        query.push(format!(" order by date {order}, merchant_id {order}"));
    }
    query.push(" limit ").push_bind(page.fetch());
    Ok(query.build_query_as().fetch_all(pool).await?)
}

/// By merchant and date, which is the order of the run's tasks, so that a page reads only its own.
/// A task's disbursements are its merchant's last ones up to the day that it reached. None where
/// there is no such run.
pub async fn page_of_run(
    pool: &PgPool,
    run_id: Uuid,
    filter: &Filter,
    page: &Page<(Date, i32)>,
) -> Result<Option<Vec<Disbursement>>> {
    let mut snapshot = database::begin_snapshot_by_index(pool).await?;
    let run = sqlx::query_scalar("select through from runs where id = $1").bind(run_id);
    let through: Option<Sql<Date>> = run.fetch_optional(&mut *snapshot).await?;
    let Some(through) = through else { return Ok(None) };
    let (beyond, order) = direction(filter.newest_first);
    let query = format!(
        "{SELECT_DISBURSEMENTS} where reference = any(array(
             select made.reference
             from (select merchant_id, disbursements,
                          to_char(coalesce(last_payout_day, $2), 'YYYYMMDD') last_day,
                          (select code from merchants where id = merchant_id) code
                   from run_tasks
                   where run_id = $1 and disbursements > 0 and ($3 is null or merchant_id = $3)
                     and ($4 is null or merchant_id {beyond}= $4)
                   order by merchant_id {order} offset 0) task,
                  lateral (
                      select reference
                      from (select reference, date, status from disbursements
                            where reference between task.code and task.code || task.last_day
                            order by reference desc limit task.disbursements) own
                      where date between $6 and $7 and ($8 is null or status = $8)
                        and ($4 is null or (task.merchant_id, date) {beyond} ($4, $5))
                      order by date {order} offset 0) made
             limit $9))
         order by merchant_id {order}, date {order}"
    );
    let rows = sqlx::query_as(AssertSqlSafe(query))
        .bind(run_id)
        .bind(through)
        .bind(filter.merchant.as_ref().map(|merchant| merchant.id))
        .bind(page.after.map(|(_, merchant_id)| merchant_id))
        .bind(page.after.map(|(date, _)| cursor_date(date)))
        .bind(Sql(filter.dates.from))
        .bind(Sql(filter.dates.to))
        .bind(filter.status.map(|status| status.to_string()))
        .bind(page.fetch());
    Ok(Some(rows.fetch_all(&mut *snapshot).await?))
}

/// Makes the merchant's returned disbursements pending. The caller holds the merchant's lock, as
/// does a return, so none is returned meanwhile and left behind.
pub async fn release_returned(transaction: &mut PgConnection, merchant_code: &str) -> Result<()> {
    sqlx::query(
        "update disbursements set status = 'pending'
         where reference between $1 || '0' and $1 || '9' and status = 'returned'",
    )
    .bind(merchant_code)
    .execute(transaction)
    .await?;
    Ok(())
}
