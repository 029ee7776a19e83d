//! Payments of invoices. A person's word is posted at once. The bank's entry for the same money
//! then takes its place, so that it counts once.

pub mod store;

use jiff::civil::Date;
use money::Currency;
use platform::{Result, audit, db::Sql, error::Refusal, identity::Caller};
use rules::{
    calendar,
    posting::{Account, Legs, Posting, PostingKind},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::types::Json;
use uuid::Uuid;

use super::{Bank, Change};
use crate::journal;

/// An invoice, as a payment needs it.
#[derive(Debug, Clone, sqlx::FromRow)]
pub struct Payable {
    pub id: Uuid,
    pub sequence: i64,
    pub number: String,
    pub currency: Sql<Currency>,
    merchant_id: i32,
    merchant_code: String,
    month: Sql<Date>,
    /// False for one that is cancelled, or that cancels another.
    is_in_force: bool,
    outstanding: i64,
    /// The number of the month's latest payment.
    last_payment: i32,
    payments: Json<Vec<InForce>>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
struct InForce {
    number: i32,
    amount: i64,
    paid_on: Date,
    entry_id: Option<Uuid>,
}

/// A row of `invoice_payments`.
#[derive(Serialize)]
pub struct Payment {
    merchant_id: i32,
    month: Date,
    number: i32,
    invoice_id: Uuid,
    amount: i64,
    paid_on: Date,
    entry_id: Option<Uuid>,
    undoes: Option<i32>,
    posting_key: String,
    note: String,
}

/// A bank entry's explanation, or the undoing of one. It has a posting of its own.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub entry_id: Uuid,
    pub booked_on: Date,
    pub posting_key: &'a str,
}

impl Payable {
    /// What the bank has yet to show.
    pub fn unconfirmed(&self) -> i64 {
        self.outstanding + self.by(None).iter().map(|mark| mark.amount).sum::<i64>()
    }

    pub fn check_in_force(&self) -> Result<(), Refusal> {
        if self.is_in_force {
            return Ok(());
        }
        let detail = format!("{} is cancelled or cancels another, so it is not paid", self.number);
        Err(Refusal::conflict("invoice_cancelled", detail))
    }

    fn audit_entry(&self, action: &str, outstanding_before: i64) -> audit::Entry {
        let values = |minor: i64| json!({"outstanding": self.currency.format(minor)});
        let entry = audit::Entry::new(action, &self.number);
        entry.before(&values(outstanding_before)).after(&values(self.outstanding))
    }

    /// The payments in force that this entry made, or for None those that a person marked.
    fn by(&self, entry_id: Option<Uuid>) -> Vec<InForce> {
        self.payments.iter().filter(|payment| payment.entry_id == entry_id).copied().collect()
    }

    /// Counts a payment, and gives its row with the key of a posting of its own.
    fn pay(&mut self, amount: i64, paid_on: Date) -> Payment {
        self.last_payment += 1;
        self.outstanding -= amount;
        let (month, number) = (calendar::month_name(*self.month), self.last_payment);
        Payment {
            merchant_id: self.merchant_id,
            month: *self.month,
            number,
            invoice_id: self.id,
            amount,
            paid_on,
            entry_id: None,
            undoes: None,
            posting_key: format!("invoice-payment:{month}-{}-{number}", self.merchant_code),
            note: String::new(),
        }
    }

    fn take_back(&mut self, earlier: InForce, day: Date) -> Payment {
        self.payments.retain(|payment| payment.number != earlier.number);
        Payment { undoes: Some(earlier.number), ..self.pay(-earlier.amount, day) }
    }
}

/// Payments that are decided, and then written together.
#[derive(Default)]
pub struct Steps {
    payments: Vec<Payment>,
    /// For each payment that is posted by itself: where it is in `payments`, and its invoice's
    /// number and currency.
    to_post: Vec<(usize, String, Currency)>,
}

impl Steps {
    /// The entry takes the place of what a person marked.
    pub fn receive(&mut self, invoice: &mut Payable, amount: i64, evidence: Evidence<'_>) {
        for mark in invoice.by(None) {
            let undoing = invoice.take_back(mark, mark.paid_on.max(evidence.booked_on));
            self.post(invoice, undoing);
        }
        self.ride(invoice.pay(amount, evidence.booked_on), evidence);
    }

    pub fn unreceive(&mut self, invoice: &mut Payable, evidence: Evidence<'_>) {
        for received in invoice.by(Some(evidence.entry_id)) {
            self.ride(invoice.take_back(received, evidence.booked_on), evidence);
        }
    }

    /// The postings of their evidence must be queued already.
    pub async fn write(self, change: &mut Change<'_>) -> Result<()> {
        let actor = &change.caller.subject;
        let posting = |(index, number, currency): (usize, String, Currency)| {
            let payment = &self.payments[index];
            let (kind, title) = match payment.undoes {
                None => (PostingKind::InvoicePaid, "Marked paid"),
                Some(_) => (PostingKind::InvoiceUnpaid, "No longer marked paid"),
            };
            let mut legs = Legs::default();
            legs.transfer((Account::Bank, ""), (Account::Receivable, ""), payment.amount);
            Posting {
                key: payment.posting_key.clone(),
                kind,
                effective_date: payment.paid_on,
                actor: actor.clone(),
                message: format!("{title}: {number}"),
                merchant_id: Some(payment.merchant_id),
                currency,
                legs: legs.finish(),
            }
        };
        let postings: Vec<Posting> = self.to_post.into_iter().map(posting).collect();
        journal::enqueue(&mut change.db, postings).await?;
        store::insert(&mut change.db, &self.payments, actor).await
    }

    fn post(&mut self, invoice: &Payable, payment: Payment) {
        self.to_post.push((self.payments.len(), invoice.number.clone(), *invoice.currency));
        self.payments.push(payment);
    }

    fn ride(&mut self, payment: Payment, evidence: Evidence<'_>) {
        let posting_key = evidence.posting_key.to_owned();
        self.payments.push(Payment { entry_id: Some(evidence.entry_id), posting_key, ..payment });
    }
}

/// Marks all that is outstanding as paid. One that is paid stays as it is.
pub async fn mark_paid(
    bank: &Bank,
    caller: &Caller,
    id: Uuid,
    paid_on: Date,
    note: &str,
) -> Result<()> {
    let mut change = Change::begin(bank, caller).await?;
    if paid_on > change.today {
        let detail = format!("paid_on {paid_on} is in the future");
        return Err(Refusal::by_rule("future_date", detail).into());
    }
    let mut invoice = store::get(&mut change.db, id).await?;
    invoice.check_in_force()?;
    let amount = invoice.outstanding;
    if amount == 0 {
        return Ok(());
    }
    let payment = Payment { note: note.to_owned(), ..invoice.pay(amount, paid_on) };
    let mut steps = Steps::default();
    steps.post(&invoice, payment);
    steps.write(&mut change).await?;
    let currency = invoice.currency;
    let detail = format!("{} {currency} on {paid_on}. {note}", currency.format(amount));
    change.record(invoice.audit_entry("invoice.marked_paid", amount).detail(detail.trim_end()));
    change.commit().await
}

/// Takes back what a person marked. What the bank has shown stays.
pub async fn mark_unpaid(bank: &Bank, caller: &Caller, id: Uuid) -> Result<()> {
    let mut change = Change::begin(bank, caller).await?;
    let mut invoice = store::get(&mut change.db, id).await?;
    invoice.check_in_force()?;
    let marks = invoice.by(None);
    if marks.is_empty() {
        let entry = invoice.payments.iter().find_map(|payment| payment.entry_id);
        let Some(entry) = entry.filter(|_| invoice.outstanding == 0) else { return Ok(()) };
        let detail = format!("bank entry {entry} paid {}; undo its explanation", invoice.number);
        return Err(Refusal::conflict("paid_by_bank_entry", detail).into());
    }
    let (mut steps, outstanding_before) = (Steps::default(), invoice.outstanding);
    for mark in marks {
        let undoing = invoice.take_back(mark, mark.paid_on);
        steps.post(&invoice, undoing);
    }
    steps.write(&mut change).await?;
    change.record(invoice.audit_entry("invoice.marked_unpaid", outstanding_before));
    change.commit().await
}
