//! Payments: the two steps of each, out and back, and their postings.

use money::Currency;
use platform::Result;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::outbox::{self, Legs, Posting};

/// Starts the ledger's message for a payment whose file was cancelled.
pub const CANCELLED: &str = "Cancelled";

/// One try at paying a disbursement.
#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Payment {
    pub disbursement: String,
    /// Counts from 1.
    pub attempt: i32,
    pub merchant_id: i32,
    pub amount: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Out,
    /// A return and a cancellation share this step's key, so the ledger too credits only once.
    Back,
}

impl Step {
    pub fn key_prefix(self) -> &'static str {
        match self {
            Self::Out => "bank-out:",
            Self::Back => "bank-back:",
        }
    }
}

impl Payment {
    pub fn end_to_end_id(&self) -> String {
        format!("{}-{}", self.disbursement, self.attempt)
    }

    /// `what` starts the message that the ledger shows.
    pub fn posting(&self, step: Step, what: &str) -> Posting {
        let id = self.end_to_end_id();
        let bank = if step == Step::Out { self.amount } else { -self.amount };
        Posting {
            key: format!("{}{id}", step.key_prefix()),
            merchant_id: self.merchant_id,
            currency: Currency::EUR,
            message: format!("{what} payment {id}"),
            legs: Legs { merchant: -bank, bank, ..Legs::default() },
        }
    }
}

/// Puts payments in a file. The index `one_live_payment` refuses one that is in another.
pub async fn send(db: &mut PgConnection, file_id: Uuid, payments: &[Payment]) -> Result<()> {
    sqlx::query(
        "with sent as (
             insert into bank_payments (end_to_end_id, disbursement, attempt, amount, file_id)
             select *, $5 from unnest($1::text[], $2::text[], $3::int4[], $4::int8[])
             returning end_to_end_id, disbursement
         )
         update disbursements d set status = 'sent', end_to_end_id = sent.end_to_end_id
         from sent where d.reference = sent.disbursement",
    )
    .bind(payments.iter().map(Payment::end_to_end_id).collect::<Vec<_>>())
    .bind(payments.iter().map(|payment| payment.disbursement.as_str()).collect::<Vec<_>>())
    .bind(payments.iter().map(|payment| payment.attempt).collect::<Vec<_>>())
    .bind(payments.iter().map(|payment| payment.amount).collect::<Vec<_>>())
    .bind(file_id)
    .execute(&mut *db)
    .await?;
    outbox::enqueue(db, payments.iter().map(|payment| payment.posting(Step::Out, "Bank"))).await
}

/// Credits those of the payments that are live, and makes their disbursements pending.
pub async fn cancel(db: &mut PgConnection, ids: &[String]) -> Result<()> {
    let ended = end(db, ids, "cancelled", None, "pending").await?;
    outbox::enqueue(db, ended.iter().map(|payment| payment.posting(Step::Back, CANCELLED))).await
}

/// Credits those of the payments that are live, and puts their merchants on hold.
pub async fn take_back(db: &mut PgConnection, ids: &[String], reason: &str) -> Result<()> {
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
    .execute(&mut *db)
    .await?;
    let ended = end(db, ids, "returned", Some(reason), "returned").await?;
    outbox::enqueue(db, ended.iter().map(|payment| payment.posting(Step::Back, "Returned"))).await
}

async fn end(
    db: &mut PgConnection,
    ids: &[String],
    state: &str,
    return_reason: Option<&str>,
    disbursement_status: &str,
) -> Result<Vec<Payment>> {
    Ok(sqlx::query_as(
        "with ended as (
             update bank_payments set state = $2, return_reason = $3, ended_at = now()
             where end_to_end_id = any($1) and state = 'live'
             returning disbursement, attempt, amount
         )
         update disbursements d set status = $4 from ended where d.reference = ended.disbursement
         returning ended.*, d.merchant_id",
    )
    .bind(ids)
    .bind(state)
    .bind(return_reason)
    .bind(disbursement_status)
    .fetch_all(db)
    .await?)
}
