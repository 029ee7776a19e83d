//! The SQL that loads what the bank names.

use std::collections::BTreeMap;

use futures::TryStreamExt;
use jiff::civil::Date;
use platform::{Result, copy::column, db::Sql};
use rules::matching::{Payment, Payout};
use sqlx::{PgConnection, Row, postgres::PgRow};

use crate::database::Columns;

/// Those of the message ids that a file here has.
pub async fn known_files(db: &mut PgConnection, message_ids: Vec<&str>) -> Result<Vec<String>> {
    let query = sqlx::query_scalar("select message_id from bank_files where message_id = any($1)");
    Ok(query.bind(message_ids).fetch_all(db).await?)
}

pub async fn payments_of_files(
    db: &mut PgConnection,
    message_ids: &[String],
) -> Result<Vec<String>> {
    let query = sqlx::query_scalar(
        "select end_to_end_id from bank_payments
         where file_id = any(array(select id from bank_files where message_id = any($1)))",
    );
    Ok(query.bind(message_ids).fetch_all(db).await?)
}

pub async fn payments_of_disbursements(
    db: &mut PgConnection,
    references: &[String],
) -> Result<Vec<String>> {
    let query =
        sqlx::query_scalar("select payment from payment_attempts where disbursement = any($1)");
    Ok(query.bind(references).fetch_all(db).await?)
}

/// Those that went to a bank, by their sequence.
pub async fn payments(db: &mut PgConnection, ids: &[String]) -> Result<BTreeMap<i64, Payment>> {
    let read = |row: PgRow| {
        let references: Vec<String> = row.try_get("disbursements")?;
        let amounts: Vec<i64> = row.try_get("amounts")?;
        let payment = Payment {
            id: row.try_get("end_to_end_id")?,
            file: row.try_get("message_id")?,
            account: row.try_get("account")?,
            currency: row.try_get("currency")?,
            amount: row.try_get("amount")?,
            status: row.word("status")?,
            payouts: references.into_iter().zip(amounts).collect(),
            has_left: row.try_get("has_left")?,
            rejected: row.try_get("rejected")?,
            executed: row.try_get("executed")?,
            debit: row.try_get("debit_entry")?,
            credit: row.try_get("credit_entry")?,
        };
        Ok((row.try_get::<i64, _>("sequence")?, payment))
    };
    Ok(sqlx::query(
        "select p.sequence, p.end_to_end_id, f.message_id, p.account, p.currency, p.amount,
                p.status, p.rejected, p.executed, p.debit_entry::text, p.credit_entry::text,
                f.id is null or f.downloaded_at is not null or p.executed has_left,
                shares.disbursements, shares.amounts
         from bank_payments p
         left join bank_files f on f.id = p.file_id,
         lateral (select array_agg(disbursement) disbursements, array_agg(amount) amounts
                  from (select distinct disbursement, amount from payment_attempts
                        where payment = p.end_to_end_id order by 1) each_once) shares
         where p.end_to_end_id = any($1) and p.method = 'bank'",
    )
    .bind(ids)
    .try_map(read)
    .fetch(db)
    .try_collect()
    .await?)
}

/// Each span is a first and a last reference.
pub async fn references_between(
    db: &mut PgConnection,
    spans: &[(String, String)],
) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select reference from unnest($1, $2) span (first, last)
         join disbursements on reference between span.first and span.last",
    )
    .bind(column(spans, |(first, _)| first.as_str()))
    .bind(column(spans, |(_, last)| last.as_str()))
    .fetch_all(db)
    .await?)
}

/// What a lost file of these days may have paid: the disbursements that no known file has.
pub async fn references_in_no_file(
    db: &mut PgConnection,
    (first, last): (Date, Date),
) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "select reference from disbursements d
         where date between $1 and $2 and amount > 0
           and (unsent > 0 or not exists (
               select from bank_payments p join bank_files f on f.id = p.file_id
               where p.end_to_end_id = d.latest_payment and f.message_id is not null))",
    )
    .bind(Sql(first))
    .bind(Sql(last))
    .fetch_all(db)
    .await?)
}

pub async fn payouts(db: &mut PgConnection, references: Vec<String>) -> Result<Vec<Payout>> {
    let read = |row: PgRow| {
        Ok(Payout {
            reference: row.try_get("reference")?,
            date: row.date("date")?,
            currency: row.try_get("currency")?,
            unsent: row.try_get("unsent")?,
            attempts: row.try_get("attempts")?,
            is_payable: row.try_get("is_payable")?,
        })
    };
    Ok(sqlx::query(
        "select reference, date, currency, unsent,
                (select coalesce(max(attempt), 0) from payment_attempts
                 where disbursement = d.reference) attempts,
                d.merchant_id not in (select merchant_id from held_merchants)
                and (select num_nonnulls(iban, account_number) > 0 from merchants
                     where id = d.merchant_id) is_payable
         from disbursements d where reference = any($1)",
    )
    .bind(references)
    .try_map(read)
    .fetch_all(db)
    .await?)
}
