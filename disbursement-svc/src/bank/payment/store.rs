//! The SQL for payments, and for the statuses of disbursements that follow from them.

use futures::stream::BoxStream;
use jiff::civil::Date;
use platform::{Result, copy::column, db::Sql, input::DateRange};
use rules::payment_state::Ending;
use sqlx::{FromRow, PgConnection};
use uuid::Uuid;

use super::Payment;
use crate::bank::selection::Candidate;

/// Those in the range come first, so that they are the ones listed where the list is cut short.
pub fn candidates(
    db: &mut PgConnection,
    range: DateRange,
) -> BoxStream<'_, sqlx::Result<Candidate>> {
    sqlx::query_as(
        "select d.reference, d.date, d.currency, d.amount, d.status = 'returned' returned,
                (select coalesce(max(attempt), 0) from bank_payments
                 where disbursement = d.reference) earlier_attempts,
                d.merchant_id, m.reference merchant_reference, m.name, m.iban, m.bic, m.on_hold,
                m.hold_reason
         from disbursements d join merchants m on m.id = d.merchant_id
         where d.amount > 0 and d.date <= $2 and d.status in ('pending', 'returned')
         order by d.date < $1, d.date, d.merchant_id",
    )
    .bind(Sql(range.from))
    .bind(Sql(range.to))
    .fetch(db)
}

/// The index `one_live_payment` refuses one whose disbursement is in another file.
pub async fn insert(db: &mut PgConnection, file_id: Uuid, payments: &[Payment]) -> Result<()> {
    sqlx::query(
        "with sent as (
             insert into bank_payments (end_to_end_id, disbursement, attempt, amount, file_id)
             select id, disbursement, attempt, amount, $5
             from unnest($1, $2, $3, $4) new (id, disbursement, attempt, amount)
             returning end_to_end_id, disbursement
         )
         update disbursements d set status = 'sent', end_to_end_id = sent.end_to_end_id
         from sent where d.reference = sent.disbursement",
    )
    .bind(column(payments, Payment::end_to_end_id))
    .bind(column(payments, |payment| payment.disbursement.as_str()))
    .bind(column(payments, |payment| payment.attempt))
    .bind(column(payments, |payment| payment.amount))
    .bind(file_id)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn mark_paid(db: &mut PgConnection, file_id: Uuid) -> Result<()> {
    sqlx::query(
        "update disbursements d set status = 'paid' from bank_payments p
         where p.file_id = $1 and p.state = 'live' and d.reference = p.disbursement",
    )
    .bind(file_id)
    .execute(db)
    .await?;
    Ok(())
}

/// Ends those of the payments that are live, and gives them.
pub async fn end(
    db: &mut PgConnection,
    ids: &[String],
    ending: Ending,
    return_reason: Option<&str>,
) -> Result<Vec<Payment>> {
    Ok(sqlx::query_as(
        "with ended as (
             update bank_payments set state = $2, return_reason = $3, ended_at = now()
             where end_to_end_id = any($1) and state = 'live'
             returning disbursement, attempt, amount
         )
         update disbursements d set status = $4 from ended where d.reference = ended.disbursement
         returning ended.disbursement, ended.attempt, ended.amount, d.merchant_id",
    )
    .bind(ids)
    .bind(ending.to_string())
    .bind(return_reason)
    .bind(ending.status().to_string())
    .fetch_all(db)
    .await?)
}

/// Puts the merchants of those payments that are live on hold.
pub async fn hold_merchants(db: &mut PgConnection, ids: &[String], reason: &str) -> Result<()> {
    // Merchants are locked first, as by the lifting of a hold. That therefore comes wholly before
    // or wholly after, and no disbursement is left `returned` with its merchant off hold.
    sqlx::query(
        "with held as (
             select m.id, p.end_to_end_id
             from bank_payments p
             join disbursements d on d.reference = p.disbursement
             join merchants m on m.id = d.merchant_id
             where p.end_to_end_id = any($1) and p.state = 'live'
             order by m.id for no key update of m
         )
         update merchants m
         set on_hold = true,
             hold_reason = coalesce(hold_reason, concat_ws(': ',
                 'Payment ' || held.end_to_end_id || ' was returned', nullif($2, '')))
         from held where m.id = held.id",
    )
    .bind(ids)
    .bind(reason)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn ids_in_file(db: &mut PgConnection, file_id: Uuid) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("select end_to_end_id from bank_payments where file_id = $1");
    Ok(query.bind(file_id).fetch_all(db).await?)
}

/// None where the disbursement was never sent under that id.
pub async fn state(db: &mut PgConnection, id: &str, disbursement: &str) -> Result<Option<String>> {
    let query = "select state from bank_payments where end_to_end_id = $1 and disbursement = $2";
    Ok(sqlx::query_scalar(query).bind(id).bind(disbursement).fetch_optional(db).await?)
}

/// A disbursement's live payment, or else the one that it would get next.
#[derive(FromRow)]
pub struct Next {
    #[sqlx(flatten)]
    pub payment: Payment,
    pub live: bool,
    pub date: Sql<Date>,
    pub merchant_reference: String,
}

pub async fn live_or_next(db: &mut PgConnection, references: &[&str]) -> Result<Vec<Next>> {
    Ok(sqlx::query_as(
        "select d.reference disbursement, d.merchant_id, d.amount, d.date,
                m.reference merchant_reference, p.live, p.attempts + (not p.live)::int4 attempt
         from disbursements d
         join merchants m on m.id = d.merchant_id,
         lateral (select coalesce(max(attempt), 0) attempts,
                         coalesce(bool_or(state = 'live'), false) live
                  from bank_payments where disbursement = d.reference) p
         where d.reference = any($1)",
    )
    .bind(references)
    .fetch_all(db)
    .await?)
}
