//! The SQL that shows entries.

use platform::{Result, page::Page};
use sqlx::{PgConnection, PgPool};
use uuid::Uuid;

use super::{Entry, WHAT};
use crate::bank::rejection::found;

/// A payment is suggested by its amount from a week before its file's date to a month after.
macro_rules! select_entries {
    ($rest:literal) => {
        concat!(
            "select e.id, e.sequence, e.status, e.account, e.currency, e.booked_on, e.amount,
                    e.open_amount, e.counterparty, e.text, e.bank_reference, e.suggestions,
                    (e.account, e.currency) not in (select account, currency from own_accounts)
                        is_foreign,
                    coalesce(matched.ids[:20], '{}') payments, matched.count payment_count,
                    array(select p.end_to_end_id
                          from bank_payments p left join bank_files f on f.id = p.file_id
                          where e.status = 'unmatched' and p.amount = abs(e.open_amount)
                            and p.method = 'bank' and p.status <> 'cancelled'
                            and (coalesce(p.account, e.account), p.currency) = (e.account, e.currency)
                            and case when e.amount < 0 then debit_entry else credit_entry end is null
                            and e.booked_on - coalesce(f.execution_date, p.paid_on) between -7 and 31
                          limit 5) like_payments,
                    array(select f.id from bank_files f
                          where e.status = 'unmatched' and f.total = -e.open_amount and f.count > 1
                            and f.status in ('sent', 'paid') and f.currency = e.currency
                            and f.message_id is not null
                            and e.booked_on - f.execution_date between -7 and 31
                            and not exists (select from bank_payments
                                            where file_id = f.id and debit_entry is not null)
                          limit 5) like_files,
                    x.kind, x.fee, x.invoice, x.note, x.explained_by, x.explained_at,
                    a.written_id adjustment_id,
                    (select reference from merchants where id = a.merchant_id) merchant_reference
             from bank_entries e
             left join bank_explanations x on x.entry_id = e.id and x.undone_at is null
             left join adjustments a on a.origin = 'entered' and a.key = x.adjustment_key,
             lateral (select array_agg(end_to_end_id order by sequence) ids, count(*)
                      from bank_payments where debit_entry = e.id or credit_entry = e.id) matched ",
            $rest
        )
    };
}

pub async fn get(db: &mut PgConnection, id: Uuid) -> Result<Entry> {
    let query = sqlx::query_as(select_entries!("where e.id = $1"));
    found(WHAT, id, query.bind(id).fetch_optional(db).await?)
}

pub async fn by_ids(db: &mut PgConnection, ids: &[Uuid]) -> Result<Vec<Entry>> {
    let query = sqlx::query_as(select_entries!("where e.id = any($1) order by e.sequence"));
    Ok(query.bind(ids).fetch_all(db).await?)
}

pub async fn unmatched_ids(db: &mut PgConnection) -> Result<Vec<Uuid>> {
    let query = "select id from bank_entries where status = 'unmatched' order by sequence";
    Ok(sqlx::query_scalar(query).fetch_all(db).await?)
}

pub async fn page(
    pool: &PgPool,
    status: Option<&str>,
    statement_id: Option<Uuid>,
    page: &Page<i64>,
) -> Result<Vec<Entry>> {
    Ok(sqlx::query_as(select_entries!(
        "where e.id = any(array(
             select id from bank_entries
             where sequence > $1 and ($3 is null or status = $3)
               and ($4 is null
                    or id in (select entry_id from statement_entries where statement_id = $4))
             order by sequence limit $2))
         order by e.sequence"
    ))
    .bind(page.after.unwrap_or(0))
    .bind(page.fetch())
    .bind(status)
    .bind(statement_id)
    .fetch_all(pool)
    .await?)
}

/// Lets those entries of a statement count that only statements in doubt had shown.
pub async fn release_held(db: &mut PgConnection, statement_id: Uuid) -> Result<()> {
    sqlx::query(
        "update bank_entries set status = case when amount = 0 then 'matched' else 'unmatched' end
         where status = 'held'
           and id in (select entry_id from statement_entries where statement_id = $1)",
    )
    .bind(statement_id)
    .execute(db)
    .await?;
    Ok(())
}

pub async fn count_unmatched_debits(db: &mut PgConnection) -> Result<u64> {
    let query =
        "select count(*) from bank_entries where status in ('unmatched', 'held') and amount < 0";
    Ok(sqlx::query_scalar::<_, i64>(query).fetch_one(db).await?.unsigned_abs())
}
