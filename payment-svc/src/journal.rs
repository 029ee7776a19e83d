//! The ledger as an accountant reads it: by the day that each transaction counts for. What adds to a
//! balance is a credit.

pub mod approval;
pub mod codes;
pub mod entry;
pub mod store;
pub mod whole;

use jiff::{Timestamp, civil::Date};
use money::Currency;
use platform::db::Sql;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::account::AccountId;

/// An account's balance at the end of a day. Sums of legs are decimals, since they may pass `i64`.
#[derive(Debug, sqlx::FromRow)]
pub struct DatedBalance {
    pub account: String,
    pub currency: Sql<Currency>,
    pub balance: Decimal,
}

/// One leg of a transaction or, in a summary, a day's legs on one account.
#[derive(Debug, sqlx::FromRow)]
pub struct Line {
    pub date: Sql<Date>,
    pub booked_at: Option<Sql<Timestamp>>,
    pub transaction_id: Option<Uuid>,
    pub kind: String,
    pub currency: Sql<Currency>,
    #[sqlx(try_from = "String")]
    pub account: AccountId,
    pub category: String,
    pub debit: Decimal,
    pub credit: Decimal,
    pub message: String,
    pub actor: String,
}

/// Where a line stands in the journal. The default is before every line.
#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Position {
    date: Date,
    booked_at: Timestamp,
    transaction_id: Uuid,
    currency: String,
    account: String,
    category: String,
}

impl Line {
    pub fn position(&self) -> Position {
        Position {
            date: *self.date,
            booked_at: self.booked_at.map(|at| at.0).unwrap_or_default(),
            transaction_id: self.transaction_id.unwrap_or_default(),
            currency: self.currency.to_string(),
            account: self.account.as_str().to_owned(),
            category: self.category.clone(),
        }
    }
}
