//! The SQL that changes payments, and the statuses of disbursements that follow from them.

use jiff::civil::Date;
use money::Currency;
use platform::{Error, Result, copy::column, db::Sql};
use rules::{
    matching::Share,
    payment_state::{Method, PaymentStatus},
};
use sqlx::{FromRow, PgConnection, Row, postgres::PgRow};
use uuid::Uuid;

use super::{Attempt, Ending, NewPayment, Via};
use crate::database::Columns;

impl FromRow<'_, PgRow> for Attempt {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        Ok(Self {
            share: Share {
                reference: row.try_get("disbursement")?,
                attempt: row.try_get("attempt")?,
                amount: row.try_get("amount")?,
            },
            end_to_end_id: row.try_get("payment")?,
            method: row.word("method")?,
            account: row.try_get("account")?,
            merchant_id: row.try_get("merchant_id")?,
            currency: row.try_get::<Sql<Currency>, _>("currency")?.0,
            on: row.date("day")?,
            return_reason: row.try_get("return_reason")?,
        })
    }
}

/// On the bank's word, a cancelled payment with the same id is paid after all.
pub async fn insert(db: &mut PgConnection, via: Via, payments: &[NewPayment]) -> Result<()> {
    let (file_id, external_id, method, status) = match via {
        Via::File(id) => (Some(id), None, Method::Bank, PaymentStatus::Sent),
        Via::External(id, method) => (None, Some(id), method, PaymentStatus::Paid),
        Via::BanksWord => (None, None, Method::Bank, PaymentStatus::Paid),
    };
    let stored = sqlx::query(
        "insert into bank_payments as p (end_to_end_id, account, creditor_account, amount, paid_on,
             merchant_id, currency, file_id, external_id, method, status, executed)
         select new.id, new.account, new.creditor, new.amount, case when $10 = 'paid' then day end,
                d.merchant_id, d.currency, $7, $8, $9, $10, $11
         from unnest($1, $2, $3, $4, $5, $6) with ordinality
                  new (id, account, creditor, amount, day, reference, position)
         join disbursements d on d.reference = new.reference and d.reference = any($6)
         order by position
         on conflict (end_to_end_id) do update
         set status = 'paid', paid_on = excluded.paid_on, executed = true
         where excluded.executed and p.status = 'cancelled'",
    )
    .bind(column(payments, |one| one.end_to_end_id.as_str()))
    .bind(column(payments, |one| one.account.as_deref()))
    .bind(column(payments, |one| one.creditor_account.as_deref()))
    .bind(column(payments, |one| one.shares.iter().map(|share| share.amount).sum::<i64>()))
    .bind(column(payments, |one| Sql(one.on)))
    .bind(column(payments, |one| one.shares.first().map(|share| share.reference.as_str())))
    .bind(file_id)
    .bind(external_id)
    .bind(<&str>::from(method))
    .bind(<&str>::from(status))
    .bind(via == Via::BanksWord)
    .execute(db)
    .await?;
    if stored.rows_affected() != payments.len() as u64 {
        return Err(Error::internal("a new payment has the end-to-end id of another"));
    }
    Ok(())
}

pub async fn insert_attempts(
    db: &mut PgConnection,
    payments: &[NewPayment],
) -> Result<Vec<Attempt>> {
    let shares: Vec<(&NewPayment, &Share)> =
        payments.iter().flat_map(|one| one.shares.iter().map(move |share| (one, share))).collect();
    Ok(sqlx::query_as(
        "with a as (
             insert into payment_attempts (disbursement, attempt, amount, payment, sent_on)
             select unnest($1), unnest($2), unnest($3), unnest($4), unnest($5)
             returning disbursement, attempt, amount, payment, sent_on
         )
         select a.disbursement, a.attempt, a.amount, a.payment, a.sent_on as day, p.method,
                p.account, p.merchant_id, p.currency, p.return_reason
         from a join bank_payments p on p.end_to_end_id = a.payment and p.end_to_end_id = any($4)",
    )
    .bind(column(&shares, |(_, share)| share.reference.as_str()))
    .bind(column(&shares, |(_, share)| share.attempt))
    .bind(column(&shares, |(_, share)| share.amount))
    .bind(column(&shares, |(payment, _)| payment.end_to_end_id.as_str()))
    .bind(column(&shares, |(payment, _)| Sql(payment.on)))
    .fetch_all(db)
    .await?)
}

/// Ends those of the payments that are live, and gives their attempts.
pub async fn end(db: &mut PgConnection, endings: &[Ending]) -> Result<Vec<Attempt>> {
    Ok(sqlx::query_as(
        "with p as (
             update bank_payments p
             set status = case when e.reason is null then 'cancelled' else 'returned' end,
                 return_reason = e.reason, rejected = e.rejected,
                 paid_on = case when executed then paid_on end
             from unnest($1, $2, $3, $4) e (id, day, reason, rejected)
             where p.end_to_end_id = e.id and p.end_to_end_id = any($1)
               and p.status in ('sent', 'paid')
             returning end_to_end_id, method, account, merchant_id, currency, return_reason, e.day
         )
         update payment_attempts a set ended_on = p.day
         from p where a.payment = p.end_to_end_id and a.payment = any($1) and a.ended_on is null
         returning a.disbursement, a.attempt, a.amount, a.payment, p.day, p.method, p.merchant_id,
                   p.account, p.currency, p.return_reason",
    )
    .bind(column(endings, |one| one.end_to_end_id.as_str()))
    .bind(column(endings, |one| Sql(one.on)))
    .bind(column(endings, |one| one.return_reason.as_deref()))
    .bind(column(endings, |one| one.rejected))
    .fetch_all(db)
    .await?)
}

/// The constraint `sent_once` refuses live attempts of more than a disbursement's amount.
/// Gives those that have become `paid`.
pub async fn update_disbursements(
    db: &mut PgConnection,
    references: &[&str],
    came_back: bool,
) -> Result<Vec<String>> {
    // A subquery in `returning` sees the rows as they were before the statement.
    let updated: Vec<(String, bool)> = sqlx::query_as(
        "update disbursements d
         set (sent, latest_payment, status) = (
             select sent, latest, case when sent < d.amount and ($2 or d.status = 'returned')
                                           then 'returned'
                                       when sent < d.amount then 'pending'
                                       when is_on_its_way then 'sent'
                                       else 'paid' end
             from (select coalesce(sum(amount) filter (where ended_on is null), 0) sent,
                          (array_agg(payment order by attempt desc))[1] latest,
                          bool_or((select status = 'sent' from bank_payments
                                   where end_to_end_id = a.payment)) is_on_its_way
                   from payment_attempts a where a.disbursement = d.reference) tries)
         where d.reference = any($1)
         returning d.reference, d.status = 'paid' and (
             select was.status <> 'paid' from disbursements was where was.reference = d.reference)",
    )
    .bind(references)
    .bind(came_back)
    .fetch_all(db)
    .await?;
    Ok(updated.into_iter().filter_map(|(reference, is_new)| is_new.then_some(reference)).collect())
}

pub async fn disbursements_of(db: &mut PgConnection, ids: &[String]) -> Result<Vec<String>> {
    let query = "select disbursement from payment_attempts where payment = any($1)";
    Ok(sqlx::query_scalar(query).bind(ids).fetch_all(db).await?)
}

pub async fn hold_merchants(db: &mut PgConnection, returned: &[Attempt]) -> Result<()> {
    sqlx::query(
        "update merchants m
         set return_hold = concat_ws(': ', 'Payment ' || payment || ' was returned',
                                     nullif(reason, ''))
         from unnest($1, $2, $3) returned (merchant_id, payment, reason)
         where m.id = returned.merchant_id and m.return_hold is null",
    )
    .bind(column(returned, |one| one.merchant_id))
    .bind(column(returned, |one| one.end_to_end_id.as_str()))
    .bind(column(returned, |one| one.return_reason.as_deref()))
    .execute(db)
    .await?;
    Ok(())
}

/// Marks a file's live payments paid on that day, or else sent. Gives those that changed.
pub async fn set_paid(
    db: &mut PgConnection,
    file_id: Uuid,
    on: Option<Date>,
) -> Result<Vec<String>> {
    Ok(sqlx::query_scalar(
        "update bank_payments
         set status = case when $2 is null then 'sent' else 'paid' end, paid_on = $2
         where file_id = $1 and status = case when $2 is null then 'paid' else 'sent' end
         returning end_to_end_id",
    )
    .bind(file_id)
    .bind(on.map(Sql))
    .fetch_all(db)
    .await?)
}

/// Each is a payment that the bank has made, and the day. One that came back stays returned.
pub async fn set_executed(db: &mut PgConnection, executed: &[(&str, Date)]) -> Result<()> {
    sqlx::query(
        "update bank_payments p
         set executed = true, paid_on = e.day,
             status = case when status = 'sent' then 'paid' else status end
         from unnest($1, $2) e (id, day)
         where p.end_to_end_id = e.id and p.end_to_end_id = any($1)",
    )
    .bind(column(executed, |&(id, _)| id))
    .bind(column(executed, |&(_, day)| Sql(day)))
    .execute(db)
    .await?;
    Ok(())
}

/// The payments of a file or of an external payment, and what the bank has said of them.
#[derive(FromRow)]
pub struct Group {
    pub live: Vec<String>,
    pub has_debit: bool,
    pub has_return: bool,
}

pub async fn group(db: &mut PgConnection, id: Uuid) -> Result<Group> {
    Ok(sqlx::query_as(
        "select coalesce(array_agg(end_to_end_id) filter (where status in ('sent', 'paid')), '{}')
                    live,
                coalesce(bool_or(executed), false) has_debit,
                coalesce(bool_or(status = 'returned' or credit_entry is not null), false) has_return
         from bank_payments where file_id = $1 or external_id = $1",
    )
    .bind(id)
    .fetch_one(db)
    .await?)
}

/// What decides whether a payment can have come back.
pub struct Standing {
    pub status: PaymentStatus,
    pub file_id: Option<Uuid>,
    pub executed: bool,
}

/// None where the disbursement never went to a bank under that id.
pub async fn standing(
    db: &mut PgConnection,
    id: &str,
    disbursement: &str,
) -> Result<Option<Standing>> {
    let query = sqlx::query(
        "select status, file_id, executed from bank_payments
         where end_to_end_id = $1 and method = 'bank'
           and exists (select from payment_attempts where payment = $1 and disbursement = $2)",
    );
    let read = |row: PgRow| {
        Ok(Standing {
            status: row.word("status")?,
            file_id: row.try_get("file_id")?,
            executed: row.try_get("executed")?,
        })
    };
    Ok(query.bind(id).bind(disbursement).try_map(read).fetch_optional(db).await?)
}

/// The live attempts of these disbursements.
pub async fn live_attempts(db: &mut PgConnection, references: &[&str]) -> Result<Vec<Attempt>> {
    Ok(sqlx::query_as(
        "select a.disbursement, a.attempt, a.amount, a.payment, a.sent_on as day, p.method,
                p.account, p.merchant_id, p.currency, p.return_reason
         from payment_attempts a join bank_payments p on p.end_to_end_id = a.payment
         where a.disbursement = any($1) and a.ended_on is null",
    )
    .bind(references)
    .fetch_all(db)
    .await?)
}

/// A disbursement that is not wholly sent.
#[derive(FromRow)]
pub struct Unsent {
    pub reference: String,
    pub date: Sql<Date>,
    pub merchant_id: i32,
    pub merchant_reference: String,
    pub currency: Sql<Currency>,
    pub unsent: i64,
    pub attempts: i32,
}

pub async fn unsent(db: &mut PgConnection, references: &[&str]) -> Result<Vec<Unsent>> {
    Ok(sqlx::query_as(
        "select reference, date, merchant_id, currency, unsent,
                (select reference from merchants where id = d.merchant_id) merchant_reference,
                (select coalesce(max(attempt), 0) from payment_attempts
                 where disbursement = d.reference) attempts
         from disbursements d where reference = any($1) and unsent > 0 order by reference",
    )
    .bind(references)
    .fetch_all(db)
    .await?)
}
