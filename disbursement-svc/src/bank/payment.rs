//! Payments: the two steps of each, out and back, and their postings.

pub mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, identity::Caller, input};
use rules::{
    payment_state::Ending,
    posting::{Account, Legs, MERCHANT, Posting, PostingKind},
};
use sqlx::PgConnection;
use uuid::Uuid;

use crate::journal;

pub const OUT_KEY: &str = "bank-out:";
/// A return and a cancellation share this key, so the ledger too credits only once.
pub const BACK_KEY: &str = "bank-back:";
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
    Back(Ending),
}

/// Who took a step, and the day that it counts for in the books.
#[derive(Debug, Clone, Copy)]
pub struct Cause<'a> {
    pub actor: &'a str,
    pub date: Date,
}

impl<'a> Cause<'a> {
    pub fn today(caller: &'a Caller) -> Self {
        Self { actor: &caller.subject, date: input::today() }
    }
}

impl Payment {
    pub fn end_to_end_id(&self) -> String {
        format!("{}-{}", self.disbursement, self.attempt)
    }

    pub fn posting(&self, step: Step, cause: Cause) -> Posting {
        let (key, kind, title) = match step {
            Step::Out => (OUT_KEY, PostingKind::PaymentSent, "Bank"),
            Step::Back(Ending::Returned) => (BACK_KEY, PostingKind::PaymentReturned, "Returned"),
            Step::Back(Ending::Cancelled) => (BACK_KEY, PostingKind::PaymentCancelled, CANCELLED),
        };
        let to_bank = if step == Step::Out { self.amount } else { -self.amount };
        let mut legs = Legs::default();
        legs.transfer(MERCHANT, (Account::Bank, ""), to_bank);
        let id = self.end_to_end_id();
        Posting {
            key: format!("{key}{id}"),
            kind,
            effective_date: cause.date,
            actor: cause.actor.to_owned(),
            message: format!("{title} payment {id}"),
            merchant_id: Some(self.merchant_id),
            currency: Currency::EUR,
            legs: legs.finish(),
        }
    }
}

/// Puts payments in a file.
pub async fn send(
    db: &mut PgConnection,
    file_id: Uuid,
    payments: &[Payment],
    cause: Cause<'_>,
) -> Result<()> {
    store::insert(db, file_id, payments).await?;
    post(db, payments, Step::Out, cause).await
}

/// Credits those of the payments that are live, and makes their disbursements pending.
pub async fn cancel(db: &mut PgConnection, ids: &[String], cause: Cause<'_>) -> Result<()> {
    let ended = store::end(db, ids, Ending::Cancelled, None).await?;
    post(db, &ended, Step::Back(Ending::Cancelled), cause).await
}

/// Credits those of the payments that are live, and puts their merchants on hold.
pub async fn take_back(
    db: &mut PgConnection,
    ids: &[String],
    reason: &str,
    cause: Cause<'_>,
) -> Result<()> {
    store::hold_merchants(db, ids, reason).await?;
    let ended = store::end(db, ids, Ending::Returned, Some(reason)).await?;
    post(db, &ended, Step::Back(Ending::Returned), cause).await
}

async fn post(
    db: &mut PgConnection,
    payments: &[Payment],
    step: Step,
    cause: Cause<'_>,
) -> Result<()> {
    journal::enqueue(db, payments.iter().map(|payment| payment.posting(step, cause)).collect())
        .await
}
