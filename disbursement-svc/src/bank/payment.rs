//! Payments: out and back, with a posting for each disbursement at each of those two steps.

pub mod shown;
pub mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, audit::Entry};
use proto::disbursement as wire;
use rules::{
    matching::{Share, names},
    payment_state::Method,
    posting::{Legs, MERCHANT, Posting, PostingKind},
};
use serde_json::json;
use uuid::Uuid;

use super::{BATCH, Change};
use crate::{journal, merchants, payouts::disbursements};

pub const OUT_KEY: &str = "bank-out:";
/// A return and a cancellation share this key, so the ledger too credits only once.
pub const BACK_KEY: &str = "bank-back:";
/// Starts the ledger's message for a payment whose file was cancelled.
pub const CANCELLED: &str = "Cancelled";
const PAID: &str = "disbursement.paid";

pub struct NewPayment {
    pub end_to_end_id: String,
    /// The account that it is paid from, where that is known.
    pub account: Option<String>,
    pub creditor_account: Option<String>,
    pub shares: Vec<Share>,
    /// The day that it counts for in the books.
    pub on: Date,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Via {
    File(Uuid),
    External(Uuid, Method),
    /// The bank says that it made a payment which is not live here.
    BanksWord,
}

/// The end of a live payment.
pub struct Ending {
    pub end_to_end_id: String,
    pub on: Date,
    /// None for one that is cancelled.
    pub return_reason: Option<String>,
    /// A status report told of it.
    pub rejected: bool,
}

impl Ending {
    pub fn cancelled(end_to_end_id: String, on: Date) -> Self {
        Self { end_to_end_id, on, return_reason: None, rejected: false }
    }

    pub fn returned(end_to_end_id: String, on: Date, reason: &str) -> Self {
        Self { return_reason: Some(reason.to_owned()), ..Self::cancelled(end_to_end_id, on) }
    }
}

/// One try at paying a disbursement, at one of its steps.
pub struct Attempt {
    pub share: Share,
    pub end_to_end_id: String,
    pub method: Method,
    /// The account that it is paid from, where that is known.
    pub account: Option<String>,
    pub merchant_id: i32,
    pub currency: Currency,
    pub on: Date,
    pub return_reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Out,
    Back,
}

impl Attempt {
    pub fn posting(&self, step: Step, actor: &str) -> Posting {
        let (key, kind, title) = match (step, &self.return_reason) {
            (Step::Out, _) if self.method == Method::Bank => {
                (OUT_KEY, PostingKind::PaymentSent, "Bank")
            }
            (Step::Out, _) => (OUT_KEY, PostingKind::PaymentSent, "External"),
            (Step::Back, Some(_)) => (BACK_KEY, PostingKind::PaymentReturned, "Returned"),
            (Step::Back, None) => (BACK_KEY, PostingKind::PaymentCancelled, CANCELLED),
        };
        let Share { reference, attempt, amount } = &self.share;
        let mut legs = Legs::default();
        let paid = if step == Step::Out { *amount } else { -amount };
        legs.transfer(MERCHANT, (self.method.other_side(), ""), paid);
        Posting {
            key: format!("{key}{}", names::single_id(reference, *attempt)),
            kind,
            effective_date: self.on,
            actor: actor.to_owned(),
            message: format!("{title} payment {}", self.end_to_end_id),
            merchant_id: Some(self.merchant_id),
            currency: self.currency,
            legs: legs.finish(),
        }
        .through_account(self.account.as_deref())
    }
}

pub async fn send(
    change: &mut Change<'_>,
    via: Via,
    payments: &[NewPayment],
) -> Result<Vec<Attempt>> {
    let mut attempts = Vec::new();
    for batch in payments.chunks(BATCH) {
        store::insert(&mut change.db, via, batch).await?;
        let new = store::insert_attempts(&mut change.db, batch).await?;
        follow(change, &new, Step::Out).await?;
        attempts.extend(new);
    }
    Ok(attempts)
}

/// Credits those of the payments that are live, and frees their disbursements.
pub async fn cancel(change: &mut Change<'_>, endings: &[Ending]) -> Result<Vec<Attempt>> {
    let mut attempts = Vec::new();
    for batch in endings.chunks(BATCH) {
        let ended = store::end(&mut change.db, batch).await?;
        follow(change, &ended, Step::Back).await?;
        attempts.extend(ended);
    }
    Ok(attempts)
}

/// Credits those of the payments that are live, and puts their merchants on hold.
pub async fn take_back(change: &mut Change<'_>, returns: &[Ending]) -> Result<()> {
    if returns.is_empty() {
        return Ok(());
    }
    // All at once, since one change may take back several batches, and runs lock in id order.
    merchants::store::lock_all(&mut change.db).await?;
    let ended = cancel(change, returns).await?;
    store::hold_merchants(&mut change.db, &ended).await?;
    for Attempt { share, end_to_end_id, return_reason, .. } in ended {
        let reason = return_reason.unwrap_or_default();
        let disbursement = disbursements::get(&mut *change.db, &share.reference).await?;
        let mut event = json!(wire::Disbursement::from(disbursement));
        event["reason"] = reason.as_str().into();
        let kind = "disbursement.returned";
        change.emit(kind, &event).await?;
        let values = json!({"status": "returned", "payment": end_to_end_id, "reason": reason});
        let detail = format!("payment {end_to_end_id}, reason: {reason}");
        change.record(Entry::new(kind, share.reference).detail(detail).after(&values));
    }
    Ok(())
}

/// Brings the disbursements and the ledger in line with a step.
async fn follow(change: &mut Change<'_>, attempts: &[Attempt], step: Step) -> Result<()> {
    let references: Vec<&str> = attempts.iter().map(|one| one.share.reference.as_str()).collect();
    let came_back = attempts.iter().any(|one| one.return_reason.is_some());
    let paid = store::update_disbursements(&mut change.db, &references, came_back).await?;
    // History that another system paid is no news.
    if attempts.iter().any(|one| one.method != Method::Processor) {
        disbursements::announce(&mut change.db, PAID, &paid).await?;
    }
    let postings = attempts.iter().map(|one| one.posting(step, &change.caller.subject)).collect();
    journal::enqueue(&mut change.db, postings).await
}

/// Call it once the status of these payments has gone from `sent` to `paid`, or back.
pub async fn follow_statuses(change: &mut Change<'_>, end_to_end_ids: &[String]) -> Result<()> {
    for batch in end_to_end_ids.chunks(BATCH) {
        let references = store::disbursements_of(&mut change.db, batch).await?;
        let references: Vec<&str> = references.iter().map(String::as_str).collect();
        let paid = store::update_disbursements(&mut change.db, &references, false).await?;
        disbursements::announce(&mut change.db, PAID, &paid).await?;
    }
    Ok(())
}
