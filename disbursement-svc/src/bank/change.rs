//! One transaction on files, payments or statements.

use jiff::civil::Date;
use platform::{
    Result,
    approvals::{Approvals, Gate, Proposal},
    audit::{self, Entry},
    identity::Caller,
    input,
};
use proto::disbursement::BankAlert;
use serde::Serialize;
use sqlx::PgTransaction;

use super::Bank;
use crate::{
    database,
    locks::{self, Lock},
};

/// Changes take turns, and nothing else moves a disbursement out of `pending`, `sent` or `paid`.
/// So what one reads of those holds until it ends. Dropping it undoes it.
pub struct Change<'a> {
    pub db: PgTransaction<'static>,
    pub caller: &'a Caller,
    pub today: Date,
    /// The alerts that this change has raised.
    pub raised: Vec<BankAlert>,
    bank: &'a Bank,
    /// They are written together, just before the commit.
    audited: Vec<Entry>,
}

impl<'a> Change<'a> {
    pub async fn begin(bank: &'a Bank, caller: &'a Caller) -> Result<Self> {
        let mut db = database::begin_by_index(&bank.pool).await?;
        locks::exclusive(&mut db, Lock::Bank).await?;
        Ok(Self {
            db,
            caller,
            today: input::today(),
            raised: Vec::new(),
            bank,
            audited: Vec::new(),
        })
    }

    pub fn audit(&mut self, action: &'static str, subject: impl ToString, detail: String) {
        self.record(Entry::new(action, subject).detail(detail));
    }

    pub fn record(&mut self, entry: Entry) {
        self.audited.push(entry);
    }

    pub async fn emit(&mut self, kind: &str, data: &(impl Serialize + Sync)) -> Result<()> {
        self.bank.events.emit(&mut self.db, kind, data).await
    }

    pub fn approvals(&self) -> &'a Approvals {
        &self.bank.approvals
    }

    pub async fn commit(mut self) -> Result<()> {
        self.write_audit_entries().await?;
        self.db.commit().await?;
        self.bank.journal.wake();
        Ok(())
    }

    /// For a change that may have to wait for a second person.
    pub async fn commit_through(mut self, gate: &Gate, proposal: Option<Proposal>) -> Result<()> {
        self.write_audit_entries().await?;
        gate.commit(self.db, proposal).await?;
        self.bank.journal.wake();
        Ok(())
    }

    async fn write_audit_entries(&mut self) -> Result<()> {
        audit::record_all(&mut self.db, self.caller, std::mem::take(&mut self.audited)).await
    }
}
