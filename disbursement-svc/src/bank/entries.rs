//! Entries: the bookings on an account, as people see them.

pub mod arrival;
pub mod proposal;
pub mod store;
pub mod unmatched;

use bank_formats::amounts_like;
use jiff::{Timestamp, civil::Date};
use platform::{audit, db::Sql};
use proto::disbursement::{BankEntry, BankExplanation, BankSuggestion};
use serde_json::{Value, json};
use sqlx::types::Json;
use uuid::Uuid;

use super::Rejection;

pub const WHAT: &str = "bank entry";
pub const STATUSES: [&str; 4] = ["unmatched", "matched", "explained", "held"];

#[derive(sqlx::FromRow)]
pub struct Entry {
    pub id: Uuid,
    pub sequence: i64,
    pub status: String,
    pub currency: String,
    pub is_foreign: bool,
    pub open_amount: i64,
    account: String,
    booked_on: Sql<Date>,
    amount: i64,
    counterparty: String,
    text: String,
    bank_reference: String,
    payments: Vec<String>,
    payment_count: i64,
    /// From what it names.
    suggestions: Option<Json<Vec<BankSuggestion>>>,
    /// Payments and files with its amount that have no such entry yet.
    like_payments: Vec<String>,
    like_files: Vec<Uuid>,
    // Its explanation, if it has one.
    kind: Option<String>,
    fee: Option<i64>,
    merchant_reference: Option<String>,
    adjustment_id: Option<String>,
    invoice: Option<String>,
    note: Option<String>,
    explained_by: Option<String>,
    explained_at: Option<Sql<Timestamp>>,
}

impl Entry {
    pub fn check_open(&self) -> Result<(), Rejection> {
        if self.status != "unmatched" {
            return Err(Rejection::EntryNotOpen(self.id, self.status.clone()));
        }
        Ok(())
    }

    /// What the audit log is told of a person's change to the entry, which was `before`.
    pub fn audit_entry(&self, action: &str, before: &Self) -> audit::Entry {
        let entry = audit::Entry::new(action, self.id);
        entry.before(&before.audited_values()).after(&self.audited_values())
    }

    fn audited_values(&self) -> Value {
        let like = amounts_like(&self.currency);
        json!({
            "status": self.status,
            "open_amount": like.format(self.open_amount),
            "payments": self.payments,
            "kind": self.kind,
            "fee": self.fee.map(|fee| like.format(fee)),
            "adjustment_id": self.adjustment_id,
            "invoice": self.invoice,
            "note": self.note,
        })
    }

    fn all_suggestions(&self) -> Vec<BankSuggestion> {
        let mut all = self.suggestions.clone().unwrap_or_default().0;
        let by_amount = BankSuggestion {
            amount: amounts_like(&self.currency).format(self.open_amount.abs()),
            reason: "it has the same amount".to_owned(),
            ..BankSuggestion::default()
        };
        for id in &self.like_payments {
            if !all.iter().any(|named| named.end_to_end_id() == id) {
                all.push(BankSuggestion { end_to_end_id: Some(id.clone()), ..by_amount.clone() });
            }
        }
        for id in &self.like_files {
            all.push(BankSuggestion { bank_file_id: Some(id.to_string()), ..by_amount.clone() });
        }
        all
    }
}

impl From<Entry> for BankEntry {
    fn from(entry: Entry) -> Self {
        let (like, suggestions) = (amounts_like(&entry.currency), entry.all_suggestions());
        let explanation = entry.kind.map(|kind| BankExplanation {
            kind,
            fee: entry.fee.filter(|&fee| fee > 0).map(|fee| like.format(fee)),
            merchant_reference: entry.merchant_reference,
            adjustment_id: entry.adjustment_id,
            invoice: entry.invoice,
            note: entry.note.unwrap_or_default(),
            explained_by: entry.explained_by.unwrap_or_default(),
            explained_at: entry.explained_at.map(|at| at.to_string()).unwrap_or_default(),
        });
        Self {
            id: entry.id.to_string(),
            status: entry.status,
            account: entry.account,
            booked_on: entry.booked_on.to_string(),
            amount: like.format(entry.amount),
            currency: entry.currency,
            open_amount: like.format(entry.open_amount),
            counterparty: entry.counterparty,
            text: entry.text,
            bank_reference: entry.bank_reference,
            payments: entry.payments,
            payment_count: entry.payment_count.unsigned_abs(),
            suggestions,
            explanation,
        }
    }
}
