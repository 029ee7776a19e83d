//! What is frozen of an invoice.

use jiff::civil::Date;
use money::Currency;
use proto::disbursement::Company;
use rules::invoice::Charges;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};
use uuid::Uuid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Invoice,
    CreditNote,
}

/// A row of `invoices`, where its columns are explained.
#[derive(Debug, Clone)]
pub struct Frozen {
    pub id: Uuid,
    pub sequence: i64,
    pub number: String,
    pub kind: Kind,
    pub period_id: i32,
    pub month: Date,
    pub merchant_id: i32,
    pub revision: i32,
    pub reason: Option<String>,
    pub issued_on: Date,
    pub issued_by: String,
    pub due_on: Option<Date>,
    pub currency: Currency,
    pub seller: Company,
    pub buyer: Buyer,
    pub charges: Vec<Charges>,
    pub taken: i64,
    pub paid_before: i64,
    pub late_vat: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Buyer {
    pub legal_name: String,
    pub street: String,
    pub postcode: Option<String>,
    pub city: String,
    pub country: String,
    pub vat_id: Option<String>,
    pub registration_number: Option<String>,
}

impl Frozen {
    pub fn net(&self) -> i64 {
        self.charges.iter().map(Charges::net).sum()
    }

    pub fn vat(&self) -> i64 {
        self.charges.iter().map(|charges| charges.vat).sum()
    }

    pub fn due(&self) -> i64 {
        self.net() + self.vat() - self.taken
    }
}
