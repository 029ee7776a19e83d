//! Paying disbursements, and what the bank says back. When in doubt whether money has left, it is
//! not sent again until a person has decided.

// What goes to the bank.
mod accounts;
mod create;
mod download;
mod external;
mod file;
pub(crate) mod file_approval;
mod payment;
pub mod selection;
mod settle;
mod warnings;

// What comes from it.
mod alerts;
mod entries;
mod explanations;
mod intake;
pub mod invoice_payments;
mod matching;
mod reconciliation;
mod saved_rules;
pub mod statements;

// After a restore.
pub mod recover;
pub mod restore;

mod change;
mod grpc;
mod rejection;

use platform::{Result, approvals::Approvals, events::Events};
use sqlx::{PgPool, Postgres, pool::PoolConnection};

use self::{change::Change, rejection::Rejection};
use crate::journal::Journal;

/// What every step of a payment needs. Cheap to clone.
#[derive(Clone)]
pub struct Bank {
    pub pool: PgPool,
    pub events: Events,
    pub journal: Journal,
    pub approvals: Approvals,
}

impl Bank {
    async fn connection(&self) -> Result<PoolConnection<Postgres>> {
        Ok(self.pool.acquire().await?)
    }
}

/// How many payments or entries one SQL statement is given.
const BATCH: usize = 5000;
const MAX_NOTE_CHARS: usize = 500;
